"""The briefing: a map of memory for an agent that starts, within a budget."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.words import stem
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.field_help import KEEP_CORRECTIONS
from memkit.model.text import counted
from memkit.queries.entries import filter_for, note_caveats
from memkit.recall import select
from memkit.recall.answers import Briefing
from memkit.recall.render import BYTES_PER_TOKEN, PREAMBLE, RULES_HOLD, framed, size_of
from memkit.recall.sections import Section, full_line, index_line
from memkit.recall.work_sections import (
    elsewhere_lines,
    handoff_section,
    is_worth_telling,
    rejection_lines,
)
from memkit.search.filler import topics_in
from memkit.search.gist import is_index
from memkit.store import Store
from memkit.view import View
from memkit.view.combined import Combined
from memkit.view.opt_out import opt_out_reason
from memkit.work.handoff import Handoff, latest_handoff

SMALLEST_BUDGET = 100

_LEGEND = (
    f"{RULES_HOLD} Unreviewed: an agent's unchecked word."
    " Stale: check it against the file. When a line bears on your task, read its entry in full:"
    " memory_get or `memkit show ID`."
)
_LEGEND_FROM = 400
_KEEP_FROM = 1000
_EMPTY = "Nothing is remembered here yet; memory_add or `memkit add` starts that."
_ALL_LOADED = "Your own instruction and memory files list all that is remembered here."
# What an entry takes in the index at the least, and the most of a budget that is held back for it.
_INDEX_LINE = 58
_INDEX_SHARE = 0.72
_TOPICS_SHARE = 0.07
_TOPICS_FROM = 1000


def briefing(
    store: Store,
    query: str | None = None,
    *,
    budget: int | None = None,
    client: str | None = None,
) -> Briefing:
    """The briefing for the store's project. With a `query`, its entries are the best matches.

    It leaves out what the `client`, such as `claude-code`, loads by itself.
    """
    return briefing_of(View(store), query, budget=budget, client=client)


def briefing_of(
    view: View,
    query: str | None = None,
    *,
    budget: int | None,
    client: str | None,
    among: Collection[str] = (),
) -> Briefing:
    """One that is made from `among` some ids adds to another, and so has no notes on work."""
    if budget is None:
        budget = max(view.settings.get("context.budget"), SMALLEST_BUDGET)
    if budget < SMALLEST_BUDGET:
        raise InvalidInput(f"a briefing needs a budget of {SMALLEST_BUDGET} tokens or more")
    project = view.project.name
    where = filter_for(view, {})._replace(ids=list(among))
    total = view.memory.count(where)
    head = PREAMBLE + (_LEGEND if budget >= _LEGEND_FROM else "")
    if budget >= _KEEP_FROM and not (among or query or opt_out_reason(view)):
        head += f"\n{KEEP_CORRECTIONS}"
    if any(one.state["problems"] and not one.state["commit"] for one in view.memory.sources):
        head += " A team's rules are missing here; tell the user to run `memkit team`."
    longest_foot = _left_out(max(total, 2), max(total, 2), cut=True)
    whole = budget * BYTES_PER_TOKEN - size_of(framed(project, [head, "", longest_foot]))

    handoff = None if among else latest_handoff(view)
    handoff = handoff if handoff and is_worth_telling(view, handoff) else None
    may_fit = total * _INDEX_LINE / 3 < whole
    if query:
        others = select.matching_entries(view, query)
    else:
        others = select.useful_entries(view, where, _topic(handoff), whole=may_fit)
    others = [entry for entry in others if not among or entry.id in among]
    indexes = set() if query else {entry.id for entry in others if is_index(entry)}
    others = [entry for entry in others if entry.id not in indexes]
    standing = select.standing_entries(view.memory, where)
    critical = select.critical_entries(view.memory, where)
    chosen = _Chosen.among(view, standing, critical, others, client, is_query=bool(query))
    most = int(whole / _INDEX_LINE * 3)
    stale = select.changes_in(view, [*chosen.rules[:most], *chosen.critical, *chosen.others[:most]])

    rules = Section("Rules and pinned", (full_line(entry, stale) for entry in chosen.rules))
    grave = Section("Critical", (full_line(entry, stale) for entry in chosen.critical))
    work = handoff_section(view, handoff)
    elsewhere = Section("Elsewhere", elsewhere_lines(view, handoff))
    rejected = Section("Recently rejected", rejection_lines(view, where))
    if among:
        work = elsewhere = rejected = Section("", ())
    is_crowded = not query and (not may_fit or _least_size(chosen.others) > 0.9 * whole)
    if query:
        index = Section("Matches", (full_line(entry, stale) for entry in chosen.others), 1)
    else:  # Where all cannot be named, a line should at least be worth its room.
        lines = (index_line(entry, stale, with_text=not is_crowded) for entry in chosen.others)
        index = Section("Index", lines, 1 if is_crowded else 0)

    topics_room = whole * _TOPICS_SHARE if is_crowded else 0
    room = whole - topics_room
    held_back = min(_least_size(chosen.others), room * (0.5 if is_crowded else _INDEX_SHARE))
    if budget < _LEGEND_FROM and not query:  # There is room for the rules or a map, not both.
        held_back = 0
    # The shares keep a flood of one thing from crowding out another.
    first = left = room - held_back
    for section, share in ((work, 0.3), (rules, 0.5), (grave, 0.2), (elsewhere, 1), (rejected, 1)):
        left -= section.add_lines(min(left, first * share))
    for section in (rules, grave, work):
        left -= section.add_lines(left)
    for steps in (1, 3):
        for section in (rules, work, grave):
            left -= section.widen(left, steps)
    left += held_back
    left -= index.add_lines(left)
    for section in (rules, grave, work):
        left -= section.add_lines(left)
        left -= section.widen(left)
    left -= index.widen(left)

    sections = (rules, grave, work, elsewhere, rejected, index)
    named = [entry for section in sections for entry in section.entries()]
    ids = [entry.id for entry in named]
    left_out = total - len({*ids, *chosen.loaded, *indexes})
    cut = not all(section.is_whole for section in (work, elsewhere, rejected))
    foot = _left_out(left_out, len(set(chosen.rules) - set(named)), cut=cut)
    if is_crowded and left_out:
        foot += _topics(view.memory, where, {*ids, *chosen.loaded}, topics_room + left)
    body = [line for section in sections for line in section.text()]
    if not (foot or body):
        foot = _ALL_LOADED if total else _EMPTY
    text = framed(project, [head, *body, *(["", foot] if foot else [])])
    note_caveats(view, named)
    shown = [entry.id for section in sections for entry in section.entries(shown=True)]
    versions = [entry.version for entry in named]
    return Briefing(
        text, _tokens(text), project, ids, left_out, shown, len(chosen.loaded), versions
    )


def standing_briefing(
    view: View, client: str | None, budget: int, among: Collection[str] | None = None
) -> Briefing:
    """Only the rules and the pinned entries, as for a subagent; no text if there are none."""
    project = view.project.name
    standing = select.standing_entries(view.memory, filter_for(view, {}))
    standing = [entry for entry in standing if among is None or entry.id in among]
    entries = _Chosen.among(view, standing, [], [], client).rules
    rules = Section("Rules and pinned", (full_line(entry, {}) for entry in entries))
    foot = _left_out(len(entries), len(entries), cut=False)
    head = PREAMBLE + RULES_HOLD
    room = budget * BYTES_PER_TOKEN - size_of(framed(project, [head, foot]))
    rules.widen(room - rules.add_lines(room))
    ids = [entry.id for entry in rules.entries()]
    more = len(entries) - len(ids)
    lines = [head, *rules.text(), *([_left_out(more, more, cut=False)] if more else [])]
    text = framed(project, lines) if ids else ""
    shown = [entry.id for entry in rules.entries(shown=True)]
    versions = [entry.version for entry in rules.entries()]
    return Briefing(text, _tokens(text), project, ids, more, shown, 0, versions)


class _Chosen(NamedTuple):
    """Each entry in one place. `loaded` are left to the client."""

    rules: list[Entry]
    critical: list[Entry]
    others: list[Entry]
    loaded: set[str]

    @classmethod
    def among(
        cls,
        view: View,
        standing: list[Entry],
        critical: list[Entry],
        others: list[Entry],
        client: str | None,
        *,
        is_query: bool = False,
    ) -> "_Chosen":
        weighty = [entry for entry in dict.fromkeys([*standing, *critical]) if not entry.paths]
        scoped = [entry for entry in (*standing, *critical) if entry.paths and not is_query]
        taken = set(weighty)
        rest = [entry for entry in dict.fromkeys([*scoped, *others]) if entry not in taken]
        loaded = {*select.loaded_ids(view, weighty, client, whole=True)}
        # A rule that was promoted from an entry says the same again.
        said = {
            (id_, rule.title) for rule in standing if rule.kind == "rule" for id_ in rule.related
        }
        if is_query:
            said.clear()
        else:
            loaded.update(select.loaded_ids(view, rest, client, whole=False))
        fresh = [entry for entry in (*weighty, *rest) if entry.id not in loaded]
        texts: dict[tuple[str, str], Entry] = {}
        for entry in fresh:
            if (entry.id, entry.title) not in said:
                texts.setdefault((entry.title, entry.body), entry)
        kept, rules = list(texts.values()), set(standing)
        return cls(
            [entry for entry in kept if entry in taken and entry in rules],
            [entry for entry in kept if entry in taken and entry not in rules],
            [entry for entry in kept if entry not in taken],
            loaded,
        )


def _least_size(entries: list[Entry]) -> int:
    return 200 + sum(min(len(entry.title.encode()) + 14, _INDEX_LINE + 2) for entry in entries)


def _topics(memory: Combined, where: Filter, named: set[str], room: float) -> str:
    """The commonest words in the titles and tags of what is left out, each with its count."""
    rows = memory.query(
        lambda: [
            row
            for part in memory.parts(where)
            for row in catalog.subjects(part.index.db, part.where, _TOPICS_FROM)
        ]
    )
    spellings: dict[str, str] = {}
    counts = Counter(
        topic
        for id_, text in rows
        if id_ not in named
        for topic in dict.fromkeys(
            spellings.setdefault(stem(word), word) for word in topics_in(text)
        )
    )
    sample = f" (among the latest {len(rows):,})" if len(rows) >= _TOPICS_FROM else ""
    text = opening = f"\nTheir topics{sample}:"
    for word, count in counts.most_common(100):
        if count < 2 or size_of(longer := f"{text} {word} {count},") > room:
            break
        text = longer
    return "" if text == opening else text[:-1] + "."


def empty_briefing() -> Briefing:
    """What there is to say on a machine that has no store yet."""
    text = f"{_EMPTY} {KEEP_CORRECTIONS}"
    return Briefing(text, _tokens(text), None, [], 0)


def _tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / BYTES_PER_TOKEN)


def _left_out(entries: int, standing: int, *, cut: bool) -> str:
    among = f" ({standing:,} of them rules or pinned)" if standing else ""
    parts = ([counted(entries, "entry") + among] if entries else []) + (
        ["notes on work"] if cut else []
    )
    how = "memory_search, `memkit search WORDS` or a larger budget"
    return f"Left out: {', and '.join(parts)}. For more: {how}." if parts else ""


def _topic(handoff: Handoff | None) -> str:
    session = handoff.session if handoff else None
    return f"{session.title} {session.in_progress} {session.next_steps}" if session else ""
