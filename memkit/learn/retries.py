"""What an agent changed between a command that failed and the retry that worked."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from memkit.learn.runs import Run, program_at
from memkit.model.shell.command import name_of

_RETRIED_WITHIN = 8
_LONGEST_CHANGE = 4
# Their failures are answers, as "there is no such file" is, and they mend nothing.
_LOOKING = frozenset(
    [
        "cat",
        "cd",
        "diff",
        "echo",
        "file",
        "find",
        "grep",
        "head",
        "less",
        "ls",
        "printf",
        "pwd",
        "rg",
        "sed",
        "sleep",
        "sort",
        "stat",
        "tail",
        "tee",
        "test",
        "[",
        "tree",
        "true",
        "wc",
        "which",
    ]
)
_WRAPPERS = ("env", "sudo", "timeout", "time", "bash", "sh", "zsh", "xargs")
_CANNOT_RUN = re.compile(
    r"(?i)command not found|: not found|(?:invalid|illegal|unrecognized) option"
)
_VOLUME = re.compile(r"-[qvsx]+|--(?:quiet|verbose|silent|tb=\w+)")
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")


class Retry(NamedTuple):
    """A command that failed, and the one that then worked.

    `pattern` has the words that failed. `fix` is what took their place, was added to them, or was
    run before them; for `without`, it is empty.
    """

    pattern: str
    change: Literal["instead", "added", "before", "without"]
    fix: str
    failure: Run
    success: Run


def retries_in(runs: Sequence[Run]) -> Iterator[Retry]:
    for at, failure in enumerate(runs):
        if not (blamed := culprit(failure)):
            continue
        later = [run for run in runs[at + 1 : at + 1 + _RETRIED_WITHIN] if run.failed is False]
        for number, success in enumerate(later):
            if change := _change(blamed, failure, success):
                yield Retry(*change, failure, success)
                break
            if blamed in success.commands:
                if step := _preparation(blamed, failure, later[: number + 1]):
                    yield Retry(_joined(_opening(blamed)), "before", step, failure, success)
                break


def culprit(run: Run) -> list[str] | None:
    """The command of a line that its error is about."""
    commands = [words for words in run.commands if _program(words) not in _WRAPPERS]
    if not run.error or not commands:
        return None

    def blame(words: list[str]) -> tuple[bool, bool, bool]:
        is_named = _names(run.error, _program(words))
        has_named = any(_names(run.error, word) for word in _arguments(words))
        return is_named, _program(words) not in _LOOKING, has_named

    words = max(reversed(commands), key=blame)
    is_lost = _program(words) == "cd" and blame(words)[0]
    is_answer = _program(words) in _LOOKING and not is_lost and not _CANNOT_RUN.search(run.error)
    return None if is_answer else words


_Change = tuple[str, Literal["instead", "added", "without"], str]


def _change(failed: list[str], failure: Run, success: Run) -> _Change | None:
    if _program(failed) == "cd":
        return _other_folder(failed, failure, success)
    for words in success.commands:
        if change := _other_program(failed, words, failure.error):
            return change
    changes = (_other_arguments(failed, words, failure.error) for words in success.commands)
    return None if failed in success.commands else next(filter(None, changes), None)


def _other_folder(failed: list[str], failure: Run, success: Run) -> _Change | None:
    rest = failure.commands[failure.commands.index(failed) + 1 :]
    if not rest or rest[0] not in success.commands or failed in success.commands:
        return None
    moves = [words for words in success.commands if _program(words) == "cd"]
    pattern = _joined(failed)
    return (pattern, "instead", _joined(moves[0])) if moves else (pattern, "without", "")


def _other_program(failed: list[str], worked: list[str], error: str) -> _Change | None:
    """The same arguments after another start, such as `python3`, `uv run pytest` or `CI=1 npm`."""
    old, arguments = failed[: program_at(failed) + 1], _arguments(failed)
    new = _quiet(worked)[: len(_quiet(worked)) - len(arguments)]
    if [*new, *arguments] != _quiet(worked) or not 0 < len(new) <= _LONGEST_CHANGE:
        return None
    if new[: len(old)] == old or old[-len(new) :] == new:
        return None
    name = _program(failed)
    is_kin = any(name_of(word)[:3] == name[:3] for word in new)
    is_substitute = arguments and (
        _CANNOT_RUN.search(error)
        or (_SUBCOMMAND.fullmatch(arguments[0]) and _program(worked) not in _LOOKING)
    )
    if not is_kin and not is_substitute:
        return None
    same = min(_common(old, new), len(old) - 1)
    # A variable is usually for one task of a program, and a wrapper or a path for all of them.
    task = _opening(failed)[1:] if program_at(new) > same and new[-1] == old[-1] else []
    return _joined([*old[same:], *task]), "instead", _joined([*new[same:], *task])


def _other_arguments(failed: list[str], worked: list[str], error: str) -> _Change | None:
    """One stretch of arguments added, or dropped or replaced when the error had named it."""
    if _program(failed) != _program(worked):
        return None
    old, new = _arguments(failed), _arguments(worked)
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])
    gone, came = old[start : len(old) - end], new[start : len(new) - end]
    is_subcommand = len(came) == 1 and all(map(_SUBCOMMAND.fullmatch, [*gone, *came]))
    if max(len(gone), len(came)) > _LONGEST_CHANGE or (gone == old != [] and not is_subcommand):
        return None
    opening = _opening([_program(failed), *old[:start]])
    if not gone:
        is_option = came and came[0].startswith("--") and came[0] not in ("--help", "--version")
        return (_joined(opening), "added", _joined(came)) if is_option else None
    if not any(_names(error, word.lstrip("-")) for word in gone):
        return None
    option = [word for word in old[len(opening) - 1 : start][-1:] if word.startswith("-")]
    before, after = (_joined([*opening, *option, *words]) for words in (gone, came))
    return before, "instead", after


def _preparation(failed: list[str], failure: Run, later: list[Run]) -> str | None:
    """The one step that came between a failure and the same command's success."""
    commands = [words for run in later for words in run.commands]
    between = commands[: commands.index(failed)]
    steps = {
        _joined(_quiet(words))
        for words in between
        if _program(words) not in (*_LOOKING, *_WRAPPERS, "rm") and len(words) <= 6
        if words not in failure.commands and _opening(words) != _opening(failed)
    }
    return steps.pop() if len(steps) == 1 and _program(failed) != "cd" else None


def _opening(words: list[str]) -> list[str]:
    """A program with its subcommands, as in `npm run build` or `python -m pytest`."""
    arguments = _arguments(words)
    if arguments[:1] == ["-m"]:
        return [_program(words), *arguments[:2]]
    return [_program(words), *takewhile(_SUBCOMMAND.fullmatch, arguments[:2])]


def _program(words: list[str]) -> str:
    return name_of(words[program_at(words)])


def _arguments(words: list[str]) -> list[str]:
    return _quiet(words[program_at(words) + 1 :])


def _quiet(words: list[str]) -> list[str]:
    """Without the options that only change how much is printed."""
    return [word for word in words if not _VOLUME.fullmatch(word)]


def _common(one: list[str], other: list[str]) -> int:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return len([*same])


def _names(error: str, word: str) -> bool:
    return bool(word) and bool(re.search(rf"(?<![\w.]){re.escape(word)}(?![\w/]|\.\w)", error))


def _joined(words: list[str]) -> str:
    return " ".join(word if re.match(r"\w+=\S*$", word) else shlex.quote(word) for word in words)
