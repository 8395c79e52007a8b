"""Which texts can be purged without wrecking a store."""

from collections.abc import Iterable

from memkit.index.words import STOP_WORDS
from memkit.model.errors import InvalidInput
from memkit.model.fields import ENFORCE_MODES, ORDER, SEVERITIES
from memkit.model.files.settings import SETTING_SPECS
from memkit.model.guards.phrases import SHORTEST, Phrase
from memkit.model.names import GLOBAL, KINDS
from memkit.model.text import listed

# The words of paths, trailers and records, which memkit must find again.
_FORMAT_WORDS = """
    memkit.yaml memory work proposals costs.jsonl projects forgotten/purges refused templates
    refs/heads/main remotes/origin synced purged .gitattributes .gitignore true false human agent
    Memkit-Op Memkit-Entry Memkit-Entries Memkit-Actor Memkit-Session Memkit-Proposal Memkit-Undoes
    Memkit-Allow-Secret Memkit-Allows Memkit-Adopts Memkit-Clone Memkit-Held Memkit-Replaces
    Memkit-Continues
    Proposed-By Approved-By Rejected-By Reason pending withdrawn reverted branch commits change
    parts merged other_files part_of merges promotes name aliases roots in_flight parked completed
    interrupted started ended direct propose deny edit forget restore save import
    checks forbid_code forbid_message require unless frozen passed command branch
"""
_LONGER = "give a longer text, with the words around it"


def is_too_short(letters: str) -> bool:
    # In bytes, since two Chinese characters are a whole name.
    return len(letters.encode()) < SHORTEST or len(letters) < 2


def phrases_for(texts: Iterable[str]) -> list[Phrase]:
    """Each line is a text of its own. No error repeats one, since it may be a secret."""
    lines = [line for text in listed(texts) for line in text.splitlines() if line.strip()]
    if not lines:
        raise InvalidInput("there is no text to purge", hint="run: memkit purge TEXT")
    own = (*_FORMAT_WORDS.split(), *ORDER, *KINDS, *SEVERITIES, *ENFORCE_MODES, *SETTING_SPECS)
    phrases = {}
    for number, line in enumerate(lines, 1):
        phrase = Phrase.of(line)
        if is_too_short(phrase.letters):
            cause = f"has fewer than {SHORTEST} letters and digits"
        elif phrase.letters in STOP_WORDS:
            cause = "is too common a word"
        elif phrase.is_in("\n\n".join([*own, GLOBAL])):
            cause = "is part of the store's own format"
        elif not phrase.is_in(line):
            raise InvalidInput(
                f"text {number} has a long run of spaces or symbols; nothing changed",
                hint="give its parts as texts of their own",
            )
        else:
            phrases[phrase.letters] = phrase
            continue
        which = "the text" if len(lines) == 1 else f"text {number}"
        raise InvalidInput(f"{which} {cause}, so it cannot be purged", hint=_LONGER)
    return list(phrases.values())
