import pytest

from memkit.memory.undo import undo
from memkit.model.errors import InvalidInput, Outdated
from memkit.proposals.decide import approve, reject, withdraw
from memkit.proposals.find import find_proposal, list_proposals
from memkit.upkeep.consolidate import consolidate
from memkit.upkeep.promote import promote, promote_entry
from memkit.view import View
from memkit.write.gate import AlreadyRejected
from tests.support.room import assert_sound, make_repository
from tests.support.upkeep import add_many, configure

LESSON = {"title": "Close the pool in teardown", "kind": "lesson", "project": "shop"}


@pytest.fixture
def lesson(store):
    return add_many(store, [LESSON | {"frequency": 5}])[0]


def test_three_sightings_become_a_published_rule(store, run, home, monkeypatch):
    monkeypatch.chdir(make_repository(home / "shop"))
    scout = ["--actor", "agent:scout"]
    title, body = "Close the pool in teardown", "CI hangs otherwise."
    run.ok(*scout, "add", title, "--kind", "failure", "--severity", "critical", "--body", body)
    run.ok(*scout, "seen", title)
    assert run.json(*scout, "promote") == []
    run.ok(*scout, "seen", title)
    (promotion,) = run.json(*scout, "promote")
    run.ok("publish")
    assert not (home / "shop" / "AGENTS.md").exists()
    assert "critical, seen 3 times" in run.ok("show", promotion["proposal"])
    run.ok("approve", promotion["proposal"], "--i-approve")
    assert run("publish", "--check").status == 2
    run.ok("publish")
    assert f"- **{title}**\n\n  {body}\n" in (home / "shop" / "AGENTS.md").read_text()
    assert run("publish", "--check").status == 0
    assert run.json("promote") == []
    assert_sound(store.path)


@pytest.mark.parametrize(("severity", "edge"), [("standard", 5), ("critical", 3), ("security", 3)])
def test_a_rule_is_earned_at_the_threshold(store, severity, edge):
    (lesson,) = add_many(store, [LESSON | {"severity": severity, "frequency": edge - 1}])
    assert promote(store) == []
    store.seen(lesson.id)
    assert [(p.project, p.frequency) for p in promote(store)] == [("shop", edge)]


def test_only_live_lessons_failures_and_patterns_earn_one(store):
    kinds = ["decision", "failure", "lesson", "note", "pattern", "preference"]
    add_many(store, [{"title": kind, "kind": kind, "frequency": 9} for kind in kinds])
    add_many(store, [LESSON | {"frequency": 9, "archived": "2026-01-01"}])
    add_many(store, [{"title": "Turned down", "kind": "lesson", "frequency": 9, "rejected": True}])
    assert sorted(p.title for p in promote(store, dry_run=True)) == ["failure", "lesson", "pattern"]
    assert list_proposals(store) == []


def test_the_threshold_is_a_setting(store):
    add_many(store, [LESSON | {"frequency": 2}])
    configure(store, "promote: {frequency: 2}")
    assert len(promote(store)) == 1


def test_a_lesson_is_global_from_the_third_project_on(store, lesson):
    add_many(store, [LESSON | {"project": "blog"}])
    assert [p.project for p in promote(store, dry_run=True)] == ["shop"]
    add_many(store, [LESSON | {"project": "wiki", "title": "In teardown, close pools"}])
    (promotion,) = promote(store)
    assert (promotion.project, promotion.frequency) == ("global", 7)
    evidence = find_proposal(View(store), promotion.proposal).record.body
    assert "Seen 7 times in 3 projects" in evidence
    approve(store, promotion.proposal)
    assert promote(store) == []


def test_what_is_left_waiting_is_not_offered_twice_but_what_is_withdrawn_is(store, lesson):
    (promotion,) = promote(store)
    store.seen(lesson.id)
    assert promote(store) == []
    withdraw(store, promotion.proposal)
    assert len(promote(store)) == 1


def test_a_rejection_outlasts_sightings_merging_and_rewording(store, lesson):
    reject(store, promote(store)[0].proposal, "Too narrow.")
    (louder,) = add_many(store, [LESSON | {"title": "Close a pool in teardown", "frequency": 9}])
    assert promote(store) == []
    approve(store, consolidate(store).merges[0].proposal)
    store.edit(louder.id, title="Release every connection", body="Quite other words.")
    store.seen(louder.id)
    assert promote(store) == []
    with pytest.raises(AlreadyRejected, match="Too narrow"):
        promote_entry(store, louder.id)


def test_undoing_a_rejection_lets_the_rule_wait_again(store, lesson):
    reject(store, promote(store)[0].proposal, "A slip.")
    undo(store)
    assert (len(list_proposals(store)), promote(store)) == (1, [])


@pytest.mark.parametrize("remove", ["archive", "forget"])
def test_a_reworded_rule_that_was_removed_does_not_come_back(store, lesson, remove):
    (promotion,) = promote(store)
    ((_, rule),) = find_proposal(View(store), promotion.proposal).revisions
    approve(store, promotion.proposal, edits={rule.path: rule.text.replace("Close", "Drain")})
    assert store.get(promotion.rule).title == "Drain the pool in teardown"
    getattr(store, remove)(promotion.rule)
    assert promote(store) == []


def test_a_rule_that_a_person_wrote_is_not_offered(store, lesson):
    store.add("In teardown, close pools", kind="rule")
    assert promote(store) == []


def test_an_entry_seen_once_can_be_promoted_by_hand(store, run):
    body = "## Symptom\n\n## Prevention\n\nClose it.\n\n## Resolution"
    store.add("Pool hang", body, kind="failure", project="shop")
    (made,) = run.json("promote", "Pool hang", "--title", "Close pools", "--global")
    approve(store, made["proposal"])
    rule = store.get("Close pools")
    assert (rule.kind, rule.project, rule.body) == ("rule", "global", "## Prevention\n\nClose it.")
    with pytest.raises(InvalidInput, match="only knowledge"):
        promote_entry(store, rule.id)
    with pytest.raises(InvalidInput, match="became a rule"):
        promote_entry(store, "Pool hang")


def test_a_rule_is_not_made_from_wording_that_was_since_corrected(store, lesson):
    (first,) = promote(store)
    store.seen(lesson.id)
    assert promote(store) == []
    store.edit(lesson.id, body="Use port 443.")
    with pytest.raises(Outdated, match="has changed") as error:
        approve(store, first.proposal)
    assert error.value.hint.endswith(f"memkit promote {lesson.id}")
    second = promote_entry(store, lesson.id)
    approve(store, second.proposal)
    assert (store.get(second.rule).body, list_proposals(store)) == ("Use port 443.", [])


def test_a_rule_is_not_made_from_a_forgotten_lesson(store, lesson):
    (first,) = promote(store)
    store.forget(lesson.id)
    with pytest.raises(Outdated, match="is gone"):
        approve(store, first.proposal)
    assert (promote(store), list_proposals(store)) == ([], [])
