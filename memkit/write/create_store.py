"""Making a new store, and fitting out a clone."""

import os
import shlex
import sys
from pathlib import Path

from memkit.git.commits import build_commit, identity
from memkit.git.locate import checkout_at
from memkit.git.refs import RefMove, list_refs
from memkit.git.runner import Git
from memkit.model.actor import person
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.errors import InvalidInput
from memkit.model.files.validate import validate_file
from memkit.model.layout import MAIN, SETTINGS_PATH
from memkit.repo.checkout import read_working_file
from memkit.repo.files import bundled, disk_error, file_lock
from memkit.repo.journal import write_lock
from memkit.repo.local_state import SET_UP
from memkit.repo.ref_update import update_refs
from memkit.repo.repository import Repository, repository_at
from memkit.view.handle import stated_actor

_FIRST_FILES = {
    SETTINGS_PATH: SETTINGS_PATH,
    "README.md": "README.md",
    ".gitattributes": "gitattributes",
    ".gitignore": "gitignore",
}
_HOOK_MARK = "# Installed by memkit"


def create_store(root: Path, actor: str | None = None) -> tuple[Repository, bool]:
    """The store at this folder, and whether it had to be created. Files that are there stay."""
    try:
        if not (repository := repository_at(root)):
            _refuse_other_repository(root)
            local = root / ".git" / "memkit"
            local.mkdir(parents=True, exist_ok=True)
            with file_lock(local / "create.lock", 60):  # Two first writes may come at once.
                if not (repository := repository_at(root)):
                    return _create(root, actor), True
        return repository, False
    except OSError as error:
        raise disk_error(error, root) from error


def install_git_hooks(repository: Repository, actor: str | None) -> list[str]:
    """Install what git does not clone. The result says what had to be left as it was."""
    repository.local.register_clone()  # Its file tells a store from other repositories at a glance.
    repository.make_private()
    caller = stated_actor(actor)
    by_agent = bool(caller and caller.is_agent) and not repository.is_set_up_by_person
    repository.local.write(SET_UP, {"by_agent": True} if by_agent else {})
    command = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "memkit"])
    git = repository.git
    git.run("config", "merge.memkit.name", "memkit's merge by field")
    git.run("config", "merge.memkit.driver", f"{command} git-hook merge %O %A %B %P")
    git.run("config", "pull.rebase", "false")  # A rebase would drop the merges that approve.
    hook = repository.common_dir / "hooks" / "pre-commit"
    if os.path.lexists(hook) and _HOOK_MARK.encode() not in (
        hook.read_bytes() if hook.is_file() else b""
    ):
        return [f"left {hook} as it is; to check plain commits, call: memkit git-hook pre-commit"]
    hook.parent.mkdir(exist_ok=True)
    script = bundled("hooks/pre-commit").read_text("utf-8")
    hook.write_text(script.replace("set -- memkit", f"set -- {command}"), "utf-8", newline="\n")
    hook.chmod(0o755)
    if git.text("config", "--global", "--includes", "core.hooksPath", ok=(0, 1, 128)):
        return ["core.hooksPath is set, so git will not run memkit's check of plain commits"]
    return []


def _refuse_other_repository(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise InvalidInput(f"{root} is a file", hint="name a folder")
    # Checked again after the refs, since a racing creation may just have made them.
    if (
        checkout_at(root)
        and Git(root).text("for-each-ref", ok=(0, 128))
        and not repository_at(root)
    ):
        raise InvalidInput(
            f"{root} is a git repository, but not a memkit store",
            hint="give the store a folder of its own; notes come in with: memkit import",
        )


def _create(root: Path, actor: str | None) -> Repository:
    git = Git(root)
    # Whatever git's default is, since few hosts take SHA-256. An empty clone keeps what it has.
    hash_option = () if (root / ".git" / "HEAD").exists() else ("--object-format=sha1",)
    git.run("init", "--quiet", "--initial-branch=main", *hash_option)
    if not list_refs(git, "refs/"):
        git.run("symbolic-ref", "HEAD", MAIN)  # An empty clone may have come with another name.
    checkout = checkout_at(root)
    assert checkout
    repository = Repository(checkout)
    files = {}
    for path, template in _FIRST_FILES.items():
        found = read_working_file(root, path)
        files[path] = (
            bundled(f"templates/store/{template}").read_bytes() if found is None else found
        )
        validate_file(path, files[path])
    author = identity(git)
    known = stated_actor(actor)
    trailers = standard_trailers("init", (), known.name if known else person(author.name), None)
    # The clone's name makes the root commit differ from that of any other store.
    message = Message("Start a memory", None, [*trailers, ("Memkit-Clone", repository.local.clone)])
    install_git_hooks(repository, actor)
    with write_lock(repository):
        commit = build_commit(repository.git, author, message.render(), files, [])
        changes = [FileChange(path, None, content) for path, content in files.items()]
        update_refs(repository, [RefMove(MAIN, None, commit)], known={MAIN: changes})
    return repository
