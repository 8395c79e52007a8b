"""How surely an entry bears on a prompt or an error, on one scale for every text.

A search's scores are shares of the query, so its best hit always looks good. Here evidence adds up
instead, which lets a threshold decide when to say nothing.
"""

import math
import sqlite3
from collections.abc import Iterable

from memkit.index import fulltext
from memkit.index.catalog import Filter
from memkit.index.vocabulary import Vocabulary
from memkit.search.parse import parse_query
from memkit.search.rank import match
from memkit.search.shortlist import shortlist

_CANDIDATES = 30


def relevance(
    db: sqlite3.Connection, where: Filter, text: str, also: Iterable[int] = ()
) -> dict[int, float]:
    """By row, for those that share most with the text and for these others."""
    words = Vocabulary(db, where)
    if not words.entries:
        return {}
    plan = parse_query(text, words)
    rowids = {*shortlist(db, plan, where, words, _CANDIDATES), *also}
    scale = plan.word_weight / math.log(1 + words.entries)
    return {
        rowid: scale * sum(match(document, plan, words.mean_length).parts.values())
        for rowid, document in fulltext.documents(db, rowids).items()
    }
