"""What memkit does when git calls it before a plain commit, and on a server before a push."""

from collections.abc import Iterable
from pathlib import Path

from memkit.git.log import read_commits
from memkit.git.objects import read_blobs
from memkit.git.refs import is_ancestor
from memkit.git.runner import Git
from memkit.git.worktree import staged_files
from memkit.model.change import FileChange
from memkit.model.errors import BadFile, InvalidInput, Refused, SecretFound
from memkit.model.files.validate import validate_file
from memkit.model.layout import MAIN, PROPOSAL_REFS, area_of, size_limit
from memkit.model.text import decode_input
from memkit.repo.local_state import PURGE, LocalState
from memkit.repo.trust import Trust, is_signed_purge, trust_at
from memkit.view.handle import stated_actor
from memkit.write.secret_guard import new_secrets, secrets_in_names


def check_staged(root: Path) -> None:
    """Raise if a plain `git commit` should not go ahead."""
    git = Git(root, in_hook=True)
    actor = stated_actor()
    branch = git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    if actor and actor.is_agent and not branch.startswith(PROPOSAL_REFS):
        raise Refused(
            f"a plain commit would pass the approval gate by, and this is {actor}",
            hint="run instead, naming the files that you changed: memkit save PATH",
        )
    staged = staged_files(git)
    if link := next((path for path, blob in staged.items() if not blob.is_plain), None):
        raise InvalidInput(f"{link}: symlinks and submodules are not allowed")
    names = [
        (name, size_limit(path))
        for path, blob in staged.items()
        for name in (f"HEAD:{path}", blob.id)
    ]
    contents = iter(list(read_blobs(git, names)))
    changes = [FileChange(path, next(contents), next(contents)) for path in staged]
    for path, old, new in changes:
        try:
            validate_file(path, new or b"", old)
            if area_of(path) != "other":
                decode_input(new or b"", path)
        except BadFile as error:
            raise InvalidInput(error.message, hint="mend the file and stage it again") from None
    for _, secret in secrets_in_names(changes):
        raise SecretFound(
            f"this looks like a secret: {secret.kind} in the name of a file", hint="rename the file"
        )
    for change, secret in new_secrets(changes):
        raise SecretFound(
            f"this looks like a secret: {secret.kind} in {change.path}:{secret.line}",
            hint="remove it, or run: memkit save --redact",
        )


def check_push(git_dir: Path, updates: Iterable[str]) -> None:
    """Raise if a push would put an unsigned change to gated content on `main`.

    `updates` are git's lines of old commit, new commit and ref.
    """
    git, local = Git(git_dir, in_hook=True), LocalState(git_dir / "memkit")
    for old, new, ref in (line.split() for line in updates if line.strip()):
        if ref != MAIN:
            continue
        before = trust_at(git, local, old) if int(old, 16) else Trust()
        if before.anchor and not is_ancestor(git, old, new):
            tip = read_commits(git, "-1", new)[0] if int(new, 16) else None
            if not tip or not is_signed_purge(git, tip, before.approvers):
                raise Refused("main cannot be deleted or rewritten in a store with approvers")
            local.write(PURGE, {"main": new, "notice": new})
        after = trust_at(git, local, new, keep=False) if int(new, 16) else Trust()
        for path, commit in after.blame.items():
            if before.blame.get(path) != commit:
                raise Refused(
                    f"{path}: the change in {commit[:12]} is not signed by an approver",
                    hint="an approver adopts or reverts it with: memkit review",
                )
