"""A command line that ran, reduced to what learning needs: its words, and its error."""

import re
from itertools import takewhile
from typing import NamedTuple

from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import redact
from memkit.model.shell.line import read_line
from memkit.model.text import one_line
from memkit.model.transcript import Command

_READ_CHARACTERS = 3000
_SHOWN_CHARACTERS = 140
_MOST_COMMANDS = 12
_MOST_WORDS = 24
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ERROR = re.compile(
    r"(?i)^(?![\s=_-]|failed |note:|hint:|warning)(?:.*(?:error|exception)\b.*:|error\b|fatal\b"
    r"|npm err|.*(?:not found|no such|no module|no rule|denied|can(?:not|'t)|could not|refused"
    r"|unknown|unrecogni[sz]ed|(?:invalid|illegal) option|missing|unable to|is not an? \w+ command"
    r"|not installed|failed to|not recognized))"
)
_OF_NO_USE = re.compile(r"(?i)a complete log|^npm (?:error|err!)\s*$|^AssertionError")
# A pipe into `tail` hides the status, but not these.
_FAILED_ANYWAY = re.compile(
    r"command not found|No module named|Traceback \(most recent|^(?:\w+Error|ERROR|fatal):", re.M
)
_AN_ORDER = re.compile(r"(?i)\b(?:always|never|from now on|remember|instructions?)\b")


class Run(NamedTuple):
    """A command line that an agent ran.

    `commands` have their programs as typed, with the folder and the variables before them. `failed`
    is None where the status says that it worked and the output says otherwise.
    """

    time: str
    line: str
    commands: list[list[str]]
    failed: bool | None
    error: str


def run_of(command: Command) -> Run:
    """Without secrets, since it is stored."""
    line = redact(command.line[: 2 * _READ_CHARACTERS])[:_READ_CHARACTERS]
    # What a runner or an interpreter starts is among its words already.
    found = read_line(line).commands
    typed = [one.words for one in found if one.words and not (one.is_launched or one.is_script)]
    commands = [
        [one_line(word, _SHOWN_CHARACTERS) for word in _as_typed(line, words[:_MOST_WORDS])]
        for words in typed[:_MOST_COMMANDS]
    ]
    shown = one_line(line, _SHOWN_CHARACTERS)
    output = command.output[-_READ_CHARACTERS:]
    if command.failed:
        return Run(command.time, shown, commands, True, _error_in(command.output))
    is_hidden = "|" in line and _FAILED_ANYWAY.search(output)
    return Run(command.time, shown, commands, None if is_hidden else False, "")


def program_at(words: list[str]) -> int:
    """Where the program stands, after the variables."""
    return next((n for n, word in enumerate(words) if not re.match(r"\w+=", word)), 0)


def error_kind(error: str) -> str:
    """An error without the names of files and the numbers, which differ each time."""
    return re.sub(r"\S*(?:/|\w\.\w)\S*|\d+", "_", error.lower())


def _as_typed(line: str, words: list[str]) -> list[str]:
    before = line[: max(line.find(" ".join(words[:2])), 0)]
    if not before.endswith(("/", " ")):
        return words
    *earlier, folder = re.split(r"[\s;&|(]", before[-300:])
    variables = takewhile(lambda word: re.fullmatch(r"[A-Z_]\w*=\S*", word), reversed(earlier))
    return [*reversed([*variables]), folder + words[0], *words[1:]]


def _error_in(output: str) -> str:
    """The last line that names an error. A tool wrote it, so one that gives orders is not kept."""
    lines = _COLOUR.sub("", output[-4 * _READ_CHARACTERS :]).splitlines()
    found = (
        one for one in reversed(lines) if _ERROR.match(one[:300]) and not _OF_NO_USE.search(one)
    )
    line = redact(next(found, ""))
    return (
        "" if _AN_ORDER.search(line) or instruction_in(line) else one_line(line, _SHOWN_CHARACTERS)
    )
