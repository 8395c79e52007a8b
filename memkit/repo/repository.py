"""A store's repository: where it is, where `main` stands, and who may write now."""

import os
from contextlib import suppress
from pathlib import Path

from memkit.environment import Environment
from memkit.git.locate import Checkout, checkout_around, checkout_at
from memkit.git.refs import current_branch, read_ref
from memkit.git.runner import Git
from memkit.model.errors import NoStore
from memkit.model.layout import MAIN, SETTINGS_PATH
from memkit.repo.files import close_to_others
from memkit.repo.local_state import CLONE, SET_UP, LocalState, StateFile

# With no personal store, `--team` keeps one under this name in the project's `.git` folder.
TEAM_ONLY = "memkit-stand-in"
# `done`, once the store has been closed to other users.
_PRIVATE: StateFile[dict[str, bool]] = StateFile("private")


class Repository:
    def __init__(self, checkout: Checkout) -> None:
        self.root, self.git_dir, self.common_dir = checkout
        self.git = Git(self.root)
        self.local = LocalState(self.common_dir / "memkit")
        self.journal = self.local.folder / "intent"

    def main(self) -> str:
        commit = read_ref(self.git, self.common_dir, MAIN)
        if commit is None:
            raise NoStore(
                f"{self.root} has no branch main",
                hint="if it was renamed, rename it back: git branch -m NAME main",
            )
        return commit

    def checked_out(self) -> str | None:
        return current_branch(self.git, self.git_dir)

    def make_private(self) -> None:
        """Keep other users out, unless git is set to share it. Whoever opens it again means to."""
        if not self.local.read(_PRIVATE):
            shared = self.git.text("config", "--local", "core.sharedRepository", ok=(0, 1))
            if shared.lower() in ("", "0", "false", "umask"):
                close_to_others(self.root)
            self.local.remember(_PRIVATE, {"done": True})

    @property
    def is_set_up_by_person(self) -> bool:
        """`init` and `clone` leave the merge driver in git's settings, which no clone copies."""
        with suppress(OSError):
            has_driver = b'[merge "memkit"]' in (self.common_dir / "config").read_bytes()
            return has_driver and not self.local.read(SET_UP).get("by_agent")
        return False

    @property
    def is_locked(self) -> bool:
        """Whether this object holds the write lock."""
        return bool(self.git.held_descriptors)


def default_path() -> Path:
    return (Environment.of_process().home / ".memkit").resolve()


def store_path(
    path: str | os.PathLike[str] | None, folder: Path, *, for_agent: bool = False
) -> Path:
    """The store that is named, or in `MEMKIT_STORE`, or around the folder, or else the default.

    Any repository can hold a `memkit.yaml`, so an agent gets only one that a person set up.
    """
    if named := path or Environment.of_process().get("MEMKIT_STORE"):
        return Path(os.path.expanduser(named)).resolve()
    around = store_around(folder)
    if around and (not for_agent or around.is_set_up_by_person):
        return around.root
    return default_path()


def team_only_path(folder: Path) -> Path | None:
    checkout = checkout_around(folder)
    return checkout.common_dir / TEAM_ONLY if checkout else None


def store_around(folder: Path) -> Repository | None:
    around = checkout_around(folder)
    # Most repositories show at a glance that they are no store, which spares a run of git.
    if around and (
        (around.root / SETTINGS_PATH).exists() or (around.common_dir / "memkit").exists()
    ):
        return repository_at(around.root)
    return None


def repository_at(root: Path) -> Repository | None:
    """The store whose top level is this folder, if it is one."""
    checkout = checkout_at(root)
    if checkout and checkout.git_dir != checkout.common_dir:
        # A linked worktree is somebody's look at a proposal; `main` lives in the first one.
        checkout = checkout_at(checkout.common_dir.parent) or checkout
    if checkout is None:
        return None
    repository = Repository(checkout)
    known = repository.local.path(CLONE).exists() and (checkout.common_dir / MAIN).exists()
    if known or repository.git.attempt("cat-file", "-e", f"{MAIN}:{SETTINGS_PATH}")[0] == 0:
        return repository
    return None
