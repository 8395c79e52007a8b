"""SpecSafe's state file. A slice is a session, and its counters are a row of the ledger."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memkit.importers.files import each_file, guarded, opening_of, read_json
from memkit.importers.items import Format, ImportedCost, Item, Skip, Source
from memkit.importers.mapping import Foreign
from memkit.model.errors import BadFile
from memkit.model.files.ledger import TOKENS

_FILE = ".honcho-state.json"


def recognises(path: Path) -> bool:
    is_state = path.suffix == ".json" and '"currentSlice"' in opening_of(path)
    return is_state or (path.name == _FILE and path.is_file())


def read(source: Source) -> Iterator[Item]:
    return each_file(source, _state)


def _state(file: str, path: str) -> Iterator[Item]:
    state = Foreign(read_json(path))
    slices = [*state.rows("history"), *filter(None, [state.get("currentSlice")])]
    if not slices:
        yield Skip(file, "it holds no slices")
    for number, values in enumerate(slices, 1):
        yield from guarded(f"{file}#{number}", _slice, values)


def _slice(values: Any) -> Iterator[Item]:
    from memkit.work.sessions import OUTCOMES

    given = Foreign(values)
    # Closing a slice renames its id and its counter.
    name = given.text("sliceId") or given.text("id")
    began, ended = given.time("beganAt"), given.time("endedAt")
    if not name or not began:
        raise BadFile("a slice needs an id and beganAt")
    counter = Foreign(given.pop("costSummary") or given.pop("costCounter") or {})
    tokens = Foreign(counter.pop("subagentTokens") or {})
    row: dict[str, Any] = {figure: tokens.count(figure) for figure in (*TOKENS, "turns")}
    row["usd"] = round((counter.amount("honchoCost") or 0) + (tokens.amount("cost") or 0), 6)
    given.rest |= counter.rest | tokens.rest
    outcome = (
        given.text("outcome").lower() if str(given.get("outcome")).lower() in OUTCOMES else None
    )
    given.default("title", name)
    given.fields |= {"kind": "session", "status": "completed" if ended or outcome else "active"}
    given.fields |= {"created": began, "updated": ended or began, "ended": ended}
    given.fields |= {"outcome": outcome, "label": name}
    key = f"{name}@{began}"
    yield given.record(key, f"## Task\n\n{name}")
    if any(row.values()):
        row |= {"source": f"specsafe:{key}", "day": began[:10], "model": "unknown"}
        yield ImportedCost(f"{key} (cost)", row, session=key)


FORMAT = Format("specsafe", recognises, read, (f".pi/{_FILE}", _FILE))
