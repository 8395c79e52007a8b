"""A team's folder as it lies on disk."""

import os
import stat
from pathlib import Path

from memkit.repo.stamp import file_stamp
from memkit.view.teams.files import MOST_BYTES, MOST_FILES, is_entry_file
from memkit.view.teams.layout import FOLDER


def list_folder(root: Path, stamps: dict[str, str] | None = None) -> list[str]:
    """The entry files and links, from the top of the repository; cut short past the limit.

    `stamps` gains each folder that was looked into.
    """
    found: list[str] = []
    folders = [FOLDER]
    for folder in folders:
        place = os.path.join(root, folder)
        if stamps is not None:
            stamps[place] = file_stamp(place)
        if os.path.islink(place):
            found.append(folder)
            continue
        try:
            items = [item for item in os.scandir(place) if not item.name.startswith(".")]
        except OSError:
            continue
        for item in items:
            path = f"{folder}/{item.name}"
            if item.is_dir(follow_symlinks=False):
                folders.append(path)
            elif item.is_symlink() or is_entry_file(path):
                found.append(path)
        if max(len(found), len(folders)) > MOST_FILES:
            break
    return sorted(found)


def read_plain_file(root: Path, path: str) -> bytes | None:
    """Up to one byte past the limit; None for a link, or whatever else is no readable file."""
    try:
        if not stat.S_ISREG(os.lstat(root / path).st_mode):
            return None
        with open(root / path, "rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError:
        return None
