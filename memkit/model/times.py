"""Times are UTC text, `2026-06-02T09:14:07Z`, which sorts as time does."""

import os
import re
from datetime import UTC, datetime, timedelta

from memkit.model.errors import InvalidInput
from memkit.model.text import counted

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_CLOCK = (
    r"(?:,?(?:t|\s+|\s+at\s+)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap]m)?"
    r"\s*(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?$"
)
_LONGEST = 100  # The patterns would take minutes on a page of spaces.
_SPAN_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}


def now() -> datetime:
    """The present, or the time in `MEMKIT_NOW`, which tests and demos set."""
    fixed = os.environ.get("MEMKIT_NOW")
    return parse_time(fixed) if fixed else datetime.now(UTC).replace(microsecond=0)


def stamp(moment: datetime | None = None) -> str:
    """A time as it is stored; by default the present."""
    return (moment or now()).astimezone(UTC).isoformat(timespec="seconds")[:-6] + "Z"


def days_ago(days: int) -> str:
    """The time that many days before now, as it is stored."""
    return stamp(now() - timedelta(days=days))


def parse_time(text: str) -> datetime:
    """Read a date as people write it. No zone means UTC; an unclear order is an error."""
    if len(text.strip()) > _LONGEST:
        raise InvalidInput("it is too long to be a date", hint="write it as 2026-06-02")
    try:
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            moment = _parse_spelled(text.strip().lower())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidInput(f"'{text}' is not a date", hint="write it as 2026-06-02") from None


def parse_since(text: str) -> datetime:
    """A date, or a span before now such as `12h`, `7d`, `2w`, `6m` or `1y`."""
    text = text.strip()
    if span := re.fullmatch(r"(\d{1,3})\s*([hdwmy])|(\d{1,5})\s*([hd])", text.lower()):
        count, unit = span[1] or span[3], span[2] or span[4]
        return now() - timedelta(hours=int(count) * _SPAN_HOURS[unit])
    if text.lower() in ("today", "yesterday"):
        midnight = now().replace(hour=0, minute=0, second=0)
        return midnight - timedelta(days=text.lower() == "yesterday")
    return parse_time(text)


def ago(time: str) -> str:
    """How long before now a time lies, in words."""
    seconds = (now() - parse_time(time)).total_seconds()
    for unit, length in (("year", 31536000), ("month", 2592000), ("day", 86400), ("hour", 3600)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return f"{int(seconds // 60)} min ago" if seconds >= 60 else "just now"


def _parse_spelled(text: str) -> datetime:
    clock = re.search(_CLOCK, text)
    assert clock, "the pattern matches the empty string"
    year, month, day = _parse_day(text[: clock.start()])
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] == "pm")
    zone = clock[5] if clock[5] and clock[5][0] in "+-" else "Z"
    return datetime.fromisoformat(
        f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{zone}"
    )


def _parse_day(text: str) -> tuple[int, int, int]:
    plain = re.sub(
        r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+|(?<=\d)(?:st|nd|rd|th)\b", "", text
    )
    first, second, third = re.findall(r"[0-9]+|[a-z]+", plain)
    if len(first) == 4 and first.isdigit():
        return int(first), _month(second), int(third)
    if len(third) != 4:
        raise ValueError(text)
    if first.isalpha() or (second.isdigit() and int(second) > 12):
        return int(third), _month(first), int(second)
    if second.isdigit() and int(first) <= 12 and int(first) != int(second):
        raise InvalidInput(
            f"'{text}' is ambiguous: the day or the month may come first",
            hint="write it as year-month-day",
        )
    return int(third), _month(second), int(first)


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    return [len(word) >= 3 and name.startswith(word) for name in _MONTHS].index(True) + 1
