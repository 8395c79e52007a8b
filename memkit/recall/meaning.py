"""How near entries are to a prompt in meaning, in less time than loading the model takes."""

import json
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from memkit.index import catalog
from memkit.model.errors import StateError
from memkit.repo.files import Busy, file_lock
from memkit.repo.local_state import MODEL_SERVER
from memkit.view import View
from memkit.view.combined import ScopedIndex

NEAREST = 20
SERVER_LOCK = "model-server.lock"

_WAIT_SECONDS = 0.5


def nearest(
    view: View,
    parts: Sequence[ScopedIndex],
    text: str,
    rows: Sequence[Sequence[int]],
    *,
    may_wait: bool,
) -> list[dict[int, float]] | None:
    """For each part, the cosines of its nearest rows and of these; None if they are not to be had.

    A hook may not wait, so it asks the model's server, and starts that if it is not running.
    """
    model = view.settings.get("search.model")
    if may_wait:
        return _in_this_process(model, parts, text, rows)
    questions = [
        [str(part.index.path.parent), part.where, list(_versions(part, some).values())]
        for part, some in zip(parts, rows, strict=True)
    ]
    answers = _ask(view, {"model": model, "text": text, "parts": questions})
    if answers is None:
        return None
    # The server's rows may be out of date, so they count only where they have the same version.
    found = []
    for part, answer in zip(parts, answers, strict=True):
        current = _versions(part, [rowid for rowid, _, _ in answer])
        found.append(
            {row: cosine for row, version, cosine in answer if current.get(row) == version}
        )
    return found


def _versions(part: ScopedIndex, rowids: Sequence[int]) -> dict[int, str]:
    return catalog.versions(part.index.db, part.where, rowids)


def _in_this_process(
    name: str, parts: Sequence[ScopedIndex], text: str, rows: Sequence[Sequence[int]]
) -> list[dict[int, float]] | None:
    try:
        from memkit.search.embedding import load_model
        from memkit.search.vectors import cosines

        model = load_model(name)
    except (ImportError, StateError):
        return None
    found = []
    for part, some in zip(parts, rows, strict=True):
        every = cosines(part.index, model, text, part.where, None)
        best = sorted(every, key=every.__getitem__, reverse=True)[:NEAREST]
        found.append({rowid: every[rowid] for rowid in (*best, *some) if rowid in every})
    return found


def _ask(view: View, question: object) -> list[list[tuple[int, str, float]]] | None:
    if not ensure_server(view):
        return None
    from multiprocessing.connection import Client

    answers = []

    def ask() -> None:
        with (
            suppress(OSError, EOFError, ValueError, KeyError),
            Client(view.local.read(MODEL_SERVER)["address"]) as connection,
        ):
            connection.send_bytes(json.dumps(question).encode())
            answers.append(json.loads(connection.recv_bytes()))

    # `Client` takes no time limit, and a suspended server neither accepts nor refuses it.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(_WAIT_SECONDS)
    return answers[0] if answers else None


def ensure_server(view: View) -> bool:
    """Whether the server is running. If not, it is started for the next time."""
    try:
        with file_lock(view.local.folder / SERVER_LOCK, 0):
            pass
    except Busy:
        return True
    except OSError:  # The store cannot be written.
        return False
    from importlib.util import find_spec

    from memkit.write.background import start_detached

    if find_spec("onnxruntime"):
        module = [sys.executable, "-P", "-m", "memkit.recall.model_server"]
        start_detached(
            [*module, str(view.store.path), view.project.name], dict(view.environment.variables)
        )
    return False
