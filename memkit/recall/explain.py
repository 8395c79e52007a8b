"""Why an entry comes up, or does not."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from memkit.conversations.told import Use, use_of
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.patterns import mode_of, what_it_stops
from memkit.model.text import one_line
from memkit.queries.trials import trial_of
from memkit.recall.answers import Breach
from memkit.recall.breaches import pattern_breaches
from memkit.recall.briefing import briefing_of
from memkit.recall.by_text import subject_of
from memkit.recall.enforce import strictest_first
from memkit.recall.match import MOST, MOST_NAMED, Match
from memkit.recall.moments import Matcher, call_in, matches_for
from memkit.recall.select import loaded_ids, may_be_offered
from memkit.recall.telling import Telling
from memkit.recall.trying import broken_checks, work_of
from memkit.search.filler import without_filler
from memkit.search.gist import is_index
from memkit.store import Store
from memkit.view import View


class Finding(NamedTuple):
    """What a moment does with one entry.

    `outcome` is `block`, `ask`, `remind`, `told`, `named`, `not told` or `not stopped`.
    """

    entry: Entry
    outcome: str
    reason: str

    def to_json(self) -> dict[str, str]:
        entry = self.entry
        return {
            "id": entry.id,
            "title": entry.title,
            "outcome": self.outcome,
            "reason": self.reason,
        }


class Explanation(NamedTuple):
    """The answer of `why`.

    `findings` are about the moment that was asked, and the rest about the `entry`, if any. `text`
    is what the agent would be told at that moment.
    """

    findings: list[Finding]
    text: str = ""
    entry: Entry | None = None
    use: Use | None = None
    in_briefing: str | None = None
    stops: str | None = None
    evidence: Sequence[str] = ()

    def lines(self) -> list[str]:
        """Each is safe for a terminal."""
        lines = []
        if self.entry:
            facts = {"Briefing": self.in_briefing, "Enforced": self.stops}
            said = [self.entry.title, *(f"{k}: {v}" for k, v in facts.items() if v)]
            lines += [
                *map(one_line, said),
                *(f"  {line}" for line in self.evidence),
                f"Used: {self.use}",
            ]
        for entry, outcome, reason in self.findings:
            name = "" if self.entry else f" {entry.id} {one_line(entry.title, 70)}"
            lines.append(one_line(f"{outcome.capitalize()}{name}: {reason}"))
        return lines or ["No rule stops this, and no entry would be told."]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.entry and self.entry.id,
            "use": self.use and self.use.to_json(),
            "briefing": self.in_briefing,
            "stops": self.stops,
            "evidence": list(self.evidence),
            "findings": [finding.to_json() for finding in self.findings],
            "text": self.text,
        }


def why(
    store: Store,
    ref: str | None = None,
    *,
    prompt: str | None = None,
    command: str | None = None,
    path: str | None = None,
    error: str | None = None,
    text: str | None = None,
    diff: str | None = None,
    message: str | None = None,
) -> Explanation:
    """An entry's use, and what a moment would bring up in a new context.

    A `path` is written, and gains the `text`. `diff` is a whole change, and `message` a commit's.
    """
    is_moment = any((prompt, command, path, error)) or {text, diff, message} != {None}
    if not (ref or is_moment):
        raise InvalidInput("name an entry, or give something to try, such as a prompt or a command")
    entry = store.get(ref) if ref else None
    matcher = Matcher(View(store))
    matches = matches_for(matcher, prompt, command, path, error)
    telling = matcher.tell(matches, prompt or "")
    reasons = {match.entry.id: match.reason for match in reversed(matches)}
    call = call_in(matcher.view, command or "", written=[path] if path else [])
    work = work_of(matcher, path, text, diff, message)
    broken = dict(broken_checks(matcher, work, command or "")) if is_moment else {}
    reasons |= {rule.id: reason for rule, reason in broken.items()}
    breaches = pattern_breaches(matcher, call)
    if diff:
        changed = [os.path.join(matcher.root, edit.path) for edit in work.edits]
        written = pattern_breaches(matcher, call_in(matcher.view, "", written=changed))
        reasons = {one.rule.id: "its paths cover a changed file" for one in written} | reasons
        breaches += written
    rules = strictest_first([*breaches, *(Breach(rule, str(mode_of(rule))) for rule in broken)])
    found = {rule.id: Finding(rule, mode, reasons[rule.id]) for rule, mode, _ in rules}
    if job := telling.job:
        found[job.id] = Finding(job, "told", "the prompt names this job")
    for match in (*telling.shown, *telling.named, *telling.left_out, *matches):
        found.setdefault(match.entry.id, _finding(match, telling))
    if entry is None:
        findings = list(found.values())[: len(rules) + bool(job) + MOST + MOST_NAMED]
        return Explanation(findings, telling.text)
    why_not = _out_of_reach(matcher, entry)
    missed = Finding(entry, "not told", why_not or _unmatched(entry, command, path, prompt))
    if entry.checks and not (why_not or prompt or error):
        missed = Finding(entry, "not stopped", "this breaks none of its checks")
    trial = None if is_moment else trial_of(matcher.view, entry)
    return Explanation(
        [found.get(entry.id, missed)] if is_moment else [],
        telling.text,
        entry,
        use_of(store, [entry.id])[entry.id],
        _in_briefing(matcher, entry),
        None if _is_muted(matcher, entry) else what_it_stops(entry),
        trial.evidence() if trial else (),
    )


def _finding(match: Match, telling: Telling) -> Finding:
    if match in telling.shown:
        return Finding(match.entry, "told", match.reason)
    more = f", but {MOST} others come first" if match.is_sure else ""
    if match in telling.named:
        return Finding(match.entry, "named", match.reason + more)
    if not may_be_offered(match.entry):
        return Finding(match.entry, "not told", "it is a rule that nobody has approved")
    more = ", but others come first" if match in telling.left_out else ""
    return Finding(match.entry, "not told", match.reason + more)


def _is_muted(matcher: Matcher, entry: Entry) -> bool:
    return entry.id in matcher.view.memory.muted_copies


def _out_of_reach(matcher: Matcher, entry: Entry) -> str | None:
    if entry.archived:
        return "it is archived"
    if entry.project not in matcher.where.projects:
        return f"it belongs to {entry.project}, and this is {matcher.project}"
    if _is_muted(matcher, entry):
        return "it is muted"
    return None if may_be_offered(entry) else "it is a rule that nobody has approved"


def _unmatched(entry: Entry, command: str | None, path: str | None, prompt: str | None) -> str:
    if command and entry.commands:
        return f"none of its commands matches: {'; '.join(entry.commands)}"
    if command:
        return (
            "it has no commands, and its text does not quote this one; see: memkit edit --command"
        )
    if path and (entry.paths or entry.files):
        return f"it is about other files: {', '.join([*entry.paths, *entry.files])}"
    if path:
        return "it has neither files nor paths; see: memkit edit --path"
    if entry.kind == "job":
        return "a job is told while it is unfinished, at a prompt that has its whole name"
    if is_index(entry):
        return "it is only a list of other notes"
    if prompt and not subject_of(without_filler(prompt)):
        return "the prompt names no subject of its own, so it brings nothing"
    return "it shares too little with this text; give it cues with: memkit edit --cue"


def _in_briefing(matcher: Matcher, entry: Entry) -> str:
    if reason := _out_of_reach(matcher, entry):
        return f"left out, as {reason}"
    result = briefing_of(matcher.view, budget=None, client=None)
    if entry.id in result.entries:
        return "in full" if entry.id in result.shown else "named, to be read when it matters"
    if loaded_ids(matcher.view, [entry], None, whole=False):
        return "left out, as the client loads it by itself"
    return "left out, for lack of room or as a repeat"
