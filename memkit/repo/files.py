"""Writing a file atomically, locking one, and finding those that ship with memkit."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memkit.model.errors import BadFile, StateError
from memkit.model.text import decode

_RENAME_SECONDS = 2
# Windows's numbers.
_FILE_SHARE_READ, _OPEN_ALWAYS, _SHARING_VIOLATION = 1, 4, 32


def replace_file(
    path: Path, data: bytes, *, scratch: Path | None = None, flush: bool = False
) -> None:
    """Write beside the file, or to `scratch` on the same disk, and rename."""
    scratch = scratch or path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with scratch.open("wb") as file:
            file.write(data)
            if flush:
                file.flush()
                flush_to_disk(file.fileno())
        rename_over(scratch, path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def rename_over(source: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either file open, so it gets time."""
    deadline = time.monotonic() + (_RENAME_SECONDS if sys.platform == "win32" else 0)
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.01)
    source.replace(target)


def flush_to_disk(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # A network's file system may have only `fsync`.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_folder(folder: Path) -> None:
    """Make a rename in this folder survive a power cut, which git leaves undone."""
    if sys.platform != "win32":
        with suppress(OSError):  # Some file systems cannot.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                flush_to_disk(descriptor)
            finally:
                os.close(descriptor)


def close_to_others(folder: Path) -> None:
    """Let only its owner in. Somebody else's folder, or one on a read-only disk, stays as it is."""
    with suppress(OSError):
        if (mode := folder.stat().st_mode) & 0o077:
            folder.chmod(mode & 0o7700)


def disk_error(error: OSError, root: Path | None = None) -> StateError:
    """An operating system's error, with the remedy."""
    place = root or error.filename
    if root and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return StateError(
            f"the store at {root} is read-only here",
            hint="in an agent's sandbox, write through memkit's MCP tools or add the store to the "
            "writable folders (Codex: writable_roots; Claude Code: sandbox.filesystem.allowWrite)",
        )
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return StateError(
        f"{place}: {error.strerror or error}" if place else str(error.strerror or error),
        hint="free some disk space and try again" if full else None,
    )


class Busy(StateError):
    code = "busy"


@contextmanager
def file_lock(path: Path, wait_seconds: float) -> Iterator[int]:
    """Hold the lock and give its descriptor, or raise `Busy` after the wait.

    A child that inherits the descriptor holds the lock too, until it ends.
    """
    deadline = time.monotonic() + wait_seconds
    while (descriptor := _try_lock(path)) is None:
        if time.monotonic() >= deadline:
            raise Busy("another memkit is writing to this store", hint="try again in a moment")
        time.sleep(0.004)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(path: Path) -> int | None:
    # Not the filelock package: importing it would add a third to the time of a write.
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        # A byte lock ends with its process. Being the file's only writer lasts with the handle.
        try:
            options = (_winapi.GENERIC_WRITE, _FILE_SHARE_READ, 0, _OPEN_ALWAYS, 0, 0)
            return msvcrt.open_osfhandle(_winapi.CreateFile(str(path), *options), os.O_NOINHERIT)
        except OSError as error:
            if error.winerror != _SHARING_VIOLATION:
                raise
            return None
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if not isinstance(error, BlockingIOError | PermissionError):
            raise
        return None
    return descriptor


def text_or_empty(file: Path, limit: int | None = None) -> str:
    """A file's text; empty if there is none to be read."""
    with suppress(OSError, BadFile):
        if file.is_file():
            return decode(file.read_bytes())[:limit]
    return ""


def bundled(path: str) -> Path:
    """A file in `templates/`, `hooks/` or `plugin/`: in the wheel, or else in the checkout."""
    package = Path(__file__).resolve().parent.parent
    return (package if (package / "templates").is_dir() else package.parent) / path
