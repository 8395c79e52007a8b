"""How a stretch of time is shown, in one screen."""

from collections import Counter
from collections.abc import Iterable, Iterator

import click

from memkit.cli.tables import labelled, listed_under
from memkit.cli.teams import news_line
from memkit.cli.work import spent, state
from memkit.model.text import counted, one_line, some_of
from memkit.overview.digest import Digest

_Pairs = Iterator[tuple[str, object]]
_NAMED = 3
_WIDTH = 88


def digest_view(digest: Digest) -> str:
    place = digest.project or "all projects"
    heading = f"Since {digest.since[:16].replace('T', ' ')} UTC, in {one_line(place)}"
    pairs = [*_learned(digest), *_waiting(digest), *_stopped(digest), *_work(digest)]
    return f"{click.style(heading, bold=True)}\n{labelled(pairs)}"


def _learned(digest: Digest) -> _Pairs:
    kinds = Counter(entry.kind for entry in digest.learned)
    new = ", ".join(counted(count, kind) for kind, count in kinds.items()) or "nothing new"
    rest = _tally({"revised": digest.revised, "confirmed": digest.confirmed})
    yield "learned", f"{new}; {rest}" if rest else new
    yield from _details(f"{e.id} {e.kind}: {e.title}" for e in digest.learned[: _NAMED + 2])
    for name, news in digest.team_news.items():
        if news:
            yield "team", f"{name}: {_tally(Counter(one.action for one in news))}"
            yield from _details(map(news_line, news[:_NAMED]))


def _waiting(digest: Digest) -> _Pairs:
    yield "decided", _tally(digest.decided)
    counts = {
        "proposal": len(digest.proposals),
        "unreviewed entry": digest.unreviewed,
        "shared branch": len(digest.offers),
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    advice = "; decide with: memkit review" if digest.proposals or digest.unreviewed else ""
    yield "waiting", (", ".join(parts) or "nothing") + advice
    yield from _details(f"{p.id} {p.record.title}" for p in digest.proposals[:_NAMED])


def _stopped(digest: Digest) -> _Pairs:
    calls = sum(one.calls for one in digest.stopped)
    yield "stopped", f"{counted(calls, 'tool call')} on this machine" if calls else "nothing"
    most = [one for one in digest.stopped if one.calls][:_NAMED]
    yield from _details(f"{one.id} {one.title} ({one.calls:,})" for one in most)
    doubts = [f"{s.id} {one_line(s.title, 40)}: {s.doubt}" for s in digest.stopped if s.doubt]
    yield from listed_under("rethink", doubts, _NAMED)


def _work(digest: Digest) -> _Pairs:
    names: dict[str, list[str]] = {}
    for job in digest.jobs:
        names.setdefault(state(job.status), []).append(job.name)
    yield from listed_under("jobs", [f"{k}: {some_of(v)}" for k, v in names.items()], _NAMED)
    yield "sessions", digest.sessions or None
    rows = digest.cost.rows
    shares = some_of([f"{row.label} {row.cost.dollars}" for row in rows]) if rows[1:] else ""
    yield "cost", (spent(digest.cost.total) or "none recorded") + (f" ({shares})" if shares else "")


def _details(lines: Iterable[str]) -> _Pairs:
    return (("", one_line(line, _WIDTH)) for line in lines)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
