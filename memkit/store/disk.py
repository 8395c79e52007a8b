"""Writing files so that a crash leaves the old content or the new."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from memkit.model.errors import StateError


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
                os.fsync(file.fileno())
        scratch.replace(path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def flush_folder(folder: Path) -> None:
    """Make a rename in this folder survive a power cut, which git leaves undone."""
    if sys.platform != "win32":
        with suppress(OSError):  # Some file systems cannot.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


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
