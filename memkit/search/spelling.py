"""Finding the word that was meant."""

from memkit.search.english import STOP_WORDS
from memkit.search.vocabulary import Vocabulary
from memkit.search.words import stem

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Shorter words are nearly all one slip away from some other word.
_LENGTHS = range(5, 25)
_SHORTEST_HALF = 3


def correct(word: str, words: Vocabulary) -> dict[str, int]:
    """The commonest word one slip away, else two words run together, with their holders."""
    if len(word) not in _LENGTHS or not (word.isascii() and word.isalpha()):
        return {}
    for guesses in (_swapped(word), _shortened(word) + _lengthened(word), _replaced(word)):
        if known := _known(guesses, words):
            best = max(known, key=known.__getitem__)
            return {best: known[best]}
    pairs = [(word[:i], word[i:]) for i in range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF + 1)]
    known = _known([half for pair in pairs for half in pair], words)
    found = [{half: known[half] for half in pair} for pair in pairs if known.keys() >= set(pair)]
    return max(found, key=lambda halves: min(halves.values()), default={})


def _known(guesses: list[str], words: Vocabulary) -> dict[str, int]:
    stems = {guess: stem(guess) for guess in guesses}
    holders = words.holders(set(stems.values()) - STOP_WORDS)
    return {guess: holders[term] for guess, term in stems.items() if holders.get(term)}


def _swapped(word: str) -> list[str]:
    return [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]


# People seldom get the first letter wrong, and changing it mostly gives an unrelated word.
def _lengthened(word: str) -> list[str]:
    return [word[:i] + letter + word[i:] for i in range(1, len(word) + 1) for letter in _LETTERS]


def _shortened(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(1, len(word))]


def _replaced(word: str) -> list[str]:
    return [word[:i] + letter + word[i + 1 :] for i in range(1, len(word)) for letter in _LETTERS]
