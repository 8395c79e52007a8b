"""Getting a correction kept: asking the agent after friction, and telling the person what waits."""

from memkit.agents.hooks.events import Event
from memkit.git.refs import may_have_refs
from memkit.model.ids import digest
from memkit.model.layout import PROPOSAL_REFS
from memkit.model.text import counted, one_line
from memkit.queries.entries import near_projects
from memkit.repo.event_log import SAID, TURN_END, TURN_START
from memkit.view import View
from memkit.work.session_tracker import may_record

AFTER_FRICTION = (
    "memkit: the user interrupted you or refused a call. If that or this message shows how they "
    "want things done on other tasks too, keep it with memory_add as a rule. If not, go on."
)


def had_friction(view: View, event: Event) -> bool:
    """Whether the turn before this prompt never ended, or had a call refused. Each counts once."""
    if not event.session or event.subagent:
        return False
    log = view.event_log
    last = log.events(TURN_START, TURN_END, conversation=event.session, last=1)
    refusal = event.dialect.latest_refusal(event.transcript)
    is_refused = bool(refusal) and log.put(SAID, f"{event.session} refusal {refusal}", True)
    return (is_refused or any(one.kind == TURN_START.name for one in last)) and may_record(view)


def waiting_rules(view: View, event: Event) -> list[str]:
    """A line on the project's rules that wait for approval, once for each in a session."""
    is_heard = "message" in event.dialect.fields and event.session and not event.subagent
    if not (is_heard and may_have_refs(view.repository.common_dir, PROPOSAL_REFS)):
        return []
    from memkit.branches.pending import pending_proposals
    from memkit.branches.proposals import branch_tips

    def is_news(key: str) -> bool:
        return view.event_log.put(SAID, f"{event.session} waiting {key}", True)

    # Reading the proposals takes far longer than seeing that none has moved.
    if not is_news(digest(*branch_tips(view).values())):
        return []
    projects = near_projects(view)
    revisions = (one for proposal in pending_proposals(view) for one in proposal.revisions)
    near = [one for one in revisions if one.entry.kind == "rule" and one.entry.project in projects]
    with view.event_log.transaction():
        rules = [one for one in near if is_news(one.entry.id)]
    if not rules:
        return []
    more = f" and {counted(len(rules) - 1, 'more rule')} wait" if rules[1:] else " waits"
    old, new = rules[-1]
    what = "" if not old else "a change to " if new and not new.archived else "the removal of "
    title = one_line(rules[-1].entry.title, 80)
    return [f"{what}“{title}”{more} for your approval; run: memkit review"]
