"""Reading and extending the ledger, with the rows that wait here for the next checkpoint."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from memkit.git.objects import read_files
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.files.ledger import (
    Row,
    extent,
    largest_rows,
    ledger_path,
    parse_ledger,
    render_ledger,
    row_key,
)
from memkit.model.files.project import Project
from memkit.model.layout import area_of
from memkit.repo.event_log import PENDING_PROJECT, PENDING_USAGE
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import hidden_projects

if TYPE_CHECKING:
    from memkit.write.transaction import Transaction


def ledger_rows(view: View, since: str | None = None) -> list[Row]:
    """One row for each key from the day `since` on, whether committed or pending."""
    since = (since or "")[:10]
    rows = [*_read_files(view, since), *pending_rows(view.store)]
    return largest_rows(row for row in rows if row["day"] >= since)


def committed_rows(view: View, since: str) -> list[Row]:
    """The rows of the months from `since` on. A file that cannot be read is reported."""
    return largest_rows(_read_files(view, since))


def _read_files(view: View, since: str) -> list[Row]:
    paths = [
        path
        for path in view.files("costs/")
        if area_of(path) == "costs" and path.removeprefix("costs/") >= since[:7]
    ]
    rows = []
    for path, data in read_files(view.git, view.commit, paths).items():
        try:
            rows += parse_ledger(path, data or b"")
        except BadFile as error:
            view.note("skipped", f"these costs are not counted: {error.message}")
    return rows


def put_rows(tx: "Transaction", given: Iterable[Mapping[str, Any]]) -> int:
    """Add rows to this clone's files, and return how many were new or had grown.

    Each needs `source`, `day` and `model`. One that any file holds at that size is skipped.
    """
    files: dict[str, list[Row]] = {}
    for row in _checked(given):
        files.setdefault(ledger_path(row["day"], tx.store.local.clone), []).append(row)
    if not files:
        return 0
    since = min(files).removeprefix("costs/")
    known = {row_key(row): row for row in committed_rows(tx.view, since)}
    count = 0
    for path, rows in files.items():
        own = {row_key(row): row for row in largest_rows(parse_ledger(path, tx.read(path) or b""))}
        if news := {row_key(row): row for row in rows if _is_news(row, known, own)}:
            tx.put(path, render_ledger((own | news).values()))
            count += len(news)
    return count


def pending_rows(store: StoreHandle) -> list[Row]:
    return list(store.event_log.facts(PENDING_USAGE).values())


def pending_projects(store: StoreHandle) -> list[Project]:
    """Projects that the store learns of with the pending rows."""
    records = store.event_log.facts(PENDING_PROJECT).values()
    return [Project(key, name, *map(tuple, lists)) for key, name, *lists in records]


def add_pending(store: StoreHandle, rows: Iterable[Row], projects: Iterable[Project]) -> None:
    with store.event_log.transaction() as log:
        for row in rows:
            log.put(PENDING_USAGE, json.dumps(row_key(row)), row)
        for project in projects:
            log.put(PENDING_PROJECT, project.name, project)


def put_pending(tx: "Transaction") -> tuple[list[Row], int]:
    """Add the pending rows. Gives those to drop after the commit, and how many were news."""
    hidden = hidden_projects(tx.view)
    rows = [row for row in pending_rows(tx.store) if row["project"] not in hidden]
    count = put_rows(tx, rows)
    records = [record for record in pending_projects(tx.store) if record.name not in hidden]
    for record in records if count else ():
        if tx.read(record.path) is None and not tx.view.projects.named(record.name):
            tx.put_project(record)
    return rows, count


def drop_pending(store: StoreHandle, rows: list[Row]) -> None:
    if not rows:
        return
    done = {row_key(row): row for row in rows}
    with store.event_log.transaction() as log:
        pending = log.facts(PENDING_USAGE)
        committed = [key for key, row in pending.items() if row == done.get(row_key(row))]
        log.drop(PENDING_USAGE, committed)
        if len(committed) == len(pending):
            log.drop(PENDING_PROJECT, log.facts(PENDING_PROJECT))


def _checked(rows: Iterable[Mapping[str, Any]]) -> list[Row]:
    text = "\n".join(json.dumps(dict(row)) for row in rows)
    try:
        return largest_rows(parse_ledger("", text.encode()))
    except BadFile as error:
        raise InvalidInput(error.cause) from None


def _is_news(row: Row, known: Mapping[Any, Row], own: Mapping[Any, Row]) -> bool:
    key = row_key(row)
    if key in own and extent(row)[:2] == extent(own[key])[:2] and row["usd"] is not None:
        return bool(row["usd"] != own[key]["usd"]) or extent(row) > extent(own[key])
    return all(extent(row) > extent(rows[key]) for rows in (known, own) if key in rows)
