"""The few unreviewed entries that are worth a person's time this week.

What was chosen is remembered, so that to decide on ten does not bring up the next ten.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memkit.anchors.entries import drifts_anywhere
from memkit.conversations.told import uses_in
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.text import counted
from memkit.model.times import days_ago, stamp
from memkit.proposals.viewed import entry_version
from memkit.repo.local_state import WEEK, WeekFile
from memkit.upkeep.rivals import rivals_of
from memkit.upkeep.scope import covered
from memkit.view import View

MOST = 10
_DAYS = 7
_COMPARED = 300
_TOLD_OFTEN, _OVERRIDDEN = 3, 2
# Pairs are the costliest to leave, but must not crowd out all else.
_MOST_PAIRS = 7


class Concern(NamedTuple):
    """An unreviewed entry, why it is shown, and the entry that it may contradict."""

    entry: Entry
    reason: str
    rival: Entry | None = None

    @property
    def versions(self) -> dict[str, str]:
        return {one.id: entry_version(one) for one in (self.entry, self.rival) if one}

    def to_json(self) -> dict[str, Any]:
        return {"id": self.entry.id, "reason": self.reason, "rival": self.rival and self.rival.id}


class Week(NamedTuple):
    """`others` counts the unreviewed entries that need nothing."""

    concerns: list[Concern]
    others: int

    @property
    def rest(self) -> str:
        needs = "needs" if self.others == 1 else "need"
        return f"{counted(self.others, 'other unreviewed entry')} {needs} nothing."


def this_week(view: View, among: Filter | None = None) -> Week:
    where = (among or covered(view))._replace(unreviewed=True)
    if not (total := view.count(where)):
        return Week([], 0)
    saved = view.local.read(WEEK)
    state = saved.copy()
    if state.get("began", "") < days_ago(_DAYS):
        state["began"], state["chosen"] = stamp(), []
    chosen, known = [*state["chosen"]], state.get("rivals", {})
    latest = view.select(where, limit=_COMPARED)
    fresh = [e for e in latest if known.get(e.id, [""])[0] != entry_version(e)]
    state["rivals"] = _compared(view, known, fresh, {*chosen, *(entry.id for entry in latest)})
    found = list(_concerns(view, where, state))
    if total <= MOST:  # So few are soon read.
        found += [Concern(e, "it is new") for e in latest[::-1] if e.id in chosen or e in fresh]
    due = _each_once(found)
    concerns = [due[id_] for id_ in chosen if id_ in due]
    for one in due.values():
        has_room = len(chosen) < MOST or (one.entry in fresh and len(concerns) < MOST)
        if has_room and one.entry.id not in chosen:
            chosen.append(one.entry.id)
            concerns.append(one)
    state["chosen"] = chosen
    if state != saved:
        view.local.remember(WEEK, state)
    return Week(concerns, total - len(concerns))


def _each_once(concerns: Sequence[Concern]) -> dict[str, Concern]:
    rivals = {one.rival.id for one in concerns if one.rival}
    first: dict[str, Concern] = {}
    for one in (one for one in concerns if one.entry.id not in rivals):
        first.setdefault(one.entry.id, one)
    return first


def _compared(
    view: View, known: dict[str, Any], fresh: Sequence[Entry], kept: set[str]
) -> dict[str, Any]:
    found = rivals_of(view, fresh)
    new = {entry.id: [entry_version(entry), *found.get(entry.id, ("", 0))] for entry in fresh}
    return {id_: value for id_, value in (known | new).items() if id_ in kept}


def _concerns(view: View, where: Filter, state: WeekFile) -> Iterator[Concern]:
    """The weightiest first."""
    pairs = list(_pairs(view, where, state))
    yield from pairs[:_MOST_PAIRS]
    uses = uses_in(view)
    used = view.select(where._replace(ids=list(uses))) if uses else []
    for entry in sorted(used, key=lambda entry: -uses[entry.id].repeated):
        if (times := uses[entry.id].repeated) >= _OVERRIDDEN:
            yield Concern(entry, f"agents went against it in {times} sessions")
    anchored = view.select(where._replace(anchored=True), limit=_COMPARED)
    drifts = drifts_anywhere(view, anchored)
    for entry in anchored:
        if gone := [drift for drift in drifts.get(entry.id, ()) if drift.now is None]:
            yield Concern(entry, f"its file {gone[0]}")
    for entry in sorted(used, key=lambda entry: -uses[entry.id].total):
        if (times := max(uses[entry.id].shown, uses[entry.id].fetched)) >= _TOLD_OFTEN:
            yield Concern(entry, f"it was told in {times} sessions")
    yield from pairs[_MOST_PAIRS:]


def _pairs(view: View, where: Filter, state: WeekFile) -> Iterator[Concern]:
    """No entry is in two. Whoever related two entries has meant to keep both."""
    found = [(-score, id_, rival) for id_, (_, rival, score) in state["rivals"].items() if rival]
    ids = [id_ for _, *two in found for id_ in two]
    live = {e.id: e for e in view.select(where._replace(unreviewed=None, ids=ids))} if ids else {}
    for _, id_, rival_id in sorted(found, key=lambda one: (one[1] not in state["chosen"], one)):
        entry, rival = live.get(id_), live.get(rival_id)
        is_open = entry and rival and not {id_, rival_id} & {*entry.related, *rival.related}
        if is_open and entry and entry.unreviewed:
            del live[id_], live[rival_id]
            yield Concern(entry, "it may disagree with another entry", rival)
