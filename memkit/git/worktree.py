"""The user's side of a repository: its index, and what differs from it."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from memkit.git.objects import Blob, parse_delta
from memkit.git.runner import Git, as_bytes, as_text
from memkit.model.layout import area_of

_PATHS_AS_ARGUMENTS = 100
_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def edited_paths(git: Git, index: Path | None = None) -> list[str]:
    """Paths that are staged, changed, removed or new, and not ignored.

    With an `index`, only those whose files differ from it.
    """
    args = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    with _checking_all(git, index) as env:
        output = git.run("-c", f"core.excludesFile={os.devnull}", *args, env=env)
    lines = [line for line in as_text(output).split("\0")[:-1] if not (index and line[1] == " ")]
    # The user's own ignore file is written for code, so it may hide no file that memkit reads.
    strays = [line[3:] for line in lines if line[0] == "?" and area_of(line[3:]) == "other"]
    return sorted({line[3:] for line in lines} - _ignored(git, strays))


@contextmanager
def _checking_all(git: Git, index: Path | None) -> Iterator[dict[str, str]]:
    """Variables for an index in which no file is assumed unchanged, as `core.ignoreStat` has it."""
    env = _using(index) if index else {}
    listing = b"\0" + git.run("ls-files", "-v", "-z", env=env)
    if not (assumed := re.findall(rb"\0h ([^\0]+)", listing)):
        yield env
        return
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "index")
        shutil.copy2(index or git.root / git.text("rev-parse", "--git-path", "index"), copy)
        options = ("--no-assume-unchanged", "-z", "--stdin")
        _with_lines(git, copy, list(map(as_text, assumed)), "update-index", *options)
        yield _using(copy)


def _ignored(git: Git, paths: Sequence[str]) -> set[str]:
    if not paths:
        return set()
    # This command refuses literal pathspecs; after `./` a colon is no magic either.
    output = git.run(
        *("check-ignore", "--no-index", "-z", "--stdin"),
        input=_ended([f"./{path}" for path in paths]),
        ok=(0, 1),
        env={"GIT_LITERAL_PATHSPECS": "0"},
    )
    return {path.removeprefix("./") for path in as_text(output).split("\0")}


def staged_versions(git: Git, paths: Collection[str]) -> dict[str, str]:
    """The blob that the index holds for each of these paths."""
    limit = list(paths) if len(paths) <= _PATHS_AS_ARGUMENTS else []
    lines = as_text(git.run("ls-files", "--stage", "-z", "--", *limit)).split("\0")[:-1]
    return {path: about.split()[1] for about, _, path in (line.partition("\t") for line in lines)}


def staged_files(git: Git) -> dict[str, Blob]:
    """Mode and blob of every file that the next commit would add or change."""
    output = git.run("diff", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev")
    parts = as_text(output).split("\0")
    deltas = map(parse_delta, parts[:-1:2], parts[1::2])
    return {delta.path: delta.new for delta in deltas if delta.new}


def stage_from_disk(
    git: Git, index: Path, paths: Sequence[str], while_git_runs: Callable[[], None] | None = None
) -> None:
    """Record files as they are on disk, with the times that keep `git status` quick."""
    options = ("--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
    if paths:
        with git.stream("update-index", *options, input=_ended(paths), env=_using(index)):
            if while_git_runs:
                while_git_runs()


def stage_blobs(git: Git, index: Path, blobs: Mapping[str, Blob | None], width: int) -> None:
    """Record blobs, or removals, whatever is on disk."""
    lines = [f"{' '.join(blob or ('0', '0' * width))}\t{path}" for path, blob in blobs.items()]
    _with_lines(git, index, lines, "update-index", "--add", "--replace", "-z", "--index-info")


def check_out(git: Git, index: Path, paths: Sequence[str]) -> None:
    _with_lines(git, index, paths, "checkout-index", "--force", "--index", "-z", "--stdin")


def unfinished_operation(git_dir: Path, branch: str, *, checked_out: bool) -> str | None:
    """The git command that is half-way through changing a branch, if one is."""
    for folder in ("rebase-merge", "rebase-apply"):
        name = git_dir / folder / "head-name"
        if name.exists() and name.read_text("utf-8", "replace").strip() == branch:
            return "rebase"
    found = (command for file, command in _UNFINISHED.items() if (git_dir / file).exists())
    return next(found, None) if checked_out else None


def _using(index: Path) -> dict[str, str]:
    return {"GIT_INDEX_FILE": str(index)}


def _with_lines(git: Git, index: Path, lines: Sequence[str], *args: str) -> None:
    if lines:
        git.run(*args, input=_ended(lines), env=_using(index))


def _ended(lines: Sequence[str]) -> bytes:
    return as_bytes("".join(line + "\0" for line in lines))
