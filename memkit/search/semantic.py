"""How near entries are to a text in meaning, where this machine has the model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memkit.environment import Environment
from memkit.model.errors import StateError
from memkit.model.text import one_line
from memkit.search.model_files import (
    TOKENIZER,
    WEIGHTS,
    ModelFiles,
    find_model,
    has_libraries,
    named_folder,
)

# Texts that have nothing to do with each other mostly lie below this cosine.
_UNRELATED = 0.15
# Some entry lies that near by chance, so one that shares no word with a query must be nearer.
_RELATED = 0.25

Progress = Callable[[int, int], None]


class Nearness(NamedTuple):
    """The cosine of an entry's nearest passage, and that of its title and cues together."""

    passage: float
    cues: float


class Nearby(NamedTuple):
    """Some rows of one index. `least` and `mean` are of the nearest passages of all its rows."""

    rows: dict[int, Nearness]
    least: float
    mean: float


# Given some rows of each index and a number: those rows, and so many of the nearest.
Meaning = Callable[[Sequence[Sequence[int]], int], list[Nearby] | None]


def required_model(name: str, environment: Environment, *, fetch: bool = False) -> ModelFiles:
    """The model's files, or an error that says what is missing. Only `fetch` uses the network."""
    if not has_libraries():
        raise StateError(
            "search by meaning needs memkit's semantic extra",
            hint='in memkit\'s source folder, run: make install, or pip install ".[semantic]"',
        )
    if files := find_model(name, environment):
        return files
    if named_folder(name, environment):
        raise StateError(
            f"the folder {one_line(name)} needs {TOKENIZER}, and {WEIGHTS[0]} or {WEIGHTS[-1]}",
            hint="name another with: memkit config search.model FOLDER",
        )
    if not fetch:
        raise StateError(
            f"the model {one_line(name)} is not on this machine",
            hint="download it with: memkit search --semantic anything",
        )
    from memkit.search.embedding import download_model

    download_model(name, environment)
    return required_model(name, environment)


def similarities(
    found: Sequence[Nearby], by_words: Sequence[Sequence[int]]
) -> list[dict[int, float]]:
    """For each index, its related rows, best first, with scores on one scale from 0 to 1."""
    cosines = [{rowid: max(near) for rowid, near in one.rows.items()} for one in found]
    highest = max((cosine for rows in cosines for cosine in rows.values()), default=0)
    least = min((one.least for one in found if one.rows), default=0)
    lowest = max(least, 0) if least <= _UNRELATED else 0
    return [
        {
            rowid: (cosine - lowest) / (highest - lowest)
            for rowid, cosine in sorted(rows.items(), key=lambda pair: -pair[1])
            if cosine > (_UNRELATED if rowid in matched else _RELATED)
        }
        for rows, matched in zip(cosines, map(set, by_words), strict=True)
    ]
