"""Turning hand edits into memory."""

import json
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from memkit.branches.proposals import PROPOSAL_RECORDS
from memkit.git.objects import read_blobs
from memkit.git.refs import RefMove
from memkit.git.worktree import staged_versions
from memkit.memory.entries import refuse_other_version, remember_rejection, subject_for
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.document import FENCED_HEADER, has_fenced_header, split_document
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, revise
from memkit.model.errors import BadFile, InvalidInput, StateError
from memkit.model.layout import MAIN, area_of, forgotten_path, is_entry_path, size_limit
from memkit.model.notices import Notify
from memkit.model.policy import pair_entries
from memkit.model.text import counted, decode_input, decoded, is_blank, is_utf8, listed, unix_lines
from memkit.model.times import stamp
from memkit.model.yaml.read import HASH_IN_PROSE, read_yaml
from memkit.queries.kinds import memory_kind
from memkit.queries.unsaved import scan_checkout, unsaved_paths
from memkit.repo.checkout import read_working_file
from memkit.repo.journal import reset_files
from memkit.repo.local_state import CLASHES
from memkit.view.handle import StoreHandle
from memkit.write.moved_files import moves_without_id
from memkit.write.pipeline import transaction, writing
from memkit.write.to_proposal import entry_to_change
from memkit.write.transaction import Transaction


def save(store: StoreHandle, paths: Sequence[str] = (), **options: Unpack[WriteOptions]) -> Written:
    """Commit the hand edits to the store's own files, or to these paths, as one change."""
    with writing(store):
        if store.repository.checked_out() != MAIN:
            raise StateError(
                "main is not checked out", hint="commit with git, or run: git switch main"
            )
        edited, emptied = scan_checkout(store)
        if emptied:
            restore_emptied(store, emptied)
            store.note("done", f"restored {counted(len(emptied), 'empty file')} from git")
            edited = unsaved_paths(store)
        with transaction(store, "save", **options) as tx:
            for path in _chosen(tx, listed(paths), edited, emptied):
                if (store.path / path).is_symlink():
                    raise BadFile("symlinks are not allowed", path=path)
                found = tx.replaces[path] = read_working_file(store.path, path)
                tx.put(path, found and normalise(path, found, tx.view.read(path), store.note))
            for old, new in moves_without_id(tx.changes):
                tx.put(new.path, revise(new, {"id": old.id}).text)
            complete_hand_edits(tx, "Save")
            _keep_clashing_text(tx)
        _put_back(tx)
        forget_clashes(store, tx.replaces)
    return tx.result


def restore_emptied(store: StoreHandle, paths: Sequence[str]) -> None:
    """Give files their text back: what is staged, else `main`'s. The caller holds the lock."""
    staged = staged_versions(store.git, paths)
    changes = []
    committed = read_blobs(store.git, ((f"{MAIN}:{path}", size_limit(path)) for path in paths))
    kept = read_blobs(store.git, ((staged.get(p, f"{MAIN}:{p}"), size_limit(p)) for p in paths))
    for path, on_main, in_index in zip(paths, list(committed), list(kept), strict=True):
        changes.append(
            FileChange(path, b"", on_main if is_blank(in_index) else in_index or on_main)
        )
    reset_files(store.repository, changes)


