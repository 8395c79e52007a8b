"""A store's tie to its remote: the address, and where the two last met."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from memkit.git.refs import list_refs
from memkit.git.runner import Git
from memkit.model.errors import InvalidInput
from memkit.model.ids import digest
from memkit.model.project import normalise_remote

ORIGIN = "origin"
TRACKING = f"refs/remotes/{ORIGIN}/"
# A remote that is not yet the store's own is fetched to here, so that a refusal changes nothing.
OFFERED = "refs/memkit/offered/"
SYNCED = "refs/memkit/synced/"


class Tips(NamedTuple):
    """Where `main` and the proposal branches stand, the latter by short name."""

    main: str | None
    branches: dict[str, str]

    @property
    def commits(self) -> list[str]:
        return [*filter(None, [self.main]), *self.branches.values()]


def configured_url(git: Git) -> str | None:
    return git.text("config", "--get", f"remote.{ORIGIN}.url", ok=(0, 1)) or None


def configure(git: Git, url: str) -> None:
    """Make this the remote, for plain git too."""
    git.run("config", "--replace-all", f"remote.{ORIGIN}.url", url)
    git.run("config", "--unset-all", f"remote.{ORIGIN}.pushurl", ok=(0, 5))
    git.run("config", "--replace-all", f"remote.{ORIGIN}.fetch", f"+refs/heads/*:{TRACKING}*")
    git.run("config", "branch.main.remote", ORIGIN)
    git.run("config", "branch.main.merge", "refs/heads/main")


def address(text: str, folder: Path) -> str:
    """A remote as typed, with a path made absolute, since git will run in the store."""
    text = text.strip()
    if not text or text.startswith("-") or not text.isprintable():
        raise InvalidInput("that is not the address of a remote", hint="give a git URL or a path")
    if re.match(r"[^/\\]{2,}:", text):
        return text
    return os.path.normpath(folder / os.path.expanduser(text))


def leads_to(url: str, root: Path) -> bool:
    """Whether an address is that of the repository at `root`."""
    path = os.path.realpath(root / url.removeprefix("file://"))
    return path in (os.path.realpath(root), os.path.realpath(root / ".git"))


def synced_ref(url: str) -> str:
    """The ref with the remote's `main` as last merged, which tells a rewrite from a stranger."""
    return SYNCED + digest(normalise_remote(url))


def tips_under(git: Git, prefix: str) -> Tips:
    refs = {ref.removeprefix(prefix): tip for ref, tip in list_refs(git, prefix).items()}
    return Tips(refs.get("main"), {n: tip for n, tip in refs.items() if n.startswith("proposal/")})
