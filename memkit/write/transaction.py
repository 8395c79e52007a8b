"""A change that is being drafted. It holds data and edits; `pipeline` checks and commits it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from memkit.branches.proposals import Proposal
from memkit.conversations.live_sessions import session_of
from memkit.git.refs import RefMove
from memkit.model import limits
from memkit.model.actor import Actor
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, render_entry, revise
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.fields import read_field
from memkit.model.files.project import Project, render_project
from memkit.model.guards.secrets import find_secrets, redact
from memkit.model.ids import new_id
from memkit.model.layout import area_of, folder_for, stem_for
from memkit.model.text import encode
from memkit.model.times import stamp
from memkit.view import View
from memkit.view.project import CurrentProject


class Draft:
    """Changes to a snapshot. `touched` has the entries that were created, updated or removed."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.touched: dict[str, Entry] = {}
        self._changes: dict[str, FileChange] = {}
        self.folder_sizes: Counter[str] = Counter()

    @property
    def changes(self) -> list[FileChange]:
        return [change for change in self._changes.values() if change.old != change.new]

    def read(self, path: str) -> bytes | None:
        """A file as the draft has it."""
        return self._changes[path].new if path in self._changes else self.view.read(path)

    def put(self, path: str, content: bytes | str | None) -> None:
        """Write any file, or remove it with None."""
        new = encode(content) if isinstance(content, str) else content
        self._changes[path] = FileChange(path, self._change(path).old, new)

    def put_over(self, change: FileChange) -> None:
        """Change a file from what `main` has, where that is not what is served."""
        self._changes[change.path] = change

    def take(self, changes: Iterable[FileChange], base: View) -> None:
        """Write changes that were drafted on `base`. Unless `main` moved, no file is read again."""
        for change in changes:
            if base.commit == self.view.commit:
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
            old = self.view.read(path)
            self._changes[path] = FileChange(path, old, old)
        return self._changes[path]

    def _keep(self, entry: Entry) -> Entry:
        self.put(entry.path, entry.text)
        self.touched[entry.id] = entry
        return entry

    def _new_path(self, folder: str, title: str, id_: str) -> str:
        if folder not in self.folder_sizes:
            self.folder_sizes[folder] = self.view.files_in_folder(folder)
        if self.folder_sizes[folder] >= limits.FOLDER_FILES:
            folder = f"{folder}/{id_[:2].lower()}"
        else:
            self.folder_sizes[folder] += 1
        path = f"{folder}/{stem_for(title, id_.lower(), folder)}.md"
        if self._change(path).new is not None:
            raise InvalidInput(f"{path} is there already")
        return path


class Caller(NamedTuple):
    """Who writes, and from where. `client_session` is the agent client's own id."""

    actor: Actor
    project: str
    session: str | None
    client_session: str | None


class ProposalRequest(NamedTuple):
    """Asks for a proposal of its own, with more `fields` in its record and a `rationale`."""

    fields: Mapping[str, Any] = {}
    rationale: str | None = None


class Decision(NamedTuple):
    """A verdict on a proposal. What an approval writes is in the transaction, like any change.

    `proposal.changes` has what is decided, and `remainder` what goes on waiting. `as_proposed` is
    what an approval would write if the person edited nothing, less the files whose conflict they
    resolved. An external decision was made with plain git or on a host, and is only recorded.
    """

    proposal: Proposal
    status: Literal["approved", "rejected", "withdrawn"]
    by: str | None = None
    remainder: Sequence[FileChange] = ()
    as_proposed: Sequence[FileChange] = ()
    is_external: bool = False
    merged: str | None = None


class Transaction(Draft):
    """A draft that knows its caller. After the `with` block, `result` says what became of it."""

    result: Written

    def __init__(self, view: View, op: str, subject: str, options: WriteOptions) -> None:
        super().__init__(view)
        self.store = view.store
        project = view.project.name
        session = session_of(view, project)
        self.caller = Caller(view.actor, project, session, view.store.client_session)
        self.options = options
        # The commit message.
        self.op = op
        self.subject = subject
        self.reason = options.get("reason")
        self.trailers: list[tuple[str, str | None]] = []
        # What else than an ordinary write this is, if anything.
        self.request: ProposalRequest | None = None
        self.revising: Proposal | None = None
        self.decision: Decision | None = None
        self.vouches_for: Sequence[FileChange] = ()  # Unsigned changes to adopt or to revert.
        # Hand edits that it takes in, and may so overwrite on disk.
        self.replaces: dict[str, bytes | None] = {}
        self.project_records: set[bytes] = set()
        # Adds hints, such as "looks like a duplicate". It runs while `git update-index` does, and
        # sees the search index as it was before this write.
        self.add_hints: Callable[[], None] = lambda: None
        # Given the new commit, the proposal branches to open or delete together with it.
        self.branch_moves: Callable[[str], list[RefMove]] = lambda _: []

    @property
    def is_empty(self) -> bool:
        return not (
            self.changes or self.request or self.revising or self.decision or self.vouches_for
        )

    def set_session(self, session: str | None) -> None:
        """Say which session the commit belongs to, where that is not the caller's own."""
        self.caller = self.caller._replace(session=session)

    def redacted(self, text: str) -> str:
        """The text without its secrets, if the caller asked for that."""
        if not self.options.get("redact") or not (secrets := find_secrets(text)):
            return text
        self.store.note(
            "done", f"redacted: {', '.join(sorted({secret.kind for secret in secrets}))}"
        )
        return redact(text)

    def create(self, fields: Mapping[str, Any], body: str) -> Entry:
        """Add an entry, by default in the caller's project and by the caller."""
        project = self.use_project(fields.get("project"))
        given = {"author": self.caller.actor.name, "session": self.caller.session, **fields}
        # The title becomes the file's name, which redaction of the text would not reach.
        title = self.redacted(str(given.get("title") or ""))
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
            fields = {**fields, "title": self.redacted(fields["title"])}
        return super().update(entry, fields, body=body, dated=dated)

    def use_project(self, project: str | None = None) -> str:
        """A project's name, by default the caller's. Its record rides along if that is new."""
        return self.use_current_project(self.view.project_named(project))

    def use_current_project(self, place: CurrentProject) -> str:
        if record := place.record:
            self.put_project(record)
        return place.name

    def put_project(self, record: Project) -> None:
        """Write a record that memkit made from a checkout. Any other from an agent is gated."""
        text = render_project(record, self.view.read(record.path)).encode()
        self.project_records.add(text)
        self.put(record.path, text)

    def message(self, subject: str | None = None, op: str | None = None) -> Message:
        entries = self.touched.values()
        ids = [entry.id for entry in entries if entry.kind != "proposal"]
        trailers = standard_trailers(
            op or self.op, ids, self.caller.actor.name, self.caller.session
        )
        return Message(subject or self.subject, self.reason, [*trailers, *self.trailers])
