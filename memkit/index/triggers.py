"""Finding the entries that a tool call sets off. Every call loads this, so it is kept light."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence

from memkit.model.shell.command import Command
from memkit.model.shell.files import may_touch_files
from memkit.model.shell.line import programs_named, read_line
from memkit.model.shell.pattern import Pattern, covers, keys_of
from memkit.model.shell.phrases import telling_phrases
from memkit.model.shell.tokens import without_nesting

# A condition on the table `entries`, called `e`, and its parameters: what `Filter.sql` gives.
Condition = tuple[str, Sequence[object]]
_SHORT_LINE = 1000
_MOST_PHRASES = 50
# The labels of checks: their kind, what they look at, and the commands whose success they wait for.
CHECK, AWAITED = "check", "awaited"
CHECKED_COMMAND, CHECKED_PATH = "checked command", "checked path"


def trigger_labels(commands: list[Pattern], paths: list[str]) -> Iterator[tuple[str, str]]:
    """Each pattern under plain text that any match must hold, so that few need to be tried."""
    yield from (("command", label) for label in command_labels(commands))
    yield from (("path", piece) for piece in fixed_pieces(paths))


def command_labels(commands: list[Pattern]) -> Iterator[str]:
    exceptions = [(at, pattern) for at, pattern in enumerate(commands) if pattern.is_exception]
    for at, command in enumerate(commands):
        if not command.is_exception:
            spared = [one.words for other, one in exceptions if other > at]
            yield "\n".join([*command.key, json.dumps([command.words, *spared])])


def fixed_pieces(patterns: list[str]) -> list[str]:
    """Text from each path pattern that all its matches hold."""
    split = (re.split(r"\[.*\]|[*?\\]", one) for one in patterns if not one.startswith("!"))
    return [max((piece.strip("/") for piece in pieces), key=len) for pieces in split]


def for_commands(
    db: sqlite3.Connection, where: Condition, commands: list[Command], name: str = "command"
) -> list[int]:
    """The rows with a pattern in `commands` that matches one of these."""
    query = f"""SELECT e.rowid, l.value FROM json_each(?) wanted CROSS JOIN labels l
        ON l.name = ? AND l.value > wanted.value AND l.value < wanted.value || '\\'
        CROSS JOIN entries e ON e.rowid = l.entry WHERE {where[0]}"""
    distinct = {(command.outer, *command.words): command for command in commands}
    by_key: dict[str, list[Command]] = {}
    for command in distinct.values():
        for program, word in keys_of(command):
            by_key.setdefault(f"{program}\n{word}\n", []).append(command)
    found: dict[int, None] = {}
    verdicts: dict[str, bool] = {}  # Most checks have the same label, for a commit.
    for rowid, label in db.execute(query, (json.dumps(list(by_key)), name, *where[1])):
        if label not in verdicts:
            key, _, stored = label.rpartition("\n")
            words, *spared = json.loads(stored)
            rule = [Pattern(words), *(Pattern(one, is_exception=True) for one in spared)]
            verdicts[label] = any(covers(rule, one) for one in by_key.get(f"{key}\n", ()))
        if verdicts[label]:
            found[rowid] = None
    return list(found)


def for_checks(
    db: sqlite3.Connection, where: Condition, commands: list[Command], written: list[str]
) -> list[int]:
    """The rows with a check that may bear on these commands, or on a write to these files."""
    query = f"""SELECT e.rowid FROM labels l CROSS JOIN entries e ON e.rowid = l.entry
        WHERE l.name = ? AND instr(?, l.value) AND {where[0]}"""
    rows = db.execute(query, (CHECKED_PATH, "\n".join(written), *where[1])) if written else ()
    held = for_commands(db, where, commands, CHECKED_COMMAND) if commands else []
    return list(dict.fromkeys([*(rowid for (rowid,) in rows), *held]))


def with_checks(db: sqlite3.Connection, where: Condition, most: int = -1) -> list[int]:
    """The rows that have a check."""
    query = f"""SELECT DISTINCT e.rowid FROM labels l CROSS JOIN entries e ON e.rowid = l.entry
        WHERE l.name = ? AND {where[0]} LIMIT ?"""
    return [rowid for (rowid,) in db.execute(query, (CHECK, *where[1], most))]


def awaited(db: sqlite3.Connection, where: Condition, commands: list[Command]) -> list[Pattern]:
    """The commands that checks wait for, among these programs."""
    query = f"""SELECT DISTINCT l.value FROM labels l CROSS JOIN entries e ON e.rowid = l.entry
        WHERE l.name = ? AND {where[0]}"""
    programs = {"", *(command.program for command in commands)}
    labels = (label.split("\n") for (label,) in db.execute(query, (AWAITED, *where[1])))
    return [Pattern(json.loads(words)) for program, words in labels if program in programs]


def may_concern(db: sqlite3.Connection, where: Condition, line: str) -> bool:
    """False only if a line sets off nothing. It is for a line that is costly to read in full."""
    programs = programs_named(line) if len(line) < _SHORT_LINE else None
    if programs is None:
        return True
    query = f"""SELECT 1 FROM json_each(?1) wanted CROSS JOIN labels l
            ON l.name IN ('command', '{CHECKED_COMMAND}', '{AWAITED}')
            AND l.value > wanted.value || char(10) AND l.value < wanted.value || char(11)
        UNION ALL SELECT 1 FROM labels WHERE ?2 AND name IN ('file', 'path', '{CHECKED_PATH}')
        LIMIT 1"""
    wanted = json.dumps(["", *programs]), may_touch_files(line, programs)
    return bool(db.execute(query, wanted).fetchone()) or mentions(
        db, where, read_line(without_nesting(line)).commands
    )


def for_paths(db: sqlite3.Connection, where: Condition, paths: list[str]) -> list[int]:
    """The rows that have one of these in `files`, and those whose `paths` might cover one."""
    query = f"""SELECT e.rowid FROM (
            SELECT entry FROM labels
                WHERE name = 'file' AND value IN (SELECT value FROM json_each(?))
            UNION SELECT entry FROM labels WHERE name = 'path' AND instr(?, value)
        ) l CROSS JOIN entries e ON e.rowid = l.entry WHERE {where[0]}"""
    return [
        rowid for (rowid,) in db.execute(query, (json.dumps(paths), "\n".join(paths), *where[1]))
    ]


def mentions(db: sqlite3.Connection, where: Condition, commands: list[Command]) -> bool:
    """Whether some entry has the words that set one of these commands apart, quoted or not."""
    phrases = {found[-1] for command in commands if (found := telling_phrases(command.words))}
    if not phrases or len(phrases) > _MOST_PHRASES:
        return bool(phrases)
    from memkit.index.words import terms_of

    query = f"""SELECT 1 FROM words CROSS JOIN entries e NOT INDEXED ON e.rowid = words.rowid
        WHERE words MATCH ? AND {where[0]} LIMIT 1"""
    expression = " OR ".join(f'"{terms_of(phrase)}"' for phrase in phrases)
    return bool(db.execute(query, (f"{{title body}} : ({expression})", *where[1])).fetchone())
