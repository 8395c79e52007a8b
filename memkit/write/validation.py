"""Whether a change leaves the store sound: valid files, and no id or name taken twice."""

from collections.abc import Sequence
from contextlib import suppress

from memkit.branches.proposals import adds_nothing, branch_tips
from memkit.index.catalog import every_path
from memkit.model.change import FileChange
from memkit.model.checks import valid_checks
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.fields import TRIGGER_FIELDS
from memkit.model.files.validate import validate_file
from memkit.model.layout import SETTINGS_PATH, area_of, folded, id_in_name, is_entry_path
from memkit.model.superseding import archived_circle
from memkit.model.text import decoded, is_utf8
from memkit.view import View
from memkit.view.snapshot import refuse_newer_format
from memkit.write.transaction import Transaction

_FROM_FILES = ("save", "propose", "approve", "batch", "import")


def validate(tx: Transaction) -> None:
    """Check every new file, and bring `touched` up to date with what the files now say."""
    written = _validate_changes(tx.view, tx.vouches_for or tx.changes)
    _note_encodings(tx)
    for entry in written:
        _check_patterns(tx, entry)
    removed = (
        try_entry(path, old) for path, old, new in tx.changes if new is None and is_entry_path(path)
    )
    # memkit's own ids are new, so only one from a file can be that of a pending proposal.
    given = [e.id for e in written if e.id not in tx.touched and e.kind != "proposal"]
    for branch in branch_tips(tx.view) if given else ():
        if (id_ := id_in_name(branch)) in given:
            raise InvalidInput(f"the id {id_} is that of a proposal")
    for entry in (*filter(None, removed), *written):
        tx.touched[entry.id] = entry


def _check_patterns(tx: Transaction, entry: Entry) -> None:
    """Only what is new is checked, so that what a store has already never stands in the way."""
    fields = list(map(entry.fields.get, TRIGGER_FIELDS))
    if not any(fields) or tx.op not in ("add", "edit", "learn", *_FROM_FILES):
        return
    old = tx.view.get(entry.id)
    if old and old.kind == entry.kind and list(map(old.fields.get, TRIGGER_FIELDS)) == fields:
        return
    from memkit.checks.examples import faults
    from memkit.model.patterns import is_meant_to_stop

    if tx.op in ("add", "edit") or is_meant_to_stop(entry):
        is_a_models = tx.op == "learn" or tx.caller.actor.is_agent
        known = valid_checks(old.checks) if old else ()
        for fault in faults(entry, needs_examples=is_a_models, known=known):
            if tx.op in ("add", "edit"):
                raise fault
            if tx.op != "import":
                raise InvalidInput(f"{entry.path}: {fault.message}", hint=fault.hint)
            # An export may be the only copy, so its rule comes in with what of it works.
            tx.store.note("caution", f"{entry.path}: {fault.message}")


def _note_encodings(tx: Transaction) -> None:
    for path, old, new in tx.changes:
        is_converted = old and new and not is_utf8(old) and is_utf8(new)
        if old and is_converted and path not in tx.replaces and area_of(path) != "other":
            with suppress(BadFile):
                tx.store.note(
                    "encoding",
                    f"{path} was read as {decoded(old).encoding} and is now UTF-8; "
                    "history has it as it was",
                )


def _is_spare(view: View, record: Entry | None, touched: set[str]) -> bool:
    if record is None:
        return False
    staying = (other for other in view.claiming(record.id) if other.path not in touched)
    return any(adds_nothing(record, other) for other in staying)


def _validate_changes(view: View, changes: Sequence[FileChange]) -> list[Entry]:
    """The entries that the changes write, if every file is valid and no id or name is taken."""
    touched = {change.path for change in changes}
    entries: dict[str, Entry] = {}
    for path, old, new in changes:
        is_kept = path == SETTINGS_PATH or area_of(path) == "proposals"
        if new is None and is_kept and not _is_spare(view, try_entry(path, old), touched):
            raise InvalidInput(
                f"{path} cannot be removed", hint=f"bring it back: git restore {path}"
            )
        if new is None or not (entry := validate_file(path, new, old)):
            continue
        claims = view.claiming(entry.id)
        rivals = [other.path for other in claims if other.path not in touched]
        if entry.id in entries or (rivals and path not in [other.path for other in claims]):
            copy, holder = path, entries[entry.id].path if entry.id in entries else rivals[0]
            if path in [other.path for other in claims]:
                copy, holder = holder, path
            raise InvalidInput(
                f"{copy} has the id {entry.id}, which is that of {holder}",
                hint="a copy needs an id of its own: remove its id line",
            )
        entries[entry.id] = entry
    _refuse_case_clashes(view, changes)
    _refuse_new_circle(view, entries)
    if settings := next((change.new for change in changes if change.path == SETTINGS_PATH), None):
        from memkit.model.files.settings_text import parse_settings

        refuse_newer_format(parse_settings(settings), f"the new {SETTINGS_PATH}")
    return list(entries.values())


def _refuse_new_circle(view: View, entries: dict[str, Entry]) -> None:
    for entry in (entry for entry in entries.values() if entry.archived and entry.supersedes):
        old = view.get(entry.id)
        if old is None or old.supersedes == entry.supersedes:
            continue
        if circle := archived_circle(entry, lambda id_: entries.get(id_) or view.get(id_)):
            raise InvalidInput(
                f"{entry.id} and {circle[-1].id} would supersede each other, and both be archived",
                hint=f"first bring one back: memkit restore {entry.id}",
            )


def _refuse_case_clashes(view: View, changes: Sequence[FileChange]) -> None:
    # The names that memkit makes end in a new id, so only a name made by hand can clash.
    added = [c.path for c in changes if c.old is None and not _is_generated_name(c.path)]
    if not added:
        return
    removed = {change.path for change in changes if change.new is None}
    taken = {folded(path): path for path in view.query(every_path) if path not in removed}
    for path in added:
        if (other := taken.setdefault(folded(path), path)) != path:
            raise InvalidInput(
                f"{path} and {other} are one file on macOS and Windows", hint="rename it"
            )


def _is_generated_name(path: str) -> bool:
    bookkeeping = area_of(path) in ("projects", "forgotten", "costs")
    return path.islower() and (bookkeeping or bool(id_in_name(path)))
