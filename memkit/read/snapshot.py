"""What the store holds at one commit of `main`. Every read goes through here."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from memkit.git.objects import blob_id, read_blobs
from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.database import Index, is_damage
from memkit.model import limits
from memkit.model.entry import Entry
from memkit.model.errors import Ambiguous, InvalidInput, NoStore, NotFound, StateError
from memkit.model.layout import REJECTED_TEXT, SETTINGS_PATH, size_limit
from memkit.model.names import KINDS
from memkit.model.project import Project, Projects
from memkit.model.settings import Settings
from memkit.repo.repository import Repository

REJECTIONS = Filter(areas=["proposals"], statuses=["rejected"], archived=None)

_T = TypeVar("_T")


class Snapshot:
    """Take one for each task, with `Store.snapshot()`: it is not meant to outlive a write.

    `is_signed` says that approvers are in force. Gated content is then served as one of them last
    signed it, and `unsigned` has the paths where `main` differs, each with the commit to blame.
    """

    def __init__(self, repository: Repository, index: Index) -> None:
        self.repository = repository
        self.index = index
        self.commit = repository.main()
        if self.query(lambda _: index.metadata("commit")) != self.commit:
            self.query(lambda _: index.change(self._advance))
        self.settings = self._read_settings()
        unsigned = self.query(lambda _: index.metadata("unsigned"))
        self.is_signed = bool(unsigned)
        self.unsigned: dict[str, str] = json.loads(unsigned or "{}")

    def query(self, work: Callable[[sqlite3.Connection], _T]) -> _T:
        """Run something on the index. If that proves damaged, rebuild it and try once more."""
        try:
            return work(self.index.db)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self.index.discard()
        self.index.change(self._advance)
        return work(self.index.db)

    @cached_property
    def projects(self) -> Projects:
        rows = self._files("projects/", "data")
        records = (json.loads(data) for data in rows.values() if data)
        return Projects(Project(key, name, *map(tuple, lists)) for key, name, *lists in records)

    @cached_property
    def rejected_digests(self) -> set[str]:
        """Digests of all that people rejected, in proposals or among unreviewed entries."""
        marked = {path.removeprefix(REJECTED_TEXT) for path in self.files(REJECTED_TEXT)}
        return marked.union(*(record.texts("parts") for record in self.select(REJECTIONS)))

    def select(
        self, where: Filter, *, order: str = "recent", limit: int | None = None, offset: int = 0
    ) -> list[Entry]:
        return self.query(
            lambda db: catalog.select(db, where, order=order, limit=limit, offset=offset)
        )

    def count(self, where: Filter) -> int:
        return self.query(lambda db: catalog.count(db, where))

    def tally(self, where: Filter, *columns: str) -> dict[tuple[str, ...], int]:
        return self.query(lambda db: catalog.tally(db, where, *columns))

    def get(self, id_: str) -> Entry | None:
        return next(iter(self._matching("id = ? AND NOT shadowed", id_)), None)

    def at_path(self, path: str) -> Entry | None:
        return next(iter(self._matching("path = ?", path)), None)

    def titled(self, title: str) -> list[Entry]:
        return self._matching("title = ? AND NOT shadowed", title)

    def claiming(self, id_: str) -> list[Entry]:
        """Every file with this id: one, unless somebody committed a copy."""
        return self._matching("id = ?", id_)

    def resolve(self, ref: str, near: Callable[[], Sequence[str]] = tuple) -> Entry:
        """The entry that an id, a path, an exact title or a prefix of an id names.

        Among equal titles, live memory of the projects that `near` gives is preferred.
        """
        if entry := self.get(ref) or self.at_path(ref):
            return entry
        found = self.titled(ref)
        if not found and ref:
            prefix = "id >= ?1 AND id < ?1 || char(127) AND NOT shadowed LIMIT 50"
            found = self._matching(prefix, ref.lower())
        elif found[1:]:
            projects = near()
            found = [entry for entry in found if entry.kind != "proposal"] or found
            found = [entry for entry in found if entry.project in projects] or found
            found = [entry for entry in found if not entry.archived] or found
        if found[1:]:
            raise Ambiguous(
                ref,
                [(entry.id, f"{entry.kind} in {entry.project}: {entry.title}") for entry in found],
            )
        if found:
            return found[0]
        for path, problem in self._files("", "problem", "problem IS NOT NULL").items():
            if ref in (path, path.rpartition("/")[2][:-3]) or path.endswith(f"-{ref}.md"):
                raise InvalidInput(
                    problem, hint="mend the file in an editor, then run: memkit save"
                )
        raise NotFound(f"no entry matches '{ref}'", hint="find it with: memkit search WORDS")

    def files(self, prefix: str) -> dict[str, str]:
        """Paths and blob ids of the files under a prefix that are not entries."""
        return self._files(prefix, "version")

    def has_file(self, path: str) -> bool:
        return self._version(path) is not None

    def read(self, path: str) -> bytes | None:
        """Any file's bytes, as they are served."""
        entry = self.at_path(path)
        if entry and blob_id(entry.text.encode(), self.commit) == entry.version:
            return entry.text.encode()
        version = entry.version if entry else self._version(path)
        if version is None:
            return None
        (content,) = read_blobs(self.repository.git, [(version, size_limit(path))])
        return content

    def versioned(self, entry: Entry) -> Entry:
        """An entry that was not read from the index, with the version that it has or will have."""
        version = entry.version or blob_id(entry.text.encode(), self.commit)
        return Entry(entry.path, entry.fields, entry.body, entry.text, version)

    def files_in_folder(self, folder: str) -> int:
        sql = "SELECT files FROM folders WHERE path = ?"
        return int((self.query(lambda db: db.execute(sql, (folder,)).fetchone()) or [0])[0])

    def problems(self) -> list[str]:
        """What is committed but cannot be served, each with its file."""
        found = list(self._files("", "problem", "problem IS NOT NULL").values())
        for loser in self._matching("shadowed = 1"):
            served = self.get(loser.id)
            assert served
            if loser.path in self.unsigned or served.path in self.unsigned:
                continue  # The unsigned move is the cause, and is reported below.
            found.append(
                f"{loser.path}: its id {loser.id} is also that of {served.path}, which is served"
            )
        for record in self.projects.records:
            if (other := self.projects.named(record.name)) and other != record:
                found.append(
                    f"{record.path}: {other.path} has its name too; rename one in its file"
                )
        for kind in self.settings.get("policy.gated"):
            if kind not in KINDS and not self.has_file(f"templates/{kind}.md"):
                found.append(f"{SETTINGS_PATH}: policy.gated: there is no kind '{kind}'")
        for path, commit in self.unsigned.items():
            found.append(f"{path}: an unsigned change in {commit[:12]} waits for memkit review")
        if self.settings.get("policy.approvers") and not self.is_signed:
            found.append(
                f"{SETTINGS_PATH}: its approvers were never signed for; unset and set them again"
            )
        return [*self.settings.problems, *found]

    def _advance(self) -> None:
        from memkit.read.refresh import update_index

        self.commit = update_index(self.repository, self.index)

    def _read_settings(self) -> Settings:
        data = self._files(SETTINGS_PATH, "data").get(SETTINGS_PATH)
        if not data:
            raise NoStore(
                f"main in {self.repository.root} has no {SETTINGS_PATH}",
                hint="bring it back with git revert",
            )
        given, problems = json.loads(data)
        settings = Settings(given, tuple(problems))
        refuse_newer_format(settings, "this store")
        return settings

    def _version(self, path: str) -> str | None:
        sql = "SELECT version FROM files WHERE path = ?"
        row = self.query(lambda db: db.execute(sql, (catalog.storable(path),)).fetchone())
        return row[0] if row else None

    def _matching(self, condition: str, *values: str) -> list[Entry]:
        return self.query(lambda db: catalog.matching(db, condition, *values))

    def _files(self, prefix: str, column: str, condition: str = "1") -> dict[str, str]:
        under = "path >= ?1 AND path < ?1 || char(1114111)"
        sql = f"SELECT path, {column} FROM files WHERE {under} AND {condition} ORDER BY path"
        return self.query(lambda db: dict(db.execute(sql, (catalog.storable(prefix),))))


def refuse_newer_format(settings: Settings, what: str) -> None:
    if settings.get("format") > limits.FORMAT:
        raise StateError(
            f"{what} has format {settings.get('format')}, and this memkit knows {limits.FORMAT}",
            hint="upgrade memkit",
        )
