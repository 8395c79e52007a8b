"""Cloning, fetching and pushing, with failures in plain words and without credentials."""

import re
from collections.abc import Sequence
from pathlib import Path

from memkit.git.refs import RefMove
from memkit.git.runner import Git, is_disk_full
from memkit.git.transport import Progress, Transfer, transfer, without_credentials
from memkit.model.errors import StateError
from memkit.model.layout import MAIN, PROPOSAL_REFS
from memkit.model.text import one_line

_PROMPT_SECONDS = 300
_LOGIN = (
    r"Authentication failed|could not read (Username|Password)|Permission denied \("
    r"|Permission denied, |Host key verification failed|returned error: 401|Access denied"
)
_RACE = (
    r"fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref"
    r"|atomic transaction failed|reference already exists|incorrect old value"
)
# The last is what a SHA-256 repository makes of an empty SHA-1 one.
_OTHER_HASH = r"mismatched algorithms|repository's hash algorithm|unexpected capabilities\^"
_NOISE = r"\d+% \(\d+/\d+\)|objects: \d+|^Total \d+|^Delta compression|^Cloning |^(To|From|hint:) "


class RemoteError(StateError):
    code = "remote"


class LoginFailed(RemoteError):
    code = "login"


class Declined(RemoteError):
    """The remote answered, and would not take the push."""

    code = "declined"


class Raced(RemoteError):
    """Somebody else moved a ref first."""

    code = "raced"


class OtherHash(RemoteError):
    """One side names its objects by SHA-1 and the other by SHA-256."""

    code = "object_format"


