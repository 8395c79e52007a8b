"""Taking texts out of a name, a message or a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count
from posixpath import splitext

from memkit.git.runner import as_bytes, as_text
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import BadFile
from memkit.model.guards.phrases import Phrase
from memkit.model.layout import folded, is_entry_path
from memkit.model.text import decode, is_utf8

COMMIT_ID = r"\b([0-9a-f]{40}(?:[0-9a-f]{24})?)\b"


class Scrubber:
    def __init__(self, phrases: Sequence[Phrase]) -> None:
        # A text that holds another must go first, or its rest would stay.
        self.phrases = sorted(phrases, key=lambda phrase: (-len(phrase.letters), phrase.letters))
        self._renamed: dict[str, str] = {}

    def study(self, text: str) -> bool:
        """Show a text to each phrase, which must precede scrubbing. Says whether it holds one."""
        return sum(phrase.study(text) for phrase in self.phrases) > 0

    def studied_words(self) -> tuple[list[str], list[str]]:
        """The words that change, and the near matches that stay."""
        studied = [phrase.studied_words() for phrase in self.phrases]
        changed = {word for words, _ in studied for word in words}
        near = {word for _, words in studied for word in words}
        return sorted(changed), sorted(near - changed)

    def finds(self, text: str) -> bool:
        return any(phrase.is_in(text) for phrase in self.phrases)

    def text(self, text: str) -> str:
        for phrase in self.phrases:
            text = phrase.removed_from(text)
        return text

    def data(self, data: bytes, copies: Mapping[str, str] | None = None) -> bytes:
        """Any content, in UTF-8 if it had to change. `copies` has new ids for commits it names."""
        for text in readings(data):
            clean, position = "", 0
            for id_ in re.finditer(COMMIT_ID, text) if copies else ():
                if copies and id_[0] in copies:
                    clean += self.text(text[position : id_.start()]) + copies[id_[0]]
                    position = id_.end()
            clean += self.text(text[position:])
            if clean != text:
                return as_bytes(clean)
        return data

    def file(self, path: str, data: bytes, copies: Mapping[str, str] | None = None) -> bytes:
        """A file of the store. An entry whose id came from its path has that id written in."""
        moved = self.name(path)
        if moved != path and is_entry_path(path) and (entry := try_entry(path, data)):
            with suppress(BadFile):
                data = revise(entry, {}, path=moved).text.encode()
        return self.data(data, copies)

    def name(self, name: str) -> str:
        """A path or a ref."""
        return self._renamed.get(name) or "/".join(map(self.text, name.split("/")))

    def keep_apart(self, names: Iterable[str]) -> None:
        """See to it that no two of these, such as `Acme Corp.md` and `acme-corp.md`, become one."""
        wanted = {name: self.name(name) for name in sorted(set(names))}
        taken = set(map(folded, self._renamed.values()))
        for old, new in wanted.items():
            if old != new and old not in self._renamed:
                stem, suffix = splitext(new)
                options = chain([new], (f"{stem}-{number}{suffix}" for number in count(2)))
                self._renamed[old] = next(one for one in options if folded(one) not in taken)
                taken.add(folded(self._renamed[old]))


def readings(data: bytes) -> list[str]:
    """Content as the text that memkit would read, and as UTF-8 if it is something else."""
    if not is_utf8(data):
        with suppress(BadFile):
            return [decode(data), as_text(data)]
    return [as_text(data)]
