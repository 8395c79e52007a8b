"""Checks of what memkit stands on: git, SQLite, the store and its remote."""

import errno
import os
import re
import shlex
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from memkit.git.runner import Git
from memkit.git.worktree import staged_versions
from memkit.index.catalog import Filter
from memkit.model.errors import MemkitError, NoStoreYet, StateError
from memkit.model.layout import MAIN, SETTINGS_PATH
from memkit.model.text import counted
from memkit.repo.databases import chosen_place, database_folder, is_on_network
from memkit.repo.files import disk_error
from memkit.repo.journal import foreign_index_lock
from memkit.search.model_files import is_offline
from memkit.search.semantic import required_model
from memkit.store import Store
from memkit.sync.status import probe_remote, sync_state
from memkit.view import View
from memkit.view.handle import PathLike
from memkit.view.opt_out import opt_out_reason

_OLDEST_GIT = (2, 38)
_OLDEST_SQLITE = (3, 26)


class Diagnosis(NamedTuple):
    """A `problem` keeps something from working. All but `ok` come with a `fix`."""

    check: str
    level: Literal["ok", "warning", "problem"]
    message: str
    fix: str | None = None


def examine(path: PathLike | None = None, actor: str | None = None) -> list[Diagnosis]:
    """The diagnoses on the tools and, if those are sound, on the store. Nothing is changed."""
    diagnoses = [*_attempt("git", _git), _sqlite()]
    if any(diagnosis.level == "problem" for diagnosis in diagnoses):
        return diagnoses
    try:
        with Store.open(path, actor=actor) as store:
            diagnoses += _attempt("index", lambda: _index(store))
            diagnoses += _attempt("store", lambda: _store(store))
            diagnoses += _attempt("meaning", lambda: _meaning(store))
            return diagnoses + _attempt("remote", lambda: _remote(store))
    except NoStoreYet as error:
        return [*diagnoses, Diagnosis("store", "warning", error.message, error.hint)]
    except (MemkitError, OSError) as error:
        return [*diagnoses, failed("store", error)]


def failed(check: str, error: MemkitError | OSError) -> Diagnosis:
    known = disk_error(error) if isinstance(error, OSError) else error
    # Errors of git send people here, which would be no help now.
    has_fix = known.hint and "memkit doctor" not in known.hint
    fix = known.hint if has_fix else "look at the place that it names; for the store: git fsck"
    return Diagnosis(check, "problem", known.message, fix)


def _attempt(check: str, work: Callable[[], Iterator[Diagnosis]]) -> list[Diagnosis]:
    try:
        return list(work())
    except (MemkitError, OSError) as error:
        return [failed(check, error)]


def _git() -> Iterator[Diagnosis]:
    version = Git(Path(os.sep)).text("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) >= _OLDEST_GIT:
        yield Diagnosis("git", "ok", version)
    else:
        oldest = ".".join(map(str, _OLDEST_GIT))
        yield Diagnosis("git", "problem", f"{version} is too old", f"install git {oldest} or newer")


def _sqlite() -> Diagnosis:
    version = sqlite3.sqlite_version
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        fix = f"install memkit under a Python with SQLite {oldest} or newer"
        return Diagnosis("sqlite", "problem", f"{version} is too old", fix)
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
            db.execute("SELECT * FROM json_each('[]')")
    except sqlite3.Error as error:
        fix = "install memkit under a Python whose SQLite has FTS5 and JSON"
        return Diagnosis("sqlite", "problem", f"{version} cannot search: {error}", fix)
    return Diagnosis("sqlite", "ok", f"{version}, with FTS5")


def _index(store: Store) -> Iterator[Diagnosis]:
    folder, place = database_folder(store.local), chosen_place(store.local)
    fix = f"name a local disk: memkit init {shlex.quote(str(store.path))} --index-in /var/tmp"
    if place and folder == store.local.folder:
        yield Diagnosis("index", "warning", f"it cannot be kept under {place} here", fix)
    elif is_on_network(folder):
        message = f"{folder} is on a network file system, where two machines can damage it"
        yield Diagnosis("index", "warning", message, fix)
    elif place:
        yield Diagnosis("index", "ok", str(folder))


def _store(store: Store) -> Iterator[Diagnosis]:
    view = View(store)
    entries = counted(view.count(Filter()), "entry")
    yield Diagnosis("store", "ok", f"{store.path}, {entries}; you are {store.actor}")
    common_dir = store.repository.common_dir
    if not all(os.access(folder, os.W_OK) for folder in (store.path, common_dir / "objects")):
        error = disk_error(PermissionError(errno.EACCES, ""), store.path)
        yield Diagnosis("store", "warning", error.message, error.hint)
    if problems := view.problems():
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        yield Diagnosis("store", "warning", f"skipped {problems[0]}{more}", "run: memkit check")
    staged_versions(store.git, [SETTINGS_PATH])  # This raises if git's index is corrupt.
    if lock := foreign_index_lock(store.repository):
        fix = "if no git or memkit is running in the store, remove that file"
        yield Diagnosis("store", "warning", f"{lock} keeps writes out", fix)
    if store.repository.checked_out() != MAIN:
        fix = f"run: git -C {shlex.quote(str(store.path))} switch main"
        yield Diagnosis("store", "warning", "main is not checked out, so its files lag behind", fix)
    driver = shlex.split(store.git.text("config", "merge.memkit.driver", ok=(0, 1)))
    if not driver or not shutil.which(driver[0]):
        message = "plain git commits and merges there do not reach memkit"
        yield Diagnosis(
            "store", "warning", message, f"run: memkit init {shlex.quote(str(store.path))}"
        )
    if where := opt_out_reason(view):
        message = f"opt-out engaged {where}: nothing is recorded"
        yield Diagnosis("store", "warning", message, "to record again: memkit opt-out --undo")


def _meaning(store: Store) -> Iterator[Diagnosis]:
    view = View(store)
    if not view.settings.get("search.semantic"):
        yield Diagnosis("meaning", "ok", "turned off, so words serve")
        return
    name = view.settings.get("search.model")
    try:
        files = required_model(name, view.environment)
        from memkit.search.embedding import load_model

        load_model(files)
    except StateError as error:
        message = f"words alone serve: {error.message}"
        if is_offline(view.environment):  # The person has said that nothing is to be downloaded.
            yield Diagnosis("meaning", "ok", message)
        else:
            yield Diagnosis("meaning", "warning", message, error.hint)
    except ImportError as error:
        yield Diagnosis("meaning", "warning", f"words alone serve: {error}", "install memkit again")
    else:
        yield Diagnosis("meaning", "ok", name)


def _remote(store: Store) -> Iterator[Diagnosis]:
    state = sync_state(store)
    probe_remote(store)
    fix = "run: memkit sync" if state.failure or state.notices or state.refused else None
    yield Diagnosis("remote", "warning" if fix else "ok", str(state), fix)
