from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import click

from memkit.cli.app import FOR_A_PERSON, App, NotConfirmed
from memkit.cli.approval import approve_edited, decision_line
from memkit.cli.diffs import authors_view, diff_view, proposal_view, unreviewed_view, unsigned_view
from memkit.cli.editor import with_edited
from memkit.cli.options import Command
from memkit.cli.tables import table
from memkit.merge.result import Side
from memkit.model.change import Written
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.errors import MemkitError
from memkit.model.text import counted, one_line
from memkit.proposals.authors import authors_of
from memkit.proposals.choices import Part, approve_parts, parts_of, take_back, turn_down
from memkit.proposals.find import find_proposal, list_proposals
from memkit.proposals.preview import Moved, Preview, preview
from memkit.proposals.unreviewed import Holds, approve_as, forget_unreviewed, mark_reviewed, settle
from memkit.proposals.unsigned import (
    Unsigned,
    adopt,
    list_unsigned,
    mark_unsigned_viewed,
    match_unsigned,
    revert,
)
from memkit.proposals.viewed import entry_version, mark_entries_viewed
from memkit.search.gist import gist
from memkit.upkeep.week import Concern, Week, this_week
from memkit.view import View
from memkit.view.handle import require_person

_BATCH = 10
_RECAPPED_FROM = 5
_LINE = 160
_READ_ALL = "To read them all the same: memkit review --all"
_HOLDS: dict[str, Holds] = {"first holds": "first", "second holds": "second", "both hold": "both"}
_KEEP, _TAKE = "keep what memory has", "take the proposal"
_SIDES: dict[str, Side] = {_TAKE: "theirs", _KEEP: "ours"}


@dataclass
class _Inbox:
    """The ids of the proposals still to be shown, and the commits of the decisions so far."""

    waiting: deque[str]
    decided: list[str] = field(default_factory=list)
    shown: int = 0

    def report(self, written: Written) -> None:
        self.decided.append(str(written.commit))
        _report(written)


@click.command("review", cls=Command)
@click.argument("ref", required=False)
@click.option("--all", "everything", is_flag=True, help="Read every unreviewed entry, in full.")
@click.pass_obj
def command(app: App, ref: str | None, everything: bool) -> None:
    """Decide on each proposal with one key, then on the few unreviewed entries that matter.

    Those are at most ten a week, each with the reason that it is there. With a REF, it shows only
    that proposal.
    """
    store = app.store
    require_person(store, "review")
    found = [find_proposal(View(store), ref)] if ref else list_proposals(store, app.project)
    waiting = [proposal.id for proposal in found]
    unsigned = [] if ref else list_unsigned(store)
    if not app.interactive:
        week = Week([], 0) if ref else this_week(View(store))
        entries = _unreviewed(app) if not ref and (everything or app.json) else []
        _preview_only(app, unsigned, waiting, week, entries)
        return
    for change in unsigned:
        _until_decided(app, partial(_decide_unsigned, app, change.changes[0].path))
    inbox = _Inbox(deque(waiting))
    while inbox.waiting:
        inbox.shown += 1
        total = inbox.shown + len(inbox.waiting) - 1
        click.secho(f"\n── {inbox.shown} of {total} " + "─" * 40, dim=True)
        _until_decided(app, partial(_decide, app, inbox, inbox.waiting.popleft()))
    if not ref and everything and (entries := _unreviewed(app)):
        _digest(app, entries)
    elif not ref and any(week := this_week(View(store))):
        _review_week(app, week)
    elif not waiting and not unsigned:
        click.echo("Nothing waits for review.")


def _preview_only(
    app: App, unsigned: list[Unsigned], waiting: list[str], week: Week, entries: list[Entry]
) -> None:
    previews = [preview(app.store, id_) for id_ in waiting]
    mark_entries_viewed(app.store, [concern.entry for concern in week.concerns])
    for change in unsigned:
        mark_unsigned_viewed(app.store, change)
    data = {
        "unsigned": unsigned,
        "proposals": previews,
        "unreviewed": entries,
        "week": week.concerns,
    }
    views = [*map(unsigned_view, unsigned), *map(proposal_view, previews)]
    views += [_digest_view(entries)] if entries else map(_concern_view, week.concerns)
    text = "\n\n".join(filter(None, views))
    closing = f"{week.rest} {_READ_ALL}" if week.others and not entries else ""
    app.show(data, "\n\n".join(filter(None, [text or "Nothing waits for review.", closing])))
    if text and not app.json:
        raise NotConfirmed(
            "nothing changed: review needs a terminal",
            hint=FOR_A_PERSON,
        )


