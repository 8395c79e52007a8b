"""Times are UTC text, `2026-06-02T09:14:07Z`, which sorts as time does."""

import os
import re
from datetime import UTC, datetime, timedelta, timezone
from functools import partial

from memkit.model.errors import InvalidInput
from memkit.model.text import counted

_LONGEST = 100
# What people write and dateutil refuses or misreads.
_UNREAD = r"""(?x) [^A-Z\d:.,+/-]+                     # [[2026-06-02]] and 2026年6月2日
    | (?<=^\d{4}): | (?<=^\d{4}:\d\d):                 # 2026:06:02
    | ^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,?         # Thurs
    | (?:GMT|UTC)(?=[+-])                              # It takes GMT+2 for two hours behind.
    | (?<!:)\b((?:1[3-9]|2\d):[\d:.]+)[ ]*PM           # 14:00 pm
"""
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
            moment = _parse_spelled(text.strip())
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
    """dateutil guesses what is missing or unclear, so only what no guess changes is taken."""
    from dateutil.parser import parse, parserinfo

    months = " ".join(names[-1].upper() for names in parserinfo.MONTHS)
    plain = re.sub(_UNREAD, r"\1 ", text.upper()).strip()
    plain = re.sub(r"[A-Z]{4,}", lambda word: word[0][: 3 if word[0] in months else None], plain)
    may_lead = not re.match(r"\D*\d{4}", plain)  # After a year, the month comes first.
    read = partial(parse, plain, default=datetime(4, 1, 1), tzinfos=_zone)
    one = read()
    if one != read(default=datetime(8, 3, 2)) or f"{one.year:04}" not in plain:
        raise ValueError(text)
    if one != read(dayfirst=may_lead):
        raise InvalidInput(
            f"'{text}' is ambiguous: the day or the month may come first",
            hint="write it as year-month-day",
        )
    return one.replace(microsecond=0)


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:  # Such as CST, which names three zones.
        raise ValueError(name)
    return timezone(timedelta(seconds=offset or 0))
