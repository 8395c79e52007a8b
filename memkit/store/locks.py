"""Locks that the operating system releases when their process dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memkit.model.errors import StateError


class Busy(StateError):
    code = "busy"


@contextmanager
def file_lock(path: Path, wait_seconds: float) -> Iterator[int]:
    """Hold the lock and give its descriptor, or raise `Busy` after the wait."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + wait_seconds
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise Busy("another memkit is writing to this store", hint="try again in a moment")
            time.sleep(0.004)
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    # Not the filelock package: importing it would add a third to the time of a write.
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
