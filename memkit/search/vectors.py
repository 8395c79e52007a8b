"""Each entry's passages as vectors, cached by content in a file beside the index.

A search makes the ones it lacks. Writes never touch the file, and it can be deleted at any time.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from memkit.index import catalog
from memkit.index.catalog import Filter, load, storable
from memkit.index.database import Index, is_damage
from memkit.model.entry import Entry
from memkit.search.embedding import Model

# Its own, so that a new index does not mean embedding all entries again.
_SCHEMA = 5
_PASSAGE_WORDS = 100
_MOST_PASSAGES = 200
_WORD_CHARACTERS = 20
_SAVED_TOGETHER = 32
_READ_TOGETHER = 2000

# A file's version leads to its vectors without a look at its text. Many versions share one text,
# since a sighting or a move changes none of it.
_TABLES = (
    "CREATE TABLE IF NOT EXISTS vectors (digest BLOB UNIQUE, data BLOB)",
    "CREATE TABLE IF NOT EXISTS versions (version TEXT PRIMARY KEY, digest BLOB) WITHOUT ROWID",
)

# Caches that could not be written last as long as the process, lent to one search at a time.
_UNSAVED: dict[Path, Index] = {}

Progress = Callable[[int, int], None]
_T = TypeVar("_T")


class Passages(NamedTuple):
    """Some entries' passages: `firsts` has the place in `matrix` of each one's first."""

    versions: Sequence[str]
    matrix: NDArray[np.int8]
    lengths: NDArray[np.float32]
    firsts: NDArray[np.int64]

    def cosines(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each entry, that of its passage which is nearest."""
        each = np.einsum("ij,j->i", self.matrix, query) / self.lengths
        return np.asarray(np.maximum.reduceat(each, self.firsts))


def cosines(
    index: Index, model: Model, text: str, where: Filter, progress: Progress | None
) -> dict[int, float]:
    """For each row that the filter covers, the cosine of its passage that is nearest to a text."""
    query = model.embed(storable(text))

    def compare(blocks: Iterator[Passages]) -> dict[str, float]:
        pairs = (
            zip(block.versions, block.cosines(query).tolist(), strict=True) for block in blocks
        )
        return dict(chain.from_iterable(pairs))

    versions, best = with_vectors(index, model, where, compare, progress)
    return {rowid: best[version] for rowid, version in versions.items() if version in best}


def with_vectors(
    index: Index,
    model: Model,
    where: Filter,
    work: Callable[[Iterator[Passages]], _T],
    progress: Progress | None = None,
) -> tuple[dict[int, str], _T]:
    """Embed what is missing. The result is each row's version, and what `work` makes of them."""
    name = hashlib.sha256(storable(model.identity).encode()).hexdigest()[:12]
    with _opened(index.path.parent, f"vectors-{name}") as cache:
        try:
            versions = _complete(cache, index, model, where, progress)
            return versions, work(_blocks(cache, versions, model.dimensions))
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            cache.discard()
            versions = _complete(cache, index, model, where, progress)
            return versions, work(_blocks(cache, versions, model.dimensions))


def passages(entry: Entry) -> list[str]:
    """Half-overlapping stretches of the body, each under the title."""
    head = " ".join(filter(None, (entry.title, *entry.tags, entry.applies_when)))
    # Cutting long words gives scripts without spaces passages of a like size.
    words = [
        word[start : start + _WORD_CHARACTERS]
        for word in entry.body.split()
        for start in range(0, len(word), _WORD_CHARACTERS)
    ]
    half = _PASSAGE_WORDS // 2
    starts = range(0, max(len(words) - half, 1), max(half, len(words) // _MOST_PASSAGES))
    return [storable(f"{head}\n{' '.join(words[at : at + _PASSAGE_WORDS])}") for at in starts]


@contextmanager
def _opened(folder: Path, name: str) -> Iterator[Index]:
    cache = _UNSAVED.pop(folder / name, None) or Index(folder, name, _SCHEMA)
    try:
        yield cache
    finally:
        if not cache.in_memory or _UNSAVED.setdefault(folder / name, cache) is not cache:
            cache.close()


def _complete(
    cache: Index, index: Index, model: Model, where: Filter, progress: Progress | None
) -> dict[int, str]:
    """Embed what is missing, saving as it goes, and return each row's version."""
    versions = catalog.versions(index.db, where)
    if not cache.metadata("ready"):
        cache.change(partial(_create, cache))
    known = {version for (version,) in cache.db.execute("SELECT version FROM versions")}
    missing = [rowid for rowid, version in versions.items() if version not in known]
    for start in range(0, len(missing), _SAVED_TOGETHER):
        if progress:
            progress(start, len(missing))
        entries = load(index.db, missing[start : start + _SAVED_TOGETHER]).values()
        made = [(entry.version, *_embed(cache, model, entry)) for entry in entries]
        cache.change(partial(_save, cache, made))
    if missing:
        if progress:
            progress(len(missing), len(missing))
        current = set(catalog.versions(index.db, Filter(areas=(), archived=None)).values())
        if len(stale := known - current) > len(current):
            cache.change(partial(_drop, cache, stale))
    return versions


def _create(cache: Index) -> None:
    for statement in _TABLES:
        cache.db.execute(statement)
    cache.set_metadata("ready", "yes")


def _embed(cache: Index, model: Model, entry: Entry) -> tuple[bytes, bytes]:
    texts = passages(entry)
    digest = hashlib.sha256(json.dumps(texts).encode()).digest()[:16]
    if row := cache.db.execute("SELECT data FROM vectors WHERE digest = ?", (digest,)).fetchone():
        return digest, row[0]
    vectors = np.array([model.embed(text) for text in texts])
    # Only a vector's direction matters, so each is stretched to fill a byte.
    scaled = 127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)
    return digest, scaled.round().astype(np.int8).tobytes()


def _save(cache: Index, made: list[tuple[str, bytes, bytes]]) -> None:
    for version, digest, data in made:
        cache.db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (digest, data))
        cache.db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?)", (version, digest))


def _drop(cache: Index, stale: set[str]) -> None:
    cache.db.executemany("DELETE FROM versions WHERE version = ?", ((one,) for one in stale))
    cache.db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM versions)")


def _blocks(cache: Index, versions: dict[int, str], dimensions: int) -> Iterator[Passages]:
    rows = cache.db.execute(
        """SELECT version, data FROM json_each(?) wanted
           CROSS JOIN versions ON version = wanted.value CROSS JOIN vectors USING (digest)""",
        (json.dumps(list(versions.values())),),
    )
    while some := rows.fetchmany(_READ_TOGETHER):
        names, blobs = zip(*some, strict=True)
        matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, dimensions)
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32))
        yield Passages(names, matrix, lengths, np.cumsum([0, *map(len, blobs[:-1])]) // dimensions)
