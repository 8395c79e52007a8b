import os

import pytest

from memkit.learn.run import learn
from memkit.memory.opt_out import opt_in, opt_out
from memkit.model.errors import Refused
from memkit.model.times import now, stamp
from memkit.view import View
from memkit.view.opt_out import MARKER, OptedOut
from memkit.work.costs.add import add_cost
from memkit.work.costs.report import cost_report
from memkit.work.costs.usage import import_costs, read_usage
from memkit.work.handoff import nudge
from memkit.work.job_changes import start_job
from memkit.work.jobs import list_jobs
from memkit.work.resume import resumable
from memkit.work.session_changes import start_session, update_session
from memkit.work.session_lifecycle import checkpoint, pick_up
from memkit.work.sessions import list_sessions
from tests.support.room import git, make_repository, write_files
from tests.support.transcripts import Ran, write_transcript
from tests.support.work import append_lines, claude_line, subjects, turn


@pytest.mark.parametrize("here", [False, True])
def test_every_write_but_a_removal_stops_and_reads_warn(shop, client, here):
    id_ = shop.add("Kept").id
    turn(client(), "Before")
    opt_out(shop, here=here)
    for write in (
        lambda: shop.add("New"),
        lambda: shop.seen(id_),
        lambda: start_job(shop, "job"),
        lambda: start_session(shop, "Session"),
        lambda: update_session(client(), task="Live"),
        lambda: add_cost(shop, usd=1),
        lambda: import_costs(shop),
    ):
        with pytest.raises(OptedOut, match="opt-out engaged"):
            write()
    assert (turn(client(), "After"), checkpoint(client(), end=True)) == (None, None)
    assert [entry.id for entry in shop.list()] == [id_]
    assert "opt-out engaged" in shop.take_notes()[-1]
    assert shop.forget(id_).commit
    assert opt_in(shop, here=here)
    assert shop.add("Again").commit


def test_a_marker_hides_its_project_from_everywhere_else(store, shop, client, home, open_store):
    shop.add("Private")
    start_session(shop, "Private", job="private")
    add_cost(shop, usd=1)
    turn(client(), "Private too")
    (shop.folder / MARKER).touch()
    before = subjects(store)
    assert store.list(all_projects=True) == list_jobs(store, all_projects=True) == []
    assert list_sessions(store, all_projects=True) == resumable(store).items == []
    assert (nudge(View(store)), cost_report(store, "project").rows) == (None, [])
    transcript = append_lines(home / "t.jsonl", claude_line(input=1, cwd=str(shop.folder)))
    assert (import_costs(store, transcript).rows, pick_up(store)) == (0, None)
    with pytest.raises(OptedOut, match="for shop"):
        store.add("From outside", project="shop")
    git(shop.folder, "worktree", "add", "-q", str(home / "tree"))
    with pytest.raises(OptedOut):
        open_store(folder=home / "tree").add("From a worktree")
    assert subjects(store) == before
    assert store.add("Others go on").commit
    assert opt_in(open_store(project="shop")) == [f"in {shop.folder}"]


def test_a_named_project_opts_out_with_no_file(store, open_store):
    blog = open_store(project="blog")
    assert opt_out(blog) == "for blog"
    with pytest.raises(OptedOut):
        add_cost(blog, usd=1)
    assert store.add("Elsewhere").commit
    assert opt_in(blog) == ["for blog"]


def test_undoing_takes_a_person_and_says_what_still_holds(shop, client):
    opt_out(client(), here=True)
    opt_out(shop)
    with pytest.raises(Refused, match="only a person"):
        opt_in(client())
    assert opt_in(shop) == ["on this machine"]
    assert shop.take_notes() == [f"opt-out is still engaged in {shop.folder}"]


@pytest.mark.parametrize("named", ["global", "blog"])
def test_naming_another_project_is_no_way_round_it(shop, open_store, named):
    opt_out(open_store(project="shop"))
    with pytest.raises(OptedOut, match="for shop"):
        open_store(folder=shop.folder, project=named).add("Learned in the shop")


def test_a_project_that_opts_out_before_its_usage_is_committed_stays_unknown(store, home):
    for name in ("blog", "diary"):
        line = claude_line(name, input=1, sessionId=name, cwd=str(make_repository(home / name)))
        read_usage(store, append_lines(home / f"{name}.jsonl", line))
    (home / "diary" / MARKER).touch()
    checkpoint(store)
    assert [record.name for record in View(store).projects.records] == ["blog"]


@pytest.mark.parametrize("how", ["machine", "here", "project", "marker that git brings and takes"])
def test_transcripts_of_the_time_stay_unread_afterwards(shop, open_store, home, clock, how):
    def talk(prompt, folder=shop.folder):
        clock.advance(hours=1)
        steps = f"Never mention the {prompt}", Ran("ls")
        write_transcript(home, "claude-code", prompt, *steps, folder=folder, start=stamp())
        clock.advance(hours=1)

    caller = open_store(project="shop") if how == "project" else shop
    talk("budget")
    if how.startswith("marker"):
        (shop.folder / MARKER).touch()
        os.utime(shop.folder / MARKER, (now().timestamp(),) * 2)
    else:
        opt_out(caller, here=how == "here")
    talk("merger")
    talk("weather", make_repository(home / "blog"))
    shop.list()
    if how.startswith("marker"):
        (shop.folder / MARKER).unlink()
        shop.list()
    else:
        opt_in(caller)
    talk("roadmap")
    kept = {"budget", "roadmap"} | (set() if how == "machine" else {"weather"})
    assert {entry.title.split()[-1] for entry in learn(shop).entries} == kept
    assert b"the merger" not in (shop.local.folder / "learn.sqlite").read_bytes()
    import_costs(shop)
    assert cost_report(open_store(), "project").total.turns == len(kept)


def test_files_in_a_folder_that_opted_out_are_not_noted(shop, client):
    write_files(shop.folder, {f"private/{MARKER}": ""})
    turn(client(), file="private/deep/offer.md")
    assert turn(client(), file="cart.py").touched == ["cart.py"]
