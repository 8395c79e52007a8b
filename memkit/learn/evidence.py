"""The sessions that a run learns from, and a candidate entry with what speaks for it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memkit.learn.history import History
from memkit.learn.passages import Origin
from memkit.learn.runs import Run, program_at
from memkit.model.generated_text import LEARNED_SOURCE
from memkit.model.ids import derived_id
from memkit.model.patterns import command_rule
from memkit.model.shell.command import Command
from memkit.model.shell.pattern import Pattern, covers
from memkit.model.text import counted


class Candidate(NamedTuple):
    """`key` says what it is about, and stays the same as its evidence grows."""

    key: str
    project: str
    kind: str
    title: str
    lesson: str
    evidence: list[str]
    commands: list[str]
    sessions: int
    last: str
    seen_in: Sequence[str] = ()  # The projects that its evidence comes from.
    trigger: Mapping[str, Any] = {}  # Its paths, cues, checks and enforce.
    origin: Origin | None = None  # Of the passages that a model found it in.

    @property
    def id(self) -> str:
        return id_for(self.key, self.project)

    @property
    def body(self) -> str:
        evidence = "".join(f"- {line}\n" for line in self.evidence)
        return f"{self.lesson}\n\n## Evidence\n\n{evidence}".lstrip()

    @property
    def fields(self) -> dict[str, Any]:
        own = {"id": self.id, "title": self.title, "kind": self.kind, "project": self.project}
        return own | {"commands": self.commands or None, **self.trigger, "source": LEARNED_SOURCE}

    def to_json(self) -> dict[str, Any]:
        hidden = ("key", "seen_in", "trigger", "origin")
        shown = {name: value for name, value in self._asdict().items() if name not in hidden}
        return {"id": self.id, **shown, **self.trigger}


class Firing(NamedTuple):
    """A line that a pattern matches, and the commands in it that do."""

    source: str
    run: Run
    commands: list[list[str]]


class Scope(NamedTuple):
    """`projects` has the project of each session that counts."""

    history: History
    projects: Mapping[str, str]
    since: str

    def firings(self, patterns: Iterable[str]) -> list[Firing]:
        """Where any of some patterns would have fired, oldest first. An invalid one never would."""
        wanted = command_rule(patterns)
        found = []
        for program in dict.fromkeys(pattern.command.words[0] for pattern in wanted):
            for source, run in self.history.runs_of(program, self.since):
                matching = [words for words in run.commands if _matches(wanted, words)]
                if matching and source in self.projects:
                    found.append(Firing(source, run, matching))
        return found


def id_for(key: str, project: str) -> str:
    """The same on every machine and in every run, so that a decision on it is known again."""
    return derived_id("learn", project, key)


def fired(patterns: Sequence[str], firings: Sequence[Firing]) -> str:
    sessions = counted(len({firing.source for firing in firings}), "session")
    failed = sum(bool(firing.run.failed) for firing in firings)
    matches = f"{counted(len(firings), 'command')} in {sessions}"
    named = f"The pattern{'s' * (len(patterns) > 1)} {' and '.join(map(code, patterns))}"
    return f"{named} would have fired on {matches}; {failed:,} of them failed."


def span(times: Iterable[str]) -> str:
    days = sorted(time[:10] for time in times)
    return f"on {days[0]}" if days[0] == days[-1] else f"from {days[0]} to {days[-1]}"


def code(text: str) -> str:
    """Markdown that shows a line as it is."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _matches(patterns: list[Pattern], typed: list[str]) -> bool:
    return covers(patterns, Command(typed[program_at(typed) :]))
