import pytest

from memkit.model.errors import Ambiguous, NotFound
from memkit.view import View
from memkit.work.job_changes import complete_job, park_job, start_job
from memkit.work.resume import handoff_of, resumable, resume
from memkit.work.session_changes import end_session, start_session, update_session
from memkit.work.sessions import current_session
from tests.support.room import assert_sound
from tests.support.sync import sync_all
from tests.support.work import session, session_trailer, subjects, turn

NOTES = {
    "task": "Move billing",
    "completed": "- The producer",
    "in_progress": "- The consumer",
    "next_steps": "- Replay\n- Switch over",
    "context": "Keys rotate.\n\n## Next steps\nis only text here.",
}


def listed(store, **options):
    return [item.title for item in resumable(store, **options).items]


def test_the_list_covers_all_projects_newest_first_and_counts_the_older(store, open_store, clock):
    blog = open_store(project="blog")
    start_job(blog, "older")
    clock.advance(days=8)
    start_session(blog, "Cut short", job="theme")
    end_session(blog, interrupted=True)
    clock.advance(hours=1)
    start_session(store, "Done")
    end_session(store)
    start_job(store, "newest")
    assert (listed(store), resumable(store).older) == (["newest", "Cut short"], 1)
    assert listed(store, days=9) == ["newest", "Cut short", "older"]
    complete_job(blog, "theme")
    assert listed(store) == ["newest"]


def test_a_job_parked_on_one_clone_resumes_on_another_with_its_hand_off_whole(
    store, desktop, open_store, clock
):
    lesson = store.add("Billing replays need idempotent keys", "Else customers pay twice.").id
    hook = open_store(actor="agent:claude-code", client_session="claude-code:1")
    start_job(store, "billing")
    old = turn(hook, "Start on the queue", file="queue.py").id
    assert update_session(hook, **NOTES).commit is None
    park_job(store, "billing", reason="going home")
    sync_all(store, desktop)
    clock.advance(hours=1)

    handoff = resume(desktop, "billing")
    new = handoff.session
    assert (new.notes, new.touched, new.continues) == (NOTES, ["queue.py"], old)
    assert (handoff.job.status, [entry.id for entry in handoff.related]) == ("in_flight", [lesson])
    assert handoff.was_parked == "going home"
    desktop.add("Goes on")
    assert session_trailer(desktop) == new.id

    sync_all(desktop, store)
    assert [item.session.id for item in resumable(store).items] == [new.id]
    assert current_session(View(hook)) is None
    assert_sound(store.path)


def test_resuming_is_one_commit_and_an_old_id_leads_to_its_successor(store, clock):
    first = start_session(store, "Long", job="haul", next_steps=["One"]).id
    clock.advance(days=20)
    second = resume(store, first).session.id
    update_session(store, next_steps=["Two"])
    assert subjects(store)[1:] == ["Resume session: Long", "Update session: Long"]
    third = resume(store, first).session
    assert (third.continues, third.next_steps) == (second, "- Two")
    assert session(store, first).last_active == "2026-06-02T09:00:00Z"


def test_an_agent_resumes_in_the_session_that_its_hooks_opened(shop, client):
    old = start_session(shop, "Half done", **NOTES).id
    end_session(shop, interrupted=True)
    own = turn(client(), "Carry on", file="new.py").id
    new = resume(client(), old).session
    assert (new.id, new.notes, new.touched) == (own, NOTES, ["new.py"])


def test_a_job_with_no_session_hands_on_its_goal_and_looking_changes_nothing(store):
    start_job(store, "audit", goal="Check the licences")
    assert handoff_of(store, "audit").notes == {"task": "Check the licences"}
    assert subjects(store) == ["Start job: audit"]
    store.edit("audit", append="Begin with the fonts")
    assert handoff_of(store, "audit").notes["context"] == "Begin with the fonts"


def test_a_name_means_this_projects_job_and_is_ambiguous_among_others(store, open_store):
    for project in ("a", "b"):
        start_job(open_store(project=project), "audit")
    assert resume(open_store(project="b"), "audit").session.project == "b"
    with pytest.raises(Ambiguous):
        resume(store, "audit")
    with pytest.raises(NotFound, match="did you mean audit"):
        resume(store, "audti")
