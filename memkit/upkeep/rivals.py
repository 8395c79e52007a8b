"""For an entry, the one that it most likely contradicts.

Neither words nor the small model can tell a contradiction from a remark on the same subject. So
this finds the entry whose claim is nearest, and a person judges. docs/performance.md has how well.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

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

_CANDIDATES = 30
_CLAIM = 300
# How near two claims must be, by words and by meaning.
_BY_WORDS, _BY_MEANING = 0.12, 0.38
# A text with more words than this makes many claims, and is near many others by chance.
_ONE_CLAIM, _LENGTH_EFFECT = 20, 0.23
_SIGN_OF_CHANGE = 0.3
# Notes that were imported together have lain side by side before.
_SAME_SOURCE = 0.25
_MOST_EMBEDDED = 500


def rivals_of(view: View, entries: Sequence[Entry]) -> dict[str, tuple[str, float]]:
    """By id, the rival's id and a score above 0. Give first those that matter most."""
    near = {entry: _candidates(view, entry) for entry in entries if not is_index(entry)}
    pool = list(dict.fromkeys([*near, *(other for some in near.values() for other in some)]))
    claims = {one: Entry(one.path, {"title": one.title}, gist(one)[:_CLAIM], "") for one in pool}
    places = {entry: place for place, entry in enumerate(pool)}
    closeness = Closeness([WordSet.of(claim) for claim in claims.values()])
    cosine, size = _cosine_for(view) if pool[1:] else None, cache(_size)

    def score(entry: Entry, other: Entry) -> float:
        if _is_short(entry) and _is_short(other) and _has_sign_of_change(entry, other):
            return 1 + closeness(places[entry], places[other])
        by_meaning = cosine and cosine(claims[entry], claims[other])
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


def _candidates(view: View, entry: Entry) -> list[Entry]:
    """Those that share its rarest words. Of two, the later is the one that is asked about."""
    where = Filter(projects=[*view.projects.names_of(entry.project), GLOBAL])
    rowids = view.query(lambda db: fulltext.candidates(db, own_text(entry), where, _CANDIDATES))
    return [
        other
        for other in view.query(lambda db: catalog.load(db, rowids)).values()
        if other.id != entry.id and not is_index(other)
        if not (other.unreviewed and written(other) > written(entry))
    ]


def _size(entry: Entry) -> int:
    return len(WordSet.of(entry).words)


def _is_short(entry: Entry) -> bool:
    return len(entry.body) <= _CLAIM


def _has_sign_of_change(one: Entry, other: Entry) -> bool:
    match = compare(one, other)
    return bool(match and match.conflict) or restates(one, other)


def _cosine_for(view: View) -> Callable[[Entry, Entry], float | None] | None:
    """It gives None for what the model cannot read, and once it has had its share of time."""
    if files := model_here(view):
        with suppress(ImportError, StateError):
            from memkit.search.embedding import load_model

            embed = cache(load_model(files).embed)

            def cosine(*two: Entry) -> float | None:
                one, other = (storable(f"{claim.title}. {claim.body}") for claim in two)
                if embed.cache_info().currsize >= _MOST_EMBEDDED or not may_be_english(one):
                    return None
                return float(embed(one) @ embed(other))

            return cosine
    return None
