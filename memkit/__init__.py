"""Memory for coding agents that a person can review like code.

The names in `memkit.api` are the library. They load on first use, to keep the command quick.
"""

__version__ = "2.0.0"

TYPE_CHECKING = False  # Importing `typing` for it would slow the hook before each tool call.
if TYPE_CHECKING:
    from memkit.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "Store":  # Enough for most programs, and a fraction of the rest to load.
            return import_module("memkit.store").Store
        if name == "__all__" or (name[0] != "_" and name in import_module("memkit.api").__all__):
            return getattr(import_module("memkit.api"), name)
        raise AttributeError(f"module 'memkit' has no attribute '{name}'")
