"""`status --since`."""

from memkit.proposals.decide import approve
from memkit.recall.deliver import Conversation
from memkit.view import View
from memkit.work.costs.add import add_cost
from memkit.work.job_changes import complete_job, start_job
from memkit.work.session_changes import end_session, start_session


def test_a_week_in_one_screen(store, agent, run, clock):
    rule = store.add("No force pushes", "", kind="rule", commands=["git push -f"], enforce="block")
    old = store.add("Staging listens on 8443", "")
    start_job(store, "long-ago")
    complete_job(store, "long-ago")
    add_cost(store, usd=9)
    Conversation(View(agent), "early").before_tool(command="git push -f")
    clock.advance(days=30)
    store.edit(old.id, append="Behind the proxy.")
    store.seen(rule.id)
    start_session(store, "Retry webhooks", job="webhooks")
    add_cost(store, usd=1.25)
    end_session(store)
    lesson = agent.add("Retries need a cap", "Else they never end.", kind="lesson", project="shop")
    taken = agent.add("Lint first", "Always.", kind="rule")
    approve(store, taken.proposal)
    waiting = agent.add("Never skip a test", "Ever.", kind="rule")
    for name in ("one", "two"):
        Conversation(View(agent), name).before_tool(command="git push -f origin")
    head = store.repository.main()
    assert run.ok("status", "--since", "7d").splitlines() == [
        "Since 2026-06-25 09:00 UTC, in all projects",
        "learned   1 rule, 1 lesson; 1 revised, 1 confirmed",
        f"          {taken.id} rule: Lint first",
        f"          {lesson.id} lesson: Retries need a cap",
        "decided   1 approved",
        "waiting   1 proposal, 1 unreviewed entry; decide with: memkit review",
        f"          {waiting.proposal} Add rule: Never skip a test",
        "stopped   2 tool calls on this machine",
        f"          {rule.id} No force pushes (2)",
        "jobs      in flight: webhooks",
        "sessions  1",
        "cost      $1.25",
    ]
    one = run.json("status", "--since", "7d", "--project", "shop")
    assert ([e["id"] for e in one["learned"]], one["jobs"]) == ([lesson.id], [])
    assert store.repository.main() == head


def test_a_quiet_week_and_a_bad_span(store, run):
    assert run.ok("status", "--since", "7d").splitlines()[1:] == [
        "learned  nothing new",
        "waiting  nothing",
        "stopped  nothing",
        "cost     none recorded",
    ]
    assert run("status", "--since", "a while").status == 1
