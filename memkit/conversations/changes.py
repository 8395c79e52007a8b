"""What an agent has changed in a checkout, told apart from what a person changed there.

A file that last changed before the session, or between two of its turns, is the person's. The log
keeps a checksum for each of its lines, so those stay the person's if the agent goes on to edit it.
"""

import os
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memkit.conversations.passes import passed_at
from memkit.git.locate import Checkout, checkout_at
from memkit.git.objects import Blob, Delta, diff_trees
from memkit.git.refs import is_ancestor, resolve
from memkit.git.runner import Git
from memkit.git.work_in_progress import (
    HeadMove,
    commit_seconds,
    differing_from,
    head_moves,
    incoming_commits,
    merged_by_git,
    paths_in_commits,
    uncommitted_files,
)
from memkit.model.errors import GitError, StateError
from memkit.model.shell.pattern import Pattern
from memkit.repo.event_log import BASELINE, TURN_END, TURN_START, EventLog
from memkit.repo.stamp import file_stamp
from memkit.view import View

# Beyond these, only a file's stamp is kept, and none of its lines is held against the agent.
_LARGEST_FILE = 1 << 20
_MOST_BYTES = 4 << 20


class Commits(NamedTuple):
    """A run of commits, as what it changed in each of its parents.

    `branch` is one that ends with them, if the checkout has left it.
    """

    sides: list[list[Delta]]
    branch: str | None


