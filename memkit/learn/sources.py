"""What one run may read: the turns of which sessions, a file's sections, or review comments."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from memkit.learn.history import opened_history
from memkit.learn.instructions import sections_in
from memkit.learn.passages import Passage
from memkit.model.errors import Refused
from memkit.model.transcript import Action
from memkit.transcripts.places import client_places, find_transcripts
from memkit.view import View
from memkit.view.handle import PathLike
from memkit.view.opt_out import refuse_if_opted_out
from memkit.work.costs.places import Places
from memkit.write.secret_guard import refused_phrases

_BATCH = 100

Progress = Callable[[int, int], None]


class Sources:
    """`only` is the one project that counts: an agent's own, or one that a person has named."""

    def __init__(self, view: View, *, here: bool) -> None:
        self.view, self.store = view, view.store
        self.places = Places(view, by_folder=True)
        self.project_of = cache(self.places.project)
        self.only = view.project.name if view.store.named_project or here else None
        if view.store.is_agent:
            own = self.project_of(str(view.folder))
            if self.only not in (None, own):
                raise Refused(f"an agent learns only from its own project, which is {own}")
            self.only = own

    def sessions(
        self, path: PathLike | None, progress: Progress | None
    ) -> tuple[int, dict[str, str]]:
        """How many transcripts had something new, and the project of each session that counts."""
        store = self.store
        files = find_transcripts(store.environment, store.folder, path, store.note)
        with opened_history(store) as history:
            unread = history.positions.unread(files)
        # In batches, so that an interrupted run keeps most of what it has read.
        for first in range(0, len(unread), _BATCH):
            with opened_history(store) as history:
                for number, file in enumerate(unread[first : first + _BATCH], first + 1):
                    history.read(file, self._may_keep)
                    if progress:
                        progress(number, len(unread))
        with opened_history(store) as history:
            # Clients delete old transcripts, and what those showed still counts.
            folders = history.folders(files, [] if path else client_places(store.environment))
        projects = ((source, self.project_of(folder)) for source, folder in folders.items())
        return len(unread), {source: name for source, name in projects if name and self._has(name)}

    def turns(self, projects: dict[str, str], since: str) -> list[Passage]:
        with opened_history(self.store) as history:
            unread = history.unread("turn", since)
            return [t._replace(project=projects[t.source]) for t in unread if t.source in projects]

    def sections(self, file: Path) -> list[Passage]:
        project = self.store.named_project or self.project_of(str(file.parent))
        if not project or not self._has(project := self.view.projects.canonical(project)):
            raise Refused(f"{file} lies in a project that has opted out, or that is not yours")
        refuse_if_opted_out(self.view, [project])
        sections = list(sections_in(file, project, self.store.note))
        with opened_history(self.store) as history:
            history.add(sections)
            unread = {one.key: one for one in history.unread("file")}
        return [unread.pop(one.key) for one in sections if one.key in unread]

    def asked_about(self, keys: Iterable[str]) -> dict[str, Passage]:
        """The passages of a request, less any that this caller may not, or no longer, read."""
        with opened_history(self.store) as history:
            found = [
                one._replace(
                    project=one.project or self.project_of(history.folder(one.source)) or ""
                )
                for one in history.passages(keys)
            ]
        return {one.key: one for one in self.without_purged(found) if self._has(one.project)}

    def without_purged(self, passages: list[Passage]) -> list[Passage]:
        """A text that is to be refused may turn up in a transcript that was not read before."""

        def texts() -> Iterator[str]:
            return (text for one in passages for text in (one.text, one.before, one.about))

        for phrase in refused_phrases(self.view, texts):
            clean = phrase.removed_from
            passages = [
                one._replace(text=clean(one.text), before=clean(one.before), about=clean(one.about))
                for one in passages
            ]
        return passages

    def _has(self, project: str) -> bool:
        return bool(project) and self.only in (None, project) and project not in self.places.hidden

    def _may_keep(self, action: Action) -> bool:
        project = self.project_of(action.folder)
        return bool(project and not self.places.was_opted_out(action.time, action.folder, project))
