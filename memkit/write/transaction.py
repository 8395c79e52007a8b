"""A change that is being drafted. It holds data and edits; `pipeline` checks and commits it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from memkit.git.refs import RefMove
from memkit.model import limits
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, render_entry, revise
from memkit.model.errors import BadFile, InvalidInput, NotFound
from memkit.model.fields import read_field
from memkit.model.ids import new_id
from memkit.model.layout import area_of, folder_for, stem_for
from memkit.model.project import Project, render_project
from memkit.model.text import decoded, encode, is_utf8
from memkit.model.times import stamp
from memkit.model.written import WriteOptions, Written
from memkit.read.current_project import CurrentProject
from memkit.read.queries import resolve
from memkit.write.gate import reasons_for_review
from memkit.write.provenance import archive_superseded, stamp_provenance
from memkit.write.secret_guard import redacted, refuse_secrets
from memkit.write.signature import CannotSign, needs_signature, refuse_unsigned_paths
from memkit.write.to_main import build_commit_on_main, update_main
from memkit.write.validation import validate

if TYPE_CHECKING:
    from memkit.read.proposal_branches import Proposal
    from memkit.read.snapshot import Snapshot
    from memkit.store import Store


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


class Transaction(Draft):
    """A draft that knows its caller. After the `with` block, `result` says what became of it.

    The block may set `op`, `subject` and `trailers`; `record`, for more fields of a proposal of
    its own, whose text is then `rationale`; `replaces`, for the hand edits that it takes in;
    `remark`, which leaves notes about the change at a moment when that costs no time; and
    `proposals_after`, which is given the commit and builds the proposals that open with it.
    """

    result: Written

    def __init__(
        self, store: "Store", snapshot: "Snapshot", op: str, subject: str, options: WriteOptions
    ) -> None:
        super().__init__(snapshot)
        self.store = store
        self.caller = store.caller(snapshot)
        self.op = op
        self.subject = subject
        self.options = options
        self.reason = options.get("reason")
        self.trailers: list[tuple[str, str | None]] = []
        self.replaces: dict[str, bytes | None] = {}
        self.record: dict[str, Any] | None = None
        self.rationale: str | None = None
        self.onto: Proposal | None = None
        self.remark: Callable[[], None] = lambda: None
        self.proposals_after: Callable[[str], list[RefMove]] = lambda _: []
        self.project_records: set[bytes] = set()

    def create(self, fields: Mapping[str, Any], body: str) -> Entry:
        """Add an entry, by default in the caller's project and by the caller."""
        project = self.use_project(fields.get("project"))
        given = {"author": self.caller.actor.name, "session": self.caller.session, **fields}
        # The title becomes the file's name, which redaction of the text would not reach.
        title = redacted(self, str(given.get("title") or ""))
        return super().create(given | {"project": project, "title": title}, body)

    def update(
        self,
        entry: Entry,
        fields: Mapping[str, Any],
        *,
        body: str | None = None,
        dated: bool = True,
    ) -> Entry:
        if fields.get("title"):
            fields = {**fields, "title": redacted(self, fields["title"])}
        return super().update(entry, fields, body=body, dated=dated)

    def use_project(self, project: str | None = None) -> str:
        """A project's name, by default the caller's. Its record rides along if that is new."""
        return self.use_current_project(self.store.current_project(self.snapshot, project))

    def use_current_project(self, place: CurrentProject) -> str:
        if record := place.record:
            self.put_project(record)
        return place.name

    def put_project(self, record: Project) -> None:
        """Write a record that memkit made from a checkout. Any other from an agent is gated."""
        text = render_project(record, self.snapshot.read(record.path)).encode()
        self.project_records.add(text)
        self.put(record.path, text)

    def resolve(self, ref: str) -> Entry:
        """The entry to change. If it waits in the caller's proposal, this write revises that."""
        from memkit.write.to_proposal import pending_version

        try:
            entry = resolve(self.store, self.snapshot, ref)
        except NotFound:
            if waiting := pending_version(self, ref, None):
                return self.snapshot.versioned(waiting)
            raise
        waiting = pending_version(self, ref, entry)
        return self.snapshot.versioned(waiting) if waiting else entry

    def message(self, subject: str | None = None, op: str | None = None) -> Message:
        entries = self.touched.values()
        ids = [entry.id for entry in entries if entry.kind != "proposal"]
        trailers = standard_trailers(
            op or self.op, ids, self.caller.actor.name, self.caller.session
        )
        return Message(subject or self.subject, self.reason, [*trailers, *self.trailers])

    def finish(self) -> Written:
        if not self.changes and self.record is None and self.onto is None:
            return self._written()
        refuse_secrets(self)
        validate(self)
        self._note_encodings()
        archive_superseded(self)
        held = reasons_for_review(self)
        stamp_provenance(self, held=held is not None)
        refuse_unsigned_paths(self.snapshot, self.changes)
        try:
            return self._commit() if held is None else self._propose(held)
        except CannotSign as error:
            # Without a key, a person's change waits for an approver like an agent's.
            areas = {area_of(change.path) for change in self.changes}
            if self.op == "approve" or areas & {"settings", "proposals"}:
                raise
            return self._propose(error.message)

    def _note_encodings(self) -> None:
        for path, old, new in self.changes:
            is_converted = old and new and not is_utf8(old) and is_utf8(new)
            if old and is_converted and path not in self.replaces and area_of(path) != "other":
                with suppress(BadFile):
                    self.store.note(
                        f"{path} was read as {decoded(old).encoding} and is now UTF-8; "
                        "history has it as it was"
                    )

    def _commit(self) -> Written:
        commit = None
        if changes := self.changes:
            sign = needs_signature(self.snapshot, changes, self.op)
            commit = build_commit_on_main(
                self.store, self.snapshot, self.message(), changes, sign=sign
            )
            update_main(
                self.store,
                self.snapshot,
                commit,
                changes,
                moves=self.proposals_after(commit),
                replaces=self.replaces,
                remark=self.remark,
                is_plain=not sign,
            )
        return self._written(commit)

    def _propose(self, held: str) -> Written:
        from memkit.write.to_proposal import propose

        self.remark()
        proposal, commit = propose(self, held)
        return self._written(commit, proposal, held)

    def _written(
        self, commit: str | None = None, proposal: str | None = None, held: str | None = None
    ) -> Written:
        entries = tuple(map(self.snapshot.versioned, self.touched.values()))
        return Written(self.op, entries, commit, proposal, held)


@contextmanager
def transaction(
    store: "Store", op: str, subject: str, options: WriteOptions
) -> Iterator[Transaction]:
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"unexpected argument '{min(unknown)}'")
    with store.writing() as snapshot:
        draft = Transaction(store, snapshot, op, subject, options)
        yield draft
        draft.result = draft.finish()
