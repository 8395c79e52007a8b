"""Memory for coding agents that a person can review like code.

The names here are the library. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memkit.api import *  # noqa: F403

__version__ = "1.0.0"


def __getattr__(name: str) -> Any:
    if name == "Store":
        return import_module("memkit.store.store").Store
    api = import_module("memkit.api")
    if name == "__all__" or name in api.__all__:
        return getattr(api, name)
    raise AttributeError(f"module 'memkit' has no attribute '{name}'")
