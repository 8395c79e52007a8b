"""Proving that a check works before it is stored: its patterns compile, and its examples hold."""

import re
from collections.abc import Callable, Collection, Iterator

from memkit.checks.findings import Edit, Work, covers, findings, lacks, occurrences
from memkit.checks.patterns import LANGUAGES, REGEX_KINDS, fixed_parts, regex
from memkit.model import patterns
from memkit.model.checks import STOP, Check, read_check
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.shell import pattern as shell
from memkit.model.shell.command import Command, succeeded
from memkit.model.text import one_line

# A model's pattern is trusted only once it has been seen to catch one text and spare another.
_NEED_EXAMPLES = (*REGEX_KINDS, "forbid_code")
_MEND = "mend the pattern or the example"
_HINTS = {
    "frozen": f"{_MEND}, which is a file's path",
    "also": f"{_MEND}, which names the files of a change: 'api.py CHANGELOG.md'",
    "passed": f"{_MEND}, which is a command line that follows an edit: 'make lint && git commit'",
    "command": f"{_MEND}, which is a command line on such a branch",
}


def faults(
    entry: Entry, *, needs_examples: bool = False, known: Collection[Check] = ()
) -> Iterator[InvalidInput]:
    """All that keeps an entry's trigger from doing what it says. `known` checks are left alone."""
    yield from patterns.faults(entry)
    for number, given in enumerate(entry.checks, 1):
        try:
            if (check := read_check(given)) not in known:
                prove(check, needs_examples=needs_examples)
        except InvalidInput as fault:
            place = f"check {number}: " if len(entry.checks) > 1 else ""
            yield InvalidInput(place + fault.message, hint=fault.hint)


def prove(check: Check, *, needs_examples: bool = False) -> None:
    """Raise `InvalidInput` for a check that could not work, or that fails its own examples."""
    for fault in patterns.check_faults(check):
        raise fault
    if check.kind in REGEX_KINDS:
        _prove_regex(check)
    if check.unless:
        _prove_regex(Check("unless", check.unless))
    if check.kind == "forbid_code" and not fixed_parts(check.pattern):
        raise InvalidInput(f"the code pattern '{check.pattern}' would match all code")
    if needs_examples and check.kind in _NEED_EXAMPLES and not (check.bad and check.good):
        raise InvalidInput(
            f"a {check.kind} check needs examples",
            hint="give `bad` one that it must catch, and `good` a similar one that it must not",
        )
    # A code pattern has to work in one of the languages that its files can be in.
    judges = _judges(check)
    failures = [_fault(check, is_broken) for is_broken in judges]
    if all(failures):
        raise InvalidInput(failures[0], hint=_HINTS.get(check.kind, _MEND))
    if check.kind == "forbid_code" and not check.bad:
        filled = re.sub(r"\$+[A-Z_][A-Z0-9_]*|\$\$\$", "x", check.pattern)
        if not _is_balanced(filled) or not any(is_broken(filled) for is_broken in judges):
            raise InvalidInput(
                f"the code pattern '{check.pattern}' does not seem to be one piece of code",
                hint="write it whole, as in print($$$), or give `bad` an example that it matches",
            )


def _is_balanced(code: str) -> bool:
    return all(
        code.count(opening) == code.count(closing) for opening, closing in ("()", "[]", "{}")
    )


def _prove_regex(check: Check) -> None:
    compiled = regex(check.pattern)
    if "\b" in check.pattern:
        raise InvalidInput(
            r"the regular expression holds a backspace, which is what \b means in double quotes",
            hint=r"put it in single quotes, or write \\b",
        )
    if check.kind == "forbid" and re.search(r"\n|(?<!\\)\\n(?![^\[]*\])", check.pattern):
        raise InvalidInput(
            f"'{check.pattern}' holds a line end, but forbid looks at one line at a time",
            hint="use forbid_code for code that spans lines",
        )
    if all(map(compiled.search, (b"", b"x", b"Any 2 words, or " * 99))):
        raise InvalidInput(f"the regular expression '{check.pattern}' would match every text")


def _fault(check: Check, is_broken: Callable[[str], bool]) -> str:
    for name, examples in (("bad", check.bad), ("good", check.good)):
        for example in examples:
            if is_broken(example) != (name == "bad"):
                does = "lets through" if name == "bad" else "stops"
                return f"the {check.kind} check {does} its {name} example: {one_line(example, 200)}"
    return ""


def _judges(check: Check) -> list[Callable[[str], bool]]:
    """Ways to say whether an example breaks the check. `_HINTS` say what an example is."""
    if check.kind in ("passed", "command"):
        return [lambda line: is_broken_by_line(check, line)]
    if check.kind == "require":
        return [lambda text: lacks(check, text.encode(errors="replace"))]
    if check.kind in ("forbid", "forbid_code"):
        return [
            lambda text, name=name: bool(occurrences(check, name, text.encode(errors="replace")))  # type: ignore[misc]
            for name in (_file_names(check) if check.kind == "forbid_code" else ["example"])
        ]

    def is_broken(text: str) -> bool:
        edits = [Edit(path, b"", b"\n") for path in text.replace(",", " ").split()]
        return bool(findings([check], Work(edits, text)))

    return [is_broken]


def is_broken_by_line(check: Check, text: str) -> bool:
    """For `passed`, the command line follows an edit; for `command`, it runs on such a branch."""
    from memkit.model.shell.line import read_line

    def runs(pattern: str, command: Command) -> bool:
        return shell.covers(patterns.command_rule([pattern]), command)

    line = read_line(text)
    if check.kind == "command":
        return any(runs(check.pattern, command) for command in line.commands)
    held = [command.after for command in line.commands if runs(check.before, command)]
    awaited = patterns.command_rule(check.awaited)
    return not all(
        any(one.is_run_by(command) for command in succeeded(earlier) for one in awaited)
        for earlier in ([line.passed] if check.before == STOP else held)
    )


def _file_names(check: Check) -> list[str]:
    """A file's name for each language that the check can meet."""
    named = [one for one in patterns.scope_patterns(check.within) if not one.startswith("!")]
    endings = [re.search(r"\.([^./]+)$", one) for one in named]
    suffixes = list(LANGUAGES)
    if named and all(endings):
        suffixes = [
            s for s in suffixes if any(e and covers([f"*.{e[1]}"], f"a.{s}") for e in endings)
        ]
    if not suffixes:
        raise InvalidInput(
            f"forbid_code cannot parse {', '.join(named)}", hint="use forbid for such files"
        )
    languages = {LANGUAGES[suffix] for suffix in suffixes}
    usual = {language: suffix for suffix, language in LANGUAGES.items() if language in languages}
    # A component's example may be given with its tags, or as plain code.
    names = [*usual.values(), *{"vue", "svelte", "ipynb"}.intersection(suffixes)]
    return [f"example.{suffix}" for suffix in names]
