"""Digests that recognise a change when it is offered again, under whatever id or date."""

import json
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from memkit.model.change import FileChange
from memkit.model.checks import valid_checks
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.files.project import Projects
from memkit.model.ids import digest
from memkit.model.layout import area_of
from memkit.model.names import GLOBAL, INSTRUCTIONS, KNOWLEDGE
from memkit.model.policy import Revision, content_of, pair_entries

_WORDS_IN_A_DISTINCT_BODY = 3


class ChangeFingerprint(NamedTuple):
    """The digests that identify an offered change.

    `parts` has a digest for each entry or file; `additions` are those of new entries.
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
    parts = {part_of(revision): revision.old is None for revision in revisions}
    for path, _, new in others:
        if area_of(path) not in ("projects", "forgotten"):
            parts[digest(path, "-" if new is None else new.hex())] = False
    if not parts and title:
        parts[digest(_words(title), _words(rationale))] = False
    return ChangeFingerprint(
        frozenset(parts), frozenset(part for part, is_new in parts.items() if is_new)
    )


def former_parts(changes: Iterable[FileChange], projects: Projects) -> dict[str, str]:
    """Today's digest of a change, by each that it had under a former name of its project."""
    parts = {}
    for old, new in pair_entries(changes)[0]:
        if new and not (old and old.project == new.project):
            for name in projects.names_of(new.project):
                former = Entry(new.path, {**new.fields, "project": name}, new.body, new.text)
                parts[part_of(Revision(old, former))] = part_of(Revision(old, new))
    return parts


def text_digests(entry: Entry) -> set[str]:
    """Digests of what an entry says, whatever its kind and project, and perhaps its title."""
    body = _words(prose_of(entry.body))
    digests = {digest("text", _words(entry.title), body)}
    if len(body.split()) >= _WORDS_IN_A_DISTINCT_BODY:
        digests.add(digest("text", body))
    return digests


def digests_as_other_kinds(entry: Entry, projects: Projects) -> set[str]:
    """What records without `text_digests` would hold, had the entry been offered as any kind."""
    names = (*projects.names_of(entry.project), GLOBAL)
    standings = product((*KNOWLEDGE, *INSTRUCTIONS), names, (True, False))
    return {_addition(entry, *standing) for standing in standings}


def _addition(entry: Entry, kind: str, project: str, pinned: bool) -> str:
    words = (_words(entry.title), _words(entry.body))
    return digest("add", f"{kind} {project} {pinned}", *words, *_demands(entry))


def _demands(entry: Entry) -> list[str]:
    """A narrower check or a milder mode may answer a rejection. Other examples do not."""
    checks = {json.dumps(check._replace(bad=(), good=())) for check in valid_checks(entry.checks)}
    return [*sorted(checks), entry.enforce or "remind"] if checks else []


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
