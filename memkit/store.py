"""`Store`, the public facade. It imports what writes only when called, so that reads start fast."""

import builtins
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Self, Unpack

from memkit.model.change import EntryOptions, WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import NoStore, NoStoreYet
from memkit.queries.entries import Scope, get, listing, search
from memkit.repo.repository import default_path, repository_at, store_path, team_only_path
from memkit.search.hit import Hit
from memkit.view import View
from memkit.view.handle import PathLike, StoreHandle, resolved_folder, stated_actor

if TYPE_CHECKING:
    from memkit.write.transaction import Transaction
else:
    Transaction = Any  # So that tools which read the hints can resolve them.


class Store(StoreHandle):
    """A store, as one caller sees it. It is cheap to open; use one for each thread."""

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
        team: bool = False,
    ) -> Self:
        """Open the store at `path`, or find one as the command line does.

        `folder` stands in for the current folder. `create` makes a missing default store.
        `team` reads the project's `.memkit/` without having joined it, and needs no store.
        """
        stated = stated_actor(actor)
        is_agent, here = bool(stated and stated.is_agent), resolved_folder(folder)
        root = store_path(path, here, for_agent=is_agent)
        repository = repository_at(root)
        is_default = repository is None and root == default_path()
        is_new = False
        if is_default and (team_only := team_only_path(here)):
            # An agent's shell lacks the flag that its hooks were given.
            repository = repository_at(team_only) if team or is_agent else None
        if repository is None and is_default and (create or team):
            from memkit.write.create_store import create_store

            if team and team_only:
                repository, _ = create_store(team_only, actor)
            elif create:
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
            team=team,
        )
        if is_new:
            store.note("done", f"created a store at {root}")
        return store

    @classmethod
    def init(cls, path: PathLike | None = None, *, actor: str | None = None) -> Self:
        """Create a store, unless one is there, and open it."""
        from memkit.write.create_store import create_store, install_git_hooks

        repository, is_new = create_store(store_path(path, resolved_folder(None)), actor)
        store = cls(repository, actor=actor)
        for note in (["it was there already"] if not is_new else []) + install_git_hooks(
            repository, actor
        ):
            store.note("caution", note)
        return store

    def writing(self) -> AbstractContextManager[View]:
        from memkit.write.pipeline import writing

        return writing(self)

    def transaction(
        self, op: str, subject: str = "", **options: Unpack[WriteOptions]
    ) -> "AbstractContextManager[Transaction]":
        from memkit.write.pipeline import transaction

        return transaction(self, op, subject, **options)

    def get(self, ref: str) -> Entry:
        """The entry with this id, unique prefix of an id, path or exact title."""
        return get(View(self), ref)

    def list(self, *, limit: int | None = None, **scope: Unpack[Scope]) -> builtins.list[Entry]:
        """Entries of the project and of `global`, newest first."""
        return listing(View(self), limit, scope)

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
        return search(View(self), query, limit, scope, semantic=semantic, progress=progress)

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
        **options: Unpack[EntryOptions],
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
        **options: Unpack[EntryOptions],
    ) -> Written:
        """Change an entry. `tags` and `files` are added; a field set to None is removed.

        A field of its trigger, such as `paths`, is replaced.
        """
        from memkit.memory.entries import Edit, edit

        named = {"title": title, "kind": kind, "severity": severity}
        given = {name: value for name, value in named.items() if value is not None}
        given |= dict(fields or {})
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
