"""`Store`: opening one, reading it, and the everyday writes. Larger features take a store."""

from __future__ import annotations

import builtins
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from memkit.index.database import Index
from memkit.model.actor import Actor, client_session_in, person
from memkit.model.errors import NoStore, NoStoreYet, StateError
from memkit.model.written import Written
from memkit.read.current_project import CurrentProject, project_of_folder
from memkit.read.handle import Caller, stated_actor
from memkit.read.queries import get, listing, search
from memkit.read.snapshot import Snapshot
from memkit.repo.files import disk_error
from memkit.repo.repository import Repository, default_path, repository_at, store_path

if TYPE_CHECKING:
    from memkit.git.commits import Identity
    from memkit.model.entry import Entry
    from memkit.model.written import WriteOptions
    from memkit.read.queries import Scope
    from memkit.search.hit import Hit
    from memkit.write.transaction import Transaction

PathLike = str | os.PathLike[str]


class Store:
    """A store, as one caller sees it. It is cheap to open; use one for each thread."""

    def __init__(
        self,
        repository: Repository,
        *,
        actor: str | None = None,
        project: str | None = None,
        session: str | None = None,
        client_session: str | None = None,
        folder: PathLike | None = None,
    ) -> None:
        self.repository = repository
        self.path = repository.root
        self.git = repository.git
        self.local = repository.local
        self.folder = _folder(folder)
        self.named_project = project
        self.named_session = session or os.environ.get("MEMKIT_SESSION") or None
        self.client_session = client_session or client_session_in(os.environ)
        self._stated_actor = stated_actor(actor)
        # Called once the write lock is held. It raises if the caller has stopped waiting.
        self.check_cancelled: Callable[[], None] = lambda: None
        self._notes: deque[str] = deque(maxlen=200)

    @classmethod
    def open(
        cls,
        path: PathLike | None = None,
        *,
        actor: str | None = None,
        project: str | None = None,
        session: str | None = None,
        client_session: str | None = None,
        folder: PathLike | None = None,
        create: bool = False,
    ) -> Self:
        """Open the store at `path`, or find one as the command line does.

        `folder` stands in for the current folder. `create` makes a missing default store.
        """
        stated = stated_actor(actor)
        root = store_path(path, _folder(folder), for_agent=bool(stated and stated.is_agent))
        repository = repository_at(root)
        is_default = repository is None and root == default_path()
        is_new = False
        if create and is_default:
            from memkit.write.create_store import create_store

            repository, is_new = create_store(root, actor)
        if repository is None and is_default:
            hint = 'start one with: memkit add "Something to remember"'
            raise NoStoreYet(f"there is no store at {root}", hint=hint)
        if repository is None:
            raise NoStore(
                f"there is no store at {root}", hint=f"create it with: memkit init {root}"
            )
        store = cls(
            repository,
            actor=actor,
            project=project,
            session=session,
            client_session=client_session,
            folder=folder,
        )
        if is_new:
            store.note(f"created a store at {root}")
        return store

    @classmethod
    def init(cls, path: PathLike | None = None, *, actor: str | None = None) -> Self:
        """Create a store, unless one is there, and open it."""
        from memkit.write.create_store import create_store, install_git_hooks

        repository, is_new = create_store(store_path(path, _folder(None)), actor)
        store = cls(repository, actor=actor)
        for note in ["it was there already"] * (not is_new) + install_git_hooks(repository, actor):
            store.note(note)
        return store

    def close(self) -> None:
        if index := self.__dict__.pop("index", None):
            index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def note(self, text: str) -> None:
        """Leave word of something skipped, cut or worth knowing, for the front end to show."""
        if text not in self._notes:
            self._notes.append(text)

    def take_notes(self) -> builtins.list[str]:
        """What there is to say about the calls since the last time this was asked."""
        return [self._notes.popleft() for _ in range(len(self._notes))]

    @cached_property
    def index(self) -> Index:
        return Index(self.local.folder)

    @cached_property
    def identity(self) -> Identity:
        """The git author: the person whose machine this is."""
        from memkit.git.commits import identity

        return identity(self.git)

    @cached_property
    def actor(self) -> Actor:
        return self._stated_actor or Actor(person(self.identity.name), "the git user")

    @property
    def is_agent(self) -> bool:
        """Known without asking git for a name, which a read cannot afford."""
        return bool(self._stated_actor and self._stated_actor.is_agent)

    def current_project(self, snapshot: Snapshot, project: str | None = None) -> CurrentProject:
        """The project that is named here, or was at opening, or is that of the folder."""
        return project_of_folder(
            self.folder, self.repository, snapshot.projects, project or self.named_project
        )

    def caller(self, snapshot: Snapshot) -> Caller:
        from memkit.read.live_sessions import session_of

        project = self.current_project(snapshot).name
        return Caller(self.actor, project, session_of(self, snapshot, project), self.client_session)

    def snapshot(self) -> Snapshot:
        """The store as it is committed now."""
        if not self.repository.is_locked and self.repository.journal.exists():
            # A write is under way, or crashed. Either way, what is committed can be read.
            with suppress(OSError, StateError), self.repository.locked(wait_seconds=0):
                pass
        return Snapshot(self.repository, self.index)

    @contextmanager
    def writing(self) -> Iterator[Snapshot]:
        """Hold the write lock, and give a snapshot that no other memkit can outdate."""
        from memkit.write.external_merges import record_external_merges

        outermost = not self.repository.is_locked
        try:
            with self.repository.locked():
                if outermost:
                    self.check_cancelled()
                    record_external_merges(self)
                yield self.snapshot()
        except OSError as error:
            raise disk_error(error, self.path) from error

    def transaction(
        self, op: str, subject: str = "", **options: Unpack[WriteOptions]
    ) -> AbstractContextManager[Transaction]:
        """The one write path: what is done in the block becomes one commit, or a proposal."""
        from memkit.write.transaction import transaction

        return transaction(self, op, subject, options)

    def get(self, ref: str) -> Entry:
        """The entry with this id, unique prefix of an id, path or exact title."""
        return get(self, ref)

    def list(self, *, limit: int | None = None, **scope: Unpack[Scope]) -> builtins.list[Entry]:
        """Entries of the project and of `global`, newest first."""
        return listing(self, limit, scope)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        semantic: bool | None = None,
        progress: Callable[[int, int], None] | None = None,
        **scope: Unpack[Scope],
    ) -> builtins.list[Hit]:
        """The best matches for any text. `semantic` overrides the setting `search.semantic`."""
        return search(self, query, limit, scope, semantic=semantic, progress=progress)

    def add(
        self,
        title: str,
        body: str | None = None,
        *,
        kind: str = "note",
        project: str | None = None,
        tags: Sequence[str] = (),
        severity: str | None = None,
        files: Sequence[str] = (),
        fields: Mapping[str, Any] | None = None,
        **options: Unpack[WriteOptions],
    ) -> Written:
        """Remember something. With no body it gets its kind's template."""
        from memkit.memory.entries import add

        given = {
            "title": title,
            "kind": kind,
            "project": project,
            "tags": tags,
            "severity": severity,
        }
        return add(self, given | dict(fields or {}), body, files, options)

    def edit(
        self,
        ref: str,
        *,
        title: str | None = None,
        body: str | None = None,
        append: str | None = None,
        kind: str | None = None,
        tags: Sequence[str] = (),
        untags: Sequence[str] = (),
        severity: str | None = None,
        files: Sequence[str] = (),
        fields: Mapping[str, Any] | None = None,
        if_version: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> Written:
        """Change an entry. `tags` and `files` are added; a field set to None is removed."""
        from memkit.memory.entries import Edit, edit

        named = {"title": title, "kind": kind, "severity": severity}
        given = {name: value for name, value in named.items() if value is not None} | dict(
            fields or {}
        )
        return edit(self, ref, Edit(given, body, append, tags, untags, files), if_version, options)

    def seen(self, ref: str, **options: Unpack[WriteOptions]) -> Written:
        """Count that an entry proved true again."""
        from memkit.memory.entries import seen

        return seen(self, ref, options)

    def archive(self, ref: str, **options: Unpack[WriteOptions]) -> Written:
        """Leave an entry out of reads."""
        from memkit.memory.entries import set_archived

        return set_archived(self, ref, True, options)

    def restore(self, ref: str, **options: Unpack[WriteOptions]) -> Written:
        """Bring an archived entry back."""
        from memkit.memory.entries import set_archived

        return set_archived(self, ref, False, options)

    def forget(self, ref: str, **options: Unpack[WriteOptions]) -> Written:
        """Remove an entry. History keeps its text."""
        from memkit.memory.entries import forget

        return forget(self, ref, options)


def _folder(folder: PathLike | None) -> Path:
    try:
        return Path(folder or ".").resolve()
    except FileNotFoundError:  # The current folder was deleted.
        return Path(os.sep)
