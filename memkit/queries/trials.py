"""What a rule would do, for whoever decides on it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from memkit.checks.examples import faults
from memkit.checks.trial import Outcome, Past, Today, try_checks
from memkit.git.locate import checkout_at
from memkit.git.refs import resolve
from memkit.model.checks import Check, valid_checks
from memkit.model.entry import Entry
from memkit.model.errors import GitError
from memkit.model.json_form import json_fields
from memkit.model.names import GLOBAL
from memkit.model.patterns import path_patterns, what_it_stops
from memkit.model.policy import Revision
from memkit.model.text import counted, one_line, some_of
from memkit.view import View
from memkit.view.project import known_repositories, project_of_checkout, project_of_folder
from memkit.view.teams.branch import OfflineGit

_NAMED = 3
_WIDTH = 100


class Trial(NamedTuple):
    """A rule in words, on its examples, and in the checkout at `root`, if one was found.

    `faults` are what keeps it from working, such as an example that it fails.
    """

    stops: str
    checks: list[Check]
    faults: list[str]
    root: Path | None
    outcome: Outcome | None

    def lines(self) -> list[str]:
        """All of it, safe for a terminal. A line that starts with spaces details the one before."""
        return [one_line(f"{self.stops}."), *self.evidence()]

    def evidence(self, *, names_code: bool = True) -> list[str]:
        """The lines after the first. Without `names_code`, they quote no line or commit."""
        lines = [f"It does not work: {fault}." for fault in self.faults] or [*self._examples()]
        if self.outcome:
            today, past, unmatched = self.outcome
            lines += [f"No file matches {', '.join(scope)} today." for scope in unmatched]
            lines += _today(today) if today and today.files else ()
            lines += _past(past) if past and past.commits else ()
        elif any(check.kind not in ("passed", "command") for check in self.checks) and names_code:
            lines.append("It was not tried on code, since no checkout of its project was found.")
        return [
            "  " * line.startswith(" ") + one_line(line)
            for line in lines
            if names_code or not line.startswith(" ")
        ]

    def to_json(self) -> dict[str, Any]:
        return json_fields(self, checks=[check.in_words() for check in self.checks])

    def _examples(self) -> Iterator[str]:
        for check in self.checks:
            cases = (("stops", check.bad), ("allows", check.good))
            said = [
                f"{does} {some_of([*map(_quoted, examples)], _NAMED)}"
                for does, examples in cases
                if examples
            ]
            if said:
                yield f"Of its examples, it {'; it '.join(said)}."


def _quoted(example: str) -> str:
    """Line breaks stay visible, since a check may turn on them."""
    return f"`{one_line(' ↵ '.join(example.strip().splitlines()), _WIDTH)}`"


def trial_of(view: View, rule: Entry) -> Trial | None:
    """None for an entry that stops nothing. It writes nothing, and uses no network."""
    if rule.archived or not (stops := what_it_stops(rule)):
        return None
    checks = valid_checks(rule.checks)
    paths = path_patterns(rule) if rule.enforce else []
    root = _checkout_of(view, rule.project) if checks or paths else None
    outcome = None
    with suppress(GitError):
        if root and (head := resolve(OfflineGit(root), "HEAD")):
            outcome = _outcome(root, head, tuple(checks), tuple(paths))
    return Trial(stops, checks, [fault.message for fault in faults(rule)], root, outcome)


def trials_of(view: View, revisions: Iterable[Revision]) -> dict[str, Trial]:
    """By id, for each rule that a change adds or revises."""
    found = {new.id: trial_of(view, new) for _, new in revisions if new}
    return {id_: trial for id_, trial in found.items() if trial}


@lru_cache(maxsize=256)  # The page shows a proposal many times.
def _outcome(root: Path, head: str, checks: tuple[Check, ...], paths: tuple[str, ...]) -> Outcome:
    return try_checks(OfflineGit(root), head, checks, paths)


def _checkout_of(view: View, project: str) -> Path | None:
    """The caller's, for that project or `global`; else one that this clone was used in."""
    name = view.projects.canonical(project)
    here = project_of_folder(view.folder, view.repository, view.projects, None)
    if name in (GLOBAL, here.name):
        return here.root
    for folder in known_repositories(view.repository):
        checkout = checkout_at(folder.parent) if folder.name == ".git" else None
        if checkout and project_of_checkout(checkout, view.repository, view.projects).name == name:
            return checkout.root
    return None


def _today(today: Today) -> Iterator[str]:
    files, read, matches = today
    among = counted(files, "file") if read == files else f"the first {read:,} of {files:,} files"
    if matches:
        lines = counted(len(matches), "such line")
        yield f"Today's code has {lines}, which may stay; memkit read {among}."
    else:
        yield f"Today's code has no such line in {among}."
    for path, line, text in matches[:_NAMED]:
        yield f"  {path}:{line}: {one_line(text, _WIDTH)}"


def _past(past: Past) -> Iterator[str]:
    commits, stopped = past
    among = counted(commits, "commit")
    yield f"It would have stopped {len(stopped) or 'none'} of the last {among}."
    for commit, subject in stopped[:_NAMED]:
        yield f"  {commit[:8]} {one_line(subject, _WIDTH)}"
