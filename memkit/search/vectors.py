"""Each entry's passages and cues as vectors, cached by content in a file beside the index.

A search makes the ones it lacks. Writes never touch the file, and it can be deleted at any time.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from memkit.index import catalog
from memkit.index.catalog import Filter, load, storable
from memkit.index.database import Index, is_damage
from memkit.model.entry import Entry
from memkit.search.embedding import Model, Vector
from memkit.search.semantic import Nearby, Nearness, Progress

# Its own, so that a new index does not mean embedding all entries again.
_SCHEMA = 6
_PASSAGE_WORDS = 100
_MOST_PASSAGES = 200
_MOST_CUES = 20
_WORD_CHARACTERS = 20
_SAVED_TOGETHER = 32
_READ_TOGETHER = 2000

# A file's version leads to its vectors without a look at its text. Many versions share one text,
# since a sighting or a move changes none of it, and new cues leave the passages as they were.
_TABLES = (
    "CREATE TABLE IF NOT EXISTS vectors (digest BLOB UNIQUE, data BLOB)",
    """CREATE TABLE IF NOT EXISTS versions (
       version TEXT PRIMARY KEY, passages BLOB, cues BLOB) WITHOUT ROWID""",
)

# Caches that could not be written last as long as the process, lent to one search at a time.
_UNSAVED: dict[Path, Index] = {}

_T = TypeVar("_T")


class TooManyNew(Exception):
    """Embedding what is missing would take longer than the caller can wait."""


class _Vectors(NamedTuple):
    """Several for each of some entries: `firsts` has the place in `matrix` of each one's first."""

    matrix: NDArray[np.int8]
    lengths: Vector
    firsts: NDArray[np.int64]

    @classmethod
    def of(cls, blobs: Sequence[bytes], dimensions: int) -> "_Vectors":
        matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, dimensions)
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32))
        return cls(matrix, lengths, np.cumsum([0, *map(len, blobs[:-1])]) // dimensions)

    def cosines(self, query: Vector) -> tuple[Vector, Vector]:
        """For each entry, the highest and the mean."""
        each = np.einsum("ij,j->i", self.matrix, query) / self.lengths
        counts = np.diff(self.firsts, append=len(each))
        means = np.add.reduceat(each, self.firsts) / counts
        return np.maximum.reduceat(each, self.firsts), means.astype(np.float32)


class Embedded(NamedTuple):
    """Some entries' vectors. An entry's title counts among its cues."""

    versions: Sequence[str]
    passages: _Vectors
    cues: _Vectors


def compare(
    blocks: Iterable[Embedded], query: Vector, also: Iterable[str], most: int
) -> tuple[dict[str, Nearness], float, float]:
    """By version, the entries asked for and the `most` nearest; then `Nearby`'s least and mean."""
    versions: list[str] = []
    pairs = []
    for block in blocks:
        versions += block.versions
        # One cue may be near by chance, so all of them count too.
        highest, mean = block.cues.cosines(query)
        pairs.append(np.stack([block.passages.cosines(query)[0], (highest + mean) / 2]))
    if not versions:
        return {}, 0, 0
    both, wanted = np.concatenate(pairs, axis=1), set(also)
    places = {n for n, version in enumerate(versions) if version in wanted}
    places.update(np.argsort(-both)[:, :most].ravel().tolist())
    found = {versions[n]: Nearness(*both[:, n].tolist()) for n in sorted(places)}
    return found, float(both[0].min()), float(both[0].mean())


def nearby_in(
    index: Index,
    model: Model,
    where: Filter,
    text: str,
    also: Sequence[int],
    most: int,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Nearby:
    """Among the rows that a filter covers, those asked for and the `most` nearest to a text."""
    wanted = list(catalog.versions(index.db, where, also).values())
    work = partial(compare, query=model.embed(storable(text)), also=wanted, most=most)
    versions, (found, least, mean) = with_vectors(index, model, where, work, limit, progress)
    rows = {rowid: found[version] for rowid, version in versions.items() if version in found}
    return Nearby(rows, least, mean)


def with_vectors(
    index: Index,
    model: Model,
    where: Filter,
    work: Callable[[Iterator[Embedded]], _T],
    limit: int | None = None,
    progress: Progress | None = None,
) -> tuple[dict[int, str], _T]:
    """Embed what is missing, unless that is more than `limit` passages.

    The result is each row's version, and what `work` makes of their vectors.
    """
    name = hashlib.sha256(storable(model.identity).encode()).hexdigest()[:12]
    with _opened(index.path.parent, f"vectors-{name}") as cache:
        try:
            versions = _complete(cache, index, model, where, limit, progress)
            return versions, work(_blocks(cache, versions, model.dimensions))
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            cache.discard()
            versions = _complete(cache, index, model, where, limit, progress)
            return versions, work(_blocks(cache, versions, model.dimensions))


def _head(entry: Entry) -> str:
    return " ".join(filter(None, (entry.title, *entry.tags, entry.applies_when)))


def _cues(entry: Entry) -> list[str]:
    return list(map(storable, [_head(entry), *entry.cues[:_MOST_CUES]]))


def passages(entry: Entry) -> list[str]:
    """Half-overlapping stretches of the body, each under the title."""
    head = _head(entry)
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
    cache: Index,
    index: Index,
    model: Model,
    where: Filter,
    limit: int | None,
    progress: Progress | None,
) -> dict[int, str]:
    """Embed what is missing, saving as it goes, and return each row's version."""
    versions = catalog.versions(index.db, where)
    if not cache.metadata("ready"):
        cache.change(partial(_create, cache))
    known = {version for (version,) in cache.db.execute("SELECT version FROM versions")}
    missing = [rowid for rowid, version in versions.items() if version not in known]
    if limit is not None:
        some = load(index.db, missing[: limit + 1]).values()
        if sum(len(passages(entry)) for entry in some) > limit:
            raise TooManyNew
    for start in range(0, len(missing), _SAVED_TOGETHER):
        if progress:
            progress(start, len(missing))
        entries = load(index.db, missing[start : start + _SAVED_TOGETHER]).values()
        made = {
            entry.version: [_embed(cache, model, cut(entry)) for cut in (passages, _cues)]
            for entry in entries
        }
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


def _embed(cache: Index, model: Model, texts: list[str]) -> tuple[bytes, bytes]:
    digest = hashlib.sha256(json.dumps(texts).encode()).digest()[:16]
    if row := cache.db.execute("SELECT data FROM vectors WHERE digest = ?", (digest,)).fetchone():
        return digest, row[0]
    vectors = np.array([model.embed(text) for text in texts])
    # Only a vector's direction matters, so each is stretched to fill a byte.
    scaled = 127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)
    return digest, scaled.round().astype(np.int8).tobytes()


def _save(cache: Index, made: dict[str, list[tuple[bytes, bytes]]]) -> None:
    for version, pairs in made.items():
        cache.db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
        digests = [digest for digest, _ in pairs]
        cache.db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?)", (version, *digests))


def _drop(cache: Index, stale: set[str]) -> None:
    cache.db.executemany("DELETE FROM versions WHERE version = ?", ((one,) for one in stale))
    cache.db.execute(
        """DELETE FROM vectors WHERE digest NOT IN (
           SELECT passages FROM versions UNION SELECT cues FROM versions)"""
    )


def _blocks(cache: Index, versions: dict[int, str], dimensions: int) -> Iterator[Embedded]:
    rows = cache.db.execute(
        """SELECT version, p.data, c.data FROM json_each(?) wanted
           CROSS JOIN versions ON version = wanted.value
           CROSS JOIN vectors p ON p.digest = passages CROSS JOIN vectors c ON c.digest = cues""",
        (json.dumps(list(versions.values())),),
    )
    while some := rows.fetchmany(_READ_TOGETHER):
        names, *columns = zip(*some, strict=True)
        yield Embedded(names, *(_Vectors.of(blobs, dimensions) for blobs in columns))
