"""The terms of every entry, in SQLite's FTS5."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from memkit.index import vocabulary
from memkit.index.catalog import Filter
from memkit.index.dates import entry_dates
from memkit.index.vocabulary import Counts, Vocabulary
from memkit.index.words import stem, terms_of
from memkit.model.entry import Entry
from memkit.model.fields import ORDER
from memkit.model.layout import area_of

TITLE_WEIGHT = 3
LABEL_WEIGHT = 2
CUE_WEIGHT = 2

_PENDING_BYTES = 16 << 20
_COMPARED_TERMS = 500
_RAREST_TERMS = 12
_ROWS_READ = 1000


class EntryTerms(NamedTuple):
    """An entry's terms, each between spaces. `marks` are its scope, dates, id and commands."""

    title: str
    labels: str
    body: str
    marks: str
    cues: str


class Unscoped(NamedTuple):
    """An entry's terms, but for the mark of its scope, which only a database can number."""

    area: str
    project: str
    terms: EntryTerms


def create(db: sqlite3.Connection) -> None:
    # The text arrives already cut into terms, so the tokenizer need only split at spaces.
    db.execute(
        """CREATE VIRTUAL TABLE words USING fts5(
           title, labels, body, marks, cues, tokenize="ascii tokenchars '+#@'''")"""
    )
    db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', ?)", (_PENDING_BYTES,))
    vocabulary.create(db)


class Words:
    """Adds and removes entries' words within one transaction. Call `finish` before it ends."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._counts = Counts()

    def add(self, entries: Mapping[int, Unscoped]) -> None:
        scopes = [self._counts.scope(self._db, one.area, one.project) for one in entries.values()]
        made = [
            EntryTerms(title, labels, body, f" {scope_term(scope)}{marks}", cues)
            for scope, (_, _, (title, labels, body, marks, cues)) in zip(
                scopes, entries.values(), strict=True
            )
        ]
        self._db.executemany(
            "INSERT INTO words (rowid, title, labels, body, marks, cues) VALUES (?, ?, ?, ?, ?, ?)",
            [(rowid, *document) for rowid, document in zip(entries, made, strict=True)],
        )
        for scope, document in zip(scopes, made, strict=True):
            self._counts.add(scope, set("".join(document).split()), len(document.body))

    def remove(self, rowid: int, entry: Entry) -> None:
        document = documents(self._db, [rowid])[rowid]
        self._db.execute("DELETE FROM words WHERE rowid = ?", (rowid,))
        scope = self._counts.scope(self._db, area_of(entry.path), entry.project)
        self._counts.remove(scope, set("".join(document).split()), len(document.body))

    def finish(self) -> None:
        self._counts.write(self._db)


def compact(db: sqlite3.Connection) -> None:
    """Merge the pieces that many additions leave, so that a term is found in one place."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


def documents(db: sqlite3.Connection, rowids: Iterable[int]) -> dict[int, EntryTerms]:
    query = """SELECT words.rowid, title, labels, body, marks, cues
        FROM json_each(?) wanted CROSS JOIN words ON words.rowid = wanted.value"""
    return {row[0]: EntryTerms(*row[1:]) for row in db.execute(query, (json.dumps(list(rowids)),))}


def scope_term(scope: int) -> str:
    return f"@s{scope}"


def any_of(terms: Iterable[str]) -> str:
    """An FTS5 expression. No term holds a double quote; one with spaces is a phrase."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"


def within(expression: str, words: Vocabulary) -> str:
    """An expression that skips other projects' rows, where they are most of the store."""
    if words.entries * 2 > words.entries_in_store:
        return expression
    return f"({expression}) AND {any_of(map(scope_term, words.scopes))}"


