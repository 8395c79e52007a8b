"""Where the databases with a write-ahead log lie: the indexes, their vectors and the told record.

Such a log needs shared memory, which a network file system cannot give. So a clone can name a
folder that each machine has on a disk of its own.
"""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from memkit.model.errors import InvalidInput
from memkit.model.ids import digest
from memkit.repo.local_state import LocalState, StateFile

_PLACE: StateFile[dict[str, str]] = StateFile("databases")
_FILES = ("index-*", "vectors-*", "told-*", "teams/*/index-*", "teams/*/vectors-*")


def chosen_place(local: LocalState) -> str | None:
    return local.read(_PLACE).get("under")


def database_folder(local: LocalState) -> Path:
    """`.git/memkit` itself, unless another place was chosen and this machine can use it."""
    place = chosen_place(local)
    return (place and _private_folder(local, place)) or local.folder


def move_databases(local: LocalState, place: Path) -> Path:
    """Keep them under `place` from now on. Any folder inside the store brings them back."""
    import shutil

    old = database_folder(local)
    is_inside = place.is_relative_to(local.folder.parent.parent)
    new = local.folder if is_inside else _private_folder(local, str(place))
    if new is None:
        raise InvalidInput(
            f"no private folder can be made in {place}", hint="name one that you can write to"
        )
    local.write(_PLACE, {} if is_inside else {"under": str(place)})
    if new != old:
        for file in old.glob("told-*"):  # The rest is rebuilt.
            shutil.copyfile(file, new / file.name)
        for file in [file for pattern in _FILES for file in old.glob(pattern)]:
            file.unlink(missing_ok=True)
        if old != local.folder:
            shutil.rmtree(old, ignore_errors=True)
    return new


def is_on_network(folder: Path) -> bool:
    if sys.platform == "win32":
        return folder.resolve().drive.startswith("\\\\")  # A mapped drive resolves to its share.
    import subprocess

    if not folder.exists():
        return False
    with suppress(OSError):
        # Asked for local file systems only, `df` lists none. BusyBox's does not know the option.
        done = subprocess.run(["df", "-P", "-l", folder], capture_output=True, check=False)
        return len(done.stdout.splitlines()) < 2 and b"BusyBox" not in done.stderr
    return False


def _private_folder(local: LocalState, place: str) -> Path | None:
    # Named after the store's path, so that neither another store nor a copy of this one shares it.
    folder = Path(place, f"memkit-{digest(os.fsencode(local.folder).hex())[:12]}")
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        found = folder.lstat()
        # In a place such as /var/tmp, somebody else may have been there first.
        if sys.platform == "win32" or (found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode)):
            return folder
    return None
