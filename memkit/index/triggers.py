"""Finding the entries that a tool call sets off. Every call loads this, so it is kept light."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence

from memkit.model.shell import command_matches, telling_phrases

# A condition on the table `entries`, called `e`, and its parameters: what `Filter.sql` gives.
Condition = tuple[str, Sequence[object]]


def trigger_labels(commands: list[list[str]], paths: list[str]) -> Iterator[tuple[str, str]]:
    """Each pattern under plain text that any match must hold, so that few need to be tried."""
    for words in commands:
        program = "*" if "*" in words[0] else words[0]
        word = next((word for word in reversed(words[1:]) if "*" not in word), "")
        yield "command", f"{program}\n{word}\n{json.dumps(words)}"
    for pattern in paths:
        if not pattern.startswith("!"):
            pieces = re.split(r"\[.*\]|[*?\\]", pattern)
            yield "path", max((piece.strip("/") for piece in pieces), key=len)


def for_commands(db: sqlite3.Connection, where: Condition, commands: list[list[str]]) -> list[int]:
    """The rows with a pattern in `commands` that matches one of these."""
    query = f"""SELECT e.rowid, l.value FROM json_each(?) wanted CROSS JOIN labels l
        ON l.name = 'command' AND l.value > wanted.value AND l.value < wanted.value || '\\'
        CROSS JOIN entries e ON e.rowid = l.entry WHERE {where[0]}"""
    keys = {f"{p}\n{w}\n" for words in commands for p in (words[0], "*") for w in ("", *words[1:])}
    rows = db.execute(query, (json.dumps(list(keys)), *where[1]))
    patterns = ((rowid, json.loads(label.rpartition("\n")[2])) for rowid, label in rows)
    return [row for row, one in patterns if any(command_matches(one, words) for words in commands)]


def for_path(db: sqlite3.Connection, where: Condition, path: str) -> list[int]:
    """The rows that have this path in `files`, and those whose `paths` might cover it."""
    query = f"""SELECT e.rowid FROM (
            SELECT entry FROM labels WHERE name = 'file' AND value = ?
            UNION SELECT entry FROM labels WHERE name = 'path' AND instr(?, value)
        ) l CROSS JOIN entries e ON e.rowid = l.entry WHERE {where[0]}"""
    return [rowid for (rowid,) in db.execute(query, (path, path, *where[1]))]


def mentions(db: sqlite3.Connection, where: Condition, commands: list[list[str]]) -> bool:
    """Whether some entry has the words that set one of these commands apart, quoted or not."""
    phrases = [found[-1] for words in commands if (found := telling_phrases(words))]
    if not phrases:
        return False
    from memkit.index.words import terms_of

    query = f"""SELECT 1 FROM words CROSS JOIN entries e NOT INDEXED ON e.rowid = words.rowid
        WHERE words MATCH ? AND {where[0]} LIMIT 1"""
    expression = " OR ".join(f'"{terms_of(phrase)}"' for phrase in phrases)
    return bool(db.execute(query, (f"{{title body}} : ({expression})", *where[1])).fetchone())
