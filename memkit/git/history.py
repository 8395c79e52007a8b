"""Reading history through GitPython: old versions, walks, renames and patches.

It takes longer to import than a whole read does, so only what looks into the past loads it. Its
command interface is used, since its object model cannot read a SHA-256 repository.
"""

from typing import Any

from git import Git as Commands
from git.exc import GitCommandError, GitCommandNotFound

from memkit.git.locate import checkout_at
from memkit.git.runner import OVERRIDES, Git, as_text, failure

_RENAMES_LOOK_BACK = 2000


class GitHistory:
    def __init__(self, git: Git) -> None:
        checkout = checkout_at(git.root)
        git_dir, common_dir = checkout[1:] if checkout else (git.root, git.root)
        self._commands = Commands(git.root)
        self._commands.set_persistent_git_options(c=list(OVERRIDES))
        # GitPython cannot unset what a git hook has exported, so each of those is set anew.
        self._commands.update_environment(
            **git.environment(),
            GIT_DIR=str(git_dir),
            GIT_COMMON_DIR=str(common_dir),
            GIT_WORK_TREE=str(git.root),
            GIT_INDEX_FILE=str(git_dir / "index"),
            GIT_OBJECT_DIRECTORY=str(common_dir / "objects"),
        )

    def commit_before(self, tip: str, time: str) -> str | None:
        """Where a branch stood at a time; None if it had not begun."""
        return (
            self._text("rev_list", tip, "--", n=1, first_parent=True, before=time).strip() or None
        )

    def parent(self, commit: str) -> str | None:
        return next(iter(self._text("rev_parse", f"{commit}^@").split()), None)

    def file_at(self, commit: str, path: str) -> bytes:
        return self._run("cat_file", "blob", f"{commit}:{path}")

    def operations_on(self, tip: str, path: str) -> list[str]:
        """For each commit that changed a file, latest first, its operation; empty for plain git."""
        trailer = "%(trailers:key=Memkit-Op,valueonly)"
        parts = self._text("log", tip, "--", path, z=True, format=trailer).split("\0")
        return [part.strip() for part in parts[:-1]]

    def log(self, *arguments: str, **options: Any) -> str:
        """`git log`. A revision must be an id or a ref, or it could pass for an option."""
        return self._text("log", *arguments, no_renames=True, no_ext_diff=True, **options)

    def renames(self) -> dict[str, str]:
        """Old and new path of the renames in recent commits and in the index. The latest counts."""
        options = {"M": True, "diff_filter": "R", "name_status": True, "z": True}
        lenient: dict[str, Any] = {**options, "with_exceptions": False}  # There may be no commit.
        past = self._text("log", format="", reverse=True, n=_RENAMES_LOOK_BACK, **lenient)
        parts = (past + self._text("diff", cached=True, **lenient)).split("\0")
        return dict(zip(parts[1::3], parts[2::3], strict=False))

    def _text(self, command: str, *arguments: str, **options: Any) -> str:
        return as_text(self._run(command, *arguments, **options))

    def _run(self, command: str, *arguments: str, **options: Any) -> bytes:
        whole = {"stdout_as_string": False, "strip_newline_in_stdout": False}
        try:
            return bytes(getattr(self._commands, command)(*arguments, **whole, **options))
        except (GitCommandError, GitCommandNotFound) as error:
            errors = error.stderr.strip().removeprefix("stderr: ").strip("'")
            raise failure((command.replace("_", "-"),), errors.encode(errors="replace")) from None
