"""MeowKit's cost log: estimates for tasks, and running totals for sessions."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from memkit.importers.files import guarded
from memkit.importers.items import ImportedCost, Item, Skip
from memkit.importers.mapping import Foreign
from memkit.model.errors import BadFile
from memkit.model.files.ledger import TOKENS, Row
from memkit.model.ids import digest

_COUNTERS = ("tokens_in", "tokens_out", "cache_read_tokens", "cache_write_tokens")


def log_rows(file: str, data: Any) -> list[tuple[str, Any]]:
    rows = data if isinstance(data, list) else Foreign(data).rows("entries")
    return [(f"{file}#{number}", row) for number, row in enumerate(rows, 1)]


def costs(rows: Sequence[tuple[str, Any]]) -> Iterator[Item]:
    sessions: dict[str, list[ImportedCost]] = {}
    repeats: Counter[str] = Counter()
    for key, values in rows:
        for item in guarded(key, _cost, key, values, repeats):
            if isinstance(item, ImportedCost):
                sessions.setdefault(item.row["source"], []).append(item)
            else:
                yield item
    for snapshots in sessions.values():
        yield from _by_day(sorted(snapshots, key=lambda cost: cost.row["day"]))


def _cost(key: str, values: Any, repeats: Counter[str]) -> Iterator[Item]:
    given = Foreign(values)
    if not (date := given.time("date")):
        raise BadFile("it has no date")
    row: Row = {"day": date[:10], "model": given.text("model") or "unknown"}
    row |= {name: given.count(counter) for name, counter in zip(TOKENS, _COUNTERS, strict=True)}
    if estimate := given.count("estimated_tokens"):
        row |= dict.fromkeys(TOKENS, 0) | {"input": estimate, "estimated": True}
    row["usd"] = given.amount("cost_usd")
    if note := given.text("task_summary") or given.text("task"):
        row["note"] = note
    name = given.text("session_id")
    row |= {"original": given.rest} if given.rest else {}
    if not name:
        name = digest(date, json.dumps(row, sort_keys=True))
        repeats[name] += 1
        name = f"{name}-{repeats[name]}"
    yield ImportedCost(key, {"source": f"meowkit:{name}"} | row)


def _by_day(snapshots: list[ImportedCost]) -> Iterator[Item]:
    """Each row repeats the session's total so far, so a day gets what the total grew by."""
    days: dict[tuple[str, str], ImportedCost] = {}
    reached: Row = dict.fromkeys((*TOKENS, "usd"), 0)
    for cost in snapshots:
        row = dict(cost.row)
        earlier = days.get((row["day"], row["model"]))
        for name, before in reached.items():
            so_far = earlier.row[name] if earlier else None
            if row[name] is None:
                row[name] = so_far
            else:
                reached[name] = max(before, row[name])
                row[name] = round((so_far or 0) + reached[name] - before, 6)
        if earlier:
            yield Skip(earlier.key, "a running total that a later row includes")
        days[row["day"], row["model"]] = cost._replace(row=row)
    yield from days.values()
