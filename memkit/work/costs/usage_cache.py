"""Every request that this clone has read from transcripts, so that each counts once.

It holds figures and ids only, and can be deleted: the ledger keeps what was committed.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memkit.model.files.ledger import Tokens
from memkit.model.notices import Notify
from memkit.model.transcript import Request, Total
from memkit.transcripts.positions import Positions, opened_cache
from memkit.work.costs.prices import Overrides, price_in_proportion, price_request, price_sum

# `changed` lists the days of each source whose ledger rows are yet to be worked out again.
_TABLES = """
CREATE TABLE IF NOT EXISTS requests (
    message TEXT, request TEXT, source TEXT, time TEXT, model TEXT, folder TEXT,
    input INT, output INT, cache_read INT, cache_write INT, cache_write_1h INT,
    turns INT, sidechain INT, tier TEXT, stated REAL, owner TEXT, usd REAL, priced INT,
    PRIMARY KEY (message, request));
CREATE INDEX IF NOT EXISTS requests_by_source ON requests (source, time);
CREATE INDEX IF NOT EXISTS requests_by_time ON requests (time);
CREATE INDEX IF NOT EXISTS requests_due ON requests (priced) WHERE NOT priced;
CREATE TABLE IF NOT EXISTS stated (
    source TEXT, model TEXT, time TEXT, tokens TEXT, usd REAL, PRIMARY KEY (model, source));
CREATE TABLE IF NOT EXISTS replayed (message TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS changed (source TEXT, day TEXT, PRIMARY KEY (source, day));
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT);
"""
_TOTAL = "input + output + cache_read + cache_write"
# In `request`, marks what a client's total has beyond the requests that it logged.
_UNLOGGED = "unlogged since "
# What a total has counted already. A fork's includes its parent's usage without saying whose that
# was, so all that ran in the same folder meanwhile is taken off: too little is better than twice.
_COUNTED = f"""
SELECT {", ".join(f"total({name})" for name in (*Tokens._fields, "turns"))} FROM requests
WHERE model = :model AND time >= :start AND (time <= :time OR sidechain AND source = :source)
AND (source = :source OR request = :unlogged OR request NOT LIKE '{_UNLOGGED}%' AND source IN (
    SELECT source FROM requests WHERE time BETWEEN :start AND :time AND folder = :folder))