def _unreviewed(app: App) -> list[Entry]:
    found = app.store.list(unreviewed=True, all_projects=not app.project)
    # What a team has not merged is reviewed in its pull request.
    entries = [entry for entry in reversed(found) if not entry.from_team]
    mark_entries_viewed(app.store, entries)
    return entries


def _ask(*choices: str) -> str:
    """The choice whose first letter the person presses. Quitting is always one."""
    words = {word[0]: word for word in (*choices, "quit")}
    menu = "  ".join(f"[{click.style(key, bold=True)}]{word[1:]}" for key, word in words.items())
    click.echo(f"\n{menu} ? ", nl=False)
    try:
        while (key := click.getchar().lower()) not in words:
            pass
    except EOFError:
        key = "q"
    click.echo(words[key])
    if key == "q":
        raise click.exceptions.Exit
    return words[key]


def _until_decided(app: App, step: Callable[[], None]) -> None:
    """Show an error and offer the step again, so that one proposal cannot end the review."""
    while True:
        try:
            step()
            return app.flush_notes()
        except MemkitError as error:
            if isinstance(error, Moved):
                click.echo(diff_view(error.differences))
            click.secho(
                one_line(f"{error.message}; {error.hint}" if error.hint else error.message),
                fg="red",
            )
            if _ask("again", "later") == "later":
                return None


def _decide_unsigned(app: App, path: str) -> None:
    if change := match_unsigned(View(app.store), path):
        click.echo("\n" + unsigned_view(change))
        choice = _ask("adopt", "revert", "later")
        if choice == "adopt":
            _report(adopt(app.store, path, version=change.version))
        elif choice == "revert":
            _report(revert(app.store, path, version=change.version))


def _decide(app: App, inbox: _Inbox, id_: str) -> None:
    shown = preview(app.store, id_)
    parts = [part for part in parts_of(shown) if not part.rides_along]
    click.echo(proposal_view(shown))
    _show_authors(app, shown, parts)
    if len(parts) >= _RECAPPED_FROM:  # Its heading has scrolled away by now.
        click.secho(f"\n{_recap(shown, parts)}", bold=True)
        for part in (part for part in parts if part.difference.stops):
            click.echo(f"  can stop an agent: {one_line(part.difference.title, _LINE)}")
    is_one_clash = len(parts) == 1 and bool(parts[0].clash)
    offered = {
        "approve": not shown.conflicts,
        _TAKE: is_one_clash and bool(shown.conflicts),
        _KEEP: is_one_clash,
        "edit then approve": bool(shown.changes),
        "pick entries": len(parts) > 1,
        "reject": True,
        "later": True,
        "undo the last": bool(inbox.decided),
    }
    choice = _ask(*(word for word in offered if offered[word]))
    if choice == "approve":
        inbox.report(approve_parts(app.store, shown))
    elif choice in _SIDES:
        inbox.report(approve_parts(app.store, shown, sides={parts[0].path: _SIDES[choice]}))
    elif choice == "edit then approve":
        inbox.report(approve_edited(app, shown, (), {}))
    elif choice == "reject":
        inbox.report(turn_down(app.store, shown, _why_not(len(parts))))
    elif choice == "pick entries":
        _pick(app, inbox, shown, parts)
    elif choice == "undo the last":
        reopened = take_back(app.store, inbox.decided.pop())[1]
        inbox.waiting.extendleft([id_, *reopened])
        inbox.shown -= 1 + len(reopened)


def _recap(shown: Preview, parts: list[Part]) -> str:
    counts = Counter((part.difference.kind or "file", part.difference.action) for part in parts)
    changes = ", ".join(f"{counted(n, kind)} {action}" for (kind, action), n in counts.items())
    return one_line(f"In all, proposal {shown.proposal.id}: {changes}")


def _show_authors(app: App, shown: Preview, parts: list[Part]) -> None:
    authors = authors_of(app.store, shown, parts)
    for part in (part for part in parts if part.clash):
        click.echo("\n" + authors_view(part.difference.title, authors[part.path]))


def _pick(app: App, inbox: _Inbox, shown: Preview, parts: list[Part]) -> None:
    picks = {}
    for part in parts:
        click.echo("\n" + diff_view([part.difference]))
        picks[part.path] = _ask(*(_SIDES if part.clash else ["approve"]), "reject", "later")
    sides = {path: _SIDES[pick] for path, pick in picks.items() if pick in _SIDES}
    ticked = [path for path, pick in picks.items() if pick not in ("reject", "later")]
    refused = [part for part in parts if picks[part.path] == "reject"]
    reason = _why_not(len(refused)) if refused else ""
    if ticked or refused:
        refusals = {part.path: reason for part in refused}
        inbox.report(approve_parts(app.store, shown, ticked, sides=sides, refused=refusals))


def _why_not(changes: int) -> str:
    return str(click.prompt(f"This drops {counted(changes, 'change')}. Why" if changes else "Why"))


