"""The one write path: draft a change, pass the gate, then commit it or propose it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypedDict

from memkit.git.refs import RefMove
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, NotFound
from memkit.model.layout import area_of
from memkit.model.message import Message, standard_trailers
from memkit.model.project import Project, render_project
from memkit.model.text import decoded, is_utf8
from memkit.store import gate, screening, signing
from memkit.store.caller import Written
from memkit.store.committing import build_on_main, land_on_main
from memkit.store.draft import Draft
from memkit.store.place import Place
from memkit.store.provenance import archive_superseded, stamp_provenance
from memkit.store.reading import resolve
from memkit.store.validation import validate

if TYPE_CHECKING:
    from memkit.store.pending import Proposal
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store


class WriteOptions(TypedDict, total=False):
    """What every write takes. `allow_secret` is for people only."""

    reason: str | None
    propose: bool
    redact: bool
    allow_secret: bool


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
        project = self.note_project(fields.get("project"))
        given = {"author": self.caller.actor.name, "session": self.caller.session, **fields}
        # The title becomes the file's name, which redaction of the text would not reach.
        title = screening.redacted(self, str(given.get("title") or ""))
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
            fields = {**fields, "title": screening.redacted(self, fields["title"])}
        return super().update(entry, fields, body=body, dated=dated)

    def note_project(self, project: str | None = None) -> str:
        """A project's name, by default the caller's. Its record rides along if that is new."""
        return self.note_place(self.store.place(self.snapshot, project))

    def note_place(self, place: Place) -> str:
        if record := place.record:
            self.put_project(record)
        return place.project

    def put_project(self, record: Project) -> None:
        """Write a record that memkit made from a checkout. Any other from an agent is gated."""
        text = render_project(record, self.snapshot.read(record.path)).encode()
        self.project_records.add(text)
        self.put(record.path, text)

    def resolve(self, ref: str) -> Entry:
        """The entry to change. If it waits in the caller's proposal, this write revises that."""
        from memkit.store.proposing import pending_version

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
        screening.screen_secrets(self)
        validate(self)
        self._note_encodings()
        archive_superseded(self)
        held = gate.judge(self)
        stamp_provenance(self, held=held is not None)
        signing.refuse_unsigned_paths(self.snapshot, self.changes)
        try:
            return self._commit() if held is None else self._propose(held)
        except signing.CannotSign as error:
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
            sign = signing.needs_signature(self.snapshot, changes, self.op)
            commit = build_on_main(self.store, self.snapshot, self.message(), changes, sign=sign)
            land_on_main(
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
        from memkit.store.proposing import propose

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
