"""How the overview is shown."""

from collections.abc import Iterator

import click

from memkit.cli.tables import labelled, listed_under
from memkit.cli.teams import team_lines
from memkit.cli.work import spent, state
from memkit.learn.unread import WORTH_MENTIONING
from memkit.model.text import counted, some_of
from memkit.model.times import ago
from memkit.overview.status import Status
from memkit.repo.local_state import DailyFile

_Pairs = Iterator[tuple[str, object]]
_NAMED = 3


def status_view(status: Status) -> str:
    text = labelled([*_standing(status), *_work(status), *_waiting(status)])
    width = max((len(command) for command, _ in status.next_commands), default=0)
    commands = [
        f"  {command:{width}}  {click.style(purpose, dim=True)}"
        for command, purpose in status.next_commands
    ]
    return "\n".join([text, "", "Next:", *commands])


def _standing(status: Status) -> _Pairs:
    yield "store", status.store
    yield "project", status.project
    yield "caller", status.actor
    yield "privacy", status.opt_out and f"opt-out engaged {status.opt_out}: nothing is recorded"
    if status.visible_to:
        who = some_of(status.visible_to)
        yield "shared", f"your sessions and costs are visible to others who commit here: {who}"
    memory = counted(status.entries, "entry")
    memory += f", {status.unreviewed:,} unreviewed" if status.unreviewed else ""
    more = status.all_entries > status.entries
    yield "memory", memory + (f" ({status.all_entries:,} in all projects)" if more else "")
    if status.teams:
        yield from team_lines(status.teams, _NAMED)


def _work(status: Status) -> _Pairs:
    yield "job", status.job and f"{status.job.job.name} ({status.job.evidence})"
    counts = status.jobs | {"in_flight_in_other_projects": status.in_flight_elsewhere}
    yield "jobs", ", ".join(f"{count} {state(name)}" for name, count in counts.items() if count)
    for number, (session, cost) in enumerate(status.sessions):
        if session.status == "active":
            label, facts = "session", ["open", session.started and f"began {ago(session.started)}"]
        else:
            label = "" if number else "recent"
            facts = [session.ending, session.last_active and ago(session.last_active)]
        about = ", ".join(filter(None, [*facts, spent(cost)]))
        yield label, f"{session.id} {session.title} ({about})"
    for number, budget in enumerate(status.budgets):
        yield "" if number else "budget", budget


def _waiting(status: Status) -> _Pairs:
    yield "proposals", f"{status.proposals:,} pending" if status.proposals else "none pending"
    yield "approvers", ", ".join(status.approvers)
    if status.unsaved:
        yield "unsaved", f"hand edits to {some_of(status.unsaved)}"
    if status.emptied:
        yield "empty", f"{some_of(status.emptied)} on disk; git has the text, and memory is whole"
    yield from listed_under("skipped", status.problems, _NAMED)
    yield "sync", status.sync
    if status.daily_learning:
        yield "learn", _daily(status.daily_learning)
    elif status.unread_transcripts >= WORTH_MENTIONING:
        unread = counted(status.unread_transcripts, "transcript")
        yield "learn", f"{unread} not yet learned from; see: memkit learn --dry-run"
    for number, line in enumerate(status.upkeep):
        yield "" if number else "upkeep", line


def _daily(daily: DailyFile) -> str:
    runs = daily.get("runs", [])
    tokens, usd = sum(r.get("tokens", 0) for r in runs), sum(r.get("usd") or 0 for r in runs)
    cost = counted(tokens, "token") + (f", ${usd:,.2f}" if usd else "")
    failure = next(
        (f"; the last run failed: {r['failure']}" for r in runs[-1:] if "failure" in r), ""
    )
    return f"daily with {daily.get('client')}; {cost} in 30 days{failure}"
