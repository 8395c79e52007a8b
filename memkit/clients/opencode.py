"""OpenCode: one SQLite database for all conversations. It is opened for reading only."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from memkit.model.files.ledger import Tokens
from memkit.model.text import keyword_of
from memkit.model.transcript import (
    UNKNOWN_MODEL,
    Action,
    Reader,
    Record,
    Request,
    count_of,
    dollars_of,
    has_failed,
    joined_text,
    text_of,
    time_from_milliseconds,
)

# Each session with the one at the top of its parents: a subagent's belongs to that.
_SESSIONS = """
WITH RECURSIVE sessions (id, root, folder) AS (
    SELECT id, id, directory FROM session WHERE parent_id IS NULL AND ifnull(:session, id) = id
    UNION SELECT session.id, root, folder FROM session JOIN sessions ON parent_id = sessions.id)
"""
_MESSAGES = """
SELECT sessions.id, root, folder, message.id, message.time_created, message.time_updated,
    message.data, NULL
FROM sessions JOIN message ON session_id = sessions.id WHERE message.time_updated >= :since
"""
_PARTS = """
SELECT sessions.id, root, folder, part.id, message.time_created, part.time_updated,
    part.data, json_extract(message.data, '$.role')
FROM sessions JOIN part ON part.session_id = sessions.id JOIN message ON message.id = message_id
WHERE part.time_updated >= :since AND json_extract(part.data, '$.type') IN ('text', 'tool')
ORDER BY part.id
"""
# Rows are not always committed in the order of their times.
_OVERLAP_MILLISECONDS = 60_000


class OpenCode(Reader):
    client = "opencode"

    def records(self, session: str | None, *, of_usage: bool) -> Iterator[Record]:
        """The rows that changed since the last run, in one session or all."""
        since = self.state.get("updated", 0) - _OVERLAP_MILLISECONDS
        query = _SESSIONS + (_MESSAGES if of_usage else _PARTS)
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as db:
            rows = db.execute(query, {"session": session, "since": since})
            for thread, root, folder, id_, created, updated, data, role in rows:
                self.name = text_of(thread)
                self.state |= {"id": text_of(root), "folder": text_of(folder)}
                self.state["subagent"] = thread != root
                self.state["updated"] = max(self.state.get("updated", 0), updated)
                yield {"id": id_, "created": created, "data": data, "role": role}

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        message = json.loads(record["data"])
        if keyword_of(message.get("role")) != "assistant" or not (used := message.get("tokens")):
            return
        cache, created = used.get("cache") or {}, message["time"]["created"]
        output = count_of(used, "output") + count_of(used, "reasoning")
        tokens = Tokens(
            count_of(used, "input"), output, count_of(cache, "read"), count_of(cache, "write")
        )
        yield Request(
            # A fork copies messages under new ids, but keeps their times.
            message=f"opencode:{created}/{tokens.total}",
            request="",
            source=self.source,
            time=time_from_milliseconds(created),
            model=text_of(message.get("modelID")) or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=tokens,
            # It writes 0 for a subscription, and for a model whose price it does not know.
            usd=dollars_of(message.get("cost")) or None,
        )

    def actions(self, record: Record) -> Iterator[Action]:
        part, time = json.loads(record["data"]), time_from_milliseconds(record["created"])
        state = part.get("state") or {}
        is_typed = not part.get("synthetic") and not part.get("ignored")
        if keyword_of(record["role"]) == "user" and is_typed:
            yield from self.prompt(time, part.get("text"))
        elif part.get("tool") == "bash" and state.get("status") == "completed":
            call = part.get("callID") or record["id"]
            self.started(call, state["input"].get("command"))
            failed = has_failed((state.get("metadata") or {}).get("exit"))
            yield from self.ended(call, time, failed, joined_text(state.get("output")))
