"""What a rule would do in a repository: to today's code, and to recent commits."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import NamedTuple, TypeVar

from memkit.checks.changes import edits_of
from memkit.checks.findings import Edit, Work, covered, findings
from memkit.git.objects import Blob, Delta, list_tree, parse_delta
from memkit.git.runner import Git, as_text
from memkit.model.checks import FORBIDDING_KINDS, Check
from memkit.model.errors import GitError

_T = TypeVar("_T")

COMMITS = 200
# A reviewer waits for this. In a huge repository, each part ends early and says how far it came.
_SECONDS = 3.0
_FILES_AT_ONCE = 200
_COMMITS_AT_ONCE = 25
_READERS = 2
_OF_CALLS = ("passed", "command")


class Place(NamedTuple):
    path: str
    line: int | None
    text: str


class Stopped(NamedTuple):
    commit: str
    subject: str


class Today(NamedTuple):
    """The lines that match in the `read` of all the `files` that the checks look into."""

    files: int
    read: int
    matches: list[Place]


class Past(NamedTuple):
    """Which of so many recent `commits` break a check, the latest first."""

    commits: int
    stopped: list[Stopped]


class Outcome(NamedTuple):
    """A part is None if no check bears on it, or the clone lacks the files for it.

    `unmatched` are the lists of path patterns that cover no file.
    """

    today: Today | None
    past: Past | None
    unmatched: list[Sequence[str]]


class _Commit(NamedTuple):
    id: str
    message: str
    deltas: list[Delta]


def try_checks(git: Git, head: str, checks: Sequence[Check], paths: Sequence[str] = ()) -> Outcome:
    """`paths` are the patterns of the files that the rule keeps an agent from writing."""
    files = list_tree(git, head)
    scopes = [tuple(paths), *(scope for check in checks for scope in (check.within, check.also))]
    unmatched: list[Sequence[str]] = [
        scope for scope in dict.fromkeys(scopes) if scope and not covered(scope, files)
    ]
    today = past = None
    if content := [check for check in checks if check.kind in FORBIDDING_KINDS]:
        with suppress(GitError):
            today = _today(git, content, files)
    if of_commits := [check for check in checks if check.kind not in _OF_CALLS]:
        with suppress(GitError):
            past = _past(git, of_commits, _recent(git, head))
    return Outcome(today, past, unmatched)


def _today(git: Git, checks: list[Check], tree: dict[str, Blob]) -> Today:
    paths = {path for check in checks for path in covered(check.within, tree)}
    files = [Delta(path, None, tree[path]) for path in sorted(paths)]
    read, matches = 0, []
    for some, [edits] in _in_time(
        files, _FILES_AT_ONCE, lambda some: edits_of(git, checks, [some])
    ):
        matches += [Place(*found[1:]) for found in findings(checks, Work(edits))]
        read += len(some)
    return Today(len(files), read, sorted({place[:2]: place for place in matches}.values()))


def _past(git: Git, checks: list[Check], commits: list[_Commit]) -> Past:
    def read(some: list[_Commit]) -> list[list[Edit]]:
        return edits_of(git, checks, [commit.deltas for commit in some])

    tried, stopped = 0, []
    for some, changes in _in_time(commits, _COMMITS_AT_ONCE, read):
        stopped += [
            Stopped(commit.id, commit.message.strip().partition("\n")[0])
            for commit, edits in zip(some, changes, strict=True)
            if findings(checks, Work(edits, commit.message))
        ]
        tried += len(some)
    return Past(tried, stopped)


def _in_time(
    items: list[_T], size: int, read: Callable[[list[_T]], list[list[Edit]]]
) -> Iterator[tuple[list[_T], list[list[Edit]]]]:
    """Some items at a time, with their edits. git reads the next while these are judged."""
    end = monotonic() + _SECONDS
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    with ThreadPoolExecutor(_READERS) as pool:
        coming = deque(pool.submit(read, some) for some in batches[:_READERS])
        for at, some in enumerate(batches, _READERS):
            coming.extend(pool.submit(read, later) for later in batches[at : at + 1])
            yield some, coming.popleft().result()
            if monotonic() > end:
                return


def _recent(git: Git, head: str) -> list[_Commit]:
    """Without merges, nor a first commit, which in a shallow clone seems to add all there is."""
    which = (f"-{COMMITS}", "--min-parents=1", "--max-parents=1", head, "--")
    shape = ("-z", "--raw", "--no-renames", "--no-abbrev", "--no-notes", "--format=%H%n%B")
    parts = iter(as_text(git.run("log", *shape, *which)).split("\0")[:-1])
    commits: list[_Commit] = []
    for part in parts:
        if part.startswith((":", "\n:")):
            commits[-1].deltas.append(parse_delta(part, next(parts)))
        else:
            id_, _, message = part.encode(errors="replace").decode().partition("\n")
            commits.append(_Commit(id_, message, []))
    return commits
