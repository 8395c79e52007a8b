"""A stretch of time at a glance: what was learned, what waits, what was stopped, jobs and cost."""

from collections import Counter
from typing import Any, NamedTuple

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS, Proposal
from memkit.conversations.live_sessions import SESSIONS
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.json_form import json_fields
from memkit.model.times import parse_since, stamp
from memkit.overview.stopped import Stopped, stopped_since
from memkit.store import Store
from memkit.team.news import News, news_after
from memkit.team.offers import Offer, waiting_offers
from memkit.view import View
from memkit.work.costs.report import CostReport, cost_report
from memkit.work.jobs import JOBS, Job, select_jobs
from memkit.work.sessions import scoped, select_sessions

_WEIGHTIEST_FIRST = ("rule", "skill", "failure", "lesson", "decision")


class Digest(NamedTuple):
    """What has happened in a period.

    It covers every project unless `project` is set. `learned` is new in the personal store,
    `stopped` has each rule with the tool calls that it stopped on this machine, and `proposals`,
    `unreviewed` and `offers` are what waits now, however old it is.
    """

    since: str
    project: str | None
    learned: list[Entry]
    revised: int
    confirmed: int
    team_news: dict[str, list[News]]
    decided: dict[str, int]
    proposals: list[Proposal]
    unreviewed: int
    offers: list[Offer]
    stopped: list[Stopped]
    jobs: list[Job]
    sessions: int
    cost: CostReport

    def to_json(self) -> dict[str, Any]:
        return json_fields(
            self,
            learned=[_brief(entry) for entry in self.learned],
            proposals=[_brief(proposal.record) for proposal in self.proposals],
            stopped=[json_fields(one, doubt=one.doubt) for one in self.stopped],
        )


def digest(store: Store, since: str = "7d") -> Digest:
    """What `memkit status --since` shows. It commits nothing and uses no network."""
    start = stamp(parse_since(since))
    view = View(store)
    project = view.project.name if store.named_project else None

    def within(where: Filter) -> Filter:
        return scoped(view, where, project is None)

    active = view.select(within(Filter(since=start)))
    older = [entry for entry in active if (entry.created or "") < start]
    records = view.select(within(PROPOSAL_RECORDS._replace(since=start)))
    sources = [s for s in view.memory.sources if s.url or project in (None, s.name)]
    jobs = select_jobs(view, within(JOBS))
    sessions = select_sessions(view, within(SESSIONS))
    covers = within(Filter()).covers
    return Digest(
        since=start,
        project=project,
        learned=sorted((e for e in active if (e.created or "") >= start), key=_weight),
        revised=sum((entry.updated or "") >= start for entry in older),
        confirmed=sum((entry.last_seen or "") >= start for entry in active),
        team_news={source.name: news_after(source, start) for source in sources},
        decided=Counter(r.status for r in records if r.status and r.status != "pending"),
        proposals=[p for p in pending_proposals(view) if covers("memory", p.record.project)],
        unreviewed=view.count(within(Filter(unreviewed=True))),
        offers=[offer for source in sources for offer in waiting_offers(source)],
        stopped=stopped_since(view, start, within(Filter())),
        jobs=[job for job in jobs if job.status == "in_flight" or (job.last_active or "") >= start],
        sessions=sum((session.last_active or "") >= start for session in sessions),
        cost=cost_report(store, "project", since=start),
    )


def _weight(entry: Entry) -> tuple[bool, int]:
    order = _WEIGHTIEST_FIRST
    return entry.severity == "standard", order.index(entry.kind) if entry.kind in order else len(
        order
    )


def _brief(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in ("id", "kind", "project", "title", "author")}
