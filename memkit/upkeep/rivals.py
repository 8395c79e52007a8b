"""For an entry, the one that it most likely contradicts.

Neither words nor the small model can tell a contradiction from a remark on the same subject. So
this finds the entry whose claim is nearest, and a person judges. docs/performance.md has how well.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter, storable
from memkit.model.entry import Entry
from memkit.model.errors import StateError
from memkit.model.names import GLOBAL
from memkit.queries.meaning import model_here
from memkit.search.duplicates.compare import WordSet, compare, own_text
from memkit.search.duplicates.groups import Closeness
from memkit.search.filler import may_be_english
from memkit.search.gist import gist, is_index
from memkit.search.subjects import restates, written
from memkit.view import View

_CANDIDATES, _NEAREST = 30, 5
_CLAIM = 300
# How near two claims must be, by words and by meaning.
_BY_WORDS, _BY_MEANING = 0.12, 0.44
# A text with more words than this makes many claims, and is near many others by chance.
_ONE_CLAIM, _LENGTH_EFFECT = 20, 0.23
_SIGN_OF_CHANGE = 0.3
# Notes that were imported together have lain side by side before.
_SAME_SOURCE = 0.25
_MOST_EMBEDDED = 500


def rivals_of(view: View, entries: Sequence[Entry]) -> dict[str, tuple[str, float]]:
    """By id, the rival's id and a score above 0. Give first those that matter most."""
    near = {entry: _sharing_words(view, entry) for entry in entries if not is_index(entry)}
    pool = list(dict.fromkeys(one for entry, some in near.items() for one in (entry, *some)))
    claims = list(map(_claim, pool))
    places = {entry: place for place, entry in enumerate(pool)}
    closeness, size = Closeness(list(map(WordSet.of, claims))), cache(_size)
    cosines = _cosines(view, pool, near) if pool[1:] else {}
    for entry, row in cosines.items():  # A claim in other words may share no rare one.
        nearest = sorted(row, key=row.__getitem__, reverse=True)
        near[entry] += islice(_eligible(view, entry, nearest), _NEAREST)

    def score(entry: Entry, other: Entry) -> float:
        if _is_short(entry) and _is_short(other) and _has_sign_of_change(entry, other):
            return 1 + closeness(places[entry], places[other])
        by_meaning = cosines.get(entry, {}).get(other)
        if by_meaning is None:
            nearness = closeness(places[entry], places[other]) - _BY_WORDS
        else:
            nearness = by_meaning - _BY_MEANING
        length = math.log(max(min(size(entry), size(other)) / _ONE_CLAIM, 1))
        is_same_source = bool(entry.source and other.source)
        nearness += _SIGN_OF_CHANGE * restates(entry, other) - _SAME_SOURCE * is_same_source
        return nearness - _LENGTH_EFFECT * length

    best = {
        entry.id: max(((other.id, score(entry, other)) for other in some), key=lambda one: one[1])
        for entry, some in near.items()
        if some
    }
    return {id_: (rival, round(found, 3)) for id_, (rival, found) in best.items() if found > 0}


def _sharing_words(view: View, entry: Entry) -> list[Entry]:
    where = Filter(projects=_projects_of(view, entry))
    rowids = view.query(lambda db: fulltext.candidates(db, own_text(entry), where, _CANDIDATES))
    return list(_eligible(view, entry, view.query(lambda db: catalog.load(db, rowids)).values()))


def _eligible(view: View, entry: Entry, others: Iterable[Entry]) -> Iterator[Entry]:
    """Of two, the later is the one that is asked about."""
    projects = _projects_of(view, entry)
    return (
        other
        for other in others
        if other.id != entry.id and other.project in projects and not is_index(other)
        if not (other.unreviewed and written(other) > written(entry))
    )


def _projects_of(view: View, entry: Entry) -> list[str]:
    return [*view.projects.names_of(entry.project), GLOBAL]


def _claim(entry: Entry) -> Entry:
    return Entry(entry.path, {"title": entry.title}, gist(entry)[:_CLAIM], "")


def _size(entry: Entry) -> int:
    return len(WordSet.of(entry).words)


def _is_short(entry: Entry) -> bool:
    return len(entry.body) <= _CLAIM


def _has_sign_of_change(one: Entry, other: Entry) -> bool:
    match = compare(one, other)
    return bool(match and match.conflict) or restates(one, other)


def _cosines(
    view: View, pool: Sequence[Entry], asked: Collection[Entry]
) -> dict[Entry, dict[Entry, float]]:
    """Without what the model cannot read, and what is left once it has had its share of time."""
    if files := model_here(view):
        with suppress(ImportError, StateError):
            import numpy as np

            from memkit.search.embedding import load_model

            texts = ((one, storable(f"{one.title}. {_claim(one).body}")) for one in pool)
            read = dict(islice((pair for pair in texts if may_be_english(pair[1])), _MOST_EMBEDDED))
            vectors = np.array(list(map(load_model(files).embed, read.values())))
            return {
                entry: dict(zip(read, (vectors @ vector).tolist(), strict=True))
                for entry, vector in zip(read, vectors, strict=True)
                if entry in asked
            }
    return {}
