"""Rules and notes from what a person told the agent, in the person's own words."""

import re
from collections import defaultdict
from collections.abc import Iterator

from memkit.learn.evidence import Candidate, Scope, fired, span
from memkit.learn.history import Saying
from memkit.learn.sentences import Gist, forbidden_in
from memkit.model.names import GLOBAL
from memkit.model.text import counted

_QUOTED = 3
# A command in backticks, or all the rest of the phrase.
_COMMAND = re.compile(
    r"(?:(?:ever )?(?:run|use|call)(?:n?ing)? )?(?:`([^`]+)`|([\w-]+(?: [\w.-]+)*?)$)"
)


def rules(scope: Scope, *, has_judge: bool) -> Iterator[Candidate]:
    sayings = [one for one in scope.history.sayings(scope.since) if one.source in scope.projects]
    for alike in _agreeing(sayings, scope):
        sessions = len({saying.source for saying in alike})
        lasting = [saying for saying in alike if saying.kind != "correction"]
        needs_judge = not lasting and sessions < 2
        if needs_judge and not has_judge:
            continue
        projects = sorted({scope.projects[saying.source] for saying in alike})
        project = projects[0] if len(projects) == 1 else GLOBAL
        words = (lasting or alike)[0]
        when = span(saying.time for saying in alike)
        wordings = {saying.text: saying.time for saying in alike if saying.text != words.text}
        evidence = [
            f"The user said so in {counted(sessions, 'session')}, {when}.",
            *[f"{time[:10]}: “{text}”" for text, time in wordings.items()][:_QUOTED],
        ]
        patterns = dict(_patterns(words.text, project, scope)) if words.kind != "fact" else {}
        gist = Gist.of(alike[-1].text)
        yield Candidate(
            key=f"said {sorted(gist.words)} {sorted(gist.negated)}",
            project=project,
            kind="note" if words.kind == "fact" else "rule",
            title=words.text,
            lesson="",
            evidence=[*evidence, *patterns.values()],
            commands=list(patterns),
            sessions=sessions,
            last=alike[0].time,
            seen_in=projects,
            needs_judge=needs_judge,
        )


def _agreeing(sayings: list[Saying], scope: Scope) -> list[list[Saying]]:
    """Groups that say the same, newest first. What was later undone in its project is left out."""
    groups: list[tuple[Gist, list[Saying]]] = []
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
