"""The entries that a prompt or an error brings up. docs/performance.md has how well."""

import re

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.vocabulary import PooledVocabulary, Vocabulary
from memkit.index.words import STOP_WORDS, split_words, stem
from memkit.recall.match import Match
from memkit.search.parse import bounded
from memkit.search.relevance import Relevance
from memkit.view import View

# The score from which an entry is told: by words alone, and with meaning added.
_NEEDED = 0.58
_NEEDED_WITH_MEANING = 1.25
_MEANING = 3.0
# Among more entries, some entry lies near any text by chance. With words, rarity sees to that.
_FEW, _MANY, _CROWDING = 30, 10_000, 0.05
# What people say to an agent about anything at all.
_CHATTER = (
    r"(?i)\b(?:thanks?|ok(?:ay)?|hmm+|yes|yep|sure|looks? good|let me|let's|think|sec|maybe|really"
    r"|kind of|stuff|things?|difference between|come up with|want|need)\b"
)
# Output is full of words that are rare and mean nothing, so a failure needs more.
_FOR_A_FAILURE = 1.4
# An entry far behind the best is seldom about the same thing.
_SHARE_OF_BEST = 0.75
_LOOKED_AT = 8
_ERROR_LINE = r"(?i)error|fail|fatal|exception|denied|refus|cannot|can't|not found|no such|invalid"
_ERROR_LINES = 4


def text_matches(
    view: View, where: Filter, text: str, moment: str, *, may_wait: bool
) -> list[Match]:
    """The likeliest, best first, near misses included."""
    text = bounded(_cause(text) if moment == "failure" else text)
    said = re.sub(_CHATTER, " ", text)
    terms = {stem(word.text) for word in split_words(said) if word.text not in STOP_WORDS}
    if len(terms) < 2:
        return []
    parts = view.memory.parts(where)
    vocabularies = [Vocabulary(part.index.db, part.where) for part in parts]
    words = PooledVocabulary(vocabularies)
    if not words.entries:
        return []
    relevance = Relevance(said, words)
    rows = [
        relevance.candidates(part.index.db, part.where, own)
        for part, own in zip(parts, vocabularies, strict=True)
    ]
    cosines: list[dict[int, float]] = [{} for _ in parts]
    if view.settings.get("search.semantic"):
        from memkit.recall.meaning import nearest

        cosines = nearest(view, parts, text, rows, may_wait=may_wait) or cosines
    crowding = (min(max(words.entries, _FEW), _MANY) / _FEW) ** _CROWDING
    scored = []
    for part, rowids, near in zip(parts, rows, cosines, strict=True):
        for rowid, score in relevance.scores(part.index.db, {*rowids, *near}).items():
            share = score / _NEEDED
            if rowid in near:
                share = (score + _MEANING * near[rowid]) / (_NEEDED_WITH_MEANING * crowding)
            scored.append((share / (_FOR_A_FAILURE if moment == "failure" else 1), rowid, part))
    scored.sort(key=lambda one: (-one[0], one[1]))
    matches = []
    for share, rowid, part in scored[:_LOOKED_AT]:
        entry = part.mark(catalog.load(part.index.db, [rowid])[rowid])
        is_sure = share >= max(1, _SHARE_OF_BEST * scored[0][0])
        reason = f"it fits {'well' if share >= 1 else 'too little'} ({share:.0%} of what is needed)"
        if share >= 1 and not is_sure:
            reason = "it fits, but far less well than the best"
        matches.append(Match(entry, moment, reason, is_sure, terms))
    return matches


def _cause(output: str) -> str:
    """The last lines that name what went wrong; failing that, the last lines."""
    lines = [line.strip()[:300] for line in output[-20_000:].splitlines() if line.strip()]
    lines = [line for line in lines if not re.fullmatch(r"(?i)exit code:? \d+", line)]
    telling = list(dict.fromkeys(line for line in lines if re.search(_ERROR_LINE, line)))
    return "\n".join((telling or lines)[-_ERROR_LINES:])
