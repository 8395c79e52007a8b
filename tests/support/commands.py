"""Running the command line: in this process, as a child, and on a terminal."""

import io
import json
import os
import re
import select
import subprocess
import sys
from typing import NamedTuple

from memkit.cli import main

MEMKIT = [sys.executable, "-m", "memkit"]


class Transcript(NamedTuple):
    out: str = ""
    err: str = ""
    status: int = 0


class Runner:
    def __init__(self, capsys, monkeypatch):
        self._capsys = capsys
        self._monkeypatch = monkeypatch

    def __call__(self, *args, input=b""):
        data = input.encode() if isinstance(input, str) else input
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        self._capsys.readouterr()
        status = main.run([str(arg) for arg in args])
        result = Transcript(*self._capsys.readouterr(), status)
        assert "a bug in memkit" not in result.err, result.err
        return result

    def ok(self, *args, **kwargs):
        """The output of a command that must succeed."""
        result = self(*args, **kwargs)
        assert result.status == 0, result.err
        return result.out

    def json(self, *args, **kwargs):
        return json.loads(self.ok("--json", *args, **kwargs))


def spawn(*args, input="", **options):
    """Run memkit as a process of its own."""
    done = subprocess.run(
        [*MEMKIT, *map(str, args)], input=input, capture_output=True, text=True, **options
    )
    return Transcript(done.stdout, done.stderr, done.returncode)


class Terminal:
    """memkit on a real pseudo-terminal. `screen` has all that it printed, `raw` with colours."""

    def __init__(self, *args, columns=100):
        import pty
        import termios

        self._end, other = pty.openpty()
        termios.tcsetwinsize(other, (200, columns))
        self._child = subprocess.Popen(
            [*MEMKIT, *args], stdin=other, stdout=other, stderr=other, start_new_session=True
        )
        os.close(other)
        self._data = b""
        self._read = 0

    @property
    def raw(self):
        return self._data.decode(errors="replace")

    @property
    def screen(self):
        return re.sub(r"\x1b\[[0-9;]*m|\r", "", self.raw)

    def expect(self, text):
        while (at := self.screen.find(text, self._read)) < 0:
            assert self._receive(), f"no {text!r} in:\n{self.screen}"
        self._read = at + len(text)

    def press(self, prompt, key):
        """Wait for a prompt that reads one key, and press it."""
        import termios

        self.expect(prompt)
        # What is typed before the terminal leaves line mode would be thrown away.
        for _ in range(3000):
            if not termios.tcgetattr(self._end)[3] & termios.ICANON:
                break
            select.select([], [], [], 0.01)
        os.write(self._end, key.encode())

    def answer(self, prompt, line):
        self.expect(prompt)
        os.write(self._end, line.encode() + b"\n")

    def finish(self):
        while self._receive():
            pass
        os.close(self._end)
        return self._child.wait(30)

    def _receive(self):
        if not select.select([self._end], [], [], 60)[0]:
            self._child.kill()
            return False
        try:
            chunk = os.read(self._end, 65536)
        except OSError:
            return False
        self._data += chunk
        return bool(chunk)
