"""What has happened in a project's checkout lately: files that differ, and commits made there."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memkit.git.locate import Checkout
from memkit.git.objects import Blob
from memkit.git.refs import resolve
from memkit.git.runner import Git, as_text

# git's files that name what is being taken in, and how to find each commit there.
_INCOMING = {
    "MERGE_HEAD": r"(?m)^\w+",
    "CHERRY_PICK_HEAD": r"\A\w+",
    "rebase-merge/stopped-sha": r"\A\w+",
    "SQUASH_MSG": r"\A.*\n\ncommit (\w+)",
}
_MERGE = "commit (merge):"
_NEW_COMMIT = ("commit:", "commit (amend):", "commit (initial):", "revert:", _MERGE)


class HeadMove(NamedTuple):
    """A line of HEAD's reflog. `old` is None before the first commit.

    A commit that resolves a merge or a step of a rebase has the `other` side that it takes in.
    """

    old: str | None
    new: str
    seconds: int
    message: str
    other: str | None = None

    @property
    def is_commit(self) -> bool:
        return bool(self.other) or self.message.startswith(_NEW_COMMIT)


def uncommitted_files(git: Git) -> dict[str, Blob | None]:
    """Each file that is changed, removed or new and not ignored, with what HEAD has there."""
    # A file that git checked out with other line ends has not changed.
    status = ("-c", "core.autocrlf=input", "status", "--porcelain=v2", "-z", "--no-renames")
    output = git.run(*status, "--untracked-files=all", "--ignore-submodules=all")
    files: dict[str, Blob | None] = {}
    for line in as_text(output).split("\0"):
        if line.startswith("1 "):
            _, _, _, mode, _, _, id_, _, path = line.split(" ", 8)
            files[path] = Blob(mode, id_) if id_.strip("0") else None
        elif line.startswith("u "):  # In conflict. The second of three stages is HEAD's.
            _, _, _, _, mode, _, _, _, id_, _, path = line.split(" ", 10)
            files[path] = Blob(mode, id_) if id_.strip("0") else None
        elif line.startswith("? ") and not line.endswith("/"):
            files.setdefault(line[2:], None)
    return files


def head_moves(checkout: Checkout) -> list[HeadMove]:
    """The oldest first; none if git keeps no such file."""
    return _reflog(checkout.git_dir / "logs/HEAD")


def with_other_sides(checkout: Checkout, moves: list[HeadMove]) -> list[HeadMove]:
    """The latest moves, with their `other`. For a rebase, that is the branch as it was before."""
    found, before = [], None
    with suppress(OSError):
        before = (checkout.git_dir / "rebase-merge/orig-head").read_text().strip()
    for move in reversed(moves):
        action, _, rest = move.message.partition(": ")
        if action.endswith("(finish)"):
            log = _reflog(checkout.common_dir / "logs" / rest.removeprefix("returning to "))
            before = next((one.old for one in log if one.new == move.new), None)
        elif action.endswith("(start)"):
            before = None
        other = f"{move.new}^2" if move.message.startswith(_MERGE) else None
        found.append(move._replace(other=before if action.endswith("(continue)") else other))
    return found[::-1]


def _reflog(file: Path) -> list[HeadMove]:
    try:
        lines = as_text(file.read_bytes()).split("\n")
    except OSError:
        return []
    moves = []
    for line in lines:
        head, _, message = line.partition("\t")
        with suppress(ValueError):
            old, new, *_, seconds, _ = head.split(" ")
            moves.append(HeadMove(old if old.strip("0") else None, new, int(seconds), message))
    return moves


def paths_in_commits(git: Git, moves: list[HeadMove]) -> list[str]:
    """Of one with two sides, only those that differ from both."""
    options = ("-r", "-c", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    ids = "".join(
        f"{move.new} {move.old} {resolve(git, move.other)}\n" if move.other else f"{move.new}\n"
        for move in moves
    ).encode()
    output = git.run("diff-tree", "--stdin", *options, input=ids)
    return as_text(output).split("\0")[:-1]


def incoming_commits(git: Git, checkout: Checkout) -> list[str]:
    """What a merge or the like that is under way brings in, which is others' work."""
    names: list[str] = []
    for file, pattern in _INCOMING.items():
        with suppress(OSError):
            text = as_text((checkout.git_dir / file).read_bytes())
            names += re.findall(pattern, text)
    return [commit for name in names if (commit := resolve(git, name))]


def differing_from(git: Git, commit: str) -> set[str]:
    """The tracked files that are not as a commit has them."""
    options = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=all")
    output = git.run("-c", "core.autocrlf=input", "diff", *options, commit, "--")
    return set(as_text(output).split("\0")[:-1])
