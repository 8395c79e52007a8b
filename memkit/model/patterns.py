"""The patterns in `commands` and `paths`: which are valid, and what they mean in words."""

import re
import shlex
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.shell import program_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_LONGEST_PATH = 500
# Web frameworks name files and folders `[slug]`, `[...slug]` and `[[...slug]]`.
_BRACKETED_NAME = r"(?:^|(?<=[/!]))\[+[^][/\\]+\]+"
_NOT_ONE_COMMAND = r"^\^|\\[bdsw]|[;&|()<>\n]"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_EFFECTS = {
    "remind": "Stops the agent once in a conversation, to remind it, when it {}",
    "ask": "Asks you, or stops the agent if nobody can answer, when it {}",
    "block": "Stops the agent whenever it {}",
}


def command_words(pattern: str) -> list[str]:
    """A valid command pattern's words."""
    if fault := _command_fault(pattern):
        raise InvalidInput(
            f"the command pattern '{pattern}' {fault}",
            hint="give a program and some of its words, such as: git push --force",
        )
    program, *arguments = shlex.split(pattern)
    return [program_of(program), *arguments]


def command_patterns(entry: Entry) -> dict[str, list[str]]:
    """Each with its words. One that came in by hand or by sync and is not valid matches nothing."""
    return {one: command_words(one) for one in entry.commands if not _command_fault(one)}


def path_patterns(entry: Entry) -> list[str]:
    return [pattern for pattern in entry.paths if not _path_fault(pattern)]


def path_matches(patterns: Sequence[str], path: str) -> bool:
    """Whether gitignore-style patterns cover a path from the project's root."""
    readings = [reading for pattern in patterns for reading in _readings(pattern)]
    return bool(readings) and _compiled(readings).match_file(path)


def check_path_pattern(pattern: str) -> None:
    if fault := _path_fault(pattern):
        raise InvalidInput(
            f"the path pattern '{pattern}' {fault}",
            hint="write it as in .gitignore, from the project's root: gen/** or *.sql",
        )


def is_enforced(entry: Entry) -> bool:
    return bool(entry.enforce) and entry.kind == "rule" and not (entry.unreviewed or entry.archived)


def what_it_stops(entry: Entry) -> str | None:
    """A sentence on what a rule does once it is approved; None if it enforces nothing."""
    paths = path_patterns(entry)
    spared = [pattern[1:] for pattern in paths if pattern.startswith("!")]
    acts = [_running(words) for words in command_patterns(entry).values()]
    if covered := [pattern for pattern in paths if not pattern.startswith("!")]:
        exception = f", but for {' or '.join(spared)}" if spared else ""
        acts.append(f"writes to {' or '.join(covered)}{exception}")
    if entry.kind != "rule" or not entry.enforce or not acts:
        return None
    return _EFFECTS[entry.enforce].format(", or ".join(acts))


def _running(words: list[str]) -> str:
    program = "any program" if words[0] == "*" else words[0]
    if len(words) == 1:
        return f"runs {program}"
    return f"runs {program} with {', then '.join(words[1:])} among its arguments"


def _command_fault(pattern: str) -> str | None:
    if re.search(_NOT_ONE_COMMAND, re.sub(_QUOTED, "", pattern)):
        return "must be the words of one command, not a regular expression or a pipeline"
    if re.search(r"\xa0|(?<!\S)[–—]\w", pattern):
        return "has a no-break space or a long dash, as from a web page; type it again"
    try:
        words = shlex.split(pattern)
    except ValueError:
        return "has a quote that is not closed"
    if not "".join(words).strip("*.-"):
        return "would match every command"
    if not program_of(words[0]) or words[0].startswith("-") or re.search(r"[=\s]", words[0]):
        return "must start with a program's name"
    return None


def _readings(pattern: str) -> list[str]:
    """The globs that a path pattern stands for. Brackets that open a name may be part of it."""
    if "[" not in pattern and "\\" not in pattern:
        return [pattern]
    named = re.sub(_BRACKETED_NAME, lambda name: re.sub(r"[][]", r"\\\g<0>", name[0]), pattern)
    return list(filter(_is_glob, dict.fromkeys([pattern, named])))


def _is_glob(pattern: str) -> bool:
    import re2

    try:
        _compiled([pattern])
    except (ValueError, re.error, re2.error):
        return False
    return True


def _compiled(globs: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    # Python's own engine takes exponential time over a glob with many stars, and warns of `[[`.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return GitIgnoreSpec.from_lines(globs, backend="re2")


def _path_fault(pattern: str) -> str | None:
    if len(pattern) > _LONGEST_PATH:
        return f"is longer than {_LONGEST_PATH} characters"
    parts = pattern.removeprefix("!").strip("/").split("/")
    if not re.search(r"[^*?./]", pattern.removeprefix("!")) and pattern not in (".*", "**/.*"):
        return "would match every file"
    if "." in parts or ".." in parts or re.match(r"[~#^]|[A-Za-z]:[/\\]", pattern):
        return "must start at the project's root, without ./ or ../"
    if re.search(r"\{.*,.*\}", pattern):
        return "has braces; give each alternative as a pattern of its own"
    if re.search(r"\\(\w|$)|\n", pattern):
        return "must be on one line, with / between folders"
    if pattern.count("[") != pattern.count("]"):
        return "has a bracket that is not closed"
    if not _readings(pattern):
        return r"is no valid glob; write \[ and \] for brackets that are part of a name"
    return None
