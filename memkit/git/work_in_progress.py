"""What has happened in a project's checkout lately: files that differ, and commits made there."""

import os
from contextlib import suppress
from typing import NamedTuple

from memkit.git.locate import Checkout
from memkit.git.objects import Blob
from memkit.git.runner import Git, as_text

_TAKING_IN = ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge")
_NEW_COMMIT = ("commit:", "commit (amend):", "commit (initial):")


class HeadMove(NamedTuple):
    """A line of HEAD's reflog. `old` is None before the first commit."""

    old: str | None
    new: str
    seconds: int
    is_commit: bool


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
        elif line.startswith("? ") and not line.endswith("/"):
            files.setdefault(line[2:], None)
    return files


def head_moves(checkout: Checkout) -> list[HeadMove]:
    """The oldest first; none if git keeps no such file."""
    try:
        lines = as_text((checkout.git_dir / "logs/HEAD").read_bytes()).split("\n")
    except OSError:
        return []
    moves = []
    for line in lines:
        head, _, message = line.partition("\t")
        with suppress(ValueError):
            old, new, *_, seconds, _ = head.split(" ")
            is_commit = message.startswith(_NEW_COMMIT)
            moves.append(HeadMove(old if old.strip("0") else None, new, int(seconds), is_commit))
    return moves


def paths_in_commits(git: Git, commits: list[str]) -> list[str]:
    arguments = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    output = git.run("diff-tree", *arguments, input="".join(f"{one}\n" for one in commits).encode())
    return as_text(output).split("\0")[:-1]


def is_taking_in_commits(checkout: Checkout) -> bool:
    """Whether a merge or the like is under way, so that what differs from HEAD is others' work."""
    return any(os.path.exists(checkout.git_dir / name) for name in _TAKING_IN)
