"""The entries that a prompt or an error brings up."""

from collections.abc import Collection

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.words import STOP_WORDS, split_words, stem
from memkit.model.entry import Entry
from memkit.read.combined import Combined
from memkit.search.parse import bounded
from memkit.search.relevance import relevance
from memkit.store import Store

_NEEDED = 1.0
_LOOKED_AT = 8


def scored_entries(
    store: Store, memory: Combined, where: Filter, text: str, moment: str, *, may_wait: bool
) -> list[tuple[Entry, str, bool, Collection[str]]]:
    """The likeliest, best first, each with a reason, whether it is sure, and the words asked."""
    terms = {stem(word.text) for word in split_words(bounded(text)) if word.text not in STOP_WORDS}
    if len(terms) < 2:
        return []
    found = []
    for part in memory.parts(where):
        scores = relevance(part.index.db, part.where, text)
        best = sorted(scores, key=lambda rowid: -scores[rowid])[:_LOOKED_AT]
        found += [(scores[r], part.mark(e)) for r, e in catalog.load(part.index.db, best).items()]
    found.sort(key=lambda pair: -pair[0])
    return [(e, f"it scores {s:.2f} of {_NEEDED}", s >= _NEEDED, terms) for s, e in found]
