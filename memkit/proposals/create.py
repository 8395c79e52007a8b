"""Making, revising and taking back a proposal."""

import re
import tempfile
from pathlib import Path
from typing import Unpack

from memkit.git.commits import build_commit
from memkit.git.objects import Delta, diff_trees, read_deltas
from memkit.git.runner import Git
from memkit.memory.hand_edits import complete_hand_edits
from memkit.model.change import WriteOptions, Written
from memkit.model.errors import InvalidInput
from memkit.model.text import decode_input, encode
from memkit.proposals.find import find_proposal
from memkit.queries.kinds import template
from memkit.store import Store
from memkit.write.to_proposal import revise_proposal
from memkit.write.transaction import ProposalRequest, Transaction


def propose(
    store: Store,
    title: str,
    body: str | None = None,
    *,
    patch: str | bytes | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Offer an improvement. `body` says why, and by default is the template for that.

    `patch` is a unified diff against the store. Without one, the proposal changes no file.
    """
    with store.transaction("propose", **options) as tx:
        if patch is not None:
            _apply(tx, patch)
        fields = {"project": tx.use_project()} if patch is not None else {}
        rationale = body if body is not None else tx.reason or template(tx.view, "proposal")
        tx.subject, tx.request = title, ProposalRequest(fields, rationale)
    return tx.result


def amend(
    store: Store,
    ref: str,
    *,
    title: str | None = None,
    body: str | None = None,
    patch: str | bytes | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Revise a pending proposal. The patch applies on top of what it changes already."""
    with store.transaction("propose", **options) as tx:
        proposal = find_proposal(tx.view, ref)
        revise_proposal(tx, proposal)
        if patch is not None:
            _apply(tx, patch)
        tx.subject = title or proposal.record.title
        tx.request = ProposalRequest({"title": title} if title else {}, body)
    return tx.result


def _apply(tx: Transaction, patch: str | bytes) -> None:
    git = tx.store.git
    data = encode(patch if isinstance(patch, str) else decode_input(patch, note=tx.store.note))
    base = tx.view.commit
    if tx.changes:
        files = {change.path: change.new for change in tx.changes}
        base = build_commit(git, tx.store.identity, "Draft\n", files, [base])
    deltas = apply_patch(git, base, data if data.endswith(b"\n") else data + b"\n")
    if link := next((delta.path for delta in deltas if delta.new and not delta.new.is_plain), None):
        raise InvalidInput(f"{link}: symlinks and submodules are not allowed")
    for change in read_deltas(git, deltas):
        tx.put(change.path, change.new)
    complete_hand_edits(tx, "Patch")


def apply_patch(git: Git, commit: str, patch: bytes) -> list[Delta]:
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run("read-tree", commit, env=env)
        args = ("apply", "--cached", "--recount", "--whitespace=nowarn", "-")
        status, _, errors = git.attempt(*args, input=patch, env=env)
        # Recounting takes blank lines after the last hunk for a part of it.
        if status and (trimmed := re.sub(rb"(?<=\n)\s+\Z", b"", patch)) != patch:
            status, _, errors = git.attempt(*args, input=trimmed, env=env)
        if status:
            cause = errors.decode(errors="replace").strip().split("\n")[-1].removeprefix("error: ")
            raise InvalidInput(
                f"the patch does not apply to main: {cause}",
                hint="give a unified diff whose paths start at the top of the store",
            )
        return diff_trees(git, commit, git.run("write-tree", env=env).decode().strip())
