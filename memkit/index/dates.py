"""Dates as terms, so that `in March` or `2026-03-14` finds what was written then."""

import re
from datetime import date, timedelta

from memkit.model.entry import Entry
from memkit.model.times import now

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAMES = frozenset(
    (
        *_MONTHS,
        *("january", "february", "march", "april", "june", "july", "august", "sept"),
        *("september", "october", "november", "december"),
    )
)
_TERMS = 10
_BEFORE_A_MONTH = ("in", "of", "since", "during", "last", "this", "early", "mid", "late", "from")


def entry_dates(entry: Entry) -> list[str]:
    """The terms for when an entry was written and last changed."""
    terms: list[str] = []
    for time in filter(None, (entry.created, entry.updated)):
        year, month, day = time[:10].split("-")
        terms += (f"@{year}", f"@{year}m{month}", f"@{year}m{month}d{day}")
        terms += (f"@m{month}", f"@m{month}d{day}")
    # Always as many, since FTS5 would rank an entry lower for the length that dates add.
    return [*dict.fromkeys(terms), *"@" * _TERMS][:_TERMS]


def query_dates(text: str) -> dict[str, list[str]]:
    """The times that a lower-case text names, each with the terms that meet it."""
    words = re.findall(r"\d{4}-\d\d(?:-\d\d)?|\w+", text)
    found: dict[str, list[str]] = {}
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        if word in _MONTH_NAMES:
            found |= _spelled(word, words[max(place - 2, 0) : place], words[place + 1 : place + 3])
        elif "-" in word:
            found |= _named(word[:4], word[5:7], word[8:])
        elif _is_year(word):
            found[word] = [f"@{word}"]
        elif word in ("today", "yesterday"):
            found[word] = [_day_term(now().date() - timedelta(word == "yesterday"))]
        elif before in ("this", "last", "past") and word in ("week", "month", "year"):
            found[f"{before} {word}"] = _recent(before, word)
    return found


def _spelled(name: str, before: list[str], after: list[str]) -> dict[str, list[str]]:
    leading = [word for word in before if word != "of"][-1:]
    day = next(filter(None, map(_day, leading + after[:1])), "")
    year = next(filter(_is_year, after), "")
    # `may`, `march` and `dec` are ordinary words too.
    plain = len(name) > 3 and name != "march"
    if not (day or year or plain or (before and before[-1] in _BEFORE_A_MONTH)):
        return {}
    return _named(year, f"{_MONTHS.index(name[:3]) + 1:02}", day)


def _named(year: str, month: str, day: str) -> dict[str, list[str]]:
    """A day also names its month, since things are often written down a little later."""
    found = {f"{year or '-'}-{month}": [f"@{year}m{month}"]}
    if day:
        found[f"{year or '-'}-{month}-{day}"] = [f"@{year}m{month}d{day}"]
    return found


def _recent(which: str, unit: str) -> list[str]:
    """The calendar's `this` or `last` unit; the `past` one may lie in either."""
    today = now().date()
    if unit == "week":
        days = [_day_term(today - timedelta(ago)) for ago in range(today.weekday() + 8)]
        this, last = days[:-7], days[-7:]
    elif unit == "month":
        this, last = [f"@{today:%Ym%m}"], [f"@{today.replace(day=1) - timedelta(1):%Ym%m}"]
    else:
        this, last = [f"@{today.year}"], [f"@{today.year - 1}"]
    return {"this": this, "last": last, "past": this + last}[which]


def _day_term(day: date) -> str:
    return f"@{day:%Ym%md%d}"


def _day(word: str) -> str:
    digits = word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word
    is_day = len(digits) <= 2 and digits.isdecimal() and 1 <= int(digits) <= 31
    return digits.zfill(2) if is_day else ""


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and word.startswith(("19", "20"))
