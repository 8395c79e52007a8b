import pytest

from memkit.memory.projects import rename_project
from memkit.model.errors import InvalidInput, NotFound, SecretFound
from memkit.sync.run import sync_store
from memkit.view import View
from memkit.work.current_job import clear_focus, current_job, focus_changes
from memkit.work.handoff import nudge
from memkit.work.job_changes import complete_job, file_written, park_job, start_job
from memkit.work.jobs import jobs_named, list_jobs, successions
from memkit.work.session_changes import end_session, start_session
from memkit.work.session_lifecycle import pick_up
from tests.support.room import git, write_files
from tests.support.secrets import fake_token
from tests.support.sync import sync_all, waiting
from tests.support.work import configure, session, subjects


def states(store):
    return {job.name: job.status for job in list_jobs(store)}


def focus(store, prompt=None):
    found = current_job(View(store), prompt)
    return found and (found.job.name, found.basis)


def test_a_job_is_parked_taken_up_and_completed(store, clock):
    id_ = start_job(store, "Move Billing", goal="Off the old queue").id
    assert start_job(store, "move-billing").commit is None
    clock.advance(days=1)
    park_job(store, "move-billing", reason="waiting for keys")
    [job] = list_jobs(store)
    assert (job.parked, job.reason) == ("2026-06-03T09:00:00Z", "waiting for keys")
    assert start_job(store, "move-billing").id == id_
    assert "reason" not in store.get(id_).fields
    complete_job(store, id_)
    assert complete_job(store, id_).commit is None
    with pytest.raises(InvalidInput, match="is completed"):
        park_job(store, id_)
    assert (states(store), list_jobs(store)[0].goal) == ({job.name: "completed"}, job.goal)


def test_an_unknown_name_suggests_the_nearest_or_its_project(store, open_store):
    start_job(open_store(project="blog"), "redesign")
    with pytest.raises(NotFound, match="did you mean redesign"):
        jobs_named(store, "redesing")
    with pytest.raises(NotFound, match="but blog has"):
        park_job(store, "redesign")


def test_a_name_is_checked_before_it_is_folded(store):
    with pytest.raises(SecretFound):
        start_job(store, fake_token())
    with pytest.raises(InvalidInput, match="needs a name"):
        start_job(store, " ")


def test_the_same_job_started_on_two_machines_is_one_entry(store, desktop, clock):
    start_job(store, "Audit")
    clock.advance(hours=1)
    start_job(desktop, "audit")
    park_job(desktop, "audit", reason="later")
    sync_all(store, desktop, store)
    assert len(store.list(kind="job")) == 1
    assert states(store) == states(desktop) == {"audit": "parked"}
    assert not waiting(store)


def test_a_job_survives_renaming_its_project_and_being_forgotten(shop):
    id_ = start_job(shop, "audit").id
    rename_project(shop, "shop", "market")
    assert start_job(shop, "audit").id == id_
    shop.forget(id_)
    again = start_job(shop, "audit").id
    shop.forget(again)
    assert start_job(shop, "audit").id == again
    assert not (shop.path / "forgotten" / again).exists()


def test_a_job_set_by_hand_holds_for_a_day_and_then_the_branch_decides(shop, clock):
    start_job(shop, "tax")
    start_job(shop, "search")
    git(shop.folder, "switch", "-qc", "fix/TAX_rates")
    clock.advance(hours=23, minutes=59)
    assert focus(shop) == ("search", "hand")
    clock.advance(minutes=1)
    assert focus(shop) == ("tax", "branch")
    git(shop.folder, "switch", "-qc", "syntax")
    assert focus(shop) is None
    assert [(c.job, c.evidence) for c in focus_changes(shop)] == [
        ("tax", "the branch is fix/TAX_rates"),
        ("search", "started by hand"),
        ("tax", "started by hand"),
    ]


def test_cue_words_in_three_prompts_make_a_job_current(shop):
    start_job(shop, "pitch", cues=["deck", "seed round"])
    start_job(shop, "fix-login")
    clear_focus(shop)
    prompts = ["The deck, the DECK", "decking is no cue", "our seed round", "deck again"]
    assert [focus(shop, prompt) for prompt in prompts] == [None, None, None, ("pitch", "cues")]
    assert focus_changes(shop)[0].evidence == "3 prompts said deck, seed round"
    assert [focus(shop, "fix the login")[0] for _ in range(3)] == ["pitch", "pitch", "fix-login"]
    assert session(shop, start_session(shop, "Next").id).job == "fix-login"


def test_an_idle_job_reads_as_parked_and_a_later_write_records_it(store, clock):
    id_ = start_job(store, "idle").id
    clock.advance(days=13, hours=23)
    assert states(store) == {"idle": "in_flight"}
    clock.advance(days=2)
    [job] = list_jobs(store)
    assert (job.status, job.reason) == ("parked", "idle for 14 days")
    assert (job.parked, subjects(store)) == ("2026-06-16T09:00:00Z", ["Start job: idle"])
    pick_up(store)
    assert (store.get(id_).status, list_jobs(store)[0].reason) == ("parked", "idle for 14 days")


