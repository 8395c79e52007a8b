import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit.conversations.live_sessions import live_sessions
from memkit.model.errors import Ambiguous, InvalidInput, NotFound, SecretFound
from memkit.proposals.decide import approve, reject
from memkit.view import View
from memkit.work.costs.add import add_cost
from memkit.work.costs.report import session_costs
from memkit.work.record_text import as_markdown, read_sections, with_sections
from memkit.work.session_changes import end_session, start_session, update_session
from memkit.work.session_log import session_writes
from memkit.work.sessions import current_session, list_sessions
from tests.support.room import assert_sound, commit_files
from tests.support.secrets import fake_token
from tests.support.work import configure, session, session_trailer, subjects


def test_a_session_is_started_noted_and_ended(store, clock):
    id_ = start_session(store, "Retry webhooks", label="SPEC-12").id
    update_session(store, task="Retry on 5xx", completed=["Backoff"], next_steps=["Cap", "Docs"])
    clock.advance(minutes=50)
    update_session(store, completed=["Cap"], next_steps=["Docs"], context="See the queue")
    end_session(store, outcome="PASS")
    ended = session(store, "spec-12")
    assert (ended.id, ended.status, ended.outcome) == (id_, "completed", "pass")
    assert (ended.started, ended.ended) == ("2026-06-02T09:00:00Z", "2026-06-02T09:50:00Z")
    assert ended.notes == {
        "task": "Retry on 5xx",
        "completed": "- Backoff\n- Cap",
        "next_steps": "- Docs",
        "context": "See the queue",
    }
    assert current_session(View(store)) is None
    assert_sound(store.path)


def test_noting_the_same_again_makes_no_commit(store):
    start_session(store, "Once", completed=["Step"])
    assert update_session(store, completed=["Step"]).commit is None


@given(st.lists(st.sampled_from(["## Context", "\\## Task", "```", "", " x", "---", "語"])))
def test_any_note_reads_back_and_spills_into_no_other(lines):
    text = as_markdown("\n".join(lines))
    body = with_sections(
        "Intro\n\n## Task\n\n## Links\nkept  \n\n## Context\n\nold", {"task": text}
    )
    assert read_sections(body) == {"task": text, "links": "kept", "context": "old"}
    assert body.startswith("Intro\n\n")
    assert body.endswith("## Links\nkept  \n\n## Context\n\nold")


def test_a_write_is_tied_to_the_only_open_session(shop, open_store):
    id_ = start_session(shop, "Only").id
    assert shop.get(shop.add("Here").id).session == session_trailer(shop) == id_
    open_store(project="global").add("For all projects")
    assert session_trailer(shop) == id_
    open_store(project="blog").add("Elsewhere")
    assert session_trailer(shop) == ""


def test_of_several_open_sessions_one_must_be_named(store, open_store, monkeypatch):
    first, second = start_session(store, "A", label="T-1").id, start_session(store, "B").id
    store.add("Nobody's")
    assert session_trailer(store) == ""
    with pytest.raises(Ambiguous) as error:
        end_session(store)
    assert error.value.candidates == [first, second]
    open_store(session="t-1").add("By label")
    assert session_trailer(store) == first
    monkeypatch.setenv("MEMKIT_SESSION", second[:8])
    open_store().add("By prefix")
    assert session_trailer(store) == second
    assert end_session(open_store()).id == second


def test_a_write_and_a_read_take_one_name_for_the_same_session(store, open_store, clock):
    labelled = start_session(store, "A", label="Billing").id
    clock.advance(minutes=1)
    start_session(store, "Billing")
    for ref in ("Billing", session(store, labelled).path):
        open_store(session=ref).add(f"Under {ref}")
        assert session_trailer(store) == session(store, ref).id == labelled


def test_the_client_says_which_session(client):
    first, _ = start_session(client("a"), "A").id, start_session(client("b"), "B")
    client("a").add("From the first")
    assert session_trailer(client()) == first


def test_an_unknown_session_goes_into_the_trailer_as_given(store, open_store):
    named = open_store(session="ci-run-7")
    named.add("Built")
    assert "no session is called 'ci-run-7'" in named.take_notes()[0]
    assert session_trailer(store) == "ci-run-7"


