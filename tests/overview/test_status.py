from memkit.memory.opt_out import opt_out
from memkit.overview.status import status
from memkit.sync.run import sync_store
from memkit.work.costs.add import add_cost
from memkit.work.job_changes import complete_job, park_job, start_job
from memkit.work.session_changes import end_session, start_session
from tests.support.room import commit_files, git, write_files
from tests.support.sync import bare_remote
from tests.support.work import subjects


def test_with_no_store_it_says_how_to_start_and_creates_none(run, home):
    assert "memkit add" in run.ok()
    assert run.json("status")["store"] is None
    assert not (home / ".memkit").exists()


def test_a_named_folder_that_is_something_else_is_an_error(run, home):
    write_files(home, {"other/file.txt": ""})
    assert run("status", "--store", home / "other").status == 1


def test_the_overview_of_a_working_day(store, agent, run, clock):
    for name, stop in (("done", complete_job), ("later", park_job)):
        start_job(store, name)
        stop(store, name)
    id_ = start_session(store, "Retry webhooks", job="webhooks").id
    agent.add("Retries need a cap", "Else they never end.")
    agent.add("Lint first", "Always.", kind="rule")
    add_cost(store, usd=1.25)
    clock.advance(minutes=20)
    assert run.ok() == run.ok("status")
    assert run.ok().splitlines() == [
        f"store      {store.path}",
        "project    global",
        "caller     human:ada (from MEMKIT_ACTOR)",
        "memory     1 entry, 1 unreviewed",
        "job        webhooks (a session was started on it)",
        "jobs       1 in flight, 1 parked, 1 completed",
        f"session    {id_} Retry webhooks (open, began 20 min ago, $1.25)",
        "proposals  1 pending",
        "sync       no remote; set one with: memkit sync --remote URL",
        "",
        "Next:",
        "  memkit review                            decide on what waits",
        "  memkit session update --next-steps TEXT  leave a hand-off",
        "  memkit session end                       close the session",
    ]
    assert run.json("status")["sessions"][0]["cost"]["usd"] == 1.25
    assert "memkit review" not in status(agent).to_json()["next"]


def test_with_no_open_session_it_has_the_last_three_and_commits_nothing(store, clock):
    start_job(store, "idle")
    for title in "ABCD":
        start_session(store, title)
        end_session(store)
        clock.advance(hours=1)
    clock.advance(days=100)
    before = subjects(store)
    overview = status(store)
    assert [session.title for session, _ in overview.sessions] == ["D", "C", "B"]
    assert (overview.jobs["parked"], subjects(store)) == (1, before)
    assert "memkit prune" in overview.upkeep[0]


def test_it_says_what_needs_attention(store, run, home):
    sync_store(store, remote=str(bare_remote(home / "remote.git")))
    commit_files(store.path, {"memory/global/note/bad.md": "---\ntitle: *x*\n---\n"})
    write_files(store.path, {"memory/global/note/draft.md": "Draft\n"})
    overview = status(store)
    assert (overview.unsaved, overview.sync.ahead) == (["memory/global/note/draft.md"], 1)
    assert overview.to_json()["next"][:3] == ["memkit check", "memkit save", "memkit sync"]
    opt_out(store)
    text = run.ok()
    assert "opt-out engaged on this machine" in text
    assert "bad.md" in text


def test_it_says_who_else_can_see_sessions_and_costs(store, run):
    commit_files(store.path, {"README.md": "Mine\n"})
    assert "visible" not in run.ok()
    git(store.path, "commit", "--allow-empty", "-m", "Hello", "--author", "Bo <bo@example.com>")
    assert "sessions and costs are visible to others who commit here: Bo" in run.ok()


def test_it_tells_a_person_when_there_are_transcripts_to_learn_from(store, agent, run, home):
    for count in (9, 10):
        write_files(home, {f".claude/projects/shop/{n}.jsonl": "{}\n" for n in range(count)})
        assert ("10 transcripts not yet learned from" in run.ok()) == (count == 10)
    assert status(agent).unread_transcripts == 0
