"""Recording what work cost, and adding it up."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memkit.conversations.live_sessions import SESSIONS
from memkit.model.files.ledger import TOKENS, Tokens
from memkit.model.names import GLOBAL
from memkit.queries.entries import note_caveats
from memkit.store import Store
from memkit.view import View
from memkit.work.costs.days import Figures, added, day_before, first_day, local_day
from memkit.work.costs.prices import price_by_override
from memkit.work.ledger import ledger_rows
from memkit.work.record_text import one_of
from memkit.work.sessions import (
    Session,
    get_session,
    latest_session,
    scoped,
)

GROUPINGS = ("day", "month", "project", "job", "model", "session")
COUNTS = (*TOKENS, "turns")


class Cost(NamedTuple):
    """Tokens and dollars.

    `usd` is the part that has a price, and `unpriced` names the models of the rest.
    """

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    turns: int = 0
    usd: float = 0.0
    unpriced: tuple[str, ...] = ()

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    @property
    def known_usd(self) -> float | None:
        """None where nothing had a price, which is not the same as free."""
        return None if self.unpriced and not self.usd else round(self.usd, 6)

    @property
    def dollars(self) -> str:
        if self.known_usd is None:
            return "unpriced"
        return dollars(self.usd) + (" + unpriced" if self.unpriced else "")

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"usd": self.known_usd, "unpriced": list(self.unpriced)}


class Charge(NamedTuple):
    """A row of the ledger, or its part in one session and on one of the person's days."""

    day: str
    project: str
    session: str | None
    model: str
    cost: Cost
    note: str | None


class CostRow(NamedTuple):
    """One row of a cost report. `started` is set where the row is a session."""

    key: str | None
    label: str
    cost: Cost
    started: str | None = None


class CostReport(NamedTuple):
    """Costs, broken down by one thing.

    `about` is the session or job that is broken down, if it is one.
    """

    by: str
    rows: list[CostRow]
    total: Cost
    about: dict[str, str] | None = None
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        rows = [{self.by: r.key, "label": r.label, **r.cost.to_json()} for r in self.rows]
        about = {**self.about, "notes": list(self.notes)} if self.about else {}
        return {**about, "by": self.by, "rows": rows, "total": self.total.to_json()}


def dollars(usd: float) -> str:
    """To the cent, except that a small cost is not shown as none."""
    return f"${max(usd, 0.0001):.4f}" if 0 < usd < 0.005 else f"${usd:,.2f}"


def total(costs: Iterable[Cost]) -> Cost:
    costs = list(costs)
    counts = {name: sum(getattr(cost, name) for cost in costs) for name in COUNTS}
    unpriced = tuple(sorted({model for cost in costs for model in cost.unpriced}))
    return Cost(**counts, usd=round(math.fsum(cost.usd for cost in costs), 9), unpriced=unpriced)


def charges(view: View, since: str | None = None) -> list[Charge]:
    """All usage from one of the person's days on, committed or pending."""
    prices, since = view.settings.get("prices"), (since or "")[:10]
    return [
        Charge(
            day,
            view.projects.canonical(row["project"] or GLOBAL),
            session,
            row["model"],
            cost_of_row(figures, row["model"], prices),
            str(row["note"]) if row.get("note") else None,
        )
        for row in ledger_rows(view, day_before(since))
        for session, share in _shares(row)
        for day, figures in _days(row["day"], share)
        if day >= since
    ]


def spent_since(store: Store, since: str | None) -> list[Charge]:
    """Usage from a date or a span on; of one project if that is named."""
    view = View(store)
    where = scoped(view, SESSIONS, not store.named_project)
    return [c for c in charges(view, _day(since)) if where.covers("work", c.project)]


def session_costs(store: Store, sessions: Sequence[Session]) -> dict[str, Cost]:
    """What each session cost, by id."""
    if not sessions:
        return {}
    spent: dict[str | None, list[Cost]] = {}
    since = min(session.started or "" for session in sessions)
    for charge in charges(View(store), day_before(since)):
        spent.setdefault(charge.session, []).append(charge.cost)
    return {session.id: total(spent.get(session.id, ())) for session in sessions}


def cost_of(
    store: Store, ref: str | None = None, *, by: str | None = None, since: str | None = None
) -> CostReport:
    """One session by model, or one job by session. By default the open session, else the latest."""
    from memkit.work.resume import find_work, sessions_of

    view = View(store)
    ref = ref or store.named_session
    subject = find_work(view, ref) if ref else latest_session(view)
    if subject is None:
        store.note("caution", "there is no session yet, so this is all usage")
        return cost_report(store, by or "day", since=since)
    if isinstance(subject, Session):
        ids, about = {subject.id}, {"kind": "session", "title": subject.title}
    else:
        ids = {session.id for session in sessions_of(view, subject)}
        about = {"kind": "job", "title": subject.name}
    own = [c for c in charges(view, _day(since)) if c.session in ids]
    report = _report(view, own, by or ("session" if about["kind"] == "job" else "model"))
    notes = tuple(f"{c.day}, {c.cost.dollars}: {c.note}" for c in own if c.note)
    return report._replace(about={"id": subject.id, **about}, notes=notes)