def rewrite(
    store: StoreHandle,
    ref: str,
    text: str,
    *,
    if_version: str | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Replace an entry's whole file, as after a person edited a copy of it."""
    with transaction(store, "edit", **options) as tx:
        entry = entry_to_change(tx, ref)
        refuse_other_version(entry, if_version)
        put_text(tx, entry, text)
    return tx.result


def put_text(tx: Transaction, entry: Entry, text: str) -> Entry:
    """Draft an entry's whole file. The result is the entry as the draft then has it."""
    data = normalise(entry.path, text.encode(errors="replace"), entry.text.encode())
    new = parse_entry(entry.path, data)
    if new.id != entry.id:
        raise InvalidInput(f"the id must stay {entry.id}")
    if new.kind != entry.kind:
        memory_kind(tx.view, new.kind)
    tx.touched[entry.id] = new
    tx.put(entry.path, data)
    complete_hand_edits(tx, "Edit")
    return tx.touched[entry.id]


def normalise(path: str, data: bytes, old: bytes | None, note: Notify | None = None) -> bytes:
    """A file as a person saved it, in the form that every reader takes: UTF-8, LF, valid YAML.

    That a file is Windows-1252 is only a guess, so its bytes stay as they are.
    """
    if area_of(path) == "other" or len(data) > size_limit(path):
        return data
    try:
        is_guess = decoded(data).encoding == "Windows-1252"
    except BadFile:
        return data  # Validation will name the file.
    text = decode_input(data, path, note)
    if note and is_entry_path(path) and has_fenced_header(text):
        note("caution", f"{path}: {FENCED_HEADER}")
    if is_guess:
        return data
    if b"\r" not in (old or b""):
        text = unix_lines(text)
    try:
        if is_entry_path(path) and (document := split_document(text)).opening:
            header = HASH_IN_PROSE.sub(partial(_quoted_if_new, old or b""), document.header)
            header = read_yaml(header).text if header else ""
            text = document._replace(opening="---" + document.newline, header=header).text
    except BadFile:
        return data  # Validation will name the line.
    return (text if text.endswith("\n") else text + "\n").encode()


def _quoted_if_new(old: bytes, field: re.Match[str]) -> str:
    """What was stored before keeps the meaning that it had."""
    if field[0].encode(errors="replace") in old:
        return field[0]
    ending = "\r" * field[2].endswith("\r")
    return field[1] + json.dumps(" ".join(field[2].split()), ensure_ascii=False) + ending


def complete_hand_edits(tx: Transaction, verb: str) -> None:
    """Do for edited files what memkit does for its own edits, and name the change."""
    revisions, others = pair_entries(tx.changes)
    moved = {new.text for old, new in revisions if new and not old}
    for old, new in revisions:
        if old and not new and area_of(old.path) != "proposals" and old.text not in moved:
            # A file that no longer parses has not been removed.
            if not any(change.path == old.path and change.new for change in others):
                tx.put(forgotten_path(old.id), b"")
                remember_rejection(tx, old)
        elif old and new and old.updated and old.updated == new.updated and old.text != new.text:
            tx.update(new, {"updated": max(stamp(), old.updated)} if _is_utf8(tx, new) else {})
    if len(revisions) == 1 and not others:
        tx.subject = subject_for(verb if revisions[0].new else "Forget", revisions[0].entry)
    else:
        count = len(revisions) + len(others)
        tx.subject = f"{verb} {others[0].path if count == 1 else counted(count, 'file')}"


def _is_utf8(tx: Transaction, entry: Entry) -> bool:
    return is_utf8(tx.read(entry.path) or b"")


def _chosen(
    tx: Transaction, named: Sequence[str], edited: Sequence[str], restored: Sequence[str]
) -> list[str]:
    store = tx.store
    if not named:
        # A stray file of another program is not memory, unless the store tracks it already.
        strays = [p for p in edited if area_of(p) == "other" and not tx.view.has_file(p)]
        if strays:
            store.note("skipped", f"left out {', '.join(strays[:5])}; to save such a file, name it")
        return [path for path in edited if path not in strays]
    chosen = []
    for name in named:
        places = [(folder / name).absolute() for folder in (store.folder, store.path)]
        under = [
            p for p in {*edited, *restored} if any(map((store.path / p).is_relative_to, places))
        ]
        if not under:
            raise InvalidInput(f"{name} has no unsaved edit", hint="see them with: memkit diff")
        chosen += [path for path in edited if path in under]
    return chosen


def _keep_clashing_text(tx: Transaction) -> None:
    """Where a sync clashed with an edit that is now saved, propose what the sync had brought."""
    if not (clashes := tx.store.local.read(CLASHES)):
        return
    from memkit.write.conflicts import overwritten, propose_unmerged

    def propose(commit: str) -> list[RefMove]:
        moves = []
        decided = [record.id for record in tx.view.select(PROPOSAL_RECORDS)]
        for unmerged in overwritten(tx, clashes):
            record, move = propose_unmerged(tx.view, commit, unmerged, decided)
            tx.store.note("waiting", f"{unmerged.reason}, and waits in proposal {record.id}")
            moves.append(move)
        return moves

    tx.branch_moves = propose


def forget_clashes(store: StoreHandle, paths: Collection[str]) -> None:
    if store.local.read(CLASHES):
        with store.local.editing(CLASHES) as clashes:
            for path in paths:
                clashes.pop(path, None)


def _put_back(tx: Transaction) -> None:
    """Make saved files match `main` where it did not take them, as when they became a proposal."""
    taken = {change.path for change in tx.changes} if tx.result.proposal is None else set()
    left = [
        FileChange(path, found, tx.view.read(path))
        for path, found in tx.replaces.items()
        if path not in taken
    ]
    if tx.result.proposal:
        # They may be a person's edits that an agent took along, and a branch can be withdrawn.
        copies = _set_aside(tx, [change.path for change in left])
        tx.store.note(
            "done",
            f"the files are as on main again; the edits are in the proposal, and in {copies}",
        )
    elif converted := [
        path
        for path, found in tx.replaces.items()
        if not is_utf8(found or b"") and found != tx.read(path)
    ]:
        tx.store.note(
            "encoding", f"stored as UTF-8; what you saved is in {_set_aside(tx, converted)}"
        )
    if left:
        reset_files(tx.store.repository, left)


def _set_aside(tx: Transaction, paths: Sequence[str]) -> Path:
    folder = tx.store.local.folder / "set-aside" / str(tx.result.commit or tx.result.proposal)[:12]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(tx.replaces[path] or b"")
    return folder