def test_a_quiet_session_is_interrupted_and_reading_that_commits_nothing(store, clock):
    configure(store, sessions__quiet_hours=2)
    id_ = start_session(store, "Slow").id
    clock.advance(minutes=90)
    store.add("A sign of life")
    clock.advance(minutes=119)
    assert session(store, id_).status == "active"
    clock.advance(minutes=1)
    before = subjects(store)
    assert [s.status for s in list_sessions(store)] == ["interrupted"]
    assert subjects(store) == before
    store.add("Later")
    assert session_trailer(store) == ""
    end_session(store, outcome="fail")
    assert session(store, id_).ended == "2026-06-02T10:30:00Z"


def test_the_next_start_records_a_quiet_session_as_interrupted(store, clock):
    old = start_session(store, "Forgotten").id
    clock.advance(days=1)
    new = start_session(store, "Today").id
    assert (store.get(old).status, [*live_sessions(store)]) == ("interrupted", [new])
    assert subjects(store) == ["Start session: Forgotten", "Start session: Today"]


def test_the_list_has_the_last_ten_and_archived_ones_still_count(store, clock):
    for number in range(11):
        id_ = start_session(store, f"S{number}").id
        add_cost(store, usd=1)
        end_session(store)
        clock.advance(hours=1)
    store.archive(id_)
    sessions = list_sessions(store)
    assert [s.title for s in sessions] == [f"S{n}" for n in range(10, 0, -1)]
    assert store.take_notes() == ["1 older not shown; raise --limit to see them"]
    assert sessions[0].archived == store.get(id_).archived is not None
    assert session_costs(store, sessions)[id_].usd == 1


def test_writes_are_found_by_trailer_and_else_by_time(store, open_store, clock):
    clock.advance(minutes=1)
    store.add("Too early")
    clock.advance(seconds=1)
    store.add("Just before")
    clock.advance(seconds=5)
    id_ = start_session(store, "Window").id
    store.add("Tied")
    open_store(session="another").add("Another's")
    clock.advance(minutes=5)
    end_session(store)
    clock.advance(seconds=5)
    commit_files(store.path, {"memory/global/note/hand.md": "By hand\n"}, "Just after")
    clock.advance(seconds=1)
    store.add("Too late")
    assert [(w.subject, w.basis) for w in session_writes(store, session(store, id_))] == [
        ("Add note: Just before", "time"),
        ("Add note: Tied", "trailer"),
        ("Just after", "time"),
    ]


def test_what_was_proposed_is_listed_once_whatever_became_of_it(store, open_store, clock):
    id_ = start_session(store, "Rules").id
    actors = ["agent:a", "agent:b", "agent:c"]
    offers = [open_store(actor=who).add(who, who, kind="rule").proposal for who in actors]
    end_session(store)
    clock.advance(hours=1)
    approve(store, offers[0])
    reject(store, offers[1], "no")
    writes = session_writes(store, session(store, id_))
    assert sorted((w.proposal, w.actor) for w in writes) == sorted(zip(offers, actors, strict=True))


def test_a_refused_start_opens_nothing(store):
    with pytest.raises(SecretFound):
        start_session(store, "Deploy", context=fake_token())
    with pytest.raises(InvalidInput, match="needs a title"):
        start_session(store, " ")
    with pytest.raises(NotFound, match="no session is open"):
        update_session(store, task="Anything")
    assert subjects(store) == []


def test_a_bad_outcome_leaves_the_session_open(store):
    id_ = start_session(store, "Open").id
    with pytest.raises(InvalidInput, match="not an outcome"):
        end_session(store, outcome="great")
    assert session(store, id_).status == "active"


def test_a_session_outlives_the_loss_of_local_state(store):
    id_ = start_session(store, "Sturdy").id
    store.close()
    store.event_log.path.write_text("damaged" * 999)
    assert end_session(store).id == id_


def test_a_record_written_by_hand_is_read_leniently(store):
    text = "---\nstatus: Completed\nended: soon\nlabel: 12\n---\n# Old\n\n## Next Steps\nShip\n"
    commit_files(store.path, {"work/global/session/old.md": text})
    old = session(store, "12")
    assert (old.status, old.ended, old.next_steps) == ("completed", None, "Ship")
    assert session_writes(store, old) == []
