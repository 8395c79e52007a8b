"""What checking a commit or a branch found."""

from typing import Any, NamedTuple

from memkit.model.checks import Check
from memkit.model.entry import Entry
from memkit.model.ids import derived_id
from memkit.model.patterns import mode_of


class Allowance(NamedTuple):
    """A trailer that lets its commit break a rule. A commit that is being made has no id yet."""

    commit: str | None
    rule: str
    reason: str


class Violation(NamedTuple):
    """A place where a rule is broken. A message has no `path`, and a whole file no `line`."""

    rule: Entry
    check: Check
    path: str = ""
    line: int | None = None
    text: str = ""
    commit: str | None = None
    allowed: Allowance | None = None

    @property
    def level(self) -> str:
        if self.allowed:
            return "allowed"
        return "error" if mode_of(self.rule) == "block" else "warning"

    def to_json(self) -> dict[str, Any]:
        return {
            "level": self.level,
            "rule": self.rule.id,
            "title": self.rule.title,
            "team": self.rule.from_team,
            "check": self.check.kind,
            "broken_when": self.check.in_words(),
            "path": self.path or None,
            "line": self.line,
            "text": self.text,
            "commit": self.commit,
            "allowed": self.allowed
            and {"commit": self.allowed.commit, "reason": self.allowed.reason},
        }


class Removal(NamedTuple):
    """A file that a change removes or moves, and a team's entry that is still about it."""

    entry: Entry
    path: str

    def to_json(self) -> dict[str, Any]:
        entry = self.entry
        return {"path": self.path, "entry": entry.id, "title": entry.title, "file": entry.path}


class ChangeReport(NamedTuple):
    """The result of checking a project's changes.

    `files` were judged by so many `rules`. `notes` say what could not be taken into account.
    """

    files: int
    rules: int
    violations: list[Violation]
    removals: list[Removal]
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether no `block` rule is broken."""
        return all(one.level != "error" for one in self.violations)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "files": self.files,
            "rules": self.rules,
            "violations": [one.to_json() for one in self.violations],
            "removals": [one.to_json() for one in self.removals],
            "notes": self.notes,
        }


def names_of(rule: Entry) -> list[str]:
    """What a trailer may call a rule, the best first. A team's also goes by its file's name."""
    stem = rule.path.rpartition("/")[2].rpartition(".")[0]
    if not rule.from_team or len(stem.split()) != 1:
        return [rule.id]
    # An id that the file does not state depends on the project's name, which a fork changes.
    is_derived = rule.id == derived_id("team", rule.from_team, rule.path)
    return [stem, rule.id] if is_derived else [rule.id, stem]
