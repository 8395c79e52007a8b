"""Where the databases with a write-ahead log lie: the indexes and their vectors.

Such a log needs shared memory, which a network file system cannot give. So a clone can name a
folder that each machine has on a disk of its own. No machine can reach another's, so after a
purge or a move the folder gets a new name, and each machine deletes the old one that it finds.
"""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from memkit.model.errors import InvalidInput
from memkit.model.ids import digest, new_id
from memkit.repo.files import close_to_others
from memkit.repo.local_state import LocalState, StateFile


class _Places(TypedDict, total=False):
    under: str
    suffix: str  # Of the folder's name.
    retired: list[tuple[str, str]]  # Each earlier `under` and `suffix`.


PLACES: StateFile[_Places] = StateFile("databases")
_CACHES = ("index-*.sqlite*", "vectors-*.sqlite*")


def chosen_place(local: LocalState) -> str | None:
    return local.read(PLACES).get("under")


def places_used(local: LocalState) -> list[str]:
    """Every place under which some machine may have databases of this store."""
    places = local.read(PLACES)
    earlier = [place for place, _ in places.get("retired", [])]
    return sorted(filter(None, {places.get("under"), *earlier}))


def database_folder(local: LocalState) -> Path:
    """`.git/memkit` itself, unless another place was chosen and this machine can use it."""
    if not (places := local.read(PLACES)):
        return local.folder
    for place, suffix in places.get("retired", []):
        if _is_own(retired := _folder(local, place, suffix)):
            import shutil

            shutil.rmtree(retired, ignore_errors=True)
    if "under" not in places:
        return local.folder
    folder = _folder(local, places["under"], places.get("suffix", ""))
    if places.get("retired") and not folder.exists():
        _drop_caches_under(local)
    return folder if _make_private(folder) else local.folder


def move_databases(local: LocalState, place: Path) -> Path:
    """Keep them under `place` from now on. Any folder inside the store brings them back."""
    import shutil

    old = database_folder(local)
    if old.parent == place:
        return old
    is_inside = place.is_relative_to(local.folder.parent.parent)
    chosen: _Places = {} if is_inside else {"under": str(place), "suffix": _new_suffix()}
    new = local.folder if is_inside else _folder(local, chosen["under"], chosen["suffix"])
    if not (is_inside or _make_private(new)):
        raise InvalidInput(
            f"no private folder can be made in {place}", hint="name one that you can write to"
        )
    records = [] if new == old else list(old.glob("told-*"))  # Not yet carried over to the log.
    for file in records:
        shutil.copyfile(file, new / file.name)
    _retire(local, chosen)
    if new != old:
        _drop_caches(old)
    for file in records:
        file.unlink(missing_ok=True)
    return database_folder(local)


def retire_databases(local: LocalState) -> None:
    """After a purge: have every other machine delete its databases, which hold the old text."""
    _drop_caches_under(local)
    if place := chosen_place(local):
        old, suffix = database_folder(local), _new_suffix()
        if old != local.folder:
            with suppress(OSError):
                old.rename(_folder(local, place, suffix))
        _retire(local, {"under": place, "suffix": suffix})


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


def _retire(local: LocalState, chosen: _Places) -> None:
    before = local.read(PLACES)
    retired = before.get("retired", [])
    if "under" in before:
        retired.append((before["under"], before.get("suffix", "")))
    local.write(PLACES, chosen | {"retired": retired} if retired else chosen)


def _new_suffix() -> str:
    return f"-{new_id()[:6]}"


def _folder(local: LocalState, place: str, suffix: str) -> Path:
    # Named after the store's path, so that neither another store nor a copy of this one shares it.
    return Path(place, f"memkit-{digest(os.fsencode(local.folder).hex())[:12]}{suffix}")


def _make_private(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    if is_own := _is_own(folder):
        close_to_others(folder)
    return is_own


def _is_own(folder: Path) -> bool:
    """In a place such as /var/tmp, somebody else may have been there first."""
    with suppress(OSError):
        found = folder.lstat()
        is_mine = sys.platform == "win32" or found.st_uid == os.getuid()
        return is_mine and stat.S_ISDIR(found.st_mode)
    return False


def _drop_caches_under(local: LocalState) -> None:
    """Those of all this user's stores, since one that has moved left a folder by another name."""
    for place in places_used(local):
        for folder in filter(_is_own, Path(place).glob(f"memkit-{'[0-9a-f]' * 12}*")):
            _drop_caches(folder)


def _drop_caches(folder: Path) -> None:
    for file in [file for pattern in _CACHES for file in folder.rglob(pattern)]:
        with suppress(OSError):
            file.unlink()
