"""Other ways to type what a pattern names, to show a person what a rule covers."""

import shlex
from collections.abc import Iterator, Sequence

from memkit.model.shell.command import Command, grammar_of
from memkit.model.shell.line import read_line
from memkit.model.shell.pattern import Pattern, covers

_MODULES = ("pip", "pytest", "poetry", "coverage")


def spellings(pattern: Pattern, rule: Sequence[Pattern]) -> list[list[str]]:
    """The least obvious first. Each is tried, so that none is named which the rule lets by."""
    if any("*" in word for word in pattern.words):
        return []
    others = dict.fromkeys(map(tuple, _candidates(pattern.words, pattern.command)))
    return [
        list(words)
        for words in others
        if list(words) != pattern.words
        and any(covers(rule, command) for command in read_line(shlex.join(words)).commands)
    ]


def _candidates(words: list[str], command: Command) -> Iterator[list[str]]:
    grammar, subcommands = command.grammar, grammar_of(command.program).commands
    if command.program in _MODULES:
        yield ["python", "-m", command.program, *words[1:]]
    if command.program in ("python", "pip"):
        yield [f"{command.program}3", *words[1:]]
    for at, word in enumerate(words[1:8], 1):
        alternatives = []
        if at == 1 and word in subcommands:
            same = [[one] for one in subcommands if subcommands[one] == subcommands[word]]
            alternatives = [command.subcommand, *same]
        elif word in grammar.means:
            alternatives = [grammar.means[word].split()]
        elif name := grammar.names.get(word):
            alternatives = [[one] for one in grammar.names if grammar.names[one] == name]
        elif word[:1] == "-" and word[1:].isalpha() and len(word) > 2 and grammar.is_cluster(word):
            named = [grammar.name_of(f"-{letter}") for letter in word[1:]]
            alternatives = [[f"-{word[:0:-1]}"], named]
        yield from ([*words[:at], *other, *words[at + 1 :]] for other in alternatives)
    if grammar.operands == "refspecs" and words[2:] in (["-f"], ["--force"]):
        yield [*words[:2], "origin", "+main"]
    yield ["sudo", *words]
