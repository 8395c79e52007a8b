"""Other forms of a word, in languages other than English.

The index holds English stems alone, so that an entry's terms never depend on a guess at its
language. A query's word is stemmed in each language that the store has, and the terms that come to
the same stem stand in for it.
"""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache

from memkit.index.vocabulary import Vocabulary
from memkit.index.words import fold, stem

# A store has one of these languages if it has several of its words. None is English, or a name.
_COMMON_WORDS = {
    "catalan": "amb aquest aquesta els perque tambe quan despres abans",
    "czech": "neni nebo jako pokud jsou byt ktery podle pouze nelze kdyz",
    "danish": "ikke og til af det skal efter fra ved hvis eller",
    "dutch": "het een niet voor zijn wordt worden naar moet bij geen deze",
    "finnish": "ei ja ole ovat kun kuin tai etta mutta tama kanssa jalkeen",
    "french": "le les une est avec pas sont apres des du qui que etre doit aux cette lors",
    "german": "der das und ist nicht mit ein eine werden wird nach auf fur zu sind oder wenn im",
    "hungarian": "az egy nem hogy vagy nincs kell lehet csak utan minden",
    "italian": "il della che sono gli nel alla una essere dopo questo delle di",
    "norwegian": "ikke og til av det skal etter fra ved hvis eller",
    "polish": "nie sie jest dla lub przez przed oraz tylko jako moze byc",
    "portuguese": "nao uma para que sao depois pelo pela ao tambem quando cada pode",
    "romanian": "este pentru nu sau sunt dupa trebuie acest daca fara cu",
    "spanish": "que una para por las esta estan despues debe como el cuando cada pero puede",
    "swedish": "och att ar som ett det ska efter fran vid eller",
    "turkish": "bir icin ile bu degil veya olarak sonra gibi daha olan",
}
_ENOUGH_WORDS = 3
# A large English store has a few of them by chance, as names and abbreviations.
_LEAST_SHARE = 0.005
# These are known by their letters, as Unicode names them.
_SCRIPTS = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian",),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "TAMIL": ("tamil",),
}
# Terms have lost their accents, by which a stemmer knows some endings.
_ACCENTED = {
    "czech": {"y$": "ý", "y(ch|mi?)$": r"ý\1", "i(ch|mi?|ho)$": r"í\1", "e(ho|mu?)$": r"é\1"},
    "finnish": {"a$": "ä", "aa(n?)$": r"ää\1"},
    "french": {"e$": "é", "ee$": "ée", "ite$": "ité", "iere$": "ière"},
    "hungarian": {"a(t|k|nak|ban|ra|val)$": r"á\1", "e(t|k|nek|ben|re|vel)$": r"é\1", "ol$": "ól"},
    "italian": {"a$": "à", "o$": "ò"},
    "polish": {"ow$": "ów", "c$": "ć", "l([aoy]?)$": r"ł\1"},
    "portuguese": {"cao$": "ção", "coe$": "çõe", "ao$": "ão", "avel$": "ável", "ivel$": "ível"},
    "russian": {"и(те|ся)?$": r"й\1"},
    "turkish": {"i": "ı", "u": "ü"},
}
_SHORTEST_STEM = 3
_CANDIDATES = 200
_MOST_FORMS = 12


class Languages:
    """The languages of a store, for the words of one query."""

    def __init__(self, words: Vocabulary, text: str) -> None:
        self._words = words
        self._typed = (
            {} if text.isascii() else {fold(w): w for w in re.findall(r"\w+", text.lower())}
        )
        telling = _telling_terms()
        known = words.document_frequencies(set().union(*telling.values()))
        present = {term for term, count in known.items() if count}
        frequent = {term for term in present if known[term] >= words.entries * _LEAST_SHARE}
        self._latin = [
            name
            for name, terms in telling.items()
            if len(frequent & terms) >= _ENOUGH_WORDS or len(present & terms) > len(terms) / 2
        ]

    def forms(self, word: str) -> dict[str, int]:
        """The terms that are other forms of a word, with their frequencies."""
        script = unicodedata.name(word[0], "").partition(" ")[0]
        found: dict[str, int] = {}
        for language in self._latin if script == "LATIN" else _SCRIPTS.get(script, ()):
            found |= self._forms_in(language, word)
        found.pop(stem(word), None)
        return dict(sorted(found.items(), key=lambda pair: -pair[1])[:_MOST_FORMS])

    def _forms_in(self, language: str, word: str) -> dict[str, int]:
        stemmer = _stemmer(language)
        spellings = (
            [self._typed[word]]
            if self._typed.get(word, word) != word
            else _accented(language, [word])
        )
        stems = {fold(stemmer(spelling)) for spelling in (word, *spellings)}
        if not (stems := {one for one in stems if len(one) >= _SHORTEST_STEM}):
            return {}
        # A stem's last letter may differ from that of its words.
        shortest = min(stems, key=len)
        start = word[: max(len(shortest) - 1, _SHORTEST_STEM)]

        def is_form(term: str) -> bool:
            # The English stemmer may have taken an ending off, or changed a `y`.
            whole = [term + ending for ending in ("", "e", "s", "es")] if term.isascii() else [term]
            whole += [term[:-1] + "y"] if term.endswith("i") else []
            return any(fold(stemmer(one)) in stems for one in _accented(language, whole))

        candidates = self._words.starting_with(start, _CANDIDATES)
        # Where the English stemmer cuts deeper, as in `Operation`, the term is shorter still.
        bare = self._words.document_frequencies(map(stem, stems))
        found = {term: count for term, count in candidates.items() if is_form(term)}
        return found | {term: count for term, count in bare.items() if count}


@cache
def _telling_terms() -> dict[str, set[str]]:
    return {name: set(map(stem, words.split())) for name, words in _COMMON_WORDS.items()}


def _accented(language: str, words: list[str]) -> set[str]:
    """The words, and how they may have been written."""
    endings = _ACCENTED.get(language, {}).items()
    return {*words, *(re.sub(old, new, word) for word in words for old, new in endings)}


def _stemmer(language: str) -> Callable[[str], str]:
    if sys.version_info < (3, 15):
        from Stemmer import Stemmer
    else:
        from snowballstemmer import stemmer as Stemmer

    stem_word: Callable[[str], str] = Stemmer(language).stemWord
    return stem_word
