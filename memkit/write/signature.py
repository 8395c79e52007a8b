"""When a write must be signed, and making sure that its signature will be accepted."""

import os
from collections.abc import Sequence
from contextlib import suppress

from memkit.git.commits import read_config
from memkit.git.refs import is_ancestor
from memkit.git.signing import sign_commit, signer_of
from memkit.model.change import FileChange
from memkit.model.errors import GitError, Refused, StateError
from memkit.model.layout import SETTINGS_PATH
from memkit.model.policy import why_gated
from memkit.repo.local_state import TRUST
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.transaction import Transaction

NO_KEY = "it must be signed, and no approver's key is set here"


class CannotSign(Refused):
    code = "cannot_sign"


def lacks_key(view: View) -> bool:
    """Whether a signature would be needed and is sure to fail. To try may ask for a touch."""
    if not view.is_signed:
        return False
    named = _named_key(view.store)
    file = view.store.path / os.path.expanduser(named)
    for public in (file.with_name(f"{file.name}.pub"), file) if named else ():
        with suppress(OSError):
            named = public.read_text("ascii", "replace")
            break
    keys = view.settings.get("policy.approvers").values()
    return "PRIVATE KEY" not in named and not any(key.split()[1] in named for key in keys)


def needs_signature(tx: Transaction) -> bool:
    if tx.decision and tx.decision.is_external:
        return False  # Whoever records it has not seen it.
    if not tx.view.is_signed:
        return bool(_approvers_after(tx.changes))
    is_gated = any(why_gated(change, tx.view.settings) for change in tx.changes)
    return is_gated or tx.op == "approve" or bool(tx.vouches_for)


def refuse_unsigned_paths(view: View, changes: Sequence[FileChange]) -> None:
    """A write there would overwrite the unsigned change, or pass it off as its own."""
    for path in (change.path for change in changes if change.path in view.unsigned):
        raise StateError(
            f"{path} has an unsigned change, which must be adopted or reverted first",
            hint="an approver decides with: memkit review",
        )


def refuse_unanchored(view: View) -> None:
    """A signature counts only after the anchor, which `main` lacks between a purge and its sync."""
    anchor = view.local.read(TRUST).get("anchor")
    if anchor and not is_ancestor(view.git, anchor, view.commit):
        raise CannotSign(
            "a signature would not count, since main lacks the commit that trust starts at",
            hint="after a purge, run: memkit sync; "
            f"if you rewrote history yourself, remove {view.local.path(TRUST)}",
        )


def sign_as_approver(
    view: View,
    commit: str,
    changes: Sequence[FileChange],
) -> str:
    """The commit, signed with a key that is an approver's both before it and after it."""
    hint = f"set an approver's key with: git -C {view.store.path} config user.signingkey PATH"
    if view.store.is_agent:
        raise CannotSign("it must be signed by an approver")
    if not _named_key(view.store):
        raise CannotSign("it must be signed by an approver, and no key is set here", hint=hint)
    try:
        commit = sign_commit(view.git, commit)
    except GitError as error:
        raise CannotSign(f"it could not be signed: {error.message}", hint=hint) from None
    before = view.settings.get("policy.approvers")
    if view.is_signed and not signer_of(view.git, commit, before):
        raise CannotSign("it must be signed by an approver, and your key is not one's", hint=hint)
    if (after := _approvers_after(changes)) and not signer_of(view.git, commit, after):
        raise CannotSign(
            "this would lock you out: your signing key would not be an approver's",
            hint="list the public half of user.signingkey first",
        )
    return commit


def _named_key(store: StoreHandle) -> str:
    return read_config(store.git, r"^user\.signingkey$").get("user.signingkey", "")


def _approvers_after(changes: Sequence[FileChange]) -> dict[str, str]:
    for path, _, new in changes:
        if path == SETTINGS_PATH and new:
            from memkit.model.files.settings_text import parse_settings

            return dict(parse_settings(new).get("policy.approvers"))
    return {}