def cost_report(store: Store, by: str, *, since: str | None = None) -> CostReport:
    """All usage by day, month, project, job, model or session; of one project if that is named."""
    return _report(View(store), spent_since(store, since), by)


def _report(view: View, spent: list[Charge], by: str) -> CostReport:
    by = one_of(by, GROUPINGS, "a way to group costs")
    ids = {c.session for c in spent if c.session} if by in ("job", "session") else set()
    sessions = {id_: session for id_ in ids if (session := get_session(view, id_))}
    groups: dict[tuple[str | None, str], list[Cost]] = {}
    for charge in spent:
        key = _group(charge, by, sessions.get(charge.session or ""))
        groups.setdefault(key, []).append(charge.cost)
    starts = {id_: session.started for id_, session in sessions.items() if by == "session"}
    rows = [
        CostRow(key, label, total(costs), starts.get(key or ""))
        for (key, label), costs in groups.items()
    ]
    if by not in ("day", "month"):
        rows.sort(key=lambda row: (-row.cost.usd, -row.cost.tokens, row.label))
    else:
        rows.sort(key=lambda row: row.label)
    whole = total(charge.cost for charge in spent)
    if named := [model for model in whole.unpriced if model != "unknown"]:
        view.note(
            "caution",
            f"no price is known for {', '.join(named)}; set one under prices in memkit.yaml",
        )
    note_caveats(view, [])
    return CostReport(by, rows, whole)


def _group(charge: Charge, by: str, session: Session | None) -> tuple[str | None, str]:
    if by == "session":
        title = f"{session.id} {session.title}" if session else charge.session
        return charge.session, title or "(no session)"
    if by == "job":
        return (session.job, session.job) if session and session.job else (None, "(no job)")
    key = charge.day[:7] if by == "month" else getattr(charge, by)
    return key, key


def _shares(row: Mapping[str, Any]) -> list[tuple[str | None, Mapping[str, Any]]]:
    """A row's figures by session. Shares that do not fit in the row are not believed."""
    whole = [(row["session"], row)]
    if "shares" not in row:
        return whole
    try:
        shares = {session or None: share for session, share in row["shares"].items()}
        rest = {name: row[name] - sum(s[name] for s in shares.values()) for name in COUNTS}
        usd = row["usd"] and max(row["usd"] - sum(s["usd"] for s in shares.values()), 0)
        fits = min(rest.values()) >= 0 and all(map(_is_sound, shares.values()))
    except (AttributeError, KeyError, TypeError):
        fits = False
    return (
        [(row["session"], rest | {"usd": usd, "times": row.get("times")}), *shares.items()]
        if fits
        else whole
    )


def _days(day: str, share: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
    """Figures by the person's day. With no times, or times that do not add up, by that of UTC."""
    days: dict[str, Figures] = {}
    try:
        for slot, figures in share["times"].items():
            local = local_day(day, slot)
            days[local] = added(days[local], figures) if local in days else figures
        names = (*COUNTS, "usd")
        parts: list[dict[str, Any]] = [dict(zip(names, one, strict=True)) for one in days.values()]
        adds_up = all(sum(part[name] for part in parts) == share[name] for name in COUNTS)
        if len(parts) == 1 and adds_up:
            return [(local, share)]
        if parts and adds_up and all(map(_is_sound, parts)):
            if share["usd"] is None:
                parts = [part | {"usd": None} for part in parts]
            if abs(sum(part["usd"] or 0 for part in parts) - (share["usd"] or 0)) < 1e-5:
                return list(zip(days, parts, strict=True))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, OSError):
        pass
    return [(day, share)]


def _is_sound(share: Mapping[str, Any]) -> bool:
    counts_are = all(type(share[name]) is int and share[name] >= 0 for name in COUNTS)
    return counts_are and (share["usd"] is None or 0 <= share["usd"] < math.inf)


def cost_of_row(figures: Mapping[str, Any], model: str, prices: Mapping[str, Any]) -> Cost:
    counts = {name: figures[name] for name in COUNTS}
    usd = figures["usd"]
    if usd is None and prices:
        usd = price_by_override(prices, model, Tokens(*(counts[name] for name in TOKENS)))
    return Cost(**counts, usd=usd or 0.0, unpriced=(model,) if usd is None else ())


def _day(since: str | None) -> str | None:
    return first_day(since).isoformat() if since else None
