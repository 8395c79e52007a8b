"""Which approved rules a tool call would break."""

from functools import partial

from memkit.calls.paths import paths_from
from memkit.calls.targets import ToolCall
from memkit.index import triggers
from memkit.recall.answers import Breach
from memkit.recall.moments import Matcher


def pattern_breaches(matcher: Matcher, call: ToolCall) -> list[Breach]:
    """The rules whose `commands` or `paths` cover a call. Paths count where they are written."""
    matches = []
    for everything, target in matcher.by_target(call):
        rules = everything.of_rules()
        matches += [*rules.for_patterns(target.commands), *rules.for_files(target.written)]
    if not matches:
        return []
    from memkit.model.patterns import is_enforced, path_matches, path_patterns

    return [
        Breach(entry, entry.enforce, [f"This would change {match.path}."] if match.path else [])
        for match in matches
        if (entry := match.entry).enforce
        and is_enforced(entry)
        and (not match.path or path_matches(path_patterns(entry), match.path))
    ]


def check_breaches(matcher: Matcher, call: ToolCall) -> list[Breach]:
    """The rules with a check that a call would break."""
    breaches: list[Breach] = []
    for own, target in matcher.by_target(call):
        written = paths_from(target.root, target.edits)
        rows = partial(triggers.for_checks, commands=target.commands, written=written)
        if rules := own.of_rules().find(rows):
            from memkit.conversations.changes import changes_at
            from memkit.recall.checking import Checker

            checker = Checker(rules, target.root, changes_at(own.view, target.root))
            breaches += checker.before(call, target)
    return breaches
