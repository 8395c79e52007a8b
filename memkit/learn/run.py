"""One run of `learn`: reading, asking a model if there is one, and offering what is new."""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memkit.learn.evidence import Candidate, Scope
from memkit.learn.failures import lessons
from memkit.learn.findings import Fault, findings_in
from memkit.learn.history import History, opened_history
from memkit.learn.instructions import is_instruction_file
from memkit.learn.known import Known
from memkit.learn.outcome import propose, team_folder, write_for_team
from memkit.learn.passages import Passage
from memkit.learn.request import SIZE, SMALLEST, next_part
from memkit.learn.reviews import review_comments
from memkit.learn.rules import rules
from memkit.learn.sources import Progress, Sources
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.generated_text import LEARNED_SOURCE
from memkit.model.ids import digest
from memkit.model.json_form import json_fields
from memkit.model.times import parse_since, stamp
from memkit.store import Store
from memkit.upkeep.asking import Asking, Reply, ask
from memkit.upkeep.own_agent import Spent
from memkit.view import View
from memkit.view.handle import PathLike
from memkit.view.opt_out import refuse_if_opted_out
from memkit.write.gate import refuse_denied

# Without a model, the rest can be found again. A model's findings cannot, so all are offered.
MOST = 20
_MOST_FOUND = 200
# What a person said once is worth as much as a failure in this many sessions.
_WEIGHT_OF_WORDS = 5
_SOURCES = {"turn": "session", "file": "file", "review": "pull request"}


class NeedsModel(InvalidInput):
    pass


class Learned(NamedTuple):
    """`entries` wait in `proposal`, or lie in the team's `files`, unless this was a dry run.

    `transcripts` had something new, and `sessions` counts what `source` names. `seen` were in
    memory already, `dropped` says what was wrong in a model's answer, and `left_out` did not fit.
    A model has now `read` so many turns, sections or comments, and others are still `unread`.
    """

    transcripts: int
    sessions: int
    dry_run: bool
    entries: tuple[Candidate, ...] = ()
    seen: tuple[Entry, ...] = ()
    dropped: tuple[Fault, ...] = ()
    left_out: int = 0
    proposal: str | None = None
    files: tuple[str, ...] = ()
    source: str = "session"
    read: int = 0
    unread: int = 0
    request: str | None = None
    spent: Spent | None = None

    def to_json(self) -> dict[str, Any]:
        return json_fields(self, seen=[{"id": one.id, "title": one.title} for one in self.seen])


def learn(
    store: Store,
    path: PathLike | None = None,
    *,
    since: str | None = None,
    dry_run: bool = False,
    client: str | None = None,
    request: bool = False,
    answer: str | None = None,
    reviews: bool = False,
    here: bool = False,
    size: int = SIZE,
    confirm: Callable[[str], None] | None = None,
    progress: Progress | None = None,
) -> Learned:
    """Propose what transcripts, an instruction file or the project's `reviews` teach.

    A model reads up to `size` characters: the person's agent, `client`, once `confirm` has been
    asked, or any that is given the `request` and whose `answer` is passed in. A project that the
    caller has named limits it to that one. `here` writes into the team's folder instead.
    """
    asking = Asking(client, request, answer, confirm)
    asking.check(store)
    if not SMALLEST <= size <= SIZE:
        raise InvalidInput(f"a request holds from {SMALLEST:,} to {SIZE:,} characters")
    view = View(store)
    refuse_if_opted_out(view)
    refuse_denied(view)
    if here:
        team_folder(view)
    run = _Run(store, view, asking, dry_run=dry_run, here=here)
    if answer is not None:
        return run.take(ask(store, asking, "learn", []))
    start = stamp(parse_since(since)) if since else ""
    file = store.folder / os.path.expanduser(path) if path else None
    if not (reviews or (file and is_instruction_file(file))):
        return run.from_transcripts(path, start, size, progress)
    if not asking.is_wanted:
        raise NeedsModel(
            f"it takes a model to read {'reviews' if reviews else path}",
            hint="add --with CLIENT, or get the text for any model with --request",
        )
    if file and not reviews:
        return run.ask(run.sources.sections(file.parent.resolve() / file.name), size, "file")
    return run.ask(review_comments(view, file, start, progress), size, "review")


