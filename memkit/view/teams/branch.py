"""The branch whose entries a team has reviewed."""

import os
from pathlib import Path
from typing import NamedTuple

from memkit.environment import Environment
from memkit.git.commits import read_config
from memkit.git.refs import current_branch, list_refs, resolve
from memkit.git.runner import Git


class DefaultBranch(NamedTuple):
    """The branch that a team's entries are read from.

    `name` is None where none is known, and `remote` where the repository has none. `refs` are those
    whose change could change the answer.
    """

    remote: str | None
    name: str | None
    commit: str | None
    refs: list[str]
    is_named: bool

    @property
    def ref(self) -> str:
        return (
            f"refs/remotes/{self.remote}/{self.name}" if self.remote else f"refs/heads/{self.name}"
        )

    @property
    def shown(self) -> str:
        return "/".join(filter(None, (self.remote, self.name)))


def default_branch(git: Git, named: str | None = None) -> DefaultBranch:
    """The one that is named, here or in `git config memkit.teamBranch`, else the remote's own.

    A remote's is never guessed: anybody may push a `main` where the protected branch is `master`.
    """
    config = read_config(git, r"^(remote\..*\.url|memkit\.teambranch)$")
    named = named or config.pop("memkit.teambranch", None)
    remotes = [key[len("remote.") : -len(".url")] for key in config if key.startswith("remote.")]
    remote = "origin" if "origin" in remotes else next(iter(remotes), None)
    if named:
        first, _, rest = named.partition("/")
        remote, name = (first, rest) if rest and first in remotes else (remote, named)
        refs = []
    elif remote:
        refs = [f"refs/remotes/{remote}/HEAD"]
        target = git.text("symbolic-ref", "--quiet", refs[0], ok=(0, 1, 128))
        name = target.removeprefix(f"refs/remotes/{remote}/")
    else:
        refs = ["refs/heads", "refs/heads/main", "refs/heads/master"]
        names = [ref.removeprefix("refs/heads/") for ref in list_refs(git, "refs/heads/")]
        usual = [name for name in ("main", "master") if name in names]
        name = usual[0] if usual else names[0] if len(names) == 1 else ""
    branch = DefaultBranch(remote, name or None, None, refs, bool(named))
    if not name:
        return branch
    return branch._replace(commit=resolve(git, branch.ref), refs=[*refs, branch.ref])


def fork_point(git: Git, git_dir: Path, ref: str | None = None) -> str | None:
    """Where a branch, or else the current one, left the default branch; None for that itself.

    Checks compare with it too, so a pull request may go on editing the migration that it added.
    """
    default = default_branch(git, Environment.of_process().get("MEMKIT_TEAM_BRANCH") or None)
    if not default.commit or (ref or current_branch(git, git_dir)) == f"refs/heads/{default.name}":
        return None
    return git.text("merge-base", ref or "HEAD", default.commit, ok=(0, 1, 128)) or None


class OfflineGit(Git):
    """In a partial clone, git would fetch a missing file, and a hook would wait for that."""

    def environment(self) -> dict[str, str]:
        return super().environment() | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": os.devnull}
