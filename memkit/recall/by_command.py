"""The entries whose text quotes a command that an agent is about to run."""

import re
import sqlite3
from collections.abc import Collection

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.index.words import terms_of
from memkit.model.document import fenced_lines
from memkit.model.entry import Entry
from memkit.model.shell import telling_phrases
from memkit.read.combined import Combined

_CANDIDATES = 25
_MOST_COMMANDS = 6


def quoting_entries(
    memory: Combined, where: Filter, commands: list[list[str]]
) -> list[tuple[Entry, str, bool, Collection[str]]]:
    """Best first, each with a reason, whether it is sure, and the command's words."""
    found: list[tuple[Entry, str, bool, Collection[str]]] = []
    for words in [words for words in commands if telling_phrases(words)][:_MOST_COMMANDS]:
        phrases = telling_phrases(words)

        def find(db: sqlite3.Connection, own: Filter, phrases: list[str] = phrases) -> list[Entry]:
            rows = fulltext.best(db, fulltext.any_of([terms_of(phrases[-1])]), own, _CANDIDATES)
            return list(catalog.load(db, rows).values())

        for entry in memory.gather(where, find):
            if any(phrases[-1] in quote for quote in _quotes(entry)):
                found.append((entry, f"it quotes {phrases[-1]}", True, phrases))
    return found[:3]


def _quotes(entry: Entry) -> list[str]:
    lines = fenced_lines(f"{entry.title}\n{entry.body}")
    inline = [span for line, fence in lines if not fence for span in re.findall("`([^`]+)`", line)]
    return inline + [line for line, fence in lines if fence]
