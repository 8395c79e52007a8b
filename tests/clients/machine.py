"""A user's machine for one client: a home, a project, and a network that holds only the mock."""

import json
import os
import shutil
import signal
import subprocess
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from tests.clients.install import folder_of
from tests.clients.mock_model import MockModel
from tests.clients.network import sealed_network
from tests.support.room import write_files

_PATIENCE = 300  # Seconds. It matters only when a test fails, or the machine is very busy.


@contextmanager
def machine_for(client_type, folder):
    with sealed_network() as (listener, enter):
        model = MockModel(listener)
        try:
            yield Machine(client_type, folder.resolve(), model, enter)
        finally:
            model.close()
            (folder / "requests.json").write_text(json.dumps(model.requests))  # To debug with.


class Machine:
    def __init__(self, client_type, folder, model, enter):
        self.home, self.project = folder / "home", folder / "shop"
        self.model = model
        self.client = client_type(self)
        self._enter = enter
        programs = [
            sysconfig.get_path("scripts"),
            folder_of(self.client.package or self.client.name) / "node_modules/.bin",
            *self.client.programs,
            *(Path(shutil.which(name)).parent for name in ("node", "git")),
            "/usr/bin:/bin",
        ]
        self.environment = {
            "HOME": str(self.home),
            "HF_HUB_OFFLINE": "1",
            "TMPDIR": str(folder / "tmp"),
            "PATH": ":".join(map(str, programs)),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
            **self.client.environment(),
        }
        files = {
            "home/.gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n",
            "home/.bash_profile": f"PATH={self.environment['PATH']}\n",  # For a login shell.
            "shop/README.md": "A shop.\n",
            "tmp/.keep": "",
        }
        write_files(folder, files)
        write_files(self.home, self.client.settings())
        self.run("git", "init", "--quiet", "--initial-branch=main")
        self.run("git", "add", ".")
        self.run("git", "commit", "--quiet", "--message=Start")

    def run(self, *words, check=True, input=""):
        """Run a program in the project, and give what it prints."""
        # Files, since a pipe would stay open for as long as anything that the program started.
        with TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [*self._enter, *map(str, words)],
                cwd=self.project,
                env=self.environment | {"PWD": str(self.project)},
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
            try:
                process.communicate(input, timeout=_PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
            out.seek(0)
            errors.seek(0)
            said = out.read()
            assert not (check and process.returncode), said + errors.read()
        return said

    def complaints(self):
        """What `doctor` finds wrong with the client."""
        findings = self.memkit("doctor")
        return [one["message"] for one in findings if one["level"] != "ok"]

    def memkit(self, *words):
        """Run memkit as the person, and give its JSON."""
        return json.loads(self.run("memkit", "--actor=human:ada", *words, "--json", "--yes"))

    def talk(self, prompt, steps=None, *options, subagent=None):
        """One headless conversation. `subagent` is that agent's script."""
        self.model.play({prompt: steps or {}, **(subagent or {})})
        return self.run(*self.client.headless(prompt, *options))

    @contextmanager
    def terminal(self, *words):
        """A client's own interface, in tmux."""
        terminal = Terminal(self)
        terminal.tmux("new-session", "-d", "-x", "200", "-y", "60", *words)
        try:
            yield terminal
        finally:
            with suppress(AssertionError):  # It has gone if the client has.
                terminal.tmux("kill-server")


class Terminal:
    def __init__(self, machine):
        self._machine = machine

    def tmux(self, *words):
        return self._machine.run("tmux", "-S", self._machine.home / "tmux", *words)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, condition):
        """Until a function is true, or the screen shows a text."""
        deadline = time.monotonic() + _PATIENCE / 3
        while not (condition() if callable(condition) else condition in self.screen()):
            assert time.monotonic() < deadline, f"waited for {condition}:\n{self.screen()}"
            time.sleep(0.25)

    def wait_until_ready(self):
        client = self._machine.client
        self.wait_for(client.ready)
        self.settle()
        if client.welcome_keys:
            self.tmux("send-keys", *client.welcome_keys)
            self.settle()

    def settle(self):
        """Until the screen stands still, which it does not while a client shows that it is busy."""
        screens = []

        def is_still():
            screens.append(self.screen())
            return screens[-6:] == screens[-1:] * 6

        self.wait_for(is_still)

    def say(self, line, *, heard_as=None):
        """Type a prompt, and give the request that it led to."""
        model, prompt = self._machine.model, heard_as or line
        model.play({prompt: {}})
        self.enter(line)
        self.wait_for(lambda: model.has_answered(prompt))
        self.settle()
        return model.after(prompt)

    def press_until(self, key, condition):
        """A dialog ignores a key that comes as it opens."""
        self.wait_for(lambda: condition() or self.tmux("send-keys", key))

    def enter(self, line):
        self.tmux("send-keys", "-l", line)
        self.wait_for(line)
        time.sleep(0.5)  # Sooner, and the key is taken for a part of pasted text.
        self.tmux("send-keys", "Enter")
