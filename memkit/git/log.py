"""Reading commits."""

from datetime import UTC, datetime
from typing import NamedTuple

from memkit.git.objects import Delta, parse_delta
from memkit.git.runner import Git, as_text
from memkit.model.actor import person
from memkit.model.commit_message import Message, parse_message
from memkit.model.layout import area_of
from memkit.model.times import stamp

_LATEST_SECOND = 253402300799


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: str
    author: str
    committer: str
    message: Message
    deltas: list[Delta]

    @property
    def op(self) -> str | None:
        """The operation that made it; None for a commit made with plain git."""
        return self.message.value("Memkit-Op")

    @property
    def is_bookkeeping(self) -> bool:
        """Whether it changes nothing that a person would call memory. It needs its `deltas`."""
        is_plain_merge = len(self.parents) > 1 and self.op is None
        if self.op in ("seen", "sync", "propose", "keep-id") or is_plain_merge:
            return True
        areas = {area_of(delta.path) for delta in self.deltas}
        return self.op != "project" and bool(areas) and areas <= {"work", "costs", "projects"}

    @property
    def actor(self) -> str:
        """Who the commit says made it; for a plain git commit, its author."""
        return self.message.value("Memkit-Actor") or person(self.author)


def read_commits(git: Git, *revisions: str, deltas: bool = False) -> list[Commit]:
    """Commits, children before parents, for arguments as `git log` takes them.

    `deltas` adds what each one changed. A merge has them only under `--first-parent`.
    """
    options = ["--raw", "--root", "--no-renames", "--no-abbrev"] if deltas else []
    format_ = "--format=%H %P%x00%ct%x00%an%x00%cn%x00%B"
    output = git.run("log", "-z", "--topo-order", "--no-notes", format_, *options, *revisions, "--")
    commits: list[Commit] = []
    parts = iter(as_text(output).split("\0")[:-1])
    for part in parts:
        if part.startswith((":", "\n:")):
            commits[-1].deltas.append(parse_delta(part, next(parts)))
            continue
        id_, *parents = part.split()
        time = stamp(datetime.fromtimestamp(min(int(next(parts) or 0), _LATEST_SECOND), UTC))
        author, committer, text = (next(parts).encode(errors="replace").decode() for _ in range(3))
        commits.append(
            Commit(id_, tuple(parents), time, author, committer, parse_message(text), [])
        )
    return commits
