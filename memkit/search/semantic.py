"""How near each entry is to a query in meaning, where the optional model can tell."""

from collections.abc import Callable

from memkit.index.catalog import Filter
from memkit.index.database import Index
from memkit.model.errors import StateError
from memkit.model.notices import Notify

# Texts that have nothing to do with each other mostly lie below this cosine.
_UNRELATED = 0.15


def similarities(
    index: Index,
    text: str,
    where: Filter,
    model: str,
    note: Notify,
    progress: Callable[[int, int], None] | None,
) -> dict[int, float] | None:
    """Scores from 0 to 1 for the related rows, best first; None, and a note, without the model."""
    try:
        from memkit.search.embedding import load_model
        from memkit.search.vectors import cosines

        loaded = load_model(model)
    except ImportError as error:
        note(
            "caution",
            f"searched by words alone: semantic search needs {error.name or 'its extra'}; "
            'in memkit\'s source folder, run: pip install ".[semantic]"',
        )
        return None
    except StateError as error:
        note("caution", f"searched by words alone: {error.message}; {error.hint}")
        return None
    found = cosines(index, loaded, text, where, progress)
    related = sorted(
        ((rowid, cosine) for rowid, cosine in found.items() if cosine > _UNRELATED),
        key=lambda pair: -pair[1],
    )
    lowest = max(min(found.values(), default=0), 0) if len(found) > len(related) else 0
    return {rowid: (cosine - lowest) / (related[0][1] - lowest) for rowid, cosine in related}