"""
# `priced` is 0 while that is due, and else says where the price came from.
_LISTED, _ESTIMATED = 1, 2


@contextmanager
def opened_tally(folder: Path, note: Notify) -> Iterator["Tally"]:
    with opened_cache(folder / "usage-2.sqlite", _TABLES) as db:
        yield Tally(db, note)


class Tally:
    def __init__(self, db: sqlite3.Connection, note: Notify) -> None:
        self.db = db
        self.positions = Positions(db, note)
        self.requests = 0
        self.unreadable_lines = 0

    def read(self, paths: Iterable[Path], session: str | None = None) -> None:
        """Take in what is new in transcripts. Give an original before the forks that copy it."""
        totals = []
        for path in paths:
            with self.positions.reading(path, session) as transcript:
                for usage in transcript.usage():
                    if isinstance(usage, Total):
                        totals.append(usage)
                    else:
                        self._add(usage, transcript.state)
            self.unreadable_lines += transcript.unreadable_lines
        # Last, since a total also covers the files of subagents.
        for total in sorted(totals, key=lambda total: (total.time, total.tokens.total)):
            self._add_total(total)

    def price(self, overrides: Overrides, *, retry: bool) -> None:
        """Price what is new; all, if the overrides have changed; with `retry`, the unpriced."""
        given = json.dumps(overrides, sort_keys=True)
        if self.db.execute("SELECT value FROM marks WHERE name = 'prices'").fetchone() != (given,):
            self.db.execute("UPDATE requests SET priced = 0")
            self.db.execute("REPLACE INTO marks VALUES ('prices', ?)", (given,))
        elif retry:
            self.db.execute("UPDATE requests SET priced = 0 WHERE priced = ?", (_ESTIMATED,))
        due = f"""SELECT rowid, source, time, model, request, tier, stated, usd,
            {", ".join(Tokens._fields)} FROM requests WHERE NOT priced LIMIT 1000"""
        while rows := self.db.execute(due).fetchall():
            for rowid, source, time, model, request, tier, usd, was, *counts in rows:
                tokens, priced = Tokens(*counts), _LISTED
                if usd is None and request.startswith(_UNLOGGED):
                    usd = price_sum(overrides, model, tokens, time)
                elif usd is None:
                    usd = price_request(overrides, model, tokens, time, tier)
                if usd is None:
                    usd, priced = self._estimate(source, model, tokens), _ESTIMATED
                sql = "UPDATE requests SET usd = ?, priced = ? WHERE rowid = ?"
                self.db.execute(sql, (usd, priced, rowid))
                if usd != was:
                    self._changed(source, time)

    def changed_days(self) -> list[tuple[str, str]]:
        return self.db.execute("SELECT source, day FROM changed ORDER BY day, source").fetchall()

    def day(self, source: str, day: str) -> Iterator[Request]:
        """A source's requests on a day, in order, with their prices."""
        sql = f"""SELECT time, model, folder, turns, usd, {", ".join(Tokens._fields)} FROM requests
            WHERE source = ?1 AND time > ?2 AND time < ?2 || 'U' ORDER BY time"""
        for time, model, folder, turns, usd, *tokens in self.db.execute(sql, (source, day)):
            yield Request("", "", source, time, model, folder, Tokens(*tokens), turns, usd=usd)

    def folder_of(self, source: str) -> str:
        sql = "SELECT folder FROM requests WHERE source = ? AND folder != '' ORDER BY time LIMIT 1"
        return str((self.db.execute(sql, (source,)).fetchone() or [""])[0])

    def owner_of(self, source: str) -> str:
        """The conversation that a source is, or is a subagent of."""
        sql = "SELECT ifnull(owner, source) FROM requests WHERE source = ? LIMIT 1"
        return str((self.db.execute(sql, (source,)).fetchone() or [source])[0])

    def mark_unchanged(self, source: str, day: str) -> None:
        self.db.execute("DELETE FROM changed WHERE source = ? AND day = ?", (source, day))

    def _estimate(self, source: str, model: str, tokens: Tokens) -> float | None:
        """By the dollars that the client stated for this conversation, else for its latest."""
        sql = """SELECT tokens, usd FROM stated WHERE model = ?
            ORDER BY source = ? DESC, time DESC LIMIT 1"""
        stated = self.db.execute(sql, (model, source)).fetchone()
        return stated and price_in_proportion(tokens, Tokens(*json.loads(stated[0])), stated[1])

    def _add_total(self, total: Total) -> None:
        source, model, start, time, folder, tokens, turns, usd = total
        if usd:
            row = source, model, time, json.dumps(tokens), usd
            self.db.execute("REPLACE INTO stated VALUES (?, ?, ?, ?, ?)", row)
            sql = """UPDATE requests SET priced = 0
                WHERE priced = ? AND model = ? AND (source = ? OR usd IS NULL)"""
            self.db.execute(sql, (_ESTIMATED, model, source))
        unlogged = _UNLOGGED + start
        counted = self.db.execute(_COUNTED, total._asdict() | {"unlogged": unlogged}).fetchone()
        *counts, turns = (
            max(a - int(b), 0) for a, b in zip((*tokens, turns), counted, strict=True)
        )
        rest = Tokens(*counts)
        rest = rest._replace(cache_write_1h=min(rest.cache_write_1h, rest.cache_write))
        message = f"{source}/{model}/{tokens.total}"
        self._add(Request(message, unlogged, source, time, model, folder, rest, turns), {})

    def _add(self, new: Request, state: dict[str, Any]) -> None:
        if not new.tokens.total and not new.usd:
            return
        if new.parent and self._is_replayed(new, state["forked"]):
            self.db.execute("REPLACE INTO replayed VALUES (?)", (new.message,))
            return
        state.pop("parent", None)
        rivals = self.db.execute(
            f"""SELECT NOT sidechain, {_TOTAL}, tier IS NOT NULL, rowid, source, time FROM requests
            WHERE message = ? AND (request = ? OR sidechain OR ?)""",
            (new.message, new.request, new.sidechain),
        ).fetchall()
        rank = not new.sidechain, new.tokens.total, new.tier is not None
        if any(rival[:3] >= rank for rival in rivals):
            return
        for *_, rowid, source, time in rivals:
            self.db.execute("DELETE FROM requests WHERE rowid = ?", (rowid,))
            # It stays in the row that has counted it, which the ledger would never let shrink.
            new = new._replace(source=source, time=time)
        self.requests += not rivals
        self.db.execute(
            f"INSERT INTO requests VALUES ({'?, ' * 16} NULL, 0)",
            (*new[:6], *new.tokens, new.turns, new.sidechain, new.tier, new.usd, new.owner),
        )
        self._changed(new.source, new.time)

    def _is_replayed(self, request: Request, forked: str) -> bool:
        """A fork's step is its parent's if that has the same running total.

        Where the parent's file is gone, a step is if it is dated no later than the fork.
        """
        original = request.message.replace(request.source, request.parent or "", 1)
        sql = """SELECT 1 FROM requests WHERE message = ?1
            UNION SELECT 1 FROM replayed WHERE message = ?1"""
        if self.db.execute(sql, (original,)).fetchone():
            return True
        has_parent = self.db.execute("SELECT 1 FROM requests WHERE source = ?", (request.parent,))
        return request.time < forked or (request.time == forked and not has_parent.fetchone())

    def _changed(self, source: str, time: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO changed VALUES (?, ?)", (source, time[:10]))
