"""Copying a commit with changes, for history that nobody else has yet."""

import re
from collections.abc import Callable, Sequence

from memkit.git.commits import Files, Identity, build_commit
from memkit.git.runner import Git


def copy_commit(
    git: Git, commit: str, files: Files, parents: Sequence[str], reword: Callable[[bytes], bytes]
) -> str:
    """The commit with other files and parents, its people and dates kept, and no signature."""
    header, _, message = git.run("cat-file", "commit", commit).partition(b"\n\n")
    holder = build_commit(git, Identity("-", "-"), "-", files, [commit]) if files else commit
    lines = [f"tree {git.text('rev-parse', holder + '^{tree}')}", *(f"parent {p}" for p in parents)]
    people = re.findall(rb"(?m)^(?:author|committer|encoding) .*$", header)
    text = b"\n".join([*(line.encode() for line in lines), *people]) + b"\n\n" + reword(message)
    return git.run("hash-object", "-t", "commit", "-w", "--stdin", input=text).decode().strip()


def is_signed(git: Git, commit: str) -> bool:
    return b"\ngpgsig" in git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
