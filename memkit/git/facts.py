"""What identifies a user's project repository."""

from typing import NamedTuple

from memkit.git.commits import read_config
from memkit.git.runner import Git
from memkit.model.errors import GitError
from memkit.model.files.project import normalise_remote


class Facts(NamedTuple):
    """What identifies a repository.

    `named` is the project that `git config memkit.project` gives.
    """

    remotes: list[str]
    roots: list[str]
    named: str | None


def read_facts(git: Git, *, shallow: bool) -> Facts:
    try:
        config = read_config(git, r"^(remote\..*\.url|memkit\.project)$")
        # A shallow clone's oldest commit is not its root.
        roots = (
            []
            if shallow
            else git.text("rev-list", "--max-parents=0", "HEAD", "--", ok=(0, 128)).split()
        )
    except GitError:
        return Facts([], [], None)
    named = config.pop("memkit.project", None)
    url = config.get("remote.origin.url") or next(iter(config.values()), None)
    return Facts([normalise_remote(url)] if url else [], roots[-1:], named)
