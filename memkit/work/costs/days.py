"""Days in the person's time zone, from a ledger whose rows are days of UTC.

A row's key must be the same on every machine and in every release, or it would count twice. So the
row says how its usage fell into quarters of an hour, and each reader cuts days where they are.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from memkit.model.times import now, parse_since

Figures = Sequence[float | None]


def today() -> date:
    return now().astimezone().date()


def first_day(since: str) -> date:
    """The day on which a report starts. A span of days includes today, so `7d` is 7 days."""
    text, moment = since.strip().lower(), parse_since(since)
    if text in ("today", "yesterday"):
        return today() - timedelta(days=text == "yesterday")
    if re.fullmatch(r"\d+\s*[dwmy]", text):
        return today() - timedelta(days=max(round((now() - moment) / timedelta(days=1)) - 1, 0))
    has_clock = ":" in text or re.fullmatch(r"\d+\s*h", text)
    return (moment.astimezone() if has_clock and 1970 < moment.year < 9999 else moment).date()


def days_since(since: str) -> list[date]:
    """The days that a report covers, ending today."""
    first = first_day(since)
    return [first + timedelta(days=n) for n in range((today() - first).days + 1)]


def count_in_slot(times: dict[str, Figures], time: str, figures: Figures) -> None:
    """Add figures to the quarter of an hour that a time lies in."""
    slot = f"{time[11:14]}{int(time[14:16]) // 15 * 15:02}"
    times[slot] = added(times.get(slot, [0] * len(figures)), figures)


def added(one: Figures, other: Figures) -> Figures:
    """Dollars that are unknown stay so."""
    pairs = zip(one, other, strict=True)
    return [None if a is None or b is None else round(a + b, 9) for a, b in pairs]


def local_day(day: str, slot: str) -> str:
    return datetime.fromisoformat(f"{day}T{slot}Z").astimezone().date().isoformat()


def day_before(day: str) -> str:
    """Early enough in any zone. `day` may be a time, or empty for no limit."""
    return str(date.fromisoformat(day[:10]) - timedelta(days=1)) if day > "1970" else ""
