"""Adding, changing and removing single entries."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from memkit.anchors.entries import anchor, renew_anchors
from memkit.index.catalog import Filter
from memkit.model.change import EntryOptions, WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, Outdated, Refused
from memkit.model.fields import (
    ENFORCE_MODES,
    PROVENANCE,
    SIGHTING,
    TRIGGER_FIELDS,
    field_name,
    patterns_in,
    read_field,
    read_list,
)
from memkit.model.layout import area_of, forgotten_path, rejected_text_path
from memkit.model.names import GLOBAL
from memkit.model.policy import Revision, why_entry_gated
from memkit.model.text import listed
from memkit.model.times import stamp
from memkit.queries.entries import TeamsEntry, note_unknown_project, resolve
from memkit.queries.kinds import memory_kind, template
from memkit.view import View
from memkit.view.combined import Combined
from memkit.view.handle import StoreHandle
from memkit.write.pipeline import transaction
from memkit.write.to_proposal import entry_to_change
from memkit.write.transaction import Transaction

_EARNED = ("frequency", "created", "updated")
_COMPUTED = ("path", "version", "body", "stale")


class Edit(NamedTuple):
    fields: Mapping[str, Any]
    body: str | None
    append: str | None
    tags: Sequence[str]
    untags: Sequence[str]
    files: Sequence[str]


def _split(options: EntryOptions) -> tuple[dict[str, Any], WriteOptions]:
    """The fields that a call's trigger sets, and its other options."""
    rest: dict[str, Any] = dict(options)
    given = {name: value for name in TRIGGER_FIELDS if (value := rest.pop(name, None))}
    if (mode := given.get("enforce")) and mode not in ENFORCE_MODES:
        raise InvalidInput(f"enforce: '{mode}' is not one of {', '.join(ENFORCE_MODES)}")
    for name in (name for name in given if TRIGGER_FIELDS[name] is patterns_in):
        given[name] = listed(given[name])
        if not all(pattern.strip() for pattern in given[name]):
            raise InvalidInput(f"a {'cue' if name == 'cues' else 'pattern'} cannot be empty")
    if "checks" in given:
        from memkit.model.check_text import given_checks

        given["checks"] = given_checks(given["checks"])
    if "paths" in given:
        given["paths"] = [pattern.removeprefix("./") or pattern for pattern in given["paths"]]
    return given, cast(WriteOptions, rest)


def add(
    store: StoreHandle,
    given: Mapping[str, Any],
    body: str | None,
    files: Sequence[str],
    options: EntryOptions,
) -> Written:
    trigger, rest = _split(options)
    with transaction(store, "add", **rest) as tx:
        fields = _checked(tx, {**trigger, **given})
        if files:
            fields |= anchor(tx.view, files, fields)
        text = template(tx.view, fields["kind"]) if body is None else body
        projects = tx.view.projects.names_of(tx.view.project_named(fields["project"]).name)
        titled = tx.view.titled(fields["title"])
        namesakes = [e for e in titled if e.project in projects and area_of(e.path) == "memory"]
        same = [
            e for e in namesakes if e.kind == fields["kind"] and _wording(e.body) == _wording(text)
        ]
        if existing := next((entry for entry in same if not entry.archived), None):
            _count_repeat(tx, existing, fields)
        else:
            if named := fields["project"] or store.named_project:
                note_unknown_project(tx.view, named, "this starts the project")
            entry = tx.create(fields, text)
            tx.subject = subject_for("Add", entry)
            memory = tx.view.memory
            tx.add_hints = partial(_point_out_likeness, tx, memory, entry, namesakes, projects)
    return _with_teams(store, tx.result)


