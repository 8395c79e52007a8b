"""How sessions, jobs and hand-offs are shown."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from memkit.cli.tables import labelled, table
from memkit.model.text import counted, one_line, visible
from memkit.model.times import ago, parse_time
from memkit.work.costs.report import Cost, total
from memkit.work.jobs import Job
from memkit.work.record_text import HEADINGS
from memkit.work.sessions import Session

if TYPE_CHECKING:
    from memkit.work.handoff import Handoff
    from memkit.work.session_log import SessionWrite


def minute(time: str | None) -> str:
    return (time or "")[:16].replace("T", " ")


def state(status: str) -> str:
    return status.replace("_", " ")


def spent(cost: Cost) -> str:
    """Dollars; nothing where no usage was recorded."""
    return cost.dollars if cost != Cost() else ""


def session_table(sessions: Sequence[Session], costs: Mapping[str, Cost], *, projects: bool) -> str:
    rows = [
        [
            s.id,
            *([s.project] if projects else []),
            minute(s.started),
            _duration(s),
            s.status,
            s.outcome or ("resumed" if s.continued_by else None),
            spent(costs[s.id]),
            f"[{s.label}] {s.title}" if s.label else s.title,
        ]
        for s in sessions
    ]
    header = [
        "id",
        *(["project"] if projects else []),
        "started (utc)",
        "took",
        "status",
        "outcome",
        "cost",
    ]
    last = ["total:", *[""] * (len(header) - 2), total(costs.values()).dollars, ""]
    numbers = [2 + projects, 5 + projects]
    return table([*header, "title"], rows, numbers=numbers, total=last if len(rows) > 1 else None)


def session_view(session: Session, cost: Cost, writes: "Sequence[SessionWrite]") -> str:
    usage = f"{cost.dollars} ({cost.tokens:,} tokens, {counted(cost.turns, 'turn')})"
    facts = [
        *((name, getattr(session, name)) for name in ("id", "label", "project", "job", "branch")),
        ("status", ", ".join(filter(None, (session.status, session.outcome)))),
        ("started", _utc(session.started)),
        ("ended" if session.ended else "last active", _utc(session.last_active)),
        ("author", session.author),
        ("continues", session.continues),
        ("continued by", session.continued_by),
        ("cost", usage if spent(cost) else None),
    ]
    parts = [f"{_bold(session.title)}\n{labelled(facts)}", *_notes(session.notes, session.touched)]
    for actor in dict.fromkeys(write.actor for write in writes):
        lines = [
            f"{(w.commit or '')[:8] or w.proposal:10}  {minute(w.time)}  {one_line(w.subject)}"
            + (" (by its time)" if w.basis == "time" else "")
            for w in writes
            if w.actor == actor
        ]
        parts.append(_section(f"Written by {actor}", "\n".join(lines)))
    return "\n\n".join(parts)


def job_table(jobs: Sequence[Job], *, columns: Sequence[str], current: str | None = None) -> str:
    """`columns` are those of `job` and `project` that come first. A star marks `current`."""
    rows = [
        [
            *(
                job.name + (" *" if job.id == current else "") if c == "job" else job.project
                for c in columns
            ),
            state(job.status),
            *((time or "")[:10] for time in (job.started, job.parked, job.completed)),
            job.last_active and ago(job.last_active),
            job.reason or (job.done_when and f"done when {job.done_when}"),
        ]
        for job in jobs
    ]
    header = [*columns, "status", "started", "parked", "completed", "active", "note"]
    kept = [n for n in range(len(header)) if any(row[n] for row in rows)]
    return table([header[n] for n in kept], ([row[n] for n in kept] for row in rows))


def handoff_table(items: "Sequence[Handoff]", *, numbered: bool) -> str:
    rows = [
        [
            *([number] if numbered else []),
            item.subject.id,
            item.subject.project,
            item.last_active and ago(item.last_active),
            _standing(item),
            item.job and item.job.name,
            item.session and item.session.title,
        ]
        for number, item in enumerate(items, 1)
    ]
    header = [*(["#"] if numbered else []), "id", "project", "active", "status", "job", "session"]
    return table(header, rows, numbers=([0] if numbered else []))


def handoff_view(handoff: "Handoff") -> str:
    session, job = handoff.session, handoff.job
    facts = [
        ("project", handoff.subject.project),
        ("job", job and ", ".join(filter(None, (job.name, state(job.status), job.reason)))),
        ("goal", (job and job.goal != handoff.notes.get("task") and job.goal) or None),
        ("was parked", handoff.was_parked),
        ("session", session and f"{session.id}, {session.status}"),
        ("continues", session and session.continues),
        ("branch", session and session.branch),
    ]
    parts = [f"{_bold(handoff.title)}\n{labelled(facts)}"]
    notes = _notes(handoff.notes, session.touched if session else [])
    if handoff.last_message:
        notes.append(_section("The agent's last message", handoff.last_message))
    parts += notes or ["No notes were left."]
    if handoff.related:
        lines = (
            f"{e.id}  {e.kind}: {'[unreviewed] ' if e.unreviewed else ''}{one_line(e.title)}"
            for e in handoff.related
        )
        parts.append(_section("Related memory", "\n".join(lines)))
    return "\n\n".join(parts)


def _standing(item: "Handoff") -> str:
    """That its job is parked, and why, says more than that a session was left."""
    if item.job and item.job.status == "parked":
        return ": ".join(filter(None, ("parked", one_line(item.job.reason or "", 40))))
    return state(item.subject.status)


def _notes(notes: Mapping[str, str], touched: Sequence[str]) -> list[str]:
    files = [_section("Files touched", "\n".join(map(one_line, touched)))] if touched else []
    return [_section(HEADINGS[name], text) for name, text in notes.items()] + files


def _section(heading: str, text: str) -> str:
    lines = (f"  {line}".rstrip() for line in visible(text).split("\n"))
    return "\n".join([_bold(heading), *lines])


def _utc(time: str | None) -> str | None:
    return time and f"{minute(time)} UTC"


def _bold(text: str) -> str:
    return click.style(one_line(text), bold=True)


def _duration(session: Session) -> str:
    if not session.started or not session.last_active:
        return ""
    span = parse_time(session.last_active) - parse_time(session.started)
    hours, minutes = divmod(max(int(span.total_seconds()), 0) // 60, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m"