class Changes:
    """One client session's work in one checkout. Paths are from the checkout's top."""

    def __init__(self, log: EventLog, session: str, checkout: Checkout) -> None:
        self.checkout = checkout
        self.git = Git(checkout.root)
        self._log = log
        self._session = session
        self._key = f"{session} {checkout.root}"
        self._room = _MOST_BYTES

    @cached_property
    def uncommitted(self) -> dict[str, Blob | None]:
        """The agent's files that differ from HEAD, each with what HEAD has."""
        own = self.own(self.status)
        return {path: blob for path, blob in self.status.items() if path in own}

    @cached_property
    def latest(self) -> dict[str, Blob | None]:
        """`uncommitted`, and this turn's commits since HEAD last moved in another way."""
        moves = self._runs[-1]
        deltas = diff_trees(self.git, moves[0].old, moves[-1].new) if moves else []
        own = self.own(delta.path for delta in deltas)
        return self.uncommitted | {path: old for path, old, _ in deltas if path in own}

    def earlier(self) -> Iterator[Commits]:
        """This turn's commits before those."""
        for moves in filter(None, self._runs[:-1]):
            tip = moves[-1].new
            parents = [moves[0].old, *[f"{tip}^2"] * moves[-1].is_merge]
            if branch := self._left_at(tip):
                parents += filter(None, [self.fork_point(f"refs/heads/{branch}"), *self.incoming])
            yield Commits([diff_trees(self.git, parent, tip) for parent in parents], branch)

    @cached_property
    def incoming(self) -> list[str]:
        """What is being merged, and others' commits that were squashed in this turn."""
        own = {move.new for move in chain(*self._runs)}
        return [*self._under_way, *sorted(set(self._baseline.get("squashed", ())) - own)]

    def fork_point(self, ref: str | None = None) -> str | None:
        from memkit.view.teams.branch import fork_point

        return fork_point(self.git, self.checkout.git_dir, ref)

    def was_persons(self, path: str) -> bool:
        return path in self._baseline["files"]

    @cached_property
    def paths(self) -> list[str]:
        """All that the agent has changed, even if it was rebased since or a person touched it."""
        own = self._note_own()
        changed = dict.fromkeys(self._recent)
        if own - changed.keys():
            changed |= dict.fromkeys(self._committed_in(self._moves))
        return [path for path in changed if path in own]

    @contextmanager
    def reading_status(self) -> Iterator[None]:
        """Have git look at the files, while the caller does other work."""

        def read() -> object:
            with suppress(GitError):  # Whoever needs the status meets this again.
                return self.status
            return None

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        yield
        reader.join()

    def passed_at(self, command: Pattern) -> int:
        return passed_at(self._log, self._session, str(self.checkout.root), command)

    def in_this_turn(self) -> set[str]:
        starts = [ns for kind, ns in self._turns if kind == TURN_START.name]
        own = self._note_own().intersection(self._recent)
        return {path for path in own if starts and self.changed_at(path) >= starts[-1]}

    def note_persons_work(self) -> None:
        """As a turn starts, since a script may then change the very files that they left."""
        self._note_own()
        self._save(turn=len(head_moves(self.checkout)), squashed=[])

    def own(self, paths: Iterable[str]) -> set[str]:
        """Those of some changed files that are not as a person left them."""
        files, own = dict(self._baseline["files"]), set()
        for path in paths:
            if self._is_outside_turns(self.changed_at(path)):
                files[path] = self._fingerprint(path)
            elif path not in files or files[path] != self._fingerprint(path):
                own.add(path)
        self._save(files=files)
        return own

    def is_persons(self, path: str, line: int | None, content: bytes | None = None) -> bool:
        """Whether a person's uncommitted version of a file had this line, or may have had.

        The line is of `content`, or else of the file as it is now.
        """
        kept = self._baseline["files"].get(path, [])
        if not line or isinstance(kept, str):
            return bool(line)
        if not (kept or self._moved_lines):
            return False
        lines = (content or (self.checkout.root / path).read_bytes()).split(b"\n")
        checksum = _checksum(b"".join(lines[line - 1 : line]))
        return checksum in kept or checksum in self._moved_lines

    def changed_at(self, path: str) -> int:
        """In nanoseconds. A file that is gone has the time of the folder that it was in."""
        file = self.checkout.root / path
        status = os.lstat(next(one for one in (file, *file.parents) if os.path.lexists(one)))
        # A move or a copy may keep the first of these, and an archive may set it in the future.
        times = (status.st_mtime_ns, status.st_ctime_ns)
        return max((one for one in times if one <= time.time_ns()), default=status.st_ctime_ns)

    @cached_property
    def status(self) -> dict[str, Blob | None]:
        """All files that differ from HEAD, whoever changed them, unless a merge brings them."""
        files = uncommitted_files(self.git)
        for commit in self._under_way:
            theirs = {delta.path for delta in diff_trees(self.git, "HEAD", commit)}
            theirs -= differing_from(self.git, commit)
            files = {path: blob for path, blob in files.items() if path not in theirs}
        return files

    @cached_property
    def _moved_lines(self) -> set[int]:
        """The lines of the person's files that are gone, and so may be under another name."""
        files, root = self._baseline["files"].items(), self.checkout.root
        gone = (kept for path, kept in files if not os.path.lexists(root / path))
        return {checksum for kept in gone if isinstance(kept, list) for checksum in kept}

    @cached_property
    def _under_way(self) -> list[str]:
        commits = incoming_commits(self.git, self.checkout)
        # Once it is committed, nothing in git tells a squash from other work.
        if commits and (self.checkout.git_dir / "SQUASH_MSG").exists():
            older = (one for one in commits if commit_seconds(self.git, one) <= self._start / 1e9)
            self._save(squashed=list({*self._baseline.get("squashed", ()), *older}))
        return commits and commits + merged_by_git(self.git)

    @cached_property
    def _runs(self) -> list[list[HeadMove]]:
        """This turn's commits, parted wherever HEAD moved in another way. A merge stands alone."""
        runs: list[list[HeadMove]] = [[]]
        for move in self._moves[max(self._baseline.get("turn", 0) - self._baseline["moves"], 0) :]:
            if move.is_commit and not move.is_merge:
                runs[-1].append(move)
            elif move.old != move.new:
                runs += [[move] * move.is_merge, []]
        return runs

    @cached_property
    def _turns(self) -> list[tuple[str, int]]:
        events = self._log.events(TURN_START, TURN_END, conversation=self._session)
        return [(event.kind, event.value) for event in events]

    @cached_property
    def _start(self) -> int:
        return next((ns for kind, ns in self._turns if kind == TURN_START.name), time.time_ns())

    @cached_property
    def _baseline(self) -> dict[str, Any]:
        if known := self._log.get(BASELINE, self._key):
            return known
        earlier = sum(move.seconds <= self._start // 10**9 for move in head_moves(self.checkout))
        return {"moves": earlier, "files": {}, "own": []}

    @cached_property
    def _moves(self) -> list[HeadMove]:
        return head_moves(self.checkout)[self._baseline["moves"] :]

    @cached_property
    def _recent(self) -> list[str]:
        """The files that are uncommitted, or were committed since the latest turn began."""
        return [*self.status, *self._committed_in(chain(*self._runs))]

    def _note_own(self) -> set[str]:
        """The agent's files so far, which are kept because a switch or a rebase resets times."""
        own = self.own(self._recent) | set(self._baseline["own"])
        self._save(own=sorted(own))
        return own

    def _committed_in(self, moves: Iterable[HeadMove]) -> list[str]:
        commits = [move.new for move in moves if move.is_commit]
        return paths_in_commits(self.git, commits) if commits else []

    def _left_at(self, commit: str) -> str | None:
        """The branch that the checkout left at a commit, if only that branch still has it."""
        for name in filter(None, (move.left_branch for move in self._moves if move.old == commit)):
            if resolve(self.git, f"refs/heads/{name}") == commit:
                return None if is_ancestor(self.git, commit, "HEAD") else name
        return None

    def _is_outside_turns(self, ns: int) -> bool:
        return ns < self._start or any(
            (one, other) == (TURN_END.name, TURN_START.name) and end < ns < start
            for (one, end), (other, start) in pairwise(self._turns)
        )

    def _fingerprint(self, path: str) -> list[int] | str:
        """The checksums of a file's lines; none if it is gone."""
        file = self.checkout.root / path
        if not os.path.lexists(file):
            return []
        with suppress(OSError):
            if file.is_file() and (size := file.stat().st_size) <= min(self._room, _LARGEST_FILE):
                self._room -= size
                return [0, *map(_checksum, file.read_bytes().split(b"\n"))]
        return file_stamp(str(file))

    def _save(self, **parts: Any) -> None:
        self._baseline |= parts
        with suppress(OSError, StateError):  # A verdict does not depend on keeping it.
            self._log.put(BASELINE, self._key, self._baseline)


def changes_at(view: View, root: str) -> Changes | None:
    """Those of the caller's client session, if `root` is the top of a checkout."""
    checkout = checkout_at(Path(root))
    return checkout and Changes(view.event_log, view.store.client_session or "", checkout)


def _checksum(line: bytes) -> int:
    """A formatter's change of spaces or quotes leaves it as it is."""
    return zlib.crc32(b"".join(line.split()).replace(b"'", b'"'))
