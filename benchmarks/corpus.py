"""Made-up entries of about 600 bytes, whose words follow Zipf's law. The same in every run."""

import os
import re
from collections import Counter
from functools import cache
from itertools import accumulate
from pathlib import Path
from pydoc_data.topics import topics
from random import Random
from typing import NamedTuple

from memkit.model import limits
from memkit.model.entry_text import render_entry
from memkit.model.ids import derived_id
from memkit.model.layout import folder_for, stem_for
from memkit.model.times import stamp

PROJECT = "acme-api"
KIND = "lesson"

_WORDS = 20_000
_BODY_BYTES = 570
_CREATED = stamp()


class Note(NamedTuple):
    number: int
    id: str
    title: str
    body: str

    @property
    def query(self) -> str:
        """Five of its words, common and rare ones as they come."""
        return " ".join(self.body.split()[1:6])

    @property
    def path(self) -> str:
        folder = folder_for(KIND, PROJECT, _CREATED)
        shard = f"/{self.id[:2]}" if self.number >= limits.FOLDER_FILES else ""
        return f"{folder}{shard}/{stem_for(self.title, self.id)}.md"

    def as_entry(self) -> str:
        fields = {"id": self.id, "title": self.title, "kind": KIND, "project": PROJECT}
        dates = {"created": _CREATED, "updated": _CREATED}
        return render_entry(fields | {"author": "human:bench"} | dates, self.body)

    def as_markdown(self) -> str:
        return f"---\ntitle: {self.title}\ntype: {KIND}\n---\n\n{self.body}\n"


def note(number: int) -> Note:
    random = Random(number)
    body = _sentence(random, 12)
    while len(body) < _BODY_BYTES:
        body += f". {_sentence(random, random.randint(6, 14))}"
    return Note(number, derived_id("bench", str(number)), _sentence(random, 8), body + ".")


def _sentence(random: Random, length: int) -> str:
    words, weights = _vocabulary()
    return " ".join(random.choices(words, cum_weights=weights, k=length)).capitalize()


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """The words of Python's language reference by frequency, then those of its library."""
    modules = sorted(Path(os.__file__).parent.glob("*.py"))
    texts = (" ".join(topics.values()), " ".join(file.read_text("utf-8") for file in modules))
    counts = (Counter(re.findall(r"\b[a-z]{2,14}\b", text.lower())) for text in texts)
    words = list(dict.fromkeys(word for count in counts for word, _ in count.most_common(_WORDS)))
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