class Remote:
    """One remote. `name` is what git's settings call it, if they have it.

    With `prompts`, git may ask for a login on the terminal, once it has failed without.
    """

    def __init__(
        self,
        git: Git,
        url: str,
        name: str | None = None,
        *,
        silence: float,
        prompts: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.git = git
        self.url = url
        self.name = name
        self.shown = without_credentials(url)
        self._silence = silence
        self._may_ask = prompts
        self._must_ask = False
        self._progress = progress

    def heads(self) -> dict[str, str]:
        """The remote's branches, by full name."""
        output = self._run("ls-remote", "--heads", "--", self.name or self.url).output
        return {ref: tip for tip, ref in (line.split("\t") for line in output.splitlines())}

    def clone(self, folder: Path) -> None:
        """Make a repository with no files checked out."""
        # From a folder, git would otherwise also copy what a purge has left unreachable.
        options = ("--no-local", "--no-checkout", "--no-tags", "--origin=origin", "--progress")
        self._run("clone", *options, "--", self.url, str(folder))

    def fetch(self, prefix: str) -> None:
        """Mirror `main` and the proposal branches under a prefix."""
        # As a pattern, `main` may be absent.
        specs = (f"+{MAIN}*:{prefix}main*", f"+{PROPOSAL_REFS}*:{prefix}proposal/*")
        self._run(
            # One pack costs two flushes, where loose objects cost one each.
            *("-c", "fetch.unpackLimit=1", "-c", "fetch.pruneTags=false", "fetch", "--progress"),
            *("--prune", "--no-tags", "--refmap=", "--no-write-fetch-head"),
            *("--no-recurse-submodules", "--no-auto-maintenance"),
            *("--", self.name or self.url, *specs),
        )

    def push(self, moves: Sequence[RefMove], *, rewrite: bool = False) -> None:
        """Move refs, all or none, each only from its `old`. Unless it is a `rewrite`, `main` only
        goes forward.
        """
        try:
            self._push(moves, rewrite, "--atomic")
        except RemoteError as error:
            if "does not support --atomic" not in error.message:
                raise
            # A branch must not go before the decision on it has arrived.
            for part in ([m for m in moves if m.ref == MAIN], [m for m in moves if m.ref != MAIN]):
                if part:
                    self._push(part, rewrite)

    def _push(self, moves: Sequence[RefMove], rewrite: bool, *options: str) -> None:
        leased = [move for move in moves if rewrite or move.ref != MAIN]
        leases = [f"--force-with-lease={move.ref}:{move.old or ''}" for move in leased]
        self._run(
            *("push", "--porcelain", "--progress", "--no-follow-tags", "--no-signed"),
            *("--no-recurse-submodules", *options, *leases, "--", self.name or self.url),
            *(f"{move.new or ''}:{move.ref}" for move in moves),
        )

    def _run(self, *args: str) -> Transfer:
        if self._must_ask:
            done = transfer(self.git, args, max(self._silence, _PROMPT_SECONDS), prompts=True)
        else:
            done = transfer(self.git, args, self._silence, progress=self._progress)
        if done.status == 0:
            return done
        error = self._failure(done)
        if isinstance(error, LoginFailed) and self._may_ask and not self._must_ask:
            self._must_ask = True
            return self._run(*args)
        raise error

    def _failure(self, done: Transfer) -> RemoteError:
        if done.status is None:
            return RemoteError(
                f"{self.shown} did not answer in time",
                hint="nothing is lost; try again, or raise sync.timeout_seconds",
            )
        own = (line for line in done.errors.split("\n") if not line.startswith("remote:"))
        if any(map(is_disk_full, own)):
            return RemoteError(
                f"this machine's disk is full, so nothing came from {self.shown}",
                hint="free some disk space and try again",
            )
        said = _telling_lines(without_credentials(done.errors))
        if re.search(_OTHER_HASH, done.errors):
            return self._other_hash()
        refusals = re.findall(r"(?m)^!\t.*\t\[.*\] \((.*)\)$", done.output)
        reasons = [reason for reason in refusals if "atomic push" not in reason] or refusals
        if reasons and any("declined" in reason or "prohibited" in reason for reason in reasons):
            return self._declined(reasons[0], said)
        if re.search(_RACE, "\n".join(reasons + said)):
            return Raced(
                f"{self.shown} kept changing, or a ref is locked: {(said or reasons)[0]}",
                hint="nothing is lost; try again",
            )
        if reasons:
            return self._declined(reasons[0], said)
        if cause := next((line for line in said if re.search(_LOGIN, line)), None):
            return LoginFailed(
                f"could not log in to {self.shown}: {cause}",
                hint="run memkit sync on a terminal, or set up a git credential helper or ssh key",
            )
        return RemoteError(
            f"could not reach {self.shown}: {said[0] if said else 'git gave no reason'}",
            hint="nothing is lost; check the address and the network, then try again",
        )

    def _other_hash(self) -> OtherHash:
        own = self.git.text("rev-parse", "--show-object-format")
        here, there = ("SHA-256", "SHA-1") if own == "sha256" else ("SHA-1", "SHA-256")
        return OtherHash(
            f"this store is a {here} repository and {self.shown} is a {there} one, "
            "and git cannot exchange between the two; nothing changed",
            hint=f"use a remote made with: git init --bare --object-format={own}; or move the "
            "entries with memkit export and memkit import into a clone of that remote",
        )

    def _declined(self, reason: str, said: list[str]) -> Declined:
        message = f"{self.shown} refused the push ({reason})"
        if "checked out" in reason:  # git's own advice is a page long, and to switch the check off.
            return Declined(message, hint="sync through a bare repository: git init --bare")
        words = one_line("; ".join(line for line in said if "failed to push" not in line), 400)
        return Declined(
            message + (f": {words}" if words else ""),
            hint="nothing is lost; the remote must accept your pushes to main and proposal/*",
        )


def _telling_lines(errors: str) -> list[str]:
    lines = (
        re.sub(r"^(remote: ?|fatal: |error: )+", "", line).strip()
        for line in re.split(r"[\r\n]", errors)
    )
    return [
        line
        for line in lines
        if line and not re.search(_NOISE, line) and not line.lower().startswith("warning: ")
    ]
