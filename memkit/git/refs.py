"""Reading and moving refs."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memkit.git.runner import Git


class RefMove(NamedTuple):
    """A compare-and-swap. `old` is None to create the ref, and `new` to delete it."""

    ref: str
    old: str | None
    new: str | None


def read_ref(git: Git, common_dir: Path, ref: str) -> str | None:
    """A ref's commit, from its file where it has one: this is on the path of every read."""
    try:
        value = (common_dir / ref).read_text("ascii").strip()
        if len(value) in (40, 64) and value.isalnum():
            return value
    except (OSError, ValueError):
        pass
    return resolve(git, ref)


def resolve(git: Git, revision: str) -> str | None:
    """The commit that a revision names, if any."""
    if "\0" in revision or ".." in revision:  # Of a range, git would print both ends.
        return None
    args = ("rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}")
    return git.text(*args, ok=(0, 1, 128)) or None


def list_refs(git: Git, prefix: str) -> dict[str, str]:
    """Full names and commits of the refs under a prefix."""
    lines = git.text("for-each-ref", "--format=%(refname) %(objectname)", prefix).split("\n")
    return dict(line.split(" ") for line in lines if line)


def may_have_refs(common_dir: Path, prefix: str) -> bool:
    """False only where the files show that no ref has this prefix, which spares a run of git."""
    try:
        # In this order, because git writes `packed-refs` before it removes what it has packed.
        with suppress(FileNotFoundError):
            if any((common_dir / prefix).iterdir()):
                return True
        with suppress(FileNotFoundError):
            return prefix.encode() in (common_dir / "packed-refs").read_bytes()
    except OSError:  # With reftable, `refs/heads` is a file.
        return True
    return False


def current_branch(git: Git, git_dir: Path) -> str | None:
    """The full name of the branch that is checked out; None on a detached head."""
    head = (git_dir / "HEAD").read_text("utf-8", "replace").strip()
    if head.endswith("/.invalid"):  # Reftable keeps the real one elsewhere.
        return git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)) or None
    return head.removeprefix("ref: ") if head.startswith("ref: ") else None


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.text("merge-base", one, other, ok=(0, 1)) or None


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    """False too if either commit is not in the repository."""
    return git.attempt("merge-base", "--is-ancestor", "--end-of-options", older, newer)[0] == 0


def commits_in(git: Git, *revisions: str) -> list[str]:
    """Commit ids, children before parents, for arguments as `git rev-list` takes them."""
    return git.text("rev-list", "--topo-order", *revisions, "--").split()