def edit(
    store: StoreHandle, ref: str, change: Edit, if_version: str | None, options: EntryOptions
) -> Written:
    trigger, rest = _split(options)
    with transaction(store, "edit", **rest) as tx:
        entry = _entry_to_edit(tx, ref, if_version)
        fields = _checked(tx, {**trigger, **change.fields})
        if change.tags or change.untags:
            gone = {tag.casefold() for tag in read_field("tags", change.untags) or ()}
            tags = [
                *(fields.get("tags", entry.tags) or ()),
                *(read_field("tags", change.tags) or ()),
            ]
            fields["tags"] = [tag for tag in tags if tag.casefold() not in gone]
        if change.files:
            fields |= anchor(tx.view, change.files, {**entry.fields, **fields})
        if "project" in fields:
            fields["project"] = tx.use_project(fields["project"])
        body = entry.body if change.body is None else change.body
        if body != entry.body and not tx.caller.actor.is_agent:
            fields["unreviewed"] = None  # The text is a person's now.
        if change.append:
            body = body + ("\n" if body.endswith("\n") else "\n\n" if body else "") + change.append
        tx.touched[entry.id] = tx.update(entry, fields, body=body)
        if tx.touched[entry.id] == entry and not tx.revising:
            for path, old, _ in tx.changes:  # With nothing to change, a team's entry needs no copy.
                tx.put(path, old)
        tx.subject = subject_for("Edit", tx.touched[entry.id])
        if tx.changes and tx.touched[entry.id].unreviewed and not tx.caller.actor.is_agent:
            store.note(
                "caution",
                "it stays unreviewed, so agents can change or remove it, your part too",
                f"to end that: memkit approve {entry.id}",
            )
    return _with_teams(store, tx.result)


def seen(store: StoreHandle, ref: str, options: WriteOptions) -> Written:
    with transaction(store, "seen", **options) as tx:
        try:
            _count_sighting(tx, resolve(tx.view, ref))
        except TeamsEntry as theirs:
            tx.touched[theirs.entry.id] = theirs.entry
            store.note("caution", "sightings are counted only for entries of your own store")
    return tx.result


def set_archived(store: StoreHandle, ref: str, archived: bool, options: WriteOptions) -> Written:
    with transaction(store, "archive" if archived else "restore", **options) as tx:
        entry = entry_to_change(tx, ref)
        time = entry.archived or stamp() if archived else None
        tx.touched[entry.id] = tx.update(entry, {"archived": time})
        tx.subject = subject_for(tx.op.capitalize(), entry)
    return _with_teams(store, tx.result)


def forget(store: StoreHandle, ref: str, options: WriteOptions) -> Written:
    with transaction(store, "forget", **options) as tx:
        entry = entry_to_change(tx, ref)
        tx.remove(entry)
        if tx.view.claiming(entry.id) and not tx.view.claiming(entry.id)[1:]:
            tx.put(forgotten_path(entry.id), b"")
        remember_rejection(tx, entry)
        tx.subject = subject_for("Forget", entry)
    return _with_teams(store, tx.result)


def remember_rejection(tx: Transaction, entry: Entry) -> None:
    """A person who removes an agent's unreviewed entry has rejected its words."""
    if entry.unreviewed and not tx.caller.actor.is_agent and not tx.options.get("propose"):
        reject_text(tx, entry)


def reject_text(tx: Transaction, entry: Entry) -> None:
    """An agent that writes these words again needs consent."""
    from memkit.write.fingerprint import text_digests

    for digest in text_digests(entry):
        tx.put(rejected_text_path(digest), b"")


def subject_for(verb: str, entry: Entry) -> str:
    return f"{verb} {entry.kind}: {entry.title}"


def refuse_other_version(entry: Entry, version: str | None) -> None:
    if version is not None and (len(version) < 4 or not entry.version.startswith(version)):
        raise Outdated(
            f"{entry.id} has changed since version {version[:12]} was read; nothing was written",
            hint=f"read it again with: memkit show {entry.id}",
        )


def _entry_to_edit(tx: Transaction, ref: str, if_version: str | None) -> Entry:
    """What a reader gets for a REF. Where that is a team's entry, the edit goes to a copy."""
    try:
        entry = entry_to_change(tx, ref)
    except TeamsEntry as theirs:
        entry = theirs.entry
    served = entry if tx.revising else tx.view.memory.get(entry.id) or entry
    refuse_other_version(served, if_version)
    if not served.from_team:
        return entry
    from memkit.memory.team_files import own_copy

    return own_copy(tx, served)


def _with_teams(store: StoreHandle, written: Written) -> Written:
    """Follow a write with what it means for the team sources."""
    if not written.commit or written.op == "seen":
        return written
    if store.is_team_only:
        from memkit.memory.team_files import mirror

        mirror(store, written)
    elif written.op != "add" and written.id:
        for source in (one for one in View(store).memory.sources if one.get(str(written.id))):
            if written.op == "edit":
                said = f"this changes your own copy, not that of {source.name}"
                store.note("next_step", said, f"offer it with: memkit share {written.id}")
            elif written.op != "restore":
                said = f"{source.name} has it too, and still serves it"
                store.note("caution", said, f"hide it with: memkit team mute {written.id}")
    return written


