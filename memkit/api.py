"""The public library, which `memkit` exports. What is not named here may change."""

from memkit.model.entry import Entry
from memkit.model.errors import MemkitError
from memkit.store.store import Store

__all__ = ["Entry", "MemkitError", "Store"]
