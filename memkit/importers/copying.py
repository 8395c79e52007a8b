"""Planning the files of another memkit store. They keep their ids, paths and bytes."""

from memkit.importers.content import grown_sightings
from memkit.importers.items import Copy
from memkit.importers.planning import EDITED, FORGOTTEN, ImportPlan
from memkit.importers.report import Outcome
from memkit.index.catalog import every_path
from memkit.model.change import FileChange
from memkit.model.document import FENCED_HEADER, has_fenced_header
from memkit.model.entry import Entry
from memkit.model.entry_text import revise
from memkit.model.errors import InvalidInput
from memkit.model.files.ledger import largest_rows, parse_ledger, render_ledger
from memkit.model.files.validate import validate_file
from memkit.model.layout import SETTINGS_PATH, area_of, folded
from memkit.model.policy import content_of, why_gated
from memkit.write.signature import NO_KEY

_AREAS = ("memory", "work", "proposals", "costs", "projects", "forgotten", "templates")
_OWN_ONLY = "it comes only when a person restores their own export, with --restore"


class Copier:
    def __init__(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._view = plan.view
        self._files = {folded(path): path for path in plan.view.query(every_path)}
        self._folders = {*_AREAS, *(folder for path in self._files for folder in _folders_of(path))}
        self._seen: set[str] = set()

    def add(self, copy: Copy) -> Outcome:
        # As the write path will judge it, where one bad file would stop the whole import.
        own = self._view.read(SETTINGS_PATH) if copy.key == SETTINGS_PATH else None
        entry = validate_file(copy.key, copy.data, own)
        self._claim(copy.key)
        outcome = Outcome(copy.key, "skipped", entry.id if entry else None, notes=tuple(copy.notes))
        return self._entry(entry, outcome) if entry else self._file(copy, outcome)

    def _claim(self, path: str) -> None:
        """Make sure that every file system can hold a path beside all the others."""
        plain = folded(path)
        if plain in self._seen or self._files.get(plain, path) != path:
            raise InvalidInput("another file has that path, in this case or another")
        if plain in self._folders or not self._files.keys().isdisjoint(_folders_of(plain)):
            raise InvalidInput("a file and a folder would have one name")
        self._seen.add(plain)
        self._files[plain] = path
        self._folders.update(_folders_of(plain))

    def _entry(self, new: Entry, outcome: Outcome) -> Outcome:
        old = self._view.get(new.id)
        if old is None and self._plan.is_forgotten(new.id):
            return outcome._replace(reason=FORGOTTEN)
        if old and (content_of(old), old.body) == (content_of(new), new.body):
            new = revise(old, grown_sightings(old, new.fields))
        elif old and not self._plan.overwrite and not self._is_outdated(old, new):
            return outcome._replace(reason=EDITED)
        elif old:
            new = revise(new, grown_sightings(new, old.fields))
        if new != old and new.kind == "proposal" and (old or not self._plan.restores):
            own = "this store has its own record of that decision"
            return outcome._replace(reason=own if old else _OWN_ONLY)
        if (old is None or old.path != new.path) and self._view.read(new.path) is not None:
            raise InvalidInput("another file has that path")
        if has_fenced_header(new.text):
            outcome = outcome._replace(notes=(*outcome.notes, FENCED_HEADER))
        return self._plan.route(old, new, outcome, is_copy=True)

    def _is_outdated(self, old: Entry, new: Entry) -> bool:
        """Whether the store's copy is older, and nothing but imports has changed what it says."""
        if (new.updated or "") < (old.updated or ""):
            return False
        from memkit.git.history import GitHistory

        ops = GitHistory(self._view.repository.git).operations_on(self._view.commit, old.path)
        last = next((op for op in ops if op != "seen"), None)
        # What came through review may be replaced through review.
        return last == "import" or (last == "approve" and bool(self._plan.why_held(old, new, True)))

    def _file(self, copy: Copy, outcome: Outcome) -> Outcome:
        path, new = copy.key, copy.data
        area, old = area_of(path), self._view.read(path)
        if area == "costs" and old is not None:
            ours = largest_rows(parse_ledger(path, old))
            both = largest_rows([*ours, *parse_ledger(path, new)])
            new = old if both == ours else render_ledger(both).encode()
        if new == old:
            return outcome._replace(result="unchanged")
        if area == "forgotten" and self._view.get(path.partition("/")[2]):
            return outcome._replace(reason="this store has that entry, and keeps it")
        if old is not None and area != "costs" and not self._plan.overwrite:
            return outcome._replace(reason="this store has its own; --overwrite takes the export's")
        if area == "other" and "/." in f"/{path}":
            return outcome._replace(reason="a hidden file can set git or a host to work")
        if not self._plan.restores and area != "costs" and (area != "projects" or old):
            return outcome._replace(reason=_OWN_ONLY)
        if self._plan.lacks_key and why_gated(FileChange(path, old, new), self._view.settings):
            return outcome._replace(reason=NO_KEY)
        self._plan.direct.append(FileChange(path, old, new))
        return outcome._replace(result="imported" if old is None else "updated")


def _folders_of(path: str) -> list[str]:
    return [path[:at] for at, char in enumerate(path) if char == "/"]
