"""Asking the person, through their client's own dialog, about a rule that an agent has proposed.

The model sees neither the dialog nor a way to answer it.
"""

import json
import time
from textwrap import wrap
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from mcp import types

from memkit.model.checks import valid_checks
from memkit.model.difference import Difference
from memkit.model.errors import MemkitError
from memkit.model.names import GLOBAL
from memkit.model.policy import pair_entries
from memkit.model.text import one_line, visible
from memkit.proposals.decide import approve, reject, split_changes
from memkit.proposals.find import find_proposal
from memkit.proposals.preview import preview_of
from memkit.queries.trials import trials_of
from memkit.store import Store
from memkit.view import View

APPROVE, REJECT, LATER = "Approve", "Reject", "Later"
# Nobody reads a rule in less time, so a quicker answer is a program's.
READING_SECONDS = 1.0
# What a dialog can show whole. Anything longer waits for `review`.
_MOST_CHARACTERS = 1500
_MOST_PAGES = 5
_COLUMNS = 74  # Of a terminal's 80.
# These are memkit's own, or other lines of the dialog have them.
_UNSHOWN = {"author", "session", "project", "frequency", "unreviewed", "checks", "enforce"}


class Question(NamedTuple):
    """One `entry` of a `proposal` at a `version`. The first of its `pages` was shown at `asked`."""

    title: str
    pages: list[str]
    proposal: str
    entry: str
    version: str
    asked: float

    @property
    def params(self) -> types.ElicitRequestFormParams:
        # With no default, a client that accepts every form by itself gives no decision.
        choice = {"type": "string", "title": self.title, "enum": [APPROVE, REJECT, LATER]}
        form = {"type": "object", "properties": {"decision": choice}, "required": ["decision"]}
        read_on = {"type": "object", "properties": {}}
        return types.ElicitRequestFormParams(
            message=self.pages[0], requested_schema=read_on if self.pages[1:] else form
        )

    def next_page(self, answer: object) -> "Question | None":
        if self.pages[1:] and isinstance(answer, types.ElicitResult) and answer.action == "accept":
            return self._replace(pages=self.pages[1:], asked=time.monotonic())
        return None


def question_for(view: View, proposal: str, id_: str, height: int | None) -> Question | None:
    """None unless the entry is a new rule that stands alone, and that dialogs can show whole.

    `height` is the number of lines after which the client cuts a message off.
    """
    if view.settings.get("policy.approvers"):
        return None
    try:
        shown = preview_of(view, find_proposal(view, proposal))
        revisions = pair_entries(split_changes(shown.changes, [id_])[0])[0]
    except MemkitError:
        return None
    [(old, rule), *others] = revisions
    if old or others or not rule or rule.kind != "rule" or rule.supersedes or shown.conflicts:
        return None
    shown = shown._replace(trials=trials_of(view, revisions))
    difference = next(one for one in shown.differences if one.id == id_)
    place = "every project" if rule.project == GLOBAL else rule.project
    lines = [rule.title, *filter(None, [rule.body.strip()])]
    lines += [f"{difference.stops or 'It is told to agents, and stops nothing'}."]
    lines += [
        f"It {does}: {_text(list(examples))}"
        for check in valid_checks(rule.checks)
        for does, examples in (("stops", check.bad), ("allows", check.good))
        if examples
    ]
    text = visible("\n".join([*lines, *_details(difference)]))
    pages = _pages(text, height) if height else [text]
    if len(text) > _MOST_CHARACTERS or len(pages) > _MOST_PAGES:
        return None
    title = f"Keep this rule for {place}?"
    return Question(title, pages, shown.proposal.id, id_, shown.version, time.monotonic())


def decide(person: Store, question: Question, answer: object) -> tuple[str, str | None] | None:
    """Carry out an answer, and give the decision and its commit; None if the rule is to wait."""
    is_given = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    if not is_given or question.pages[1:] or time.monotonic() - question.asked < READING_SECONDS:
        return None
    assert isinstance(answer, types.ElicitResult)
    decision, part = (answer.content or {}).get("decision"), [question.entry]
    if decision == APPROVE:
        reason = "Approved in the conversation"
        done = approve(
            person, question.proposal, only=part, version=question.version, reason=reason
        )
        return APPROVE, done.commit
    if decision == REJECT:
        return REJECT, reject(person, question.proposal, "Not wanted as a rule", only=part).commit
    return None


def _pages(text: str, height: int) -> list[str]:
    """Such a client also cuts each line at the edge of the terminal."""
    columns = _COLUMNS // 2 if any(east_asian_width(char) in "WF" for char in text) else _COLUMNS
    lines = [part for line in text.split("\n") for part in wrap(line, columns)]
    pages = []
    while len(lines) > height:
        pages.append(
            "\n".join([*lines[: height - 1], "(A rule to keep? Accept to read the rest.)"])
        )
        lines = lines[height - 1 :]
    return [*pages, "\n".join(lines)]


def _details(difference: Difference) -> list[str]:
    fields = {k: new for k, (_, new) in difference.fields.items() if k not in _UNSHOWN}
    if difference.stops and "enforce" in difference.fields:
        fields = {k: value for k, value in fields.items() if k not in ("commands", "paths")}
    evidence = [
        line for line in difference.evidence if not line.startswith((" ", "Of its examples"))
    ]
    return [*evidence, *(one_line(f"{name}: {_text(value)}") for name, value in fields.items())]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
