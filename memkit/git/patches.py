"""Applying a patch to a commit, away from the user's index."""

import re
import tempfile
from pathlib import Path

from memkit.git.objects import Delta, diff_trees
from memkit.git.runner import Git
from memkit.model.errors import InvalidInput


def apply_patch(git: Git, commit: str, patch: bytes) -> list[Delta]:
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run("read-tree", commit, env=env)
        args = ("apply", "--cached", "--recount", "--whitespace=nowarn", "-")
        status, _, errors = git.attempt(*args, input=patch, env=env)
        # Recounting takes blank lines after the last hunk for a part of it.
        if status and (trimmed := re.sub(rb"(?<=\n)\s+\Z", b"", patch)) != patch:
            status, _, errors = git.attempt(*args, input=trimmed, env=env)
        if status:
            cause = errors.decode(errors="replace").strip().split("\n")[-1].removeprefix("error: ")
            raise InvalidInput(
                f"the patch does not apply to main: {cause}",
                hint="give a unified diff whose paths start at the top of the store",
            )
        return diff_trees(git, commit, git.run("write-tree", env=env).decode().strip())
