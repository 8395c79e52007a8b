"""How entries and writes are shown."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from memkit.cli.app import App
from memkit.cli.tables import labelled
from memkit.model.change import Written
from memkit.model.entry import Entry
from memkit.model.fields import field_text
from memkit.model.text import one_line, visible

if TYPE_CHECKING:
    from memkit.anchors.drift import Drift

Staleness = Mapping[str, "Sequence[Drift]"]

_DONE = {
    "add": "Added",
    "edit": "Edited",
    "seen": "Confirmed",
    "archive": "Archived",
    "restore": "Restored",
    "forget": "Forgot",
    "save": "Saved",
}


def stale_among(app: App, entries: Sequence[Entry]) -> Staleness:
    if not any(entry.files for entry in entries):
        return {}
    from memkit.anchors.entries import staleness

    return staleness(app.store, entries)


def entry_json(entry: Entry, stale: Staleness) -> dict[str, Any]:
    return entry.to_json() | {"stale": [drift.to_json() for drift in stale.get(entry.id, ())]}


def marks(entry: Entry, stale: Staleness) -> str:
    """What a reader should know at a glance, in brackets with a space after; or nothing."""
    words = {
        entry.severity: entry.severity != "standard",
        "pinned": entry.pinned,
        f"team {entry.from_team}": entry.from_team,
        "unreviewed": entry.unreviewed,
        "stale": entry.id in stale,
        "archived": entry.archived,
    }
    found = [word for word, holds in words.items() if holds]
    return f"[{', '.join(found)}] " if found else ""


def entry_view(entry: Entry, stale: Staleness, *more: tuple[str, object]) -> str:
    hidden = ("title", "sightings", "frequency", "checks" if entry.checks else "")
    pairs: list[tuple[str, object]] = [
        (k, spelled_field(k, v)) for k, v in entry.fields.items() if k not in hidden
    ]
    pairs += [
        *(("check", line) for line in check_lines(entry)),
        *(("stale", drift) for drift in stale.get(entry.id, ())),
        ("frequency", entry.frequency if entry.frequency > 1 else None),
        *more,
        ("team", entry.from_team),
        ("path", entry.path),
        ("version", entry.version[:12]),
    ]
    head = f"{click.style(one_line(entry.title), bold=True)}\n{labelled(pairs)}"
    return f"{head}\n\n{visible(entry.body)}".rstrip()


def check_lines(entry: Entry) -> list[str]:
    if not entry.checks:
        return []
    from memkit.model.yaml.write import flow_yaml

    return [one_line(flow_yaml(check)) for check in entry.checks]


def spelled(value: object) -> str:
    """A value on one safe line."""
    return spelled_field("", value)


def spelled_field(name: str, value: object) -> str:
    return one_line(field_text(name, value))


def show_written(app: App, written: Written, done: str | None = None) -> None:
    """Report a write. `done` says what it did, where it is not about one entry."""
    entry = written.entries[0] if written.entries else None
    place = f" in {entry.project}" if entry and written.op == "add" else ""
    about = f"{entry.kind} {entry.id}{place}: {one_line(entry.title)}" if entry else ""
    if written.proposal:
        why = one_line(written.why_waiting or "")
        text = f"Waiting for approval in proposal {written.proposal}: {why}"
        if entry and entry.kind != "proposal" and not done:
            text = f"Proposed to {written.op.replace('seen', 'confirm')} {about}\n{text}"
        note_review(app)
    elif written.commit is None:
        text = "Nothing changed"
    else:
        text = done or f"{_DONE[written.op]} {about}"
    if entry and entry.kind == "rule" and written.op in ("add", "edit"):
        from memkit.model.patterns import effect_of

        effect = effect_of(entry, waits=bool(written.proposal))
        text += f"\n{one_line(effect)}." if effect else ""
    app.show(written.to_json(), text)


def note_review(app: App) -> None:
    app.store.note(
        "waiting", f"{'a person decides' if app.store.is_agent else 'decide'} with: memkit review"
    )
