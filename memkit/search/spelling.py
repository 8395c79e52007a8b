"""Finding the word that was meant."""

from memkit.search.vocabulary import Vocabulary
from memkit.search.words import stem

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Shorter words are nearly all one slip away from some other word.
_LENGTHS = range(5, 25)


def correct(word: str, words: Vocabulary) -> tuple[str, int] | None:
    """The commonest word that is one slip away, and how many entries hold it."""
    if len(word) not in _LENGTHS or not (word.isascii() and word.isalpha()):
        return None
    for guesses in (_swapped(word), _shortened(word) + _lengthened(word), _replaced(word)):
        stems = {guess: stem(guess) for guess in guesses}
        holders = words.holders(set(stems.values()))
        best = max(stems, key=lambda guess: holders.get(stems[guess], 0))
        if count := holders.get(stems[best]):
            return best, count
    return None


def _swapped(word: str) -> list[str]:
    return [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]


# People seldom get the first letter wrong, and changing it mostly gives an unrelated word.
def _lengthened(word: str) -> list[str]:
    return [word[:i] + letter + word[i:] for i in range(1, len(word) + 1) for letter in _LETTERS]


def _shortened(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(1, len(word))]


def _replaced(word: str) -> list[str]:
    return [word[:i] + letter + word[i + 1 :] for i in range(1, len(word)) for letter in _LETTERS]
