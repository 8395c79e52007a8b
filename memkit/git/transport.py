"""Running a git command that talks to a remote, in bounded time and without surprise prompts.

GitPython only reads the progress here. Its own runner cannot unset a variable, and its timeout
limits a whole transfer, where a slow one should go on for as long as it is not silent.
"""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BufferedReader
from typing import Any, NamedTuple, cast

from memkit.git.runner import Git
from memkit.model.errors import GitError

Progress = Callable[[int, int], None]

# An empty GIT_ASKPASS also overrides core.askPass and SSH_ASKPASS. Credential helpers still answer.
_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_GRACE_SECONDS = 2


class Transfer(NamedTuple):
    """How a command that talked to a remote ended.

    `status` is None if the command was stopped for its silence.
    """

    status: int | None
    output: str
    errors: str


def transfer(
    git: Git,
    args: Sequence[str],
    silence: float,
    *,
    prompts: bool = False,
    progress: Progress | None = None,
) -> Transfer:
    """Run git until it ends, or has printed nothing for `silence` seconds."""
    child = _start(git, args, prompts)
    output, errors = _Reader(child.stdout), _Reader(child.stderr, _parser(progress))
    try:
        while True:
            left = max(output.heard, errors.heard) + silence - time.monotonic()
            if child.poll() is not None or left <= 0:
                break
            # A shared ssh connection or a credential cache may keep the pipes open after git ends.
            if output.is_alive():
                output.join(min(left, 0.1))
            else:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(left)
    finally:
        status = child.poll()
        if status is None:
            _stop(child, whole_group=not prompts)
    for reader in (output, errors):
        reader.join(0.5)
    return Transfer(status, output.text, errors.text)


class _Reader(threading.Thread):
    def __init__(self, pipe: Any, on_line: Callable[[str], None] | None = None) -> None:
        super().__init__(daemon=True)
        self.heard = time.monotonic()
        self._pipe = cast(BufferedReader, pipe)
        self._on_line = on_line
        self._chunks: list[bytes] = []
        self.start()

    @property
    def text(self) -> str:
        return b"".join(self._chunks).decode(errors="replace")

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read1():
                self.heard = time.monotonic()
                self._chunks.append(chunk)
                if self._on_line:
                    for line in re.split(r"[\r\n]", chunk.decode(errors="replace")):
                        self._on_line(line)


def _start(git: Git, args: Sequence[str], prompts: bool) -> "subprocess.Popen[bytes]":
    env = git.environment() | ({"GIT_TERMINAL_PROMPT": "1"} if prompts else _NO_PROMPTS)
    try:
        # In a session of its own, ssh has no terminal to ask on, and can be stopped along with git.
        return subprocess.Popen(
            git.command(*args),
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not prompts,
        )
    except FileNotFoundError:
        raise GitError("git is not on the PATH", hint="install git 2.38 or newer") from None


def _stop(child: "subprocess.Popen[bytes]", *, whole_group: bool) -> None:
    """Ask first, so that git removes its lock files; then insist."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True)
    else:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                if whole_group:
                    os.killpg(child.pid, number)
                else:
                    child.send_signal(number)
                child.wait(_GRACE_SECONDS)


def _parser(progress: Progress | None) -> Callable[[str], None] | None:
    if progress is None:
        return None
    from git.util import RemoteProgress

    class Forward(RemoteProgress):
        def update(self, _: int, done: Any, total: Any = None, message: str = "") -> None:
            if progress and total:
                progress(int(done), int(total))

    return Forward().new_message_handler()


def without_credentials(text: str) -> str:
    """Text in which no URL has a password or a token. The user of an ssh URL is no secret."""
    text = re.sub(r"(?i)\b((?:https?|ftps?)://)\S*@", r"\1", text)
    text = re.sub(r"(://[^\s/:@]*):\S*@", r"\1@", text)
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", text)