def newest(db: sqlite3.Connection, expression: str, where: Filter, limit: int) -> list[int]:
    """The rows last indexed that match an expression, unranked and so found quickly."""
    condition, values = where.sql()
    query = f"""SELECT e.rowid FROM words CROSS JOIN entries e NOT INDEXED ON e.rowid = words.rowid
        WHERE words MATCH ? AND {condition} ORDER BY words.rowid DESC LIMIT ?"""
    return [rowid for (rowid,) in db.execute(query, (expression, *values, limit))]


def best(
    db: sqlite3.Connection,
    expression: str,
    where: Filter,
    limit: int,
    *,
    among: set[int] | None = None,
    or_with: Sequence[str] = (),
) -> list[int]:
    """Matching rows in BM25's order; with `among`, only those and the ones with these terms."""
    condition, values = where.sql()
    if among is not None:
        pool = "SELECT value FROM json_each(?)"
        if among and not or_with:
            condition += " AND words.rowid >= ?"  # FTS5 then skips the older rows.
            values.append(min(among))
        values.append(json.dumps(list(among)))
        if or_with:
            pool += " UNION ALL SELECT rowid FROM words WHERE words MATCH ?"
            values.append(any_of(or_with))
        # The plus keeps SQLite from running the whole match once for every row of the pool.
        condition += f" AND +words.rowid IN ({pool})"
    query = f"""SELECT e.rowid FROM words CROSS JOIN entries e NOT INDEXED ON e.rowid = words.rowid
        WHERE words MATCH ? AND {condition}
        ORDER BY bm25(words, {TITLE_WEIGHT}, {LABEL_WEIGHT}, 1, 1, {CUE_WEIGHT}),
            e.unreviewed, e.frequency DESC, e.active DESC, e.path LIMIT ?"""
    return [rowid for (rowid,) in db.execute(query, (expression, *values, limit))]


def candidates(db: sqlite3.Connection, like: Entry | str, where: Filter, limit: int) -> list[int]:
    """Row ids of the entries that share the rarest words of an entry or a text, best first."""
    text = like if isinstance(like, str) else f"{like.title} {like.body}"
    words = Vocabulary(db, where)
    document_frequencies = words.document_frequencies(
        islice(dict.fromkeys(terms_of(text).split()), _COMPARED_TERMS)
    )
    rarest = sorted((count, term) for term, count in document_frequencies.items() if count)
    # Terms that one entry alone holds are cheap, and that one may be the entry itself.
    unique = sum(count == 1 for count, _ in rarest)
    chosen = rarest[: min(unique, _RAREST_TERMS)] + rarest[unique : unique + _RAREST_TERMS]
    shared: dict[int, float] = {}
    left = max(_ROWS_READ, limit)
    for count, term in chosen:
        if count > left and shared:
            break
        rarity = words.rarity(count)
        for rowid in newest(db, within(any_of([term]), words), where, left):
            shared[rowid] = shared.get(rowid, 0) + rarity
        left = max(left - count, 0)
    return sorted(shared, key=shared.__getitem__, reverse=True)[:limit]


def unscoped(entry: Entry) -> Unscoped:
    marks = [*entry_dates(entry), stem(entry.id.lower())]
    if "commands" in entry.fields:  # Apart from the text, where they would count as quoted.
        marks += terms_of(" ".join(entry.commands)).split()
    terms = EntryTerms(
        " " + terms_of(entry.title),
        " " + terms_of(" ".join([*entry.tags, entry.applies_when or ""])),
        " " + terms_of(entry.body) + terms_of(_details(entry)),
        f" {' '.join(marks)} ",
        " " + terms_of(" ".join(entry.cues)),
    )
    return Unscoped(area_of(entry.path), entry.project, terms)


def _details(entry: Entry) -> str:
    """The files that an entry is about, and the text in fields of the user's own."""
    texts = list(entry.files)
    for name in sorted(entry.fields.keys() - ORDER - {"commands", "cues"}):
        value = entry.fields[name]
        items = value if isinstance(value, list) else [value]
        texts += (item for item in items if isinstance(item, str))
    return " ".join(texts)
