"""What memkit knows of each agent client. A client is a module here that has a `CLIENT`.

Every tool call loads its client's module, so these import nothing heavy at their top.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memkit.clients.base import Client

# Whose hook it is, or whose transcript, where nothing says otherwise.
DEFAULT = "claude-code"

_SHARED = ("__init__", "base", "config", "loaded", "reader")
_ALL: dict[str, Client] = {}


def find_client(name: str) -> Client | None:
    """It loads no other client's module."""
    module = name.replace("-", "_")
    if "_" in name or module in _SHARED or not (module.isidentifier() and module.islower()):
        return None
    try:
        client: Client = __import__(f"{__name__}.{module}", fromlist=["CLIENT"]).CLIENT
    except ModuleNotFoundError:
        return None
    return client


def all_clients() -> dict[str, Client]:
    """By name, in alphabetical order."""
    if not _ALL:
        modules = sorted(name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py"))
        found = (find_client(module.replace("_", "-")) for module in modules)
        _ALL.update({client.name: client for client in found if client})
    return _ALL


def connectable_clients() -> dict[str, Client]:
    """Those that have hooks, and that `setup` can connect."""
    return {name: client for name, client in all_clients().items() if client.dialect}


def client_name(word: str) -> str:
    """The name of the client whose program this is; any other word stays as it is."""
    return next((name for name, one in all_clients().items() if one.program == word), word)
