"""Recording what work cost."""

from typing import Any, Unpack

from memkit.model.change import WriteOptions, Written
from memkit.model.errors import InvalidInput
from memkit.model.files.ledger import Tokens
from memkit.model.ids import new_id
from memkit.model.times import stamp
from memkit.store import Store
from memkit.view.opt_out import refuse_if_opted_out
from memkit.work.costs.budgets import note_budgets
from memkit.work.costs.days import count_in_slot
from memkit.work.costs.prices import price_sum
from memkit.work.costs.report import COUNTS, Cost, cost_of_row
from memkit.work.ledger import put_rows
from memkit.work.sessions import (
    current_session,
    find_session,
)


def add_cost(
    store: Store,
    *,
    input: int = 0,
    output: int = 0,
    cache_read: int = 0,
    cache_write: int = 0,
    turns: int = 0,
    model: str | None = None,
    usd: float | None = None,
    note: str | None = None,
    **options: Unpack[WriteOptions],
) -> tuple[Written, Cost]:
    """Record usage in the caller's session. Without `usd`, it is priced by its model."""
    tokens = Tokens(input, output, cache_read, cache_write)
    if not all(0 <= figure < 1e15 for figure in (*tokens, turns, usd or 0)):
        raise InvalidInput("tokens, turns and dollars must be 0 or more, and finite")
    if not tokens.total and not turns and usd is None:
        raise InvalidInput("there is nothing to record", hint="see: memkit cost add --help")
    model = (model or "").strip() or "unknown"
    time = stamp()
    with store.transaction("cost", **options) as tx:
        if usd is None:
            usd = price_sum(tx.view.settings.get("prices"), model, tokens, time)
        session = store.named_session and find_session(tx.view, store.named_session)
        session = session or current_session(tx.view)
        row: dict[str, Any] = {
            "source": f"manual:{new_id()}",
            "day": time[:10],
            "model": model,
            "project": tx.use_project(session.project if session else None),
            "session": session.id if session else None,
            **dict(zip(COUNTS, (*tokens[:4], turns), strict=True)),
            "usd": usd and round(usd, 9),
        }
        count_in_slot(row.setdefault("times", {}), time, [*tokens[:4], turns, row["usd"]])
        refuse_if_opted_out(tx.view, [row["project"]])
        put_rows(tx, [row | ({"note": note} if note else {})])
        cost = cost_of_row(row, model, {})
        whose = f" for {session.given_title or f'session {session.id}'}" if session else ""
        tx.subject = f"Record cost: {cost.dollars}{whose}"
    note_budgets(store)
    return tx.result, cost
