"""What the store holds at one commit of `main`. Every read goes through here."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Literal, TypeVar

from memkit.git.objects import blob_id, read_blobs
from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.database import Index
from memkit.model import limits
from memkit.model.entry import Entry
from memkit.model.errors import NoStore, StateError
from memkit.model.files.project import Project, Projects
from memkit.model.files.settings import Settings
from memkit.model.layout import REJECTED_TEXT, SETTINGS_PATH, size_limit
from memkit.model.names import KINDS
from memkit.repo.repository import Repository

REJECTIONS = Filter(areas=["proposals"], statuses=["rejected"], archived=None)

_T = TypeVar("_T")


class Snapshot:
    """The entries, records and settings of one commit. It is not meant to outlive a write.

    `is_signed` says that approvers are in force. Gated content is then served as one of them last
    signed it, and `unsigned` has the paths where `main` differs, each with the commit to blame.
    """

    def __init__(self, repository: Repository, index: Index) -> None:
        if not repository.is_locked and repository.journal.exists():
            from memkit.repo.journal import write_lock

            # A write is under way, or crashed. Either way, what is committed can be read.
            with suppress(OSError, StateError), write_lock(repository, wait_seconds=0):
                pass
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
        return self.index.query(work, self._advance)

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
        return next(iter(self.claiming(id_)), None)

    def at_path(self, path: str) -> Entry | None:
        return next(iter(self.query(lambda db: catalog.at_path(db, path))), None)

    def titled(self, title: str) -> list[Entry]:
        return self.query(lambda db: catalog.titled(db, title))

    def claiming(self, id_: str) -> list[Entry]:
        """Every file with this id: one, unless somebody committed a copy."""
        return self.query(lambda db: catalog.claiming(db, id_))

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
        return self.query(lambda db: catalog.files_in_folder(db, folder))

    def unreadable(self) -> dict[str, str]:
        """By path, why each file that does not parse is not served."""
        return self._files("", "problem")

    def problems(self) -> list[str]:
        """What is committed but cannot be served, each with its file."""
        return [message for _, message in self.problems_by_path()]

    def problems_by_path(self) -> list[tuple[str, str]]:
        found = []
        for loser in self.query(catalog.shadowed):
            served = self.claiming(loser.id)[0]
            # Where an unsigned move is the cause, that is what is reported.
            if loser.path not in self.unsigned and served.path not in self.unsigned:
                why = f"its id {loser.id} is also that of {served.path}, which is served"
                found.append((loser.path, why))
        for record in self.projects.records:
            if (other := self.projects.named(record.name)) and other != record:
                found.append(
                    (record.path, f"{other.path} has its name too; rename one in its file")
                )
        for kind in self.settings.get("policy.gated"):
            if kind not in KINDS and not self.has_file(f"templates/{kind}.md"):
                found.append((SETTINGS_PATH, f"policy.gated: there is no kind '{kind}'"))
        for path, commit in self.unsigned.items():
            found.append((path, f"an unsigned change in {commit[:12]} waits for memkit review"))
        if self.settings.get("policy.approvers") and not self.is_signed:
            why = "its approvers were never signed for; unset and set them again"
            found.append((SETTINGS_PATH, why))
        return [
            *((SETTINGS_PATH, problem) for problem in self.settings.problems),
            *self.unreadable().items(),
            *((path, f"{path}: {why}") for path, why in found),
        ]

    def _advance(self) -> None:
        from memkit.repo.refresh import update_index

        if self.index.metadata("commit") is None:  # As after a plain git clone, or an upgrade.
            self.repository.make_private()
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
        return self.query(lambda db: catalog.file_version(db, path))

    def _files(self, prefix: str, column: Literal["version", "data", "problem"]) -> dict[str, str]:
        return self.query(lambda db: catalog.files(db, prefix, column))


def refuse_newer_format(settings: Settings, what: str) -> None:
    if settings.get("format") > limits.FORMAT:
        raise StateError(
            f"{what} has format {settings.get('format')}, and this memkit knows {limits.FORMAT}",
            hint="upgrade memkit",
        )
