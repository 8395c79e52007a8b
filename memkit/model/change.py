"""A change to one file, what a write takes, and what it gives back."""

from typing import NamedTuple, TypedDict

from memkit.model.entry import Entry
from memkit.model.fields import Trigger


class FileChange(NamedTuple):
    """A file before and after. `old` is None for a new file, and `new` for a removed one."""

    path: str
    old: bytes | None
    new: bytes | None


class Written(NamedTuple):
    """What a write did.

    `commit` is None if nothing changed. `proposal` is the proposal's id if the change waits for
    approval. `op` is what was done: an `add` may turn out to be a `seen`.
    """

    op: str
    entries: tuple[Entry, ...] = ()
    commit: str | None = None
    proposal: str | None = None
    why_waiting: str | None = None

    @property
    def id(self) -> str | None:
        return self.entries[0].id if self.entries else None

    @property
    def path(self) -> str | None:
        return self.entries[0].path if self.entries else None

    def to_json(self) -> dict[str, str | None]:
        return {"id": self.id, "path": self.path, "commit": self.commit, "proposal": self.proposal}


class WriteOptions(TypedDict, total=False):
    """What every write takes. `allow_secret` is for people only."""

    reason: str | None
    propose: bool
    redact: bool
    allow_secret: bool


class EntryOptions(WriteOptions, Trigger):
    """What adding and editing an entry take."""
