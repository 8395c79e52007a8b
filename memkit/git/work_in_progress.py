"""What has happened in a project's checkout lately: files that differ, and commits made there."""

import re
from contextlib import suppress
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
    """A line of HEAD's reflog. `old` is None before the first commit."""

    old: str | None
    new: str
    seconds: int
    message: str

    @property
    def is_commit(self) -> bool:
        return self.message.startswith(_NEW_COMMIT)

    @property
    def is_merge(self) -> bool:
        return self.message.startswith(_MERGE)

    @property
    def left_branch(self) -> str | None:
        """The branch, or the commit, that it switched away from."""
        return (switch := re.match(r"checkout: moving from (\S+)", self.message)) and switch[1]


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
    try:
        lines = as_text((checkout.git_dir / "logs/HEAD").read_bytes()).split("\n")
    except OSError:
        return []
    moves = []
    for line in lines:
        head, _, message = line.partition("\t")
        with suppress(ValueError):
            old, new, *_, seconds, _ = head.split(" ")
            moves.append(HeadMove(old if old.strip("0") else None, new, int(seconds), message))
    return moves


def paths_in_commits(git: Git, commits: list[str]) -> list[str]:
    """Of a merge, only those that differ from every parent."""
    options = ("-r", "-c", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    ids = "".join(f"{one}\n" for one in commits).encode()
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


def merged_by_git(git: Git) -> list[str]:
    """The tree that git made of the latest merge, before anybody resolved it, if it is kept."""
    return git.text("rev-parse", "--quiet", "--verify", "AUTO_MERGE^{tree}", ok=(0, 1)).split()


def commit_seconds(git: Git, commit: str) -> int:
    return int(git.text("log", "-1", "--no-show-signature", "--format=%ct", commit, "--"))


def differing_from(git: Git, commit: str) -> set[str]:
    """The tracked files that are not as a commit has them."""
    options = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=all")
    output = git.run("-c", "core.autocrlf=input", "diff", *options, commit, "--")
    return set(as_text(output).split("\0")[:-1])
