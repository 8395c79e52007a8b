"""Made-up entries of about 600 bytes, whose words follow Zipf's law. The same in every run."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, count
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


def transcript(number: int, folder: Path, size: int) -> Iterator[str]:
    """A session's lines as Claude Code writes them: commands, with about 2 kB of output each."""
    about = {"sessionId": f"session-{number}", "cwd": str(folder), "timestamp": _CREATED}

    def line(role: str, content: object, **more: object) -> str:
        message = {"role": role, "content": content, **more}
        return json.dumps({"type": role, **about, "message": message}) + "\n"

    yield line("user", note(number).title)
    for turn in count():
        id_, one, fails = f"call-{number}-{turn}", note(turn % 500), turn % 10 == 0
        command = "python run.py" if fails else f"python3 run.py {one.query}"
        call = {"type": "tool_use", "id": id_, "name": "Bash", "input": {"command": command}}
        output = "Exit code 127\nbash: python: command not found" if fails else one.body * 4
        result = {"type": "tool_result", "tool_use_id": id_, "content": output, "is_error": fails}
        usage = {"input_tokens": 900, "output_tokens": 40}
        text = line("assistant", [call], id=id_, model="claude-haiku-4-5", usage=usage)
        text += line("user", [result])
        yield text
        if (size := size - len(text)) < 0:
            return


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
