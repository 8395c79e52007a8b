"""A process that keeps the model and the entries' vectors loaded, for the hooks of one store.

A hook starts it. It listens on a socket that only its user can reach, never downloads, and ends
when it has been idle for a while or its store is gone.
"""

import json
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Listener
from pathlib import Path
from queue import Empty, Queue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memkit.index.catalog import Filter, storable
from memkit.index.database import Index
from memkit.model.errors import StateError
from memkit.queries.entries import filter_for
from memkit.recall.meaning import NEAREST, SERVER_LOCK
from memkit.repo.databases import database_folder
from memkit.repo.files import Busy, file_lock
from memkit.repo.local_state import MODEL_SERVER
from memkit.search.embedding import Model, load_model
from memkit.search.vectors import Passages, with_vectors
from memkit.store import Store
from memkit.view import View

_IDLE_SECONDS = 1800
_KEPT_TABLES = 8


class _Table(NamedTuple):
    """The vectors of what a filter covers in one index. `rows` and `places` are by version."""

    blocks: list[Passages]
    versions: list[str]
    rows: dict[str, int]
    places: dict[str, int]
    state: tuple[str | None, ...]

    def nearest(self, query: NDArray[np.float32], also: Sequence[str]) -> list[tuple[Any, ...]]:
        if not self.blocks:
            return []
        cosines = np.concatenate([block.cosines(query) for block in self.blocks])
        best = np.argsort(-cosines)[:NEAREST].tolist()
        places = {*best, *(self.places[version] for version in also if version in self.places)}
        return [(self.rows[self.versions[n]], self.versions[n], float(cosines[n])) for n in places]


class _Server:
    """Questions are answered from the tables as they stand, while another thread renews them."""

    def __init__(self, name: str, model: Model) -> None:
        self.name = name
        self.model = model
        self.tables: dict[str, _Table] = {}
        self.due: Queue[str] = Queue()
        self.asked = time.monotonic()

    def listen(self, listener: Listener) -> None:
        while True:
            with suppress(OSError, EOFError, ValueError), listener.accept() as connection:
                if connection.poll(1):
                    answer = self._answer(**json.loads(connection.recv_bytes()))
                    connection.send_bytes(json.dumps(answer).encode())

    def renew(self, key: str) -> None:
        folder, values = json.loads(key)
        with closing(Index(Path(folder))) as index:
            state = (index.metadata("commit"), index.metadata("source"))
            if not any(state) or (key in self.tables and self.tables[key].state == state):
                return
            versions, blocks = with_vectors(index, self.model, Filter(*values), list)
        order = [version for block in blocks for version in block.versions]
        rows = {version: rowid for rowid, version in versions.items()}
        table = _Table(blocks, order, rows, {v: n for n, v in enumerate(order)}, state)
        self.tables = {**dict(list(self.tables.items())[-_KEPT_TABLES:]), key: table}

    def _answer(self, model: str, text: str, parts: list[Any]) -> list[Any] | None:
        """None until there are vectors to compare with."""
        if model != self.name:  # The setting has changed, so the next hook starts another server.
            self.asked = -_IDLE_SECONDS
            return None
        self.asked = time.monotonic()
        keys = [json.dumps([folder, where]) for folder, where, _ in parts]
        for key in keys:
            self.due.put(key)
        tables = self.tables
        if not all(key in tables for key in keys):
            return None
        query = self.model.embed(storable(text))
        return [tables[key].nearest(query, part[2]) for key, part in zip(keys, parts, strict=True)]


def serve(path: str, project: str) -> None:
    with Store.open(path, project=project) as store:
        view = View(store)
        name, where = view.settings.get("search.model"), filter_for(view, {})
    lock = store.local.folder / SERVER_LOCK
    with file_lock(lock, 0.1), Listener() as listener:
        server = _Server(name, load_model(name))
        server.due.put(json.dumps([str(database_folder(store.local)), where]))
        store.local.write(MODEL_SERVER, {"address": str(listener.address)})
        threading.Thread(target=server.listen, args=[listener], daemon=True).start()
        while time.monotonic() - server.asked < _IDLE_SECONDS and store.local.read(MODEL_SERVER):
            with suppress(Empty):
                server.renew(server.due.get(timeout=1))


if __name__ == "__main__":
    with suppress(Busy, StateError):
        serve(*sys.argv[1:3])
