"""What a clone holds beside its history: unsaved edits, local state, indexes, reflogs and packs.

Local state is searched as it is found, so that no list of its files can fall behind.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from memkit.git.runner import as_text
from memkit.git.worktree import edited_paths
from memkit.repo.databases import PLACES, database_folder, places_used, retire_databases
from memkit.repo.files import file_lock, replace_file
from memkit.repo.local_state import PURGE, TRUST
from memkit.rewrite.scrub import Scrubber
from memkit.store import Store
from memkit.view import View

_SQLITE = b"SQLite format 3\0"
_BESIDE_SQLITE = ("-wal", "-shm", "-journal")
_LEARNED = "learn.sqlite"
# What git leaves of earlier commands. Each may quote a message or name a branch or an old commit.
_GIT_LEFTOVERS = (
    *("*_HEAD", "*MSG", "AUTO_MERGE", "rr-cache", "lost-found", "filter-repo", "info/refs"),
    *("fast_import_crash_*", "sharedindex.*", "objects/info/commit-graph*", "objects/pack/tmp_*"),
    *("objects/pack/*.keep", "objects/pack/.tmp-*", "objects/pack/multi-pack-index*"),
)


def files_under(folder: Path) -> Iterator[Path]:
    """The plain files, less those of any repository within, such as a team source's copy."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name != ".git" and not _is_bare(Path(parent, name))
        )
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _is_bare(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def content(file: Path) -> bytes:
    """Empty for a file that another process has just removed."""
    with suppress(FileNotFoundError):
        return file.read_bytes()
    return b""


def unsaved_files(store: Store) -> list[str]:
    """The paths in the checkout that differ from `main`, even those that git ignores."""
    tracked = set(as_text(store.git.run("ls-files", "-z")).split("\0"))
    found = {file.relative_to(store.path).as_posix() for file in files_under(store.path)}
    return sorted(found - (tracked - set(edited_paths(store.git))))


def is_cache(file: Path) -> bool:
    """These are rebuilt when missing, and may hold words in forms that no search finds."""
    return file.name.startswith(("index-", "vectors-"))


def databases_elsewhere(store: Store) -> list[Path]:
    """Less the team sources' indexes, which hold what their sources do."""
    folder = database_folder(store.local)
    return [] if folder == store.local.folder else sorted(folder.glob("*.sqlite*"))


def scrub_unsaved(store: Store, scrubber: Scrubber, paths: list[str]) -> None:
    for path in paths:
        file = store.path / path
        data = content(file)
        _replace(file, data, store.path / scrubber.name(path), scrubber.file(path, data))


def scrub_local_state(store: Store, scrubber: Scrubber, copies: Mapping[str, str]) -> None:
    folder = store.local.folder
    # Trust must hold for the old history until the refs have moved, and then starts afresh.
    # Databases elsewhere could not be found, and so not cleaned, under a changed path.
    spared = [store.local.path(TRUST), store.local.path(PURGE), store.local.path(PLACES)]
    with file_lock(folder / "state.lock", 10):
        for file in [*files_under(folder), *databases_elsewhere(store)]:
            if file in spared or is_cache(file) or file.name.endswith((".lock", *_BESIDE_SQLITE)):
                continue
            if (data := content(file)).startswith(_SQLITE):
                _scrub_database(file, scrubber)
                # It is kept where it can be, or `learn` would read the text in transcripts again.
                if file.name == _LEARNED and scrubber.finds(as_text(content(file))):
                    for suffix in ("", *_BESIDE_SQLITE):
                        file.with_name(file.name + suffix).unlink(missing_ok=True)
            elif file.is_relative_to(folder):
                name = scrubber.name(file.relative_to(folder).as_posix())
                _replace(file, data, folder / name, scrubber.data(data, copies))


def _replace(file: Path, data: bytes, target: Path, clean: bytes) -> None:
    if (target, clean) == (file, data):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    # Inside .git, so that a crash leaves no stray file among the entries.
    git_dir = next(folder / ".git" for folder in file.parents if (folder / ".git").is_dir())
    replace_file(target, clean, scratch=git_dir / "memkit" / "purge.tmp", flush=True)
    if target != file:
        file.unlink()
        with suppress(OSError):
            os.removedirs(file.parent)


def _scrub_database(file: Path, scrubber: Scrubber) -> None:
    # A database that is damaged or busy stays as it is, and the search afterwards reports it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(file, 30, isolation_level=None)) as db:
        db.create_function("scrub", 1, scrubber.text)
        columns = db.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"
        ).fetchall()
        for table, column in columns:
            db.execute(
                f'UPDATE OR REPLACE "{table}" SET "{column}" = scrub("{column}") '
                f'WHERE typeof("{column}") = \'text\' AND "{column}" != scrub("{column}")'
            )
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def drop_old_copies(store: Store) -> None:
    """Delete the indexes, and all that git keeps of unreachable commits. It can be repeated."""
    git, git_dir = store.git, store.repository.common_dir
    store.close()
    for file in filter(is_cache, files_under(store.local.folder)):
        file.unlink(missing_ok=True)
    retire_databases(store.local)
    if places := places_used(store.local):
        store.note(
            "next_step",
            "any other machine that uses this folder has the text in its index under "
            + " or ".join(places),
            "it deletes that at its next command, such as: memkit status",
        )
    View(store)  # Trust must have left the old commits before they go.
    with file_lock(store.local.folder / "pack.lock", 600):
        # git's index remembers the names of folders that are gone.
        (store.local.folder / "git-index").unlink(missing_ok=True)
        git.run("read-tree", "HEAD")
        git.run("update-index", "-q", "--refresh", ok=(0, 1))
        git.run("reflog", "expire", "--expire=all", "--all")
        git.run("pack-refs", "--all")
        for leftover in (path for pattern in _GIT_LEFTOVERS for path in git_dir.glob(pattern)):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        git.run("repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index")
        git.run("prune", "--expire=now")
