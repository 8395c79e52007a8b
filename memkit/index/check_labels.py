"""The labels by which a tool call finds the checks that it concerns."""

import json
from collections.abc import Iterable, Iterator

from memkit.index.triggers import (
    AWAITED,
    CHECK,
    CHECKED_COMMAND,
    CHECKED_PATH,
    command_labels,
    fixed_pieces,
)
from memkit.model.checks import CONTENT_KINDS, STOP, Check
from memkit.model.patterns import command_rule, scope_patterns


def check_labels(checks: Iterable[Check]) -> Iterator[tuple[str, str]]:
    for check in checks:
        yield CHECK, check.kind
        held = {"passed": check.before, "command": check.pattern}.get(check.kind, "git commit")
        if held != STOP:
            yield from ((CHECKED_COMMAND, one) for one in command_labels(command_rule([held])))
        if check.kind in (*CONTENT_KINDS, "frozen"):
            pieces = fixed_pieces(list(scope_patterns(check.within))) or [""]
            yield from ((CHECKED_PATH, piece) for piece in pieces)
        if check.kind == "passed":
            for one in command_rule(check.awaited):
                yield AWAITED, f"{one.key[0]}\n{json.dumps(one.words)}"
