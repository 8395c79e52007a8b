"""Judging what is staged, or a branch's commits, by a set of rules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from memkit.checks.changes import Revision, edits_of, staged_deltas
from memkit.checks.findings import Work, findings, unformatted
from memkit.checks.report import Allowance, Violation, names_of
from memkit.git.objects import Delta
from memkit.git.runner import Git
from memkit.model.checks import CONTENT_KINDS, Check, valid_checks
from memkit.model.entry import Entry

ALLOW = "Memkit-Allow"
MESSAGE_KINDS = ("message", "forbid_message")
_FILE_KINDS = (*CONTENT_KINDS, "frozen", "also")


def allowances(message: str, commit: str | None = None) -> list[Allowance]:
    """They count on any line, since a squash or a cherry-pick puts text after a trailer."""
    lines = re.findall(rf"(?im)^{ALLOW}:[ \t]*(\S+)(.*)", message)
    return [Allowance(commit, name.rstrip(":,"), why.strip(" \t\r:-")) for name, why in lines]


def without_allowances(message: str) -> str:
    """A trailer is no part of what it excuses, and its reason may well quote a forbidden word."""
    return re.sub(rf"(?im)^{ALLOW}:.*\n?", "", message)


class Judge:
    """Applies rules to one repository's changes.

    `roots` has, by project, the superprojects' folders, from which their rules name paths.
    """

    def __init__(self, git: Git, rules: Iterable[Entry], roots: Mapping[str, Path]) -> None:
        self.git = git
        self.notes: list[str] = []
        self.rules: list[Entry] = []
        self._owners: dict[str, dict[Check, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for rule in rules:
            place = git.root.relative_to(roots.get(rule.project, git.root))
            checks = [c for c in valid_checks(rule.checks) if c.kind in _FILE_KINDS + MESSAGE_KINDS]
            for check in dict.fromkeys(checks):
                self._owners["".join(f"{part}/" for part in place.parts)][check].append(rule)
            self.rules += [rule] if checks else []

    @property
    def reads_messages(self) -> bool:
        return any(c.kind in MESSAGE_KINDS for owners in self._owners.values() for c in owners)

    def files(self, deltas: Sequence[Delta], like: Iterable[Violation] = ()) -> list[Violation]:
        """What a change breaks; with `like`, only of the checks that those violations are of."""
        wanted = {one.check for one in like}
        found = []
        for prefix, owners in self._owners.items():
            checks = [check for check in owners if not wanted or check in wanted]
            placed = [delta._replace(path=prefix + delta.path) for delta in deltas]
            [edits] = edits_of(self.git, checks, [placed])
            found += [
                Violation(rule, check, path.removeprefix(prefix), line, text)
                for check, path, line, text in findings(checks, Work(edits))
                for rule in owners[check]
            ]
        return found

    def message(self, message: str, commit: str | None = None) -> list[Violation]:
        work = Work(message=without_allowances(message))
        found = [
            Violation(rule, one.check, text=one.text, commit=commit)
            for owners in self._owners.values()
            for one in findings([check for check in owners if check.kind in MESSAGE_KINDS], work)
            for rule in owners[one.check]
        ]
        return self.excused(found, message, commit)

    def staged(
        self, deltas: Sequence[Delta], others: Callable[[], Iterable[str]]
    ) -> list[Violation]:
        """What the index breaks, unless one of the `others` commits shows that it is not new."""
        found = self.files(deltas)
        for commit in others() if found else ():
            since, paths = staged_deltas(self.git, commit), {one.path.rstrip("/") for one in found}
            # A long branch has many files, which only a check on a change as a whole needs.
            whole = [one for one in found if one.check.kind == "also"]
            still = self.files([delta for delta in since if delta.path in paths], found)
            still = [one for one in still if one.check.kind != "also"]
            again = set(map(_identity, still + (self.files(since, whole) if whole else [])))
            found = [one for one in found if _identity(one) in again]
        return found

    def excused(self, found: list[Violation], message: str, commit: str | None) -> list[Violation]:
        """One commit's violations, marked with what its message allows."""
        granted = self._granted(message, commit)
        return [one._replace(allowed=granted.get(one.rule.id)) for one in found]

    def excused_among(self, found: list[Violation], commits: Sequence[Revision]) -> list[Violation]:
        """A branch's violations. One is allowed if each commit that brought it in allows it."""
        granted = {one.id: self._granted(one.message, one.id) for one in commits}
        named = {id_ for rules in granted.values() for id_ in rules}
        doubtful = [one for one in found if one.rule.id in named]
        blamed: dict[object, list[Allowance | None]] = defaultdict(list)
        for commit in commits if doubtful else ():
            if commit.is_merge and not granted[commit.id]:
                continue  # It would be blamed for all that it merged.
            for one in self.files(commit.deltas(self.git), doubtful):
                for key in _traces(one):
                    blamed[key].append(granted[commit.id].get(one.rule.id))

        def allowance(one: Violation) -> Allowance | None:
            causes = next(filter(None, map(blamed.get, _traces(one))), [None])
            return causes[0] if all(causes) else None

        return [one._replace(allowed=allowance(one)) for one in found]

    def _granted(self, message: str, commit: str | None) -> dict[str, Allowance]:
        granted: dict[str, Allowance] = {}
        for one in allowances(message, commit):
            ids = [rule.id for rule in self.rules if one.rule in names_of(rule)]
            if ids and one.reason:
                granted |= dict.fromkeys(ids, one)
                continue
            fault = "gives no reason" if ids else "names no rule that is checked here"
            where = f"commit {commit[:8]}" if commit else "the message"
            self.notes.append(f"'{ALLOW}: {one.rule}' in {where} {fault}, so it allows nothing")
        return granted


def _identity(one: Violation) -> object:
    """An `also` check is broken by a change as a whole, whichever file is named for it."""
    return one.rule.id, one.check, one.check.kind == "also" or (one.path, one.line)


def _traces(one: Violation) -> list[object]:
    """How to know a violation in an earlier commit, the surest first: it may have moved since."""
    text, path = unformatted(one.text), "" if one.check.kind == "also" else one.path
    return [(one.rule.id, one.check, text, place) for place in (path, *[None] * bool(text))]
