"""Digests that recognise a change when it is offered again, under whatever id or date."""

import json
from collections.abc import Iterable
from itertools import chain, groupby, product
from typing import NamedTuple

from memkit.model.change import FileChange
from memkit.model.checks import Check, valid_checks
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.files.project import Projects
from memkit.model.generated_text import without_evidence
from memkit.model.ids import digest
from memkit.model.layout import area_of
from memkit.model.names import GLOBAL, INSTRUCTIONS, KNOWLEDGE
from memkit.model.patterns import command_rule, mode_of, path_patterns, scope_patterns
from memkit.model.policy import Revision, content_of, pair_entries
from memkit.search.duplicates.wording import plain_form

_WORDS_IN_A_DISTINCT_BODY = 3


class ChangeFingerprint(NamedTuple):
    """The digests that identify an offered change.

    `parts` has a digest for each entry or file; `additions` are all that new entries go by.
    """

    parts: frozenset[str]
    additions: frozenset[str] = frozenset()

    @property
    def digest(self) -> str:
        return digest(*sorted(self.parts))

    def repeats(self, parts: Iterable[str]) -> bool:
        """Whether an earlier offer contained all of this one, or an entry that this one adds."""
        earlier = set(parts)
        return bool(self.parts and self.parts <= earlier) or bool(self.additions & earlier)


def fingerprint_of(
    changes: Iterable[FileChange], title: str = "", rationale: str = ""
) -> ChangeFingerprint:
    """The offer that changes make. A proposal that changes no file is known by its words."""
    revisions, others = pair_entries(changes)
    parts = set(map(part_of, revisions))
    for path, _, new in others:
        if area_of(path) not in ("projects", "forgotten"):
            parts.add(digest(path, "-" if new is None else new.hex()))
    if not parts and title:
        parts.add(digest(_words(title), _words(rationale)))
    additions = (digests_of(revision) for revision in revisions if revision.old is None)
    return ChangeFingerprint(frozenset(parts), frozenset(chain.from_iterable(additions)))


def digests_of(revision: Revision) -> list[str]:
    """Its part, and for a new entry also what stays the same through a slight rewording."""
    old, new = revision
    if old or not new:
        return [part_of(revision)]
    standing, demands = f"{new.kind} {new.project} {new.pinned}", _demands(new)
    # What a rule stops is the matter of it, whatever it says.
    matter = [] if demands and mode_of(new) else plain_form(f"{new.title}\n{new.body}".casefold())
    return [part_of(revision), digest("matter", standing, *matter, *demands)]


def former_parts(changes: Iterable[FileChange], projects: Projects) -> dict[str, str]:
    """Today's digest of a change, by each that it had under a former name of its project."""
    parts: dict[str, str] = {}
    for old, new in pair_entries(changes)[0]:
        if new and not (old and old.project == new.project):
            for name in projects.names_of(new.project):
                former = Entry(new.path, {**new.fields, "project": name}, new.body, new.text)
                then, now = (digests_of(Revision(old, one)) for one in (former, new))
                parts |= zip(then, now, strict=True)
    return parts


def text_digests(entry: Entry) -> set[str]:
    """Digests of what an entry says, whatever its kind and project, and perhaps its title."""
    body = _words(prose_of(without_evidence(entry)))
    digests = {digest("text", _words(entry.title), body)}
    if entry.kind == "rule":  # Its title is what it demands.
        digests.add(digest("rule", _words(entry.title)))
    if len(body.split()) >= _WORDS_IN_A_DISTINCT_BODY:
        digests.add(digest("text", body))
    return digests


def digests_as_other_kinds(entry: Entry, projects: Projects) -> set[str]:
    """What else a rejection's record may hold, had the entry been offered as another kind."""
    names = (*projects.names_of(entry.project), GLOBAL)
    standings = product((*KNOWLEDGE, *INSTRUCTIONS), names, (True, False))
    as_rule = digest("rule", _words(entry.title))
    return {as_rule, *(_addition(entry, *standing) for standing in standings)}


def _addition(entry: Entry, kind: str, project: str, pinned: bool) -> str:
    words = (_words(entry.title), _words(entry.body))
    return digest("add", f"{kind} {project} {pinned}", *words, *_demands(entry))


def _demands(entry: Entry) -> list[str]:
    """A narrower pattern or check, or a milder mode, may answer a rejection. Examples do not."""
    checks = sorted(set(map(_check_demand, valid_checks(entry.checks))))
    demands = [checks, _commands_meant(entry.commands), _unordered(path_patterns(entry))]
    return [json.dumps(demands), mode_of(entry) or ""] if any(demands) else []


def _check_demand(check: Check) -> str:
    named = {"passed": check.awaited, "command": [check.pattern]}.get(check.kind)
    pattern = _commands_meant(named) if named else check.pattern
    paths = [_unordered(scope_patterns(some)) for some in (check.within, check.also)]
    moment = [_commands_meant([check.before]), _unordered(check.branches)]
    return json.dumps([check.kind, pattern, paths, moment, check.unless])


def _commands_meant(patterns: Iterable[str]) -> list[list[str]]:
    rule = command_rule(patterns)
    return _unordered("!" * one.is_exception + json.dumps(one.meaning) for one in rule)


def _unordered(patterns: Iterable[str]) -> list[list[str]]:
    """Order matters only between a pattern and an exception."""
    return [sorted(set(run)) for _, run in groupby(patterns, lambda one: one.startswith("!"))]


def part_of(revision: Revision) -> str:
    old, new = revision
    if new is None:
        return digest("remove", revision.entry.id)
    if old is None:
        return _addition(new, new.kind, new.project, new.pinned)
    before, after = (
        content_of(entry) | {"archived": bool(entry.archived), "body": _words(entry.body)}
        for entry in (old, new)
    )
    changed = {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
    return digest("edit", new.id, json.dumps(changed or new.text, sort_keys=True))


def _words(text: str) -> str:
    return " ".join(text.casefold().split())