def _concern_view(concern: Concern) -> str:
    def line(entry: Entry) -> str:
        text = one_line(f"{entry.title}: {gist(entry)}".removesuffix(": "), _LINE)
        return f"{click.style(entry.id, fg='yellow')}  {text}"

    lines = [line(one) for one in (concern.entry, concern.rival) if one]
    reason = "these two may disagree" if concern.rival else concern.reason
    return "\n".join([*lines, click.style(f"{'':12}({one_line(reason)})", dim=True)])


def _review_week(app: App, week: Week) -> None:
    if week.concerns:
        click.secho(f"\nWorth a look: {counted(len(week.concerns), 'entry')}", bold=True)
    waiting = deque(week.concerns)
    decided: list[tuple[Concern, str]] = []

    def decide(listed: Concern) -> None:
        concern = _as_it_is(app, listed)
        choice = _choice_on(concern, can_undo=bool(decided))
        if choice == "undo the last":
            last, commit = decided.pop()
            take_back(app.store, commit)
            waiting.extendleft([concern, last])
        elif written := _carry_out(app, concern, choice):
            decided.append((concern, str(written.commit)))

    while waiting:
        _until_decided(app, partial(decide, waiting.popleft()))
    others = this_week(View(app.store))
    click.echo(f"\nYou are done. {f'{others.rest} {_READ_ALL}' if others.others else ''}".rstrip())


def _as_it_is(app: App, concern: Concern) -> Concern:
    rival = concern.rival and app.store.get(concern.rival.id)
    return Concern(app.store.get(concern.entry.id), concern.reason, rival)


def _choice_on(concern: Concern, *, can_undo: bool) -> str:
    click.echo("\n" + _concern_view(concern))
    choices = [*_HOLDS] if concern.rival else ["keep", "drop", "edit then keep"]
    choices += ["later", *["undo the last"] * can_undo]
    if (choice := _ask("open", *choices)) != "open":
        return choice
    entries = filter(None, (concern.entry, concern.rival))
    click.echo("\n" + "\n\n".join(map(unreviewed_view, entries)))
    return _ask(*choices)


def _carry_out(app: App, concern: Concern, choice: str) -> Written | None:
    store, entry = app.store, concern.entry
    if choice in _HOLDS:
        return settle(store, concern.versions, _HOLDS[choice])
    if choice == "keep":
        return mark_reviewed(store, [entry.id], versions=concern.versions)
    if choice == "drop":
        return forget_unreviewed(store, concern.versions, None)
    return _approve_edited(app, entry) if choice == "edit then keep" else None


def _approve_edited(app: App, entry: Entry) -> Written:
    texts = {entry.path: entry.text}
    return with_edited(app, texts, lambda new: approve_as(app.store, entry, new[entry.path]))


def _digest_view(entries: list[Entry]) -> str:
    rows = [
        [
            e.id,
            e.kind,
            e.project,
            e.author,
            one_line(f"{e.title} — {prose_of(e.body)}".strip(" —"), 200),
        ]
        for e in entries
    ]
    return table(["id", "kind", "project", "by", "text"], rows)


def _digest(app: App, entries: list[Entry]) -> None:
    """A few at a time and in full, since only what was shown may be approved."""
    click.secho(f"\nAgents wrote {counted(len(entries), 'entry')} directly.", bold=True)
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        if len(entries) > _BATCH:
            span = f"{start + 1} to {start + len(batch)} of {len(entries):,}"
            click.secho(f"\n── {span} " + "─" * 40, dim=True)
        click.echo("\n" + "\n\n".join(map(unreviewed_view, batch)))
        choice = _ask("approve these", "step through", "later")
        if choice == "approve these":
            _approve_entries(app, batch)
        for entry in batch if choice == "step through" else ():
            _until_decided(app, partial(_decide_entry, app, entry.id))


def _decide_entry(app: App, id_: str) -> None:
    store = app.store
    entry = store.get(id_)
    click.echo("\n" + unreviewed_view(entry))
    choice = _ask("approve", "edit then approve", "forget", "later")
    if choice == "edit then approve":
        _report(_approve_edited(app, entry))
    elif choice == "forget":
        forget_unreviewed(store, {entry.id: entry_version(entry)}, None)
        click.echo(f"Forgot {entry.id}")
    elif choice == "approve":
        _approve_entries(app, [entry])


def _approve_entries(app: App, entries: list[Entry]) -> None:
    versions = {entry.id: entry_version(entry) for entry in entries}
    _report(mark_reviewed(app.store, list(versions), versions=versions))


def _report(written: Written) -> None:
    click.secho(decision_line(written), fg="green" if written.op == "approve" else "yellow")
