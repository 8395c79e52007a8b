"""Finding a repository by looking at folders, since starting git would slow every read."""

import os
from itertools import chain
from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    """A git work tree and its folders.

    `common_dir` is the `.git` that all worktrees of the repository share.
    """

    root: Path
    git_dir: Path
    common_dir: Path


def checkout_at(root: Path) -> Checkout | None:
    """The checkout whose top level is exactly this folder."""
    git_dir = root / ".git"
    try:
        if os.path.isfile(git_dir):
            git_dir = _follow(root, git_dir.read_bytes().removeprefix(b"gitdir:"))
        if not os.path.isfile(f"{git_dir}/HEAD"):
            return None
        common_dir = git_dir
        if os.path.exists(f"{git_dir}/commondir"):
            common_dir = _follow(git_dir, (git_dir / "commondir").read_bytes())
    except (OSError, ValueError):
        return None
    return Checkout(root, git_dir, common_dir)


def checkout_around(folder: Path) -> Checkout | None:
    """The nearest checkout that holds this folder."""
    return next(filter(None, map(checkout_at, chain([folder], folder.parents))), None)


def _follow(base: Path, pointer: bytes) -> Path:
    return (base / os.fsdecode(pointer.strip())).resolve()
