"""How near each entry is to a query in meaning, where the optional model can tell."""

from collections.abc import Callable, Sequence

from memkit.index.catalog import Filter
from memkit.index.database import Index
from memkit.model.errors import StateError
from memkit.model.notices import Notify

# Texts that have nothing to do with each other mostly lie below this cosine.
_UNRELATED = 0.15


def fetch_model(model: str, note: Notify) -> bool:
    """Download the model, which only a caller's own wish for meaning may do. Says if it is here."""
    try:
        from memkit.search.embedding import download_model

        download_model(model)
    except (ImportError, StateError) as error:
        note("caution", _words_alone(error))
        return False
    return True


def _words_alone(error: ImportError | StateError) -> str:
    if isinstance(error, StateError):
        return f"searched by words alone: {error.message}; {error.hint}"
    return (
        f"searched by words alone: semantic search needs {error.name or 'its extra'}; "
        "in memkit's source folder, run: make install EXTRAS=semantic, "
        'or pip install ".[semantic]"'
    )


def similarities(
    indexes: Sequence[tuple[Index, Filter]],
    text: str,
    model: str,
    note: Notify,
    progress: Callable[[int, int], None] | None,
) -> list[dict[int, float]] | None:
    """For each index, its related rows, best first, with scores on one scale from 0 to 1.

    None, and a note, without the model.
    """
    try:
        from memkit.search.embedding import load_model
        from memkit.search.vectors import cosines

        loaded = load_model(model)
    except (ImportError, StateError) as error:
        note("caution", _words_alone(error))
        return None
    found = [cosines(index, loaded, text, where, progress) for index, where in indexes]
    every = [cosine for rows in found for cosine in rows.values()]
    least, highest = min(every, default=0), max(every, default=0)
    lowest = max(least, 0) if least <= _UNRELATED else 0
    return [
        {
            rowid: (cosine - lowest) / (highest - lowest)
            for rowid, cosine in sorted(rows.items(), key=lambda pair: -pair[1])
            if cosine > _UNRELATED
        }
        for rows in found
    ]
