"""What no write may carry, whoever makes it: secrets, and files that are not fit to be stored."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from memkit.model.change import FileChange
from memkit.model.document import split_document
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.errors import BadFile, InvalidInput, Refused, SecretFound
from memkit.model.layout import SETTINGS, area_of, folded, is_entry_path
from memkit.model.secrets import Secret, find_secrets, redact
from memkit.model.text import decode
from memkit.model.validate import validate_file

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.transaction import Transaction

ALLOWANCE = "Memkit-Allow-Secret"


def redacted(tx: "Transaction", text: str) -> str:
    """The text without its secrets, if the caller asked for that."""
    if not tx.options.get("redact") or not (secrets := find_secrets(text)):
        return text
    tx.store.note(f"redacted: {', '.join(sorted({secret.kind for secret in secrets}))}")
    return redact(text)


def new_secrets(changes: Sequence[FileChange]) -> list[tuple[FileChange, Secret]]:
    """The secrets that changes bring in. One that was there before has been dealt with."""
    found = [(change, _text(change.new)) for change in changes if change.new]
    hits = [(change, text, secret) for change, text in found for secret in find_secrets(text)]
    before = "\n".join(_text(change.old) for change in changes) if hits else ""
    return [
        (c, secret) for c, text, secret in hits if text[secret.start : secret.end] not in before
    ]


def screen_secrets(tx: "Transaction") -> None:
    if tx.options.get("allow_secret") and tx.caller.actor.is_agent:
        raise Refused(
            f"only a person can allow a secret, and this is {tx.caller.actor}",
            hint="store the text without it: --redact",
        )
    if tx.options.get("redact"):
        for change in {change for change, _ in new_secrets(tx.changes)}:
            tx.put(change.path, redacted(tx, _text(change.new)))
        tx.subject = redacted(tx, tx.subject)
        tx.reason = tx.reason and redacted(tx, tx.reason)
        tx.rationale = tx.rationale and redacted(tx, tx.rationale)
        if tx.record and "title" in tx.record:
            tx.record["title"] = redacted(tx, tx.record["title"])
    # A subject only repeats a title, in which a secret is refused or allowed as part of the entry.
    title, tx.subject = tx.subject, redact(tx.subject)
    places = [(secret, _place(tx, change, secret)) for change, secret in new_secrets(tx.changes)]
    texts = {"the reason": tx.reason, "the rationale": tx.rationale}
    if tx.record is not None:
        texts["the title"] = title
    for name, text in texts.items():
        places += [(secret, f"line {secret.line} of {name}") for secret in find_secrets(text or "")]
    if places and not tx.options.get("allow_secret"):
        listed = "; ".join(f"{secret.kind} in {place}" for secret, place in places[:5])
        remedy = "" if tx.caller.actor.is_agent else ", or keep it with --allow-secret"
        raise SecretFound(
            f"this looks like a secret, so nothing was stored: {listed}",
            hint=f"store the text without it with --redact{remedy}",
        )
    if places:
        tx.trailers.append((ALLOWANCE, tx.caller.actor.name))


def validate(tx: "Transaction") -> None:
    """Check every new file, and bring `touched` up to date with what the files now say."""
    written = validate_changes(tx.snapshot, tx.changes)
    removed = (
        try_entry(path, old) for path, old, new in tx.changes if new is None and is_entry_path(path)
    )
    for entry in (*filter(None, removed), *written):
        tx.touched[entry.id] = entry


def validate_changes(snapshot: "Snapshot", changes: Sequence[FileChange]) -> list[Entry]:
    """The entries that the changes write, if every file is valid and no id or name is taken."""
    touched = {change.path for change in changes}
    entries: dict[str, Entry] = {}
    for path, _, new in changes:
        if new is None and (path == SETTINGS or area_of(path) == "proposals"):
            raise InvalidInput(
                f"{path} cannot be removed", hint=f"bring it back: git restore {path}"
            )
        if new is None or not (entry := validate_file(path, new)):
            continue
        claims = snapshot.claiming(entry.id)
        rivals = [other.path for other in claims if other.path not in touched]
        if entry.id in entries or (rivals and path not in [other.path for other in claims]):
            holder = entries[entry.id].path if entry.id in entries else rivals[0]
            raise InvalidInput(
                f"{path} has the id {entry.id}, which is that of {holder}",
                hint="a copy needs an id of its own: remove its id line",
            )
        entries[entry.id] = entry
    _refuse_case_twins(snapshot, changes)
    if settings := next((change.new for change in changes if change.path == SETTINGS), None):
        from memkit.model.settings_text import parse_settings
        from memkit.store.snapshot import refuse_newer_format

        refuse_newer_format(parse_settings(settings), f"the new {SETTINGS}")
    return list(entries.values())


def _refuse_case_twins(snapshot: "Snapshot", changes: Sequence[FileChange]) -> None:
    # The names that memkit makes end in a new id, so only a name made by hand can have a twin.
    added = [c.path for c in changes if c.old is None and not _is_generated_name(c.path)]
    if not added:
        return
    sql = "SELECT path FROM entries UNION ALL SELECT path FROM files"
    removed = {change.path for change in changes if change.new is None}
    rows = snapshot.query(lambda db: db.execute(sql).fetchall())
    taken = {folded(path): path for (path,) in rows if path not in removed}
    for path in added:
        if (twin := taken.setdefault(folded(path), path)) != path:
            raise InvalidInput(
                f"{path} and {twin} are one file on macOS and Windows", hint="rename it"
            )


def _is_generated_name(path: str) -> bool:
    bookkeeping = area_of(path) in ("projects", "forgotten", "costs")
    return path.islower() and (bookkeeping or (path[-14:-13] == "-" and path[-13:-3].isalnum()))


def _place(tx: "Transaction", change: FileChange, secret: Secret) -> str:
    if change.path in tx.replaces or area_of(change.path) not in ("memory", "work"):
        return f"{change.path}:{secret.line}"
    with suppress(BadFile):
        document = split_document(_text(change.new))
        before = document.text.count("\n", 0, document.text.rindex(document.body))
        if secret.line > before:
            return f"line {secret.line - before} of the body"
    return "the title or a field"


def _text(data: bytes | None) -> str:
    try:
        return decode(data or b"")
    except BadFile:
        return (data or b"").decode("latin-1")
