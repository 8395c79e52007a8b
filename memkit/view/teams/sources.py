"""The team sources that apply where a caller is."""

import os
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

from memkit.git.locate import Checkout, checkout_around, checkout_at
from memkit.index.database import Index, PrivateIndex
from memkit.repo.databases import database_folder
from memkit.repo.files import replace_file
from memkit.view.handle import StoreHandle
from memkit.view.project import known_checkouts, project_of_checkout, superproject
from memkit.view.snapshot import Snapshot
from memkit.view.teams.joined import Joined, joined
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source

_ROOT = "work-tree"


def sources(store: StoreHandle, snapshot: Snapshot) -> list[Source]:
    """The joined folders of this project and its superprojects, then the joined repositories."""
    chosen = joined(snapshot)
    found = []
    checkout = project_checkout(store) if chosen or store.reads_team_folder else None
    while checkout:
        project = project_of_checkout(checkout, store.repository, snapshot.projects).name
        if store.reads_team_folder or joined_folder(snapshot, project):
            found.append(folder_source(store, checkout, project))
        outer = superproject(checkout)
        checkout = outer and project_checkout(store, outer.root)
    if store.reads_every_team and chosen:
        checkouts = known_checkouts(store.folder, store.repository, snapshot.projects)
        for project, known in checkouts.items():
            is_new = all(source.name != project for source in found)
            if is_new and joined_folder(snapshot, project) and project_checkout(store, known.root):
                found.append(folder_source(store, known, project))
    found += [repository_source(store, one) for one in chosen if one.url]
    for source in found:
        source.refresh()
    return found


def project_checkout(store: StoreHandle, folder: Path | None = None) -> Checkout | None:
    """The caller's checkout, unless it is the store, or its `.memkit` is somebody's store."""
    checkout = checkout_around(folder or store.folder)
    if checkout is None or checkout.common_dir == store.repository.common_dir:
        return None
    is_home = checkout.root == store.environment.home.resolve()
    return None if is_home or os.path.lexists(checkout.root / FOLDER / ".git") else checkout


def joined_folder(snapshot: Snapshot, project: str) -> Joined | None:
    names = snapshot.projects.names_of(project)
    return next((one for one in joined(snapshot) if not one.url and one.name in names), None)


def folder_source(store: StoreHandle, checkout: Checkout, project: str) -> Source:
    # Each work tree has files of its own, and so an index of its own.
    cache = cache_of(store, f"{zlib.crc32(os.fsencode(checkout.root)):08x}")
    if not os.path.exists(f"{cache}/{_ROOT}"):
        with suppress(OSError):
            _claim(store, cache, checkout)
    return Source(cache, _index_in(store, cache), project, checkout.root, checkout.common_dir)


def repository_source(store: StoreHandle, one: Joined) -> Source:
    cache = cache_of(store, one.key)
    copy = cache / "copy.git"
    return Source(cache, _index_in(store, cache), one.name, copy, copy, one.url)


def cache_of(store: StoreHandle, key: str) -> Path:
    return store.local.folder / "teams" / key


def index_folder(store: StoreHandle, cache: Path) -> Path:
    """The same folder, unless the clone keeps its databases elsewhere."""
    teams = database_folder(store.local) / "teams"
    with suppress(OSError):
        teams.mkdir(exist_ok=True)
    return teams / cache.name


def remove_cache(store: StoreHandle, cache: Path) -> None:
    import shutil

    for folder in {cache, index_folder(store, cache)}:
        shutil.rmtree(folder, ignore_errors=True)


def _claim(store: StoreHandle, cache: Path, checkout: Checkout) -> None:
    """Agents make work trees by the dozen. So each new one starts from the index of another of
    its repository, and clears away those of work trees that have gone."""
    others = {
        mark.parent: checkout_at(Path(os.fsdecode(mark.read_bytes())))
        for mark in cache.parent.glob(f"*/{_ROOT}")
    }
    cache.mkdir(parents=True, exist_ok=True)
    siblings = [f for f, one in others.items() if one and one.common_dir == checkout.common_dir]
    if siblings and not any(index_folder(store, cache).glob("*")):
        with (
            suppress(sqlite3.Error),
            closing(Index(index_folder(store, siblings[0]))) as old,
            closing(Index(index_folder(store, cache))) as new,
        ):
            old.db.backup(new.db)
    replace_file(cache / _ROOT, os.fsencode(checkout.root))
    for folder in (folder for folder, one in others.items() if one is None):
        remove_cache(store, folder)


def _index_in(store: StoreHandle, cache: Path) -> Index:
    if cache not in store.team_indexes:
        with suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
        is_private = isinstance(store.index, PrivateIndex)
        index = PrivateIndex() if is_private else Index(index_folder(store, cache))
        store.team_indexes[cache] = index
    return store.team_indexes[cache]
