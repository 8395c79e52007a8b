"""The secret guard of the write path."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from memkit.index.second_core import shared_map
from memkit.model.change import FileChange
from memkit.model.document import split_document
from memkit.model.errors import BadFile, Refused, SecretFound
from memkit.model.guards.secrets import Secret, find_secrets, redact
from memkit.model.layout import area_of, id_in_name
from memkit.model.notices import Advice
from memkit.model.text import decode
from memkit.view import View
from memkit.write.transaction import ProposalRequest, Transaction

if TYPE_CHECKING:
    from memkit.model.guards.phrases import Phrase

ALLOWANCE = "Memkit-Allow-Secret"
# Empty markers, each named by the fingerprint of a text that was purged.
REFUSED_TEXTS = "forgotten/refused/"


def new_secrets(changes: Sequence[FileChange]) -> list[tuple[FileChange, Secret]]:
    """The secrets that changes bring in. One that was there before has been dealt with."""
    written = [change for change in changes if change.new]
    found = shared_map(find_secrets, (scanned_text(change.new) for change in written), 0.5)
    hits = [
        (change, text, secret)
        for change, secrets in zip(written, found, strict=True)
        if secrets and (text := scanned_text(change.new))
        for secret in secrets
    ]
    old = (scanned_text(change.old) for change in changes if hits)
    before = {text[secret.start : secret.end] for text in old for secret in find_secrets(text)}
    return [
        (c, secret) for c, text, secret in hits if text[secret.start : secret.end] not in before
    ]


def secrets_in_names(changes: Sequence[FileChange]) -> list[tuple[str, Secret]]:
    """The secrets in the paths of new files, each with its path."""
    added = (path for path, old, new in changes if old is None and new is not None)
    # A name that memkit made is the slug of a title, which is scanned with its entry.
    named = (path for path in added if not (path.islower() and id_in_name(path)))
    found = [(path, secret) for path in named for secret in find_secrets(_as_words(path))]
    before = [path for path, old, _ in changes if old is not None] if found else []
    return [
        (path, secret)
        for path, secret in found
        if not any(path[secret.start : secret.end] in old for old in before)
    ]


def _as_words(path: str) -> str:
    return path.removesuffix(".md").replace("/", " ")


def refused_phrases(view: View, texts: Callable[[], Iterable[str]]) -> Iterator["Phrase"]:
    """The purged texts that are to be refused, and that stand in these."""
    for marker in view.files(REFUSED_TEXTS):
        from memkit.model.guards.phrases import Fingerprint

        fingerprint = Fingerprint.parse(marker.removeprefix(REFUSED_TEXTS))
        said = "\n\n".join(texts())
        if (phrase := fingerprint and fingerprint.phrase_in(said)) and phrase.is_in(said):
            yield phrase


def refuse_purged(tx: Transaction) -> None:
    """Keep out the purged texts that are to be refused. With `redact` they are replaced."""
    for phrase in refused_phrases(tx.view, lambda: _said_by(tx)):
        if not tx.options.get("redact"):
            raise SecretFound(
                "this holds a text that was purged from the store, so nothing was stored",
                hint=Advice("store it without that text with {}", "redact"),
            )
        for path, old, new in tx.changes:
            if new and phrase.is_in(f"{path}\n\n{scanned_text(new)}"):
                tx.put(path, old)
                tx.put(phrase.removed_from(path), phrase.removed_from(scanned_text(new)))
        _reword(tx, phrase.removed_from)
        tx.store.note("done", f"replaced a purged text with {phrase.placeholder}")


def _said_by(tx: Transaction) -> Iterator[str]:
    yield from (tx.subject, tx.reason or "")
    if tx.request:
        yield from (tx.request.fields.get("title", ""), tx.request.rationale or "")
    for path, old, new in tx.changes:
        if new and area_of(path) == "costs":  # A ledger is large, and only grows.
            yield scanned_text(new.removeprefix(old or b""))
        elif new:
            yield from (path, scanned_text(new))


def _reword(tx: Transaction, clean: Callable[[str], str]) -> None:
    tx.subject = clean(tx.subject)
    tx.reason = tx.reason and clean(tx.reason)
    if tx.request:
        fields, rationale = tx.request
        if "title" in fields:
            fields = {**fields, "title": clean(fields["title"])}
        tx.request = ProposalRequest(fields, rationale and clean(rationale))


def refuse_secrets(tx: Transaction) -> None:
    if tx.options.get("allow_secret") and tx.caller.actor.is_agent:
        raise Refused(
            f"only a person can allow a secret, and this is {tx.caller.actor}",
            hint=Advice("store the text without it: {}", "redact"),
        )
    found = new_secrets(tx.changes)
    if tx.options.get("redact"):
        for change in {change for change, _ in found}:
            tx.put(change.path, tx.redacted(scanned_text(change.new)))
        found = found and new_secrets(tx.changes)
        _reword(tx, tx.redacted)
    # A subject only repeats a title, in which a secret is refused or allowed as part of the entry.
    title, tx.subject = tx.subject, redact(tx.subject)
    places = [(secret, _place(tx, change, secret)) for change, secret in found]
    in_names = secrets_in_names(tx.changes)
    places += [(secret, "the name of a file") for _, secret in in_names]
    texts = {"the reason": tx.reason}
    if tx.request:
        texts |= {"the rationale": tx.request.rationale, "the title": title}
    for name, text in texts.items():
        places += [(secret, f"line {secret.line} of {name}") for secret in find_secrets(text or "")]
    if places and not tx.options.get("allow_secret"):
        listed = "; ".join(f"{secret.kind} in {place}" for secret, place in places[:5])
        remedy = "" if tx.caller.actor.is_agent else ", or keep it with --allow-secret"
        advice = Advice("store the text without it with {}" + remedy, "redact")
        raise SecretFound(
            f"this looks like a secret, so nothing was stored: {listed}",
            hint=f"rename the file{remedy}" if in_names else advice,
        )
    if places:
        tx.trailers.append((ALLOWANCE, tx.caller.actor.name))


def _place(tx: Transaction, change: FileChange, secret: Secret) -> str:
    if change.path in tx.replaces or area_of(change.path) not in ("memory", "work"):
        return f"{change.path}:{secret.line}"
    with suppress(BadFile):
        document = split_document(scanned_text(change.new))
        before = document.text.count("\n", 0, document.text.rindex(document.body))
        if secret.line > before:
            return f"line {secret.line - before} of the body"
    return "the title or a field"


def scanned_text(data: bytes | None) -> str:
    """Any file as the text that is scanned, and that a `Secret`'s offsets refer to."""
    try:
        return decode(data or b"")
    except BadFile:
        return (data or b"").decode("latin-1")
