"""The remote: its address, how it stood at the last sync, and whether it may be merged."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memkit.git.objects import list_tree, read_file
from memkit.git.refs import RefMove, is_ancestor, list_refs, merge_base
from memkit.git.remotes import Remote, RemoteError
from memkit.git.runner import Git
from memkit.git.transport import Progress
from memkit.git.update_ref import move_refs
from memkit.model.errors import InvalidInput, Refused
from memkit.model.files.project import normalise_remote
from memkit.model.ids import digest
from memkit.model.layout import MAIN, SETTINGS_PATH
from memkit.repo.journal import write_lock
from memkit.repo.local_state import SYNCED_BRANCHES
from memkit.repo.ref_update import update_refs
from memkit.store import Store
from memkit.sync.purges import PurgedHistory, brings_purged, refuse_unapplied, refuse_unfinished
from memkit.view import View
from memkit.view.snapshot import refuse_newer_format

ORIGIN = "origin"
TRACKING = f"refs/remotes/{ORIGIN}/"
# A remote that is not yet the store's own is fetched to here, so that a refusal changes nothing.
INCOMING_REFS = "refs/memkit/offered/"
SYNCED = "refs/memkit/synced/"


class Tips(NamedTuple):
    """Where `main` and the proposal branches stand, the latter by short name."""

    main: str | None
    branches: dict[str, str]

    @property
    def commits(self) -> list[str]:
        return [*filter(None, [self.main]), *self.branches.values()]

    def after(self, moves: Sequence[RefMove]) -> "Tips":
        tips = self.branches | {move.ref.removeprefix("refs/heads/"): move.new for move in moves}
        main = tips.pop("main", self.main)
        return Tips(main, {name: tip for name, tip in tips.items() if tip})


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


class NotAStore(RemoteError):
    code = "not_a_store"

    def __init__(self, remote: Remote, why: str) -> None:
        super().__init__(
            f"{remote.shown} is not a memkit store: {why}; nothing changed",
            hint="check the address, or sync with a new, empty repository",
        )


class Rewritten(RemoteError):
    code = "rewritten"

    def __init__(self, remote: Remote, synced: str) -> None:
        super().__init__(
            f"the history of {remote.shown} was rewritten: it has lost {synced[:8]}; "
            "nothing changed",
            hint="to merge all the same, which puts back what was taken out: memkit sync --rejoin; "
            "to start from the remote alone, clone it into a new folder",
        )


class RemoteState:
    """What this clone remembers of its remote.

    `last` is how the remote stood at the last sync; its `main` is None if there was none.
    """

    def __init__(
        self,
        store: Store,
        given: str | None = None,
        *,
        rejoin: bool = False,
        purging: bool = False,
        unattended: bool = False,
        prompts: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.store = store
        self.unattended = unattended
        self.joins = False
        self._rejoin = rejoin
        self._purging = purging
        configured = configured_url(store.git)
        url = configured if given in (None, ORIGIN) else address(str(given), store.folder)
        if url is None:
            raise InvalidInput(
                "this store has no remote",
                hint="create an empty private repository, then run: memkit sync --remote URL",
            )
        if leads_to(url, store.path):
            raise InvalidInput(
                f"{url} is this store itself; nothing changed",
                hint="name another repository; for a second copy: memkit clone URL PATH",
            )
        self.remote = Remote(
            store.git,
            url,
            ORIGIN if url == configured else None,
            silence=max(View(store).settings.get("sync.timeout_seconds"), 1),
            prompts=prompts,
            progress=progress,
        )
        self._ref = synced_ref(url)
        self._is_new = url != configured
        self.last = Tips(self._last_main(), store.local.read(SYNCED_BRANCHES).get(self._ref, {}))
        if (self._is_new or not self.last.main) and (unattended or store.is_agent):
            who = "a background sync" if unattended else store.actor
            raise Refused(
                f"only a person can join a remote, and this is {who}",
                hint=f"ask the user to run: memkit sync{' --remote URL' if self._is_new else ''}",
            )

    def fetch_unchecked(self) -> Tips:
        prefix = TRACKING if self.remote.name else INCOMING_REFS
        self.remote.fetch(prefix)
        return tips_under(self.store.git, prefix)

    def fetch(self) -> Tips:
        """How the remote stands, if it may be merged."""
        git, remote = self.store.git, self.remote
        refuse_unfinished(self.store)
        there = self.fetch_unchecked()
        synced = self.last.main
        if there.main and there.main != synced:
            refuse_unapplied(self.store, there.main, synced, remote.shown)
        if there != self.last and brings_purged(self.store, there.commits, [MAIN]):
            if not self._purging:
                raise PurgedHistory(remote.shown)
            self._rejoin = True  # It must be taken in to be purged again.
        if synced and synced == there.main:
            return there
        if synced and not (self._rejoin or (there.main and is_ancestor(git, synced, there.main))):
            raise Rewritten(remote, synced)
        if there.main is None:
            if remote.heads():
                raise NotAStore(remote, "it has branches, but no main")
            return there
        refuse_foreign(git, remote, there.main, self.store.repository.main())
        if not synced or self._rejoin:
            self.joins |= merge_base(git, there.main, MAIN) is None
        return there

    def tracking_moves(self, there: Tips) -> list[RefMove]:
        """The moves that go with the merge. A new remote becomes the store's own."""
        if self.remote.name is None:
            self._adopt(there)
        return [RefMove(self._ref, self.last.main, there.main)]

    def deleted_branches(self, there: Tips, here: Mapping[str, str]) -> dict[str, str]:
        """The branches that the remote had as they are here, and has no more."""
        gone = {name: tip for name, tip in self.last.branches.items() if name not in there.branches}
        return {} if self._rejoin else dict(gone.items() & here.items())

    def remember(self, there: Tips) -> None:
        if there.branches != self.last.branches:
            with self.store.local.editing(SYNCED_BRANCHES) as state:
                state[self._ref] = there.branches
        self.last = there

    def pushed(self, there: Tips, moves: Sequence[RefMove]) -> None:
        now = there.after(moves)
        if now.main != self.last.main:
            with write_lock(self.store.repository):
                update_refs(self.store.repository, [RefMove(self._ref, self.last.main, now.main)])
        self.remember(now)

    def close(self) -> None:
        if self._is_new:
            offered = list_refs(self.store.git, INCOMING_REFS)
            move_refs(self.store.git, [RefMove(ref, tip, None) for ref, tip in offered.items()])

    def _last_main(self) -> str | None:
        git = self.store.git
        synced = list_refs(git, SYNCED)
        tracked = None if synced or self._is_new else tips_under(git, TRACKING).main
        if tracked and merge_base(git, tracked, MAIN):
            # git cloned or pushed this store, and the fetch will overwrite all trace of where.
            move_refs(git, [RefMove(self._ref, None, tracked)])
            return tracked
        return synced.get(self._ref)

    def _adopt(self, there: Tips) -> None:
        git = self.store.git
        configure(git, self.remote.url)
        self.remote.name = ORIGIN
        old = list_refs(git, TRACKING)
        old.pop(TRACKING + "HEAD", None)
        new = {
            TRACKING + name: tip for name, tip in (there.branches | {"main": there.main}).items()
        }
        moves = [RefMove(ref, old.get(ref), new.get(ref)) for ref in old | new]
        move_refs(git, [move for move in moves if move.old != move.new])


def refuse_foreign(git: Git, remote: Remote, main: str, local: str | None = None) -> None:
    """Raise unless the remote's `main` is a store that this version can read."""
    blob = list_tree(git, main, [SETTINGS_PATH]).get(SETTINGS_PATH)
    if blob is None or not blob.is_plain:
        raise NotAStore(remote, f"its main has no {SETTINGS_PATH}")
    if not local or blob != list_tree(git, local, [SETTINGS_PATH]).get(SETTINGS_PATH):
        from memkit.model.files.settings_text import parse_settings

        refuse_newer_format(
            parse_settings(read_file(git, main, SETTINGS_PATH) or b""), remote.shown
        )
