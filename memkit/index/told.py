"""What an agent was told, and the summaries of it that committed sessions carry."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memkit.model.entry import Entry

# What counts as use. To be named, or to stand in a briefing, does not: all entries are.
USES = ("shown", "fetched", "enforced", "repeated")
BRIEFING = "briefing"


class Told(NamedTuple):
    """One entry in one delivery.

    `how` is `named`, `shown`, `fetched` or `enforced`; or `repeated`, if the agent ran a command
    that the entry is about after it had been shown.
    """

    time: str
    moment: str
    entry: str
    version: str
    how: str

    def to_json(self) -> dict[str, str]:
        return self._asdict()


def summarised_uses(
    index: sqlite3.Connection, ids: Iterable[str] | None
) -> Iterator[tuple[str, str, str, str]]:
    """Entry, kind of use, session and time, from the committed sessions of every machine."""
    among = "1" if ids is None else "l.value IN (SELECT value FROM json_each(?))"
    query = f"""SELECT l.value, l.name, e.id, coalesce(e.active, '') FROM labels l
        CROSS JOIN entries e ON e.rowid = l.entry WHERE l.name IN {USES} AND {among}"""
    return index.execute(query, () if ids is None else (json.dumps(list(ids)),))


def told_summary(session: Entry) -> dict[str, list[str]]:
    """A session's field `told`: for each kind of use, the entries' ids."""
    told = session.fields.get("told")
    if not isinstance(told, dict) or session.kind != "session":
        return {}
    return {how: list(map(str, told[how])) for how in USES if isinstance(told.get(how), list)}
