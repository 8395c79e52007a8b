"""Noticing that a file has changed. Every tool call's hook loads this, so it imports only `os`."""

import os


def file_stamp(path: str) -> str:
    """Differs once a file or folder has changed, come or gone."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"
