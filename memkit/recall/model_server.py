"""A process that keeps the model and the entries' vectors loaded, for one store.

A hook or a search starts it. It listens on a socket that only its user can reach, never downloads,
and ends when it has been idle for a while or its store is gone.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Listener
from pathlib import Path
from queue import Empty, Queue
from typing import Any, NamedTuple

from memkit.index.catalog import Filter, storable
from memkit.index.database import Index
from memkit.model.errors import StateError
from memkit.queries.entries import filter_for
from memkit.queries.meaning import SERVER_LOCK, model_here, state_of
from memkit.repo.databases import database_folder
from memkit.repo.files import Busy, file_lock
from memkit.repo.local_state import MODEL_SERVER
from memkit.search.embedding import Model, Vector
from memkit.search.model_files import ModelFiles
from memkit.search.vectors import Embedded, compare, with_vectors
from memkit.store import Store
from memkit.view import View

_IDLE_SECONDS = 1800
_RENEWAL_SECONDS = 0.25
_KEPT_TABLES = 8
# A socket's path has about 100 bytes, and `Listener` adds 40 to its folder's.
_LONGEST_FOLDER = 60


class _Table(NamedTuple):
    """The vectors of what a filter covers in one index, and by version, the entries' rows."""

    blocks: list[Embedded]
    rows: dict[str, int]
    state: str

    def answer(self, query: Vector, state: str, also: Sequence[str], most: int) -> dict[str, Any]:
        found, least, mean = compare(self.blocks, query, also, most)
        rows = [(self.rows[version], version, near) for version, near in found.items()]
        return {"rows": rows, "least": least, "mean": mean, "is_current": state == self.state}


class _Server:
    """Questions are answered from the tables as they stand, while another thread renews them."""

    def __init__(self, files: ModelFiles) -> None:
        self.weights = str(files.weights)
        # Nobody is watching, so a first look at a large store must not take every core.
        self.model = Model(files, threads=1)
        self.tables: dict[str, _Table] = {}
        self.due: Queue[tuple[str, threading.Event]] = Queue()
        self.asked = time.monotonic()

    def listen(self, listener: Listener) -> None:
        while True:
            with (
                suppress(OSError, EOFError, ValueError, TypeError),
                listener.accept() as connection,
            ):
                if connection.poll(1):
                    answer = self._answer(**json.loads(connection.recv_bytes()))
                    connection.send_bytes(json.dumps(answer).encode())

    def renew(self, key: str, done: threading.Event) -> None:
        folder, values = json.loads(key)
        with closing(Index(Path(folder))) as index:
            state = state_of(index)
            if state and not self._has(key, state):
                versions, blocks = with_vectors(index, self.model, Filter(*values), list)
                table = _Table(blocks, {version: row for row, version in versions.items()}, state)
                self.tables = {**dict(list(self.tables.items())[-_KEPT_TABLES:]), key: table}
        done.set()
        self.due.task_done()

    def _has(self, key: str, state: str) -> bool:
        return (table := self.tables.get(key)) is not None and table.state == state

    def _answer(self, model: str, text: str, parts: list[Any], most: int) -> list[Any] | None:
        """None until there are vectors to compare with."""
        if model != self.weights:  # The setting has changed, so the next hook starts another.
            self.asked = -_IDLE_SECONDS
            return None
        self.asked = time.monotonic()
        asked = {json.dumps([folder, where]): rest for folder, where, *rest in parts}
        is_idle, done = not self.due.unfinished_tasks, None
        for key, (state, _) in asked.items():
            if not self._has(key, state):
                self.due.put((key, done := threading.Event()))
        if done and is_idle:  # A new entry or two take no longer than this.
            done.wait(_RENEWAL_SECONDS)
        tables = self.tables
        if not asked.keys() <= tables.keys():
            return None
        query = self.model.embed(storable(text))
        return [
            tables[key].answer(query, state, also, most) for key, (state, also) in asked.items()
        ]


def serve(path: str, project: str) -> None:
    with Store.open(path, project=project) as store:
        view = View(store)
        files, where = model_here(view), filter_for(view, {})
    if not files:
        return
    if os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_FOLDER:
        tempfile.tempdir = "/tmp"
    with file_lock(store.local.folder / SERVER_LOCK, 0.1), Listener() as listener:
        server = _Server(files)
        server.due.put((json.dumps([str(database_folder(store.local)), where]), threading.Event()))
        store.local.write(MODEL_SERVER, {"address": str(listener.address)})
        threading.Thread(target=server.listen, args=[listener], daemon=True).start()
        while time.monotonic() - server.asked < _IDLE_SECONDS and store.local.read(MODEL_SERVER):
            with suppress(Empty):
                server.renew(*server.due.get(timeout=1))


if __name__ == "__main__":
    with suppress(Busy, StateError):
        serve(*sys.argv[1:3])
