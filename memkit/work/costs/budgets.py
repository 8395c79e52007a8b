"""Budgets for a session, a day and a month. Days and months are those of the person's zone."""

from contextlib import suppress
from typing import Any, NamedTuple

from memkit.model.errors import Refused
from memkit.model.json_form import json_fields
from memkit.repo.event_log import SAID
from memkit.store import Store
from memkit.view import View
from memkit.work.costs.days import day_before, today
from memkit.work.costs.report import Cost, charges, dollars, total
from memkit.work.sessions import latest_session


class OverBudget(Refused):
    code = "budget"


class Budget(NamedTuple):
    """A limit, and what has been spent of it.

    `scope` is `session`, `day` or `month`, and `key` says which one.
    """

    scope: str
    key: str
    limit: float
    spent: Cost

    @property
    def is_exceeded(self) -> bool:
        return round(self.spent.usd, 6) > self.limit

    @property
    def is_kept(self) -> bool:
        """Whether the cost is known to be within the limit. Unpriced usage may cost anything."""
        return not self.is_exceeded and not self.spent.unpriced

    def __str__(self) -> str:
        what, budget = f"{self.scope} {self.key}", f"its budget of {dollars(self.limit)}"
        if self.is_exceeded or self.is_kept:
            relation = "over" if self.is_exceeded else "within"
            return f"{what} has cost {self.spent.dollars}, {relation} {budget}"
        models = ", ".join(self.spent.unpriced)
        return f"{what} may be over {budget}: no price is known for {models}"

    def to_json(self) -> dict[str, Any]:
        return json_fields(self, exceeded=self.is_exceeded, kept=self.is_kept)


def budgets(store: Store) -> list[Budget]:
    """The budgets that are set, with what today, this month and the latest session have cost."""
    view = View(store)
    limits = {s: view.settings.get(f"budgets.{s}") for s in ("session", "day", "month")}
    if all(limit is None for limit in limits.values()):
        return []
    session = latest_session(view) if limits["session"] is not None else None
    day = today().isoformat()
    keys = {"session": session.id if session else None, "day": day, "month": day[:7]}
    started = day_before(session.started or "") if session else day
    spent = charges(view, min(f"{day[:7]}-01", started))
    return [
        Budget(
            scope, key, limit, total(c.cost for c in spent if key in (c.session, c.day, c.day[:7]))
        )
        for scope, limit in limits.items()
        if limit is not None and (key := keys[scope])
    ]


def budget_warnings(store: Store) -> list[str]:
    """The overruns, certain or possible, that this clone has not yet warned of."""
    over = {
        f"budget {b.key} {b.limit}" + ("" if b.is_exceeded else " unpriced"): str(b)
        for b in budgets(store)
        if not b.is_kept
    }
    with suppress(OSError):
        over = {mark: text for mark, text in over.items() if store.event_log.put(SAID, mark, True)}
    return list(over.values())


def note_budgets(store: Store) -> None:
    for warning in budget_warnings(store):
        store.note("caution", warning)


def check_budgets(store: Store) -> list[Budget]:
    """The budgets, or `OverBudget` if one is exceeded, or may be because of unpriced usage."""
    found = budgets(store)
    if failed := [budget for budget in found if not budget.is_kept]:
        hint = "see where it went: memkit cost --by session"
        if not any(budget.is_exceeded for budget in failed):
            hint = "give each model a price, 0 if it is free, under `prices` in memkit.yaml"
        raise OverBudget("; ".join(map(str, failed)), hint=hint)
    return found
