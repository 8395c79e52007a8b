"""How near entries are to a text in meaning, in less time than loading the model takes."""

import json
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

from memkit.index import catalog
from memkit.index.database import Index
from memkit.model.errors import StateError
from memkit.repo.files import Busy, file_lock
from memkit.repo.local_state import MODEL_SERVER
from memkit.search.model_files import DEFAULT_MODEL, ModelFiles, find_model, has_libraries
from memkit.search.parse import bounded
from memkit.search.semantic import Nearby, Nearness, Progress, required_model
from memkit.view import View
from memkit.view.combined import ScopedIndex

SERVER_LOCK = "model-server.lock"

# How long a caller can wait: not for the model to load, for that and a few new entries, or for all.
Patience = Literal["none", "some", "any"]

_WAIT_SECONDS = 0.5
_FEW_PASSAGES = 60


def model_here(view: View) -> ModelFiles | None:
    """The model, if meaning is not turned off and this machine has what it takes."""
    if not view.settings.get("search.semantic"):
        return None
    files = find_model(view.settings.get("search.model"), view.environment)
    return files if files and has_libraries() else None


def model_for(view: View, text: str) -> ModelFiles | None:
    """To the default model, which knows only English, all texts in another language look alike."""
    files = model_here(view)
    if files and view.settings.get("search.model") == DEFAULT_MODEL:
        from memkit.search.filler import may_be_english

        return files if may_be_english(text) else None
    return files


def demanded_model(view: View, *, fetch: bool) -> ModelFiles | None:
    """The model for a caller who asked for meaning, and is told if words must serve."""
    try:
        return required_model(view.settings.get("search.model"), view.environment, fetch=fetch)
    except StateError as error:
        _note_words_alone(view, error)
        return None


def for_search(
    view: View, query: str, progress: Progress | None, *, is_demanded: bool
) -> Callable[..., list[Nearby] | None] | None:
    """A search waits for all vectors only if meaning was asked for, by the call or a setting."""
    text = bounded(query)
    files = demanded_model(view, fetch=True) if is_demanded else model_for(view, text)
    if not files:
        return None
    is_wanted = is_demanded or "search.semantic" in view.settings.given
    patience: Patience = "any" if is_wanted else "some"

    def find(parts: list[ScopedIndex], rows: list[list[int]], most: int) -> list[Nearby] | None:
        found = nearby(view, files, parts, text, rows, most, patience=patience, progress=progress)
        if found and not is_demanded:
            ensure_server(view)
        return found

    return find


def nearby(
    view: View,
    files: ModelFiles,
    parts: Sequence[ScopedIndex],
    text: str,
    rows: Sequence[Sequence[int]],
    most: int,
    *,
    patience: Patience,
    progress: Progress | None = None,
) -> list[Nearby] | None:
    """For each part, these rows and the `most` nearest; None if they are not to be had in time."""
    questions = [
        [str(part.index.path.parent), part.where, state_of(part.index), list(_versions(part, some))]
        for part, some in zip(parts, rows, strict=True)
    ]
    question = {"model": str(files.weights), "text": text, "parts": questions, "most": most}
    if patience == "none":
        answers = _ask(view, question) if ensure_server(view) else None
    else:
        answers = _ask(view, question) if _is_served(view) else None
        if not (answers and all(answer["is_current"] for answer in answers)):
            limit = None if patience == "any" else _FEW_PASSAGES
            return _in_this_process(view, files, parts, text, rows, most, limit, progress)
    return list(map(_current, parts, answers)) if answers else None


def ensure_server(view: View) -> bool:
    """Whether the model's server is running. If not, it is started for the next time."""
    is_served = _is_served(view) if model_here(view) else None
    if is_served is False:
        from memkit.repo.detached import start_detached

        module = [sys.executable, "-P", "-m", "memkit.recall.model_server"]
        start_detached(
            [*module, str(view.store.path), view.project.name], dict(view.environment.variables)
        )
    return bool(is_served)


def state_of(index: Index) -> str:
    """What changes whenever an index's entries do; nothing if it has not been filled."""
    return (index.metadata("commit") or "") + (index.metadata("source") or "")


def _is_served(view: View) -> bool | None:
    """None if the store cannot be written, and so can have no server."""
    try:
        with file_lock(view.local.folder / SERVER_LOCK, 0):
            return False
    except Busy:
        return True
    except OSError:
        return None


def _versions(part: ScopedIndex, rowids: Sequence[int]) -> dict[str, int]:
    found = catalog.versions(part.index.db, part.where, rowids)
    return {version: rowid for rowid, version in found.items()}


def _current(part: ScopedIndex, answer: dict[str, Any]) -> Nearby:
    """The server's rows may be out of date, so they count only where they have the same version."""
    now = _versions(part, [rowid for rowid, *_ in answer["rows"]])
    rows = {now[version]: Nearness(*near) for _, version, near in answer["rows"] if version in now}
    return Nearby(rows, answer["least"], answer["mean"])


def _in_this_process(
    view: View,
    files: ModelFiles,
    parts: Sequence[ScopedIndex],
    text: str,
    rows: Sequence[Sequence[int]],
    most: int,
    limit: int | None,
    progress: Progress | None,
) -> list[Nearby] | None:
    try:
        from memkit.search.embedding import load_model
        from memkit.search.vectors import TooManyNew, nearby_in
    except ImportError as error:
        _note_words_alone(view, StateError(str(error), hint="install memkit again"))
        return None
    try:
        model = load_model(files)
        return [
            nearby_in(part.index, model, part.where, text, some, most, limit, progress)
            for part, some in zip(parts, rows, strict=True)
        ]
    except StateError as error:
        _note_words_alone(view, error)
    except TooManyNew:
        ensure_server(view)
        view.note(
            "caution",
            "by words alone for now, while new entries are prepared for search by meaning",
            "to wait for that: memkit search --semantic anything",
        )
    return None


def _note_words_alone(view: View, error: StateError) -> None:
    view.note("caution", f"searched by words alone: {error.message}", error.hint)


def _ask(view: View, question: object) -> list[dict[str, Any]] | None:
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
