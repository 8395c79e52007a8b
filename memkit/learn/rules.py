"""Rules and notes from what a person told the agent, in the person's own words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memkit.learn.evidence import Candidate, Scope, fired, span
from memkit.learn.passages import Passage
from memkit.learn.sentences import Gist, forbidden_in, sentences_in
from memkit.model.names import GLOBAL
from memkit.model.text import counted

_QUOTED = 3
# A command in backticks, or all the rest of the phrase.
_COMMAND = re.compile(
    r"(?:(?:ever )?(?:run|use|call)(?:n?ing)? )?(?:`([^`]+)`|([\w-]+(?: [\w.-]+)*?)$)"
)


class _Saying(NamedTuple):
    source: str
    time: str
    kind: str
    text: str


def rules(scope: Scope, turns: list[Passage]) -> Iterator[Candidate]:
    """From turns that come newest first."""
    sayings = [
        _Saying(turn.source, turn.time, *sentence)
        for turn in reversed(turns)
        for sentence in sentences_in(turn.text)
    ]
    for alike in _agreeing(sayings, scope):
        sessions = len({saying.source for saying in alike})
        projects = sorted({scope.projects[saying.source] for saying in alike})
        project = projects[0] if len(projects) == 1 else GLOBAL
        words = alike[0]
        when = span(saying.time for saying in alike)
        wordings = {saying.text: saying.time for saying in alike if saying.text != words.text}
        evidence = [
            f"The user said so in {counted(sessions, 'session')}, {when}.",
            *[f"{time[:10]}: “{text}”" for text, time in wordings.items()][:_QUOTED],
        ]
        patterns = dict(_patterns(words.text, project, scope)) if words.kind == "rule" else {}
        gist = Gist.of(alike[-1].text)
        yield Candidate(
            key=f"said {sorted(gist.words)} {sorted(gist.negated)}",
            project=project,
            kind=words.kind,
            title=words.text,
            lesson="",
            evidence=[*evidence, *patterns.values()],
            commands=list(patterns),
            sessions=sessions,
            last=alike[0].time,
            seen_in=projects,
        )


def _agreeing(sayings: list[_Saying], scope: Scope) -> list[list[_Saying]]:
    """Groups that say the same, newest first. What was later undone in its project is left out."""
    groups: list[tuple[Gist, list[_Saying]]] = []
    by_word: dict[str, list[int]] = defaultdict(list)
    for saying in reversed(sayings):
        gist, project = Gist.of(saying.text), scope.projects[saying.source]
        near = [groups[n] for n in sorted({n for word in gist.words for n in by_word[word]})]
        if any(
            later.contradicts(gist) and project in (scope.projects[one.source] for one in group)
            for later, group in near
        ):
            continue
        if same := next((group for later, group in near if later.agrees_with(gist)), None):
            same.append(saying)
            continue
        for word in gist.words:
            by_word[word].append(len(groups))
        groups.append((gist, [saying]))
    return [group for _, group in groups]


def _patterns(text: str, project: str, scope: Scope) -> Iterator[tuple[str, str]]:
    """The commands that a sentence forbids and an agent has run, each with how often."""
    for phrase in forbidden_in(text):
        if named := _COMMAND.match(phrase):
            pattern = named[1] or named[2]
            firings = [
                firing
                for firing in scope.firings([pattern])
                if project in (GLOBAL, scope.projects[firing.source])
            ]
            if firings:
                yield pattern, fired([pattern], firings)