class _Run:
    def __init__(
        self, store: Store, view: View, asking: Asking, *, dry_run: bool, here: bool
    ) -> None:
        self.store, self.asking, self.here = store, asking, here
        self.sources, self.known = Sources(view, here=here), Known(view)
        self.result = Learned(0, 0, dry_run or asking.request)

    def from_transcripts(
        self, path: PathLike | None, since: str, size: int, progress: Progress | None
    ) -> Learned:
        transcripts, projects = self.sources.sessions(path, progress)
        turns = self.sources.turns(projects, since)
        self._set(transcripts=transcripts, sessions=len(projects), unread=len(turns))
        if self.known.waiting and not self.asking.request:
            waiting = f"what was learned earlier waits in proposal {', '.join(self.known.waiting)}"
            self.store.note("waiting", waiting, "see: memkit review")
        with opened_history(self.store) as history:
            scope = Scope(history, projects, since)
            asked = digest(history.size(), json.dumps(projects, sort_keys=True), since)
            is_settled = history.mark("settled") == _settled(asked, self.known)
            found = [] if is_settled or self.asking.request else list(lessons(scope))
            found += [] if is_settled or self.asking.is_wanted else rules(scope, turns)
        if self.asking.is_wanted:
            return self.ask(turns, size, "turn", found)
        self._offer(found, {}, MOST)
        if not (is_settled or self.result.dry_run):
            with opened_history(self.store) as history:
                history.set_mark("settled", _settled(asked, Known(View(self.store))))
        return self.result

    def ask(
        self, unread: list[Passage], size: int, origin: str, found: Sequence[Candidate] = ()
    ) -> Learned:
        passages = self.sources.without_purged(unread)
        parts = [next_part(passages, self.known, size)] if passages else []
        reply = ask(self.store, self.asking, "learn", parts)
        left = len(unread) - sum(len(part.items) for part in parts)
        self._set(source=_SOURCES[origin], unread=left, request=reply.request, spent=reply.spent)
        return self.result if self.asking.request else self.take(reply, found)

    def take(self, reply: Reply, found: Sequence[Candidate] = ()) -> Learned:
        passages = self.sources.asked_about(reply.answers)
        findings = findings_in(reply, passages, self.asking.who)
        self._set(read=len(passages), dropped=tuple(findings.faults))
        if first := next(iter(passages.values()), None):
            sources = {passage.source for passage in passages.values()}
            self._set(source=_SOURCES[first.origin], sessions=len(sources))
        self.known = Known(View(self.store))  # The model may have taken minutes.
        self._offer([*findings.candidates, *found], findings.repeated, _MOST_FOUND)
        if not self.result.dry_run:
            with opened_history(self.store) as history:
                history.set_read(passages)
        return self.result

    def _offer(self, found: list[Candidate], repeated: dict[str, str], most: int) -> None:
        if self.here:
            found = [one._replace(project=self.known.view.project.name) for one in found]
        fresh, seen = self._sorted_out(found, repeated)
        fresh = self._unrejected(fresh)
        entries = tuple(fresh[:most])
        self._set(entries=entries, seen=tuple(seen), left_out=len(fresh) - len(entries))
        if self.result.dry_run:
            return
        if entries and self.here:
            self._set(files=tuple(write_for_team(self.known.view, entries)))
        elif entries:
            sources = self.result.sessions, self.result.source
            self._set(proposal=propose(self.store, entries, *sources, self.sources.places))
        for entry, last in seen.items():
            self.store.seen(entry.id)
            with opened_history(self.store) as history:
                history.set_mark(entry.id, last)

    def _sorted_out(
        self, found: list[Candidate], repeated: dict[str, str]
    ) -> tuple[list[Candidate], dict[Entry, str]]:
        """What is new, the best first; and the entries that have new evidence, with its time."""
        fresh: dict[str, Candidate] = {}
        again = [(self.known.view.get(id_), last) for id_, last in repeated.items()]
        for candidate in sorted(found, key=_worth, reverse=True):
            if entry := self.known.entry_for(candidate):
                again.append((entry, candidate.last))
            elif not self.known.was_offered(candidate):
                fresh.setdefault(candidate.id, candidate)
        seen: dict[Entry, str] = {}
        # That a file still says a thing is no sign that it has proved true again.
        if again and self.result.source != "file":
            with opened_history(self.store) as history:
                for entry, last in again:
                    if entry and last > max(_counted_to(entry, history), seen.get(entry, "")):
                        seen[entry] = last
        return list(fresh.values()), {e: last for e, last in seen.items() if _can_be_seen(e)}

    def _unrejected(self, fresh: list[Candidate]) -> list[Candidate]:
        """One that repeats a rejection would have the gate refuse them all."""
        records = [self.known.rejection_of(one) for one in fresh]
        faults = [
            Fault(one.title, f"it was rejected in proposal {record.id}")
            for one, record in zip(fresh, records, strict=True)
            if record
        ]
        self._set(dropped=(*self.result.dropped, *faults))
        return [one for one, record in zip(fresh, records, strict=True) if not record]

    def _set(self, **fields: Any) -> None:
        self.result = self.result._replace(**fields)


def _counted_to(entry: Entry, history: History) -> str:
    return history.mark(entry.id) or (entry.source == LEARNED_SOURCE and entry.created) or ""


def _can_be_seen(entry: Entry) -> bool:
    return entry.path.startswith("memory/") and not (entry.archived or entry.from_team)


def _settled(asked: str, known: Known) -> str:
    """While this stays the same, another run without a model has nothing to add."""
    return digest(asked, *sorted(known.waiting))


def _worth(candidate: Candidate) -> tuple[int, str, str]:
    if candidate.origin == "file":  # They stay in the order of the file.
        return 0, "", ""
    weight = 1 if candidate.kind == "lesson" and not candidate.origin else _WEIGHT_OF_WORDS
    return weight * candidate.sessions, candidate.last, candidate.key
