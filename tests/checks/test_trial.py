"""What a reviewer is shown of a rule."""

import pytest

from memkit import api
from memkit.checks import trial
from memkit.queries.trials import trial_of
from memkit.view import View
from tests.support.room import commit_files, git, make_repository, write_files
from tests.support.teams import clone, entry_text, make_remote
from tests.support.web import Client, serving

NO_PRINT = {"forbid_code": "print($$$)", "in": ["src/**"], "bad": ["print(1)"], "good": ["log(1)"]}
HISTORY = {
    "Start": {"src/a.py": "print('old')\n", "db/1.sql": "a"},
    "Log <b>it</b>": {"src/b.py": "log(1)  # print(1)\n", "db/2.sql": "b"},
    "Debug \x1b[2J<i>it</i>": {"src/b.py": "log(1)\nprint('<i>')\n", "tools/c.py": "print(2)\n"},
    "fix: shift": {"src/a.py": "import os\nprint('old')\n", "db/1.sql": "c"},
}


@pytest.fixture
def shop(home, store, monkeypatch):
    folder = home / "shop"
    git(home, "init", "--quiet", "shop")
    for message, files in HISTORY.items():
        commit_files(folder, files, message)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def tried(shop, open_store):
    def tried(*checks, **options):
        store = open_store()
        [rule] = store.add("Tidy", kind="rule", checks=checks, **options).entries
        return trial_of(View(store), rule)

    return tried


def test_an_example_of_two_lines_is_not_shown_as_one(tried):
    lines = tried(NO_PRINT | {"good": ["# print\n(1)\n"]}).lines()
    assert lines[1] == "Of its examples, it stops `print(1)`; it allows `# print ↵ (1)`."


def test_a_rule_is_tried_on_its_examples_on_the_code_and_on_commits(tried, shop):
    assert tried(NO_PRINT, enforce="block").lines() == [
        "Stops the agent whenever new code in src/** has the form `print($$$)`.",
        "Of its examples, it stops `print(1)`; it allows `log(1)`.",
        "Today's code has 2 such lines, which may stay; memkit read 2 files.",
        "  src/a.py:2: print('old')",
        "  src/b.py:2: print('<i>')",
        "It would have stopped 1 of the last 3 commits.",
        f"  {git(shop, 'rev-parse', 'HEAD~')[:8]} Debug \\x1b[2J<i>it</i>",
    ]


@pytest.mark.parametrize(
    ("check", "stopped"),
    [
        ({"frozen": "db/**"}, ["fix:"]),
        ({"in": "src/**", "also": "db/**"}, ["Debug"]),
        ({"message": r"\Afix: "}, ["Debug", "Log"]),
    ],
)
def test_each_kind_that_a_commit_can_break(tried, check, stopped):
    today, past, _ = tried(check).outcome
    assert (today, [one.subject.split()[0] for one in past.stopped]) == (None, stopped)


def test_patterns_that_match_no_file_are_pointed_out(tried):
    assert tried({"passed": "make", "before": "stop", "in": "source/**"}).evidence() == [
        "No file matches source/** today."
    ]


def test_a_rule_that_stops_nothing_has_no_trial(tried):
    assert tried(paths=["src/**"]) is None


def test_a_trial_that_runs_out_of_time_says_how_far_it_came(tried, monkeypatch):
    for name, value in {"_SECONDS": -1, "_FILES_AT_ONCE": 1, "_COMMITS_AT_ONCE": 1}.items():
        monkeypatch.setattr(trial, name, value)
    lines = tried(NO_PRINT).evidence()
    assert (
        "Today's code has 1 such line, which may stay; memkit read the first 1 of 2 files." in lines
    )
    assert "It would have stopped none of the last 1 commit." in lines


def test_a_shallow_clone_is_not_blamed_for_all_it_has(shop, home, open_store, monkeypatch):
    monkeypatch.chdir(clone(shop, home / "shallow", "--depth=2"))
    [rule] = open_store().add("Tidy", kind="rule", checks=[NO_PRINT]).entries
    assert trial_of(View(open_store()), rule).outcome.past == (1, [])


def test_the_rules_own_project_is_found_from_elsewhere(shop, home, open_store, monkeypatch):
    [rule] = open_store().add("Tidy", kind="rule", checks=[NO_PRINT]).entries
    monkeypatch.chdir(make_repository(home / "other"))
    assert trial_of(View(open_store(project=rule.project)), rule).root == shop
    shop.rename(home / "moved")
    assert "not tried on code" in trial_of(View(open_store()), rule).lines()[-1]


def test_a_rule_that_came_in_broken_is_said_not_to_work(shop, store, open_store):
    text = entry_text("Tidy", kind="rule", checks="[{forbid: '(', bad: ['(']}]")
    commit_files(store.path, {"memory/global/rule/a.md": text})
    lines = trial_of(View(open_store()), open_store().get("Tidy")).evidence()
    assert lines[0].startswith("It does not work: the regular expression '(' is not valid")


def test_the_command_line_and_the_page_show_the_trial(shop, store, open_store, run):
    id_ = open_store(actor="agent:scout").add("Tidy", kind="rule", checks=[NO_PRINT]).proposal
    shown = run.ok("show", id_)
    assert "! It would have stopped 1 of the last 3 commits." in shown
    assert "\x1b" not in shown
    assert "  src/a.py:2: print('old')" in run.json("show", id_)["changes"][0]["evidence"]
    with serving(store.path) as server:
        page = Client(server.address).enter().get(f"/inbox/{id_}")
    assert "src/b.py:2: print('<i>')" in page.text
    assert "<i>" not in page.html


def test_a_pull_request_has_the_counts_and_quotes_no_code(store, home, open_store, monkeypatch):
    remote, _ = make_remote(home, "shop", {".memkit/README.md": "Ours\n"})
    monkeypatch.chdir(shop := clone(remote, home / "shop"))
    commit_files(shop, {"src/a.py": "print('private')\n"}, "Not pushed yet")
    write_files(shop, {"src/b.py": "print('not committed')\n"})
    api.join_team(ada := open_store())
    id_ = ada.add("Tidy", kind="rule", checks=[NO_PRINT]).id
    branch = api.share(ada, [id_]).branch
    message = " ".join(git(remote, "log", "-1", "--format=%B", branch).split())
    assert "has the form `print($$$)`. - Of its examples, it stops" in message
    assert (
        "1 such line, which may stay; memkit read 1 file. - It would have stopped 1 of" in message
    )
    assert "private" not in message
    assert "Not pushed" not in message
    assert "  - {forbid_code: " in git(remote, "show", branch)