def test_a_session_keeps_its_job_from_idling_on_every_machine(store, desktop, clock):
    start_session(store, "First", job="busy")
    end_session(store)
    clock.advance(days=10)
    start_session(store, "Second", job="busy")
    sync_all(store, desktop)
    clock.advance(days=10)
    assert states(desktop) == {"busy": "in_flight"}


@pytest.mark.parametrize("synced_meanwhile", [False, True])
def test_a_machine_that_is_behind_parks_nothing_over_a_decision(
    store, desktop, clock, synced_meanwhile
):
    start_job(store, "move")
    sync_all(store, desktop)
    clock.advance(days=4)
    complete_job(desktop, "move", reason="Shipped")
    clock.advance(days=12)
    if synced_meanwhile:
        sync_store(store)
    start_session(store, "Other")
    assert any("Park" in subject for subject in subjects(store)) == synced_meanwhile
    sync_all(desktop, store)
    assert [(job.status, job.reason) for job in list_jobs(store)] == [("completed", "Shipped")]


def test_a_jobs_last_session_is_found_behind_many_others(store, clock):
    start_job(store, "slow")
    clock.advance(days=10)
    with store.transaction("import", "Sessions") as tx:
        for job in ["slow", *["other"] * 60]:
            clock.advance(minutes=1)
            tx.create({"kind": "session", "title": "Work", "job": job}, "")
    clock.advance(days=10)
    assert list_jobs(store)[0].last_active == "2026-06-12T09:01:00Z"


def test_starting_an_idle_job_puts_it_in_flight_for_all(store, desktop, clock):
    start_job(store, "old")
    clock.advance(days=30)
    start_job(store, "old")
    sync_all(store, desktop)
    assert states(desktop) == {"old": "in_flight"}


@pytest.mark.parametrize(
    ("glob", "path", "completes"),
    [
        ("docs/*.pdf", "docs/deck.pdf", True),
        ("docs/*.pdf", "docs/old/deck.pdf", False),
        ("docs/**/*.pdf", "docs/deck.pdf", True),
        ("./out/", "out/a/b.txt", True),
        ("out/", "src/out/a.txt", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("*.pdf", "a/b/deck.pdf", True),
        ("*.pdf", "../deck.pdf", False),
        ("**", "../deck.pdf", False),
    ],
)
def test_writing_its_file_completes_a_job(shop, glob, path, completes):
    start_job(shop, "pitch", done_when=glob)
    done = file_written(shop, str(shop.folder / path))
    assert [job.reason for job in done] == [f"{path} was written"] * completes
    assert states(shop) == {"pitch": "completed" if completes else "in_flight"}


@pytest.mark.parametrize("glob", ["docs/*.pdf", "*.pdf"])
def test_without_hooks_a_new_file_is_noticed_and_an_old_one_is_not(shop, glob):
    write_files(shop.folder, {"docs/old.pdf": ""})
    start_job(shop, "pitch", done_when=glob)
    start_session(shop, "Slides")
    write_files(shop.folder, {"docs/new.pdf": ""})
    assert states(shop) == {"pitch": "in_flight"}
    end_session(shop)
    assert list_jobs(shop)[0].reason == "docs/new.pdf was written"


@pytest.mark.parametrize("glob", ["/tmp/x", "../x", "./.", "!*.pdf"])
def test_a_glob_that_can_match_nothing_in_the_project_is_refused(store, glob):
    with pytest.raises(InvalidInput):
        start_job(store, "pitch", done_when=glob)


def test_a_stored_text_that_is_no_glob_matches_nothing(shop):
    start_job(shop, "pitch")
    shop.edit("pitch", fields={"done_when": "!"})
    assert (list_jobs(shop)[0].done_when, file_written(shop, "deck.pdf")) == ("!", [])


def test_both_rules_can_be_switched_off(shop, clock):
    configure(shop, jobs__auto_park=False, jobs__auto_complete=False)
    start_job(shop, "manual", done_when="*.md")
    clock.advance(days=90)
    assert (file_written(shop, "a.md"), pick_up(shop)) == ([], None)
    assert states(shop) == {"manual": "in_flight"}


def test_what_follows_what_is_counted_within_projects(store, open_store, clock):
    for project, names in {"a": "pitch test pitch test", "b": "pitch hire", "c": "pitch"}.items():
        for name in names.split():
            clock.advance(hours=1)
            start_job(open_store(project=project), name)
            complete_job(open_store(project=project), name)
    assert [str(pair) for pair in successions(list_jobs(store, all_projects=True))] == [
        "pitch → test, 2 of 3",
        "test → pitch, 1 of 1",
        "pitch → hire, 1 of 3",
    ]
    assert [job.project for job in jobs_named(store, "pitch")] == ["c", "b", "a"]


def test_the_nudge_is_about_another_project_and_fades(shop, open_store, clock):
    start_job(open_store(project="blog"), "redesign")
    start_job(shop, "own")
    seen = []
    for days in (0, 1, 2, 4):
        clock.advance(days=days)
        found = nudge(View(shop))
        seen.append(found and (found.job.name, found.freshness))
    assert seen == [("redesign", "fresh"), ("redesign", "open"), ("redesign", "stale"), None]
