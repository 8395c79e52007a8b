"""Changes to a snapshot that are not yet committed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from memkit.model import limits
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, render_entry, revise
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.fields import read_field
from memkit.model.ids import new_id
from memkit.model.layout import area_of, folder_for, stem_for
from memkit.model.text import encode
from memkit.model.times import stamp

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot


class Draft:
    """`touched` has the entries that were created, updated or removed, in that order."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self.snapshot = snapshot
        self.touched: dict[str, Entry] = {}
        self._changes: dict[str, FileChange] = {}
        self._folders: Counter[str] = Counter()

    @property
    def changes(self) -> list[FileChange]:
        return [change for change in self._changes.values() if change.old != change.new]

    def read(self, path: str) -> bytes | None:
        """A file as the draft has it."""
        return self._changes[path].new if path in self._changes else self.snapshot.read(path)

    def put(self, path: str, content: bytes | str | None) -> None:
        """Write any file, or remove it with None."""
        new = encode(content) if isinstance(content, str) else content
        self._changes[path] = FileChange(path, self._change(path).old, new)

    def take(self, changes: Iterable[FileChange], base: "Snapshot") -> None:
        """Write changes that were drafted on `base`. Unless `main` moved, no file is read again."""
        for change in changes:
            if base.commit == self.snapshot.commit:
                self._changes.setdefault(change.path, change)
            self.put(change.path, change.new)

    def create(self, fields: Mapping[str, Any], body: str) -> Entry:
        """Add an entry in its usual folder. It gets an id and dates unless `fields` has them."""
        now = stamp()
        fields = {"kind": "note", "created": now, "updated": now, **fields}
        if "id" not in fields:
            fields["id"] = new_id()
        title, kind, project, created = (
            read_field(name, fields.get(name)) for name in ("title", "kind", "project", "created")
        )
        if not title:
            raise InvalidInput("an entry needs a title")
        path = self._new_path(folder_for(kind, project, created or now), title, fields["id"])
        try:
            return self._keep(parse_entry(path, render_entry(fields, body)))
        except BadFile as error:
            raise InvalidInput(error.cause) from None

    def update(
        self,
        entry: Entry,
        fields: Mapping[str, Any],
        *,
        body: str | None = None,
        dated: bool = True,
    ) -> Entry:
        """Set fields (None removes one) or the body. With `dated`, a real change sets `updated`.

        A file in its usual folder follows a change of kind or project.
        """
        new = revise(entry, fields, body=body)
        if new == entry:
            return entry
        before, after = (folder_for(e.kind, e.project, e.created or "") for e in (entry, new))
        path = entry.path
        if before != after and path.startswith(before + "/") and area_of(path) != "proposals":
            self.put(path, None)
            path = self._new_path(after, new.title, new.id)
        # Never backwards, whatever the clock says: the later of two copies is the one served.
        dates = (
            {"updated": max(stamp(), entry.updated or "")}
            if dated and "updated" not in fields
            else {}
        )
        return self._keep(revise(new, dates, path=path))

    def remove(self, entry: Entry) -> None:
        self.put(entry.path, None)
        self.touched[entry.id] = entry

    def _change(self, path: str) -> FileChange:
        """The change to a file that is about to be written. The snapshot is asked only once."""
        if path not in self._changes:
            old = self.snapshot.read(path)
            self._changes[path] = FileChange(path, old, old)
        return self._changes[path]

    def _keep(self, entry: Entry) -> Entry:
        self.put(entry.path, entry.text)
        self.touched[entry.id] = entry
        return entry

    def _new_path(self, folder: str, title: str, id_: str) -> str:
        if folder not in self._folders:
            self._folders[folder] = self.snapshot.files_in_folder(folder)
        if self._folders[folder] >= limits.FOLDER_FILES:
            folder = f"{folder}/{id_[:2].lower()}"
        else:
            self._folders[folder] += 1
        path = f"{folder}/{stem_for(title, id_.lower())}.md"
        if self._change(path).new is not None:
            raise InvalidInput(f"{path} is there already")
        return path
