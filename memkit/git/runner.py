"""One door to git: its environment, its settings and its errors."""

import errno
import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from memkit.model.errors import GitError

if TYPE_CHECKING:
    from subprocess import Popen

# Hooks export these, and they would aim our commands at somebody else's repository.
_LOCATION = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS"),
)
_HABITS = (
    *("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS"),
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_INDEX_VERSION"),
)
_FIXED = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
OVERRIDES = (
    f"core.hooksPath={os.devnull}",
    "core.fsync=committed,reference,pack-metadata,index",
    "core.fsyncMethod=fsync",
    "core.autocrlf=false",
    "core.safecrlf=false",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "index.version=2",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "log.follow=false",
    "color.ui=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "repack.writeBitmaps=false",  # With it, git refuses any repack but a full one.
)
_PIPE_BYTES = 1 << 20
_SMALLEST_PIPE_BYTES = 4096
_BAD_INDEX = r"index file corrupt|index file smaller than|bad index version|unknown index entry"


class CorruptIndex(GitError):
    def __init__(self) -> None:
        super().__init__(
            "git's index of the store, .git/index, is corrupt",
            hint="delete that file, then run in the store: git reset; no memory or edit is lost",
        )


class Git:
    """Runs git in one repository. `in_hook` keeps the variables that git gave to a hook."""

    def __init__(self, root: Path, *, in_hook: bool = False) -> None:
        self.root = root
        self.in_hook = in_hook
        # Children inherit these, so that the write lock outlives a killed parent.
        self.held_descriptors: tuple[int, ...] = ()

    def environment(self) -> dict[str, str]:
        dropped: tuple[str, ...] = _HABITS if self.in_hook else _HABITS + _LOCATION
        if "GIT_INDEX_FILE" in os.environ:  # Another repository's hook, with that commit's author.
            dropped += ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL")
        return {key: value for key, value in os.environ.items() if key not in dropped} | _FIXED

    def run(
        self,
        *args: str,
        input: bytes | None = None,
        ok: Collection[int] = (0,),
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        """The command's output. An exit status outside `ok` raises `GitError`."""
        status, output, errors = self.attempt(*args, input=input, env=env)
        if status not in ok:
            raise failure(args, errors)
        return output

    def text(self, *args: str, ok: Collection[int] = (0,)) -> str:
        return as_text(self.run(*args, ok=ok)).strip()

    def attempt(
        self, *args: str, input: bytes | None = None, env: Mapping[str, str] | None = None
    ) -> tuple[int, bytes, bytes]:
        """Exit status, output and error output."""
        with self.start(*args, env=env) as child:
            try:
                output, errors = child.communicate(input)
            except BaseException:
                child.terminate()  # Unlike a kill, this lets git remove its lock files.
                child.wait()
                raise
        return child.returncode, output, errors

    @contextmanager
    def stream(
        self, *args: str, input: bytes = b"", env: Mapping[str, str] | None = None
    ) -> Iterator[IO[bytes]]:
        """The running command's output as a file. It is waited for when the block ends."""
        with self.start(*args, env=env) as child:
            assert child.stdin
            assert child.stdout
            assert child.stderr
            if len(input) > _PIPE_BYTES // 16:
                _widen(child.stdout)
            with _feeding(child.stdin, input):
                try:
                    yield child.stdout
                    errors = child.stderr.read()
                except BaseException:
                    child.terminate()
                    raise
        if child.returncode:
            raise failure(args, errors)

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> "Popen[bytes]":
        import subprocess

        try:
            return subprocess.Popen(
                self.command(*args),
                env=self.environment() | dict(env or {}),
                stdin=subprocess.PIPE,  # Never our own, which may be an MCP client's pipe.
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                **inheriting(self.held_descriptors),
            )
        except FileNotFoundError:
            raise GitError("git is not on the PATH", hint="install git 2.38 or newer") from None

    def command(self, *args: str) -> list[str]:
        options = [part for setting in OVERRIDES for part in ("-c", setting)]
        return ["git", "-C", str(self.root), *options, *args]


def inheriting(descriptors: Sequence[int]) -> dict[str, Any]:
    """The options of `Popen` by which a child holds these files open too."""
    if sys.platform == "win32":
        import msvcrt
        import subprocess

        handles = list(map(msvcrt.get_osfhandle, descriptors))
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})}
    return {"pass_fds": descriptors}


def as_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def is_disk_full(errors: str) -> bool:
    return any(sign in errors for sign in ("No space left", "Out of diskspace", "Disk quota"))


def failure(args: tuple[str, ...], errors: bytes) -> GitError:
    lines = errors.decode(errors="replace").strip().splitlines() or ["no reason given"]
    cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
    command = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
    if re.search(_BAD_INDEX, "\n".join(lines)):
        return CorruptIndex()
    is_full = is_disk_full("\n".join(lines))
    return GitError(
        f"git {command} failed: {cause.removeprefix('fatal: ').removeprefix('error: ')}",
        hint="free some disk space" if is_full else "run: memkit doctor",
    )


def _widen(pipe: IO[bytes]) -> None:
    """Let git work further ahead of a reader that takes its output in bursts."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


@contextmanager
def _feeding(pipe: IO[bytes], data: bytes) -> Iterator[None]:
    """More than a pipe holds takes a thread, since git reads on only as its output is read."""
    if len(data) <= _SMALLEST_PIPE_BYTES:
        _feed(pipe, data)
        yield
        return
    import threading

    feeder = threading.Thread(target=_feed, args=(pipe, data))
    feeder.start()
    try:
        yield
    finally:
        feeder.join()


def _feed(pipe: IO[bytes], data: bytes) -> None:
    try:
        with pipe:
            pipe.write(data)
    except OSError as error:
        # The child has ended, and its exit status says why. Windows reports that as EINVAL.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