def _wording(body: str) -> list[tuple[int, list[str]]]:
    """The words of each line, and its indentation, which in code has a meaning."""
    lines = (line for line in body.splitlines() if line.strip())
    return [(len(line) - len(line.lstrip()), line.split()) for line in lines]


def _count_repeat(tx: Transaction, existing: Entry, fields: Mapping[str, Any]) -> None:
    tx.op, tx.options["propose"] = "seen", False
    _count_sighting(tx, existing)
    tx.store.note("similar", f"{existing.id} says this already, so it was counted as seen again")
    differing = [
        name for name, value in fields.items() if value and value != existing.fields.get(name)
    ]
    if left := [name for name in differing if name not in ("project", "files", "cues")]:
        tx.store.note(
            "caution", f"its {', '.join(left)} stayed as before", "change that with: memkit edit"
        )


def _point_out_likeness(
    tx: Transaction, memory: Combined, entry: Entry, namesakes: list[Entry], projects: Sequence[str]
) -> None:
    from memkit.search.duplicates.compare import look_alikes
    from memkit.search.subjects import on_same_subject

    for other in namesakes[:3]:
        archived = " (archived)" if other.archived else ""
        tx.store.note("similar", f"{other.id}{archived} has the same title; both are kept")
    near = Filter(projects=[*projects, GLOBAL])
    alike = memory.query(
        lambda: [
            (part.mark(other), match)
            for part in memory.parts(near)
            for other, match in look_alikes(part.index.db, entry, part.where)[:3]
        ]
    )
    said = {other.id for other in (*namesakes, *(one for one, _ in alike))}
    for other in memory.gather(near, lambda db, own: on_same_subject(db, own, entry))[:3]:
        if other.id not in {*said, *entry.supersedes}:
            _ask_if_replaced(tx, entry, other, f"{other.id} is on the same subject")
    for other, match in alike:
        if match.conflict:
            _ask_if_replaced(tx, entry, other, f"this may contradict {other.id} ({match.conflict})")
        elif other.from_team:
            tx.store.note("similar", f"{other.from_team} has this as {other.id}: {other.title}")
        elif other not in namesakes:
            tx.store.note(
                "similar",
                f"{other.id} seems to say the same: {other.title}",
                "see: memkit consolidate",
            )


def _ask_if_replaced(tx: Transaction, entry: Entry, other: Entry, said: str) -> None:
    how = f"if this replaces it, update it so: memkit edit {entry.id} --set supersedes={other.id}"
    tx.store.note("similar", f"{said}: {other.title}", None if other.from_team else how)


def _count_sighting(tx: Transaction, entry: Entry) -> None:
    clone = tx.store.local.clone
    sightings = entry.sightings | {clone: entry.sightings.get(clone, 0) + 1}
    last_seen = max(stamp(), entry.last_seen or "")
    # A path is text, and an agent's sighting or one of gated content may not change any.
    is_fixed = tx.caller.actor.is_agent or why_entry_gated(Revision(None, entry), tx.view.settings)
    files = renew_anchors(tx.view, entry, rename=not is_fixed)
    tx.update(entry, {"sightings": sightings, "last_seen": last_seen, "files": files}, dated=False)
    tx.subject = subject_for("Confirm", entry)
    if entry.archived:
        tx.store.note(
            "caution", "it stays archived", f"bring it back with: memkit restore {entry.id}"
        )


def _checked(tx: Transaction, given: Mapping[str, Any]) -> dict[str, Any]:
    """A caller's fields in their stored form, with links resolved to ids."""
    fields = {}
    for key, value in given.items():
        name = field_name(key)
        if name in PROVENANCE or (name in _EARNED and tx.caller.actor.is_agent):
            raise Refused(f"only memkit sets '{name}', and this is {tx.caller.actor}")
        if name in ("id", *SIGHTING, *_COMPUTED) or not name.strip():
            raise InvalidInput(f"'{name}' is not a field that can be set")
        if name in ("supersedes", "related") and value:
            value = [resolve(tx.view, ref).id for ref in read_list(value)]
        fields[name] = read_field(name, value)
    if fields.get("title", "set") is None:
        raise InvalidInput("an entry needs a title")
    if "kind" in fields:
        fields["kind"] = memory_kind(tx.view, fields["kind"] or "note")
    return fields
