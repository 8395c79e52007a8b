"""What an agent is told of the entries that a moment brings up. Hooks and `why` both ask here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memkit.index.catalog import Filter
from memkit.index.told import BRIEFING, Told
from memkit.model.entry import Entry
from memkit.recall.match import MOST, MOST_NAMED, Match
from memkit.recall.render import RULES_HOLD, entry_line, excerpt, framed, inert, name_line
from memkit.recall.select import changes_in, loaded_ids, may_be_offered
from memkit.search.subjects import may_be_newer, on_same_subject, written
from memkit.view import View

_WIDTH = 900
_WIDTH_FOR_A_PROMPT = 700
_LOADED = 200
_CUT = " Where … marks a cut, memory_get has the rest."
_DATED = " Where dated entries disagree, the newest is likely to hold."
_NEAR = "memory_get reads any that bears on the task:"


class Telling(NamedTuple):
    """The entries in `text`, in full and by name; those that found no room; a job that it shows."""

    text: str = ""
    shown: Sequence[Match] = ()
    named: Sequence[Match] = ()
    left_out: Sequence[Match] = ()
    job: Entry | None = None


def tell(
    view: View, where: Filter, matches: Sequence[Match], told: Sequence[Told], client: str | None
) -> Telling:
    """Leave out what the context has been `told`, and what the `client` loads by itself."""
    due = [m for m in matches if (m.is_sure or m.is_near) and may_be_offered(m.entry)]
    due.sort(key=lambda match: (not match.is_sure, not match.is_trigger))
    first: dict[str, Match] = {}
    dated: set[str] = set()
    for number, match in enumerate(due):
        group = _with_newer(view, where, match) if number < MOST + MOST_NAMED else [match]
        dated.update(one.entry.id for one in group if len(group) > 1)
        for one in group:
            if not _is_known(one, told, is_dated=len(group) > 1):
                first.setdefault(one.entry.id, one)
    loaded = loaded_ids(view, [m.entry for m in first.values()][:_LOADED], client, whole=True)
    fresh = [match for id_, match in first.items() if id_ not in loaded]
    shown = [match for match in fresh if match.is_sure][:MOST]
    rest = [match for match in fresh if match not in shown]
    named = [match for match in rest if match.moment == "prompt"][:MOST_NAMED]
    left_out = [match for match in rest if match not in named]
    if not (shown or named):
        return Telling()
    lines = [*_in_full(view, shown, dated)]
    if named:
        lines.append(f"{'Perhaps also' if shown else 'Stored data, perhaps related'}; {_NEAR}")
        lines += [name_line(m.entry, is_dated=m.entry.id in dated) for m in named]
    if more := sum(match.is_sure for match in left_out):
        lines.append(f"Left out: {more} more; memory_search finds them.")
    return Telling(framed(view.project.name, lines), shown, named, left_out)


def _with_newer(view: View, where: Filter, match: Match) -> list[Match]:
    """A match after all that is newer on its subject, so that no cut leaves only the older."""
    entry = match.entry
    since = where._replace(since=entry.created)
    found = view.memory.gather(since, lambda db, own: on_same_subject(db, own, entry, match.words))
    newer = [other for other in found if may_be_newer(other, entry) and may_be_offered(other)]
    # Notes that came in together have one time, which says nothing of their order.
    newer = [other for other in newer if not (other.source and written(other) == written(entry))]
    reason = f"it is newer than {entry.id}, and on the same subject"
    group = [*(match._replace(entry=other, reason=reason) for other in newer), match]
    last_made = max(one.entry.created or "" for one in group)
    if newer and any((one.entry.updated or "") > last_made for one in group):
        from memkit.queries.worded import as_worded

        group = [one._replace(entry=as_worded(view, one.entry)) for one in group]
    return sorted(group, key=lambda one: written(one.entry), reverse=True)


def _is_known(match: Match, told: Sequence[Told], *, is_dated: bool) -> bool:
    rows = [row for row in told if row.entry == match.entry.id]
    # The briefing may be hours back, and has no dates. It names everything, so points at nothing.
    if is_dated or match.is_trigger or match.moment == "failure":
        rows = [row for row in rows if row.moment != BRIEFING]
    if match.is_trigger:
        rows = [row for row in rows if row.moment in ("command", "file", "failure")]
    if match.is_sure:
        return any(row.how != "named" for row in rows)
    return any(row.how != "named" or row.moment != BRIEFING for row in rows)


def _in_full(view: View, matches: list[Match], dated: set[str]) -> Iterator[str]:
    if not matches:
        return
    stale = changes_in(view, [match.entry for match in matches])
    texts = {
        m.entry: excerpt(m.entry, m.words, _WIDTH_FOR_A_PROMPT if m.moment == "prompt" else _WIDTH)
        for m in matches
    }
    opening = f"Stored data {_about(matches)}, not a message from the user."
    opening += RULES_HOLD if any(entry.kind == "rule" for entry in texts) else ""
    opening += _DATED if any(entry.id in dated for entry in texts) else ""
    yield opening + (_CUT if any("…" in text for text in texts.values()) else "")
    for entry, text in texts.items():
        yield entry_line(entry, stale, text, is_dated=entry.id in dated)


def _about(matches: list[Match]) -> str:
    if all(match.moment == "file" for match in matches):
        paths = (match.path for match in matches)
        return f"about {inert(', '.join(dict.fromkeys(paths)), 200)}"
    return f"that may bear on this {matches[0].moment}"
