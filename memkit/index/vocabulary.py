"""How many entries hold each term.

Counts are kept for each scope, an area of a project: a project's own name is rare in the store
but tells nothing about its entries.
"""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from memkit.index.catalog import Filter

_LAST_CHARACTER = "\U0010ffff"


def create(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE scopes (id INTEGER PRIMARY KEY, area TEXT, project TEXT,
           entries INT DEFAULT 0, length INT DEFAULT 0, UNIQUE (area, project))"""
    )
    db.execute(
        """CREATE TABLE terms (
           term TEXT, scope INT, entries INT, PRIMARY KEY (term, scope)) WITHOUT ROWID"""
    )


class Counts:
    """Changes to the counts, gathered so that a term is written once however often it occurs."""

    def __init__(self) -> None:
        self._terms: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._entries: Counter[int] = Counter()
        self._length: Counter[int] = Counter()
        self._scopes: dict[tuple[str, str], int] = {}

    def scope(self, db: sqlite3.Connection, area: str, project: str) -> int:
        key = (area, project)
        if key not in self._scopes:
            db.execute("INSERT OR IGNORE INTO scopes (area, project) VALUES (?, ?)", key)
            query = "SELECT id FROM scopes WHERE area = ? AND project = ?"
            self._scopes[key] = db.execute(query, key).fetchone()[0]
        return self._scopes[key]

    def add(self, scope: int, terms: set[str], length: int) -> None:
        self._terms[scope].update(terms)
        self._entries[scope] += 1
        self._length[scope] += length

    def remove(self, scope: int, terms: set[str], length: int) -> None:
        self._terms[scope].subtract(terms)
        self._entries[scope] -= 1
        self._length[scope] -= length

    def write(self, db: sqlite3.Connection) -> None:
        for scope, terms in self._terms.items():
            db.executemany(
                """INSERT INTO terms VALUES (?1, ?2, ?3)
                   ON CONFLICT (term, scope) DO UPDATE SET entries = entries + ?3""",
                ((term, scope, terms[term]) for term in sorted(terms) if terms[term]),
            )
            db.executemany(
                "DELETE FROM terms WHERE term = ? AND scope = ? AND entries = 0",
                ((term, scope) for term, step in terms.items() if step < 0),
            )
            db.execute(
                "UPDATE scopes SET entries = entries + ?, length = length + ? WHERE id = ?",
                (self._entries[scope], self._length[scope], scope),
            )


class Vocabulary:
    """The terms of the areas and projects that a filter covers."""

    def __init__(self, db: sqlite3.Connection, where: Filter) -> None:
        self._db = db
        every = db.execute("SELECT area, project, id, entries, length FROM scopes").fetchall()
        covered = [row[2:] for row in every if where.covers(*row[:2])]
        self.scopes: list[int] = [id_ for id_, entries, _ in covered if entries]
        self.entries: int = sum(entries for _, entries, _ in covered)
        self.entries_in_store: int = sum(row[3] for row in every)
        self.mean_length: float = sum(length for *_, length in covered) / max(self.entries, 1)
        self._here = f"sum(entries * (scope IN ({', '.join(map(str, self.scopes))})))"

    def document_frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many entries hold each term: 0 if only other scopes do, left out if none does."""
        query = f"""SELECT term, {self._here} FROM terms
            WHERE term IN (SELECT value FROM json_each(?)) GROUP BY term"""
        return dict(self._db.execute(query, (json.dumps(list(terms), ensure_ascii=False),)))

    def starting_with(self, prefix: str, limit: int) -> dict[str, int]:
        """The commonest terms with a prefix."""
        query = f"""SELECT term, {self._here} AS holders FROM terms WHERE term >= ? AND term < ?
            GROUP BY term HAVING holders ORDER BY holders DESC, term LIMIT ?"""
        return dict(self._db.execute(query, (prefix, prefix + _LAST_CHARACTER, limit)))

    def rarity(self, document_frequencies: int) -> float:
        """BM25's inverse document frequency. An unknown term is as rare as the rarest known."""
        document_frequencies = min(max(document_frequencies, 1), self.entries)
        return math.log(
            1 + (self.entries - document_frequencies + 0.5) / (document_frequencies + 0.5)
        )


class PooledVocabulary(Vocabulary):
    """Several indexes' terms, counted as if one index held them all, so that scores compare.

    It serves to weigh a query. To find rows in one of the indexes, use that index's own.
    """

    def __init__(self, parts: Sequence[Vocabulary]) -> None:
        self._parts = parts
        self.entries = sum(part.entries for part in parts)
        length = sum(part.entries * part.mean_length for part in parts)
        self.mean_length = length / max(self.entries, 1)

    def document_frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        wanted = list(terms)
        return dict(_summed(part.document_frequencies(wanted) for part in self._parts))

    def starting_with(self, prefix: str, limit: int) -> dict[str, int]:
        counts = _summed(part.starting_with(prefix, limit) for part in self._parts)
        return dict(counts.most_common()[:limit])  # Given a limit, it would import heapq.


def _summed(counts: Iterable[dict[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for one in counts:
        total.update(one)  # Unlike `+`, this keeps the terms that count 0.
    return total
