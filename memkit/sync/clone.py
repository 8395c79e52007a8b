"""`clone`: a store from a remote, or a join where a store already stands."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from memkit.environment import Environment
from memkit.git.commits import build_commit, identity
from memkit.git.objects import diff_trees
from memkit.git.refs import RefMove, list_refs
from memkit.git.remotes import Remote
from memkit.git.runner import Git
from memkit.git.transport import Progress
from memkit.git.update_ref import move_refs
from memkit.model.actor import person
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.errors import InvalidInput, Refused
from memkit.model.files.settings import SETTING_SPECS
from memkit.model.layout import MAIN
from memkit.repo.files import close_to_others, disk_error
from memkit.repo.repository import repository_at, store_path
from memkit.store import Store
from memkit.sync.remote import TRACKING, NotAStore, address, configure, refuse_foreign, tips_under
from memkit.sync.report import SyncReport
from memkit.sync.run import sync_store, take_in_clone
from memkit.sync.safe_paths import repair_paths
from memkit.view.handle import PathLike, stated_actor
from memkit.write.create_store import install_git_hooks


def clone_store(
    url: str,
    path: PathLike | None = None,
    *,
    actor: str | None = None,
    prompts: bool = False,
    progress: Progress | None = None,
) -> tuple[Store, SyncReport]:
    """The store at `path`, by default the usual one, with all that the remote has. Close it after.

    A store that is there joins the remote. An empty remote gets a new store.
    """
    folder = Environment.of_process().folder
    root, url = store_path(path, folder), address(url, folder)
    notices = None if repository_at(root) else _fetch_new(url, root, actor, prompts, progress)
    with ExitStack() as on_failure:
        start = Store.open if repository_at(root) else Store.init
        store = on_failure.enter_context(start(root, actor=actor))
        for note in install_git_hooks(store.repository, actor):
            store.note("caution", note)
        if notices is None:
            report = sync_store(store, remote=url, prompts=prompts, progress=progress)
        else:
            report = take_in_clone(store, notices)
        on_failure.pop_all()
    return store, report


def _fetch_new(
    url: str, root: Path, actor: str | None, prompts: bool, progress: Progress | None
) -> list[str] | None:
    caller = stated_actor(actor)
    if (
        caller
        and caller.is_agent
        and root == store_path(None, Environment.of_process().folder, for_agent=True)
    ):
        raise Refused(
            f"only a person can choose the memory that agents are served, and this is {caller}",
            hint="ask the user to run: memkit clone URL",
        )
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InvalidInput(
            f"{root} is not empty, and not a store",
            hint="name another folder: memkit clone URL PATH",
        )
    silence = SETTING_SPECS["sync.timeout_seconds"].default
    remote = Remote(Git(root.parent), url, silence=silence, prompts=prompts, progress=progress)
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        return _download(remote, root, caller.name if caller else None)
    except OSError as error:
        raise disk_error(error) from error


def _download(remote: Remote, root: Path, actor: str | None) -> list[str] | None:
    """Put a whole checkout at `root`, or nothing. Gives notices, or None for an empty remote."""
    inside = root.exists()  # It may be a mount, or somebody's current folder.
    scratch = Path(tempfile.mkdtemp(prefix=".memkit-clone-", dir=root if inside else root.parent))
    try:
        remote.clone(scratch / "store")
        git = Git(scratch / "store")
        main = tips_under(git, TRACKING).main
        if main is None:
            if list_refs(git, "refs/"):
                raise NotAStore(remote, "it has branches, but no main")
            # The new store must name its objects as the remote does.
            if (hash_name := git.text("rev-parse", "--show-object-format")) != "sha1":
                Git(root.parent).run("init", "--quiet", f"--object-format={hash_name}", str(root))
            return None
        refuse_foreign(git, remote, main)
        notices = _check_out(git, main, actor)
        configure(git, remote.url)
        close_to_others(root if inside else git.root)
        if inside:
            for name in sorted(os.listdir(git.root), key=lambda name: name == ".git"):
                (git.root / name).rename(root / name)
        else:
            git.root.rename(root)
        return notices
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _check_out(git: Git, main: str, actor: str | None) -> list[str]:
    files, notices = repair_paths(git, None, diff_trees(git, None, main))
    if files:
        author = identity(git)
        trailers = standard_trailers("sync", (), actor or person(author.name), None)
        message = Message("Sync: make fetched files safe", "; ".join(notices), trailers)
        main = build_commit(git, author, message.render(), files, [main])
    # git made a branch of whatever the remote's HEAD names.
    heads = list_refs(git, "refs/heads/")
    git.run("symbolic-ref", "HEAD", MAIN)
    others = [RefMove(ref, tip, None) for ref, tip in heads.items() if ref != MAIN]
    move_refs(git, [*others, RefMove(MAIN, heads.get(MAIN), main)])
    git.run("read-tree", "--reset", "-u", main)
    return notices
