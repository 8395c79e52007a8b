"""What one call sees. It is made once and handed down, and made again only after a write."""

from functools import cached_property
from pathlib import Path

from memkit.git.locate import checkout_around, checkout_at
from memkit.model.actor import Actor
from memkit.view.combined import Combined
from memkit.view.handle import StoreHandle
from memkit.view.project import CurrentProject, project_of_folder
from memkit.view.snapshot import Snapshot


class View(Snapshot):
    """The store as it is committed now, with the caller, their project and their teams.

    Its own queries cover the personal store. `memory` adds the teams' entries.
    """

    def __init__(self, store: StoreHandle) -> None:
        super().__init__(store.repository, store.index)
        self.store = store
        self.environment = store.environment
        self.folder = store.folder
        self.git = store.git
        self.local = store.local
        self.event_log = store.event_log
        self.note = store.note
        self._elsewhere: dict[str, View] = {}

    @property
    def actor(self) -> Actor:
        return self.store.actor

    @cached_property
    def memory(self) -> Combined:
        return Combined(self.store, self)

    @cached_property
    def project(self) -> CurrentProject:
        """The project that the caller named, or else that of their folder."""
        named = self.store.named_project or self.environment.get("MEMKIT_PROJECT")
        return project_of_folder(self.folder, self.repository, self.projects, named)

    def project_named(self, name: str | None) -> CurrentProject:
        """With no name, the caller's project."""
        if not name:
            return self.project
        return project_of_folder(self.folder, self.repository, self.projects, name)

    def in_checkout(self, root: str) -> "View":
        """What the same caller sees in another checkout, which a tool call acts on."""
        if root not in self._elsewhere:
            here, there = checkout_around(self.folder), checkout_at(Path(root))
            is_same = bool(here and there and here.common_dir == there.common_dir)
            moved = self.store.moved_to(Path(root), is_same_repository=is_same)
            self._elsewhere[root] = View(moved)
        return self._elsewhere[root]

    def renewed(self) -> "View":
        """This view, unless `main` has moved since it was made."""
        return self if self.repository.main() == self.commit else View(self.store)
