"""Lessons from the failures that recur across sessions, with what then worked."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from memkit.learn.evidence import Candidate, Firing, Scope, code, fired, span
from memkit.learn.history import Fix
from memkit.learn.retries import culprit
from memkit.learn.runs import error_kind
from memkit.model.limits import TITLE_CHARACTERS
from memkit.model.names import GLOBAL
from memkit.model.text import counted, one_line

_K = TypeVar("_K")
# Among many sessions, two alike are chance.
_MANY_SESSIONS = 50
_LEAST_FAILING_SHARE = 0.15
_LEAST_HELPED_SHARE = 0.15
_QUIET_SHARE = 0.2
_PROJECTS_FOR_GLOBAL = 3
# For what fails in most sessions that run it, and for what fails in some.
_TITLES = {
    "instead": ("Run {fix}, not {pattern}", "If {pattern} fails, run {fix}"),
    "added": ("Add {fix} to {pattern}", "If {pattern} fails, add {fix}"),
    "before": ("Run {fix} before {pattern}", "If {pattern} fails, run {fix} first"),
    "without": (
        "Check where the shell is before {pattern}: it may be there already",
        "If {pattern} fails, the shell may be there already",
    ),
}
_REMEDIES = {
    "instead": "with {fix} in its place",
    "added": "with {fix} added",
    "before": "after {fix}",
    "without": "without it",
}


def lessons(scope: Scope) -> Iterator[Candidate]:
    """One for each pattern and project, or one for all projects where it fails in several."""
    fixes = [fix for fix in scope.history.fixes(scope.since) if fix.source in scope.projects]
    sessions = Counter(scope.projects.values())
    for own in _grouped(fixes, lambda fix: _one_spelling(fix.pattern)).values():
        if _sessions(own) < 2:
            continue
        firings = scope.firings(dict.fromkeys(fix.pattern for fix in own))
        by_project = _grouped(own, lambda fix: scope.projects[fix.source])
        is_general = len(by_project) >= _PROJECTS_FOR_GLOBAL
        if is_general and (lesson := _lesson(GLOBAL, own, firings, sessions.total())):
            yield lesson._replace(seen_in=list(by_project))
            continue
        for project, here in by_project.items():
            near = [firing for firing in firings if scope.projects[firing.source] == project]
            if lesson := _lesson(project, here, near, sessions[project]):
                yield lesson._replace(seen_in=[project])


def _lesson(
    project: str, fixes: list[Fix], firings: list[Firing], sessions: int
) -> Candidate | None:
    least = 3 if sessions >= _MANY_SESSIONS else 2
    alike = _grouped(fixes, lambda fix: (fix.change, fix.fix, error_kind(fix.error)))
    recurring = [fix for group in alike.values() if _sessions(group) >= least for fix in group]
    errors = _commonest(recurring, lambda fix: error_kind(fix.error))
    kinds = {error_kind(group[0].error) for group in errors}
    failures = [
        firing
        for firing in firings
        if error_kind(firing.run.error) in kinds and culprit(firing.run) in firing.commands
    ]
    if not failures or not _is_likely_to_fail(failures, firings):
        return None
    if _sessions(recurring) < _LEAST_HELPED_SHARE * _sessions(failures):
        return None  # What worked so seldom is not the remedy.
    remedies = _commonest(recurring, lambda fix: (fix.change, fix.fix))[:2]
    patterns = [group[0].pattern for group in _commonest(fixes, lambda fix: fix.pattern)]
    best, pattern = remedies[0][-1], patterns[0]
    texts = {_one_spelling(group[-1].error)[:40]: group[-1].error for group in errors[1::-1]}
    said = ", or with ".join(map(code, reversed(texts.values())))
    worked = ", or ".join(_REMEDIES[g[0].change].format(fix=code(g[0].fix)) for g in remedies)
    times = [failure.run.time for failure in failures]
    evidence = [
        f"It failed so in {counted(_sessions(failures), 'session')}, {span(times)}, "
        f"and such a retry worked in {_sessions(recurring):,}.",
        *(
            f"{fix.time[:10]}: {code(fix.failed)} failed, then {code(fix.worked)} worked."
            for fix in (
                min(group, key=lambda fix: len(fix.failed + fix.worked)) for group in remedies
            )
        ),
        fired(patterns, firings),
    ]
    is_usual = 2 * _sessions(failures) >= _sessions(firings)
    title = _TITLES[best.change][not is_usual].format(fix=code(best.fix), pattern=code(pattern))
    title = one_line(title, TITLE_CHARACTERS)
    lesson = f"{code(pattern)} has failed with {said}. The same command then worked {worked}."
    key, count = f"command {_one_spelling(pattern)}", _sessions(failures)
    return Candidate(key, project, "lesson", title, lesson, evidence, patterns, count, max(times))


def _is_likely_to_fail(failures: list[Firing], firings: list[Firing]) -> bool:
    """In enough of the sessions that run it, and not only long ago: it may have been mended."""
    last = failures[-1].run.time
    failed, ran = _sessions(failures), _sessions(firings)
    since = ran - _sessions([firing for firing in firings if firing.run.time <= last])
    # At its earlier rate it would have failed more than three times since. Sessions come in runs
    # of like work, so a long record also needs a long quiet.
    is_mended = since * failed / (ran - since) > 3 and since >= _QUIET_SHARE * ran
    return failed >= _LEAST_FAILING_SHARE * ran and not is_mended


def _one_spelling(text: str) -> str:
    """`./docs` and `docs/` as `docs`."""
    return re.sub(r"(?<= )\./(?=\w)|(?<=\w)/(?= |$)", "", text)


def _sessions(found: Sequence[Fix | Firing]) -> int:
    return len({one.source for one in found})


def _grouped(fixes: list[Fix], key: Callable[[Fix], _K]) -> dict[_K, list[Fix]]:
    groups = defaultdict(list)
    for fix in fixes:
        groups[key(fix)].append(fix)
    return groups


def _commonest(fixes: list[Fix], key: Callable[[Fix], object]) -> list[list[Fix]]:
    return sorted(
        _grouped(sorted(fixes, key=lambda fix: fix.time), key).values(), key=_sessions, reverse=True
    )
