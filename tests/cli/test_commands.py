import json
import re
import subprocess

import pytest

from memkit.cli.main import SECTIONS
from tests.support.commands import MEMKIT, Transcript, spawn
from tests.support.secrets import fake_token


def test_the_first_write_creates_the_default_store_and_says_so(run, home):
    assert run("search", "tea") == Transcript(
        err=f"error: there is no store at {home}/.memkit\n"
        'hint: start one with: memkit add "Something to remember"\n',
        status=1,
    )
    added = run("add", "Staging port is 8443")
    assert added.err == f"note: created a store at {home}/.memkit\n"
    assert "Staging port is 8443" in run.ok("search", "Which port does staging use?")


def test_common_options_go_before_or_after_the_name(run, home):
    run.ok("init", "mine")
    run.ok("--store", "mine", "--project", "a", "add", "One", "--actor", "agent:x")
    (entry,) = json.loads(run.ok("list", "--store", "mine", "--project", "a", "--json"))
    assert (entry["author"], entry["project"], entry["unreviewed"]) == ("agent:x", "a", True)


def test_json_of_a_write_an_entry_and_an_error(store, run):
    written = run.json(
        "add", "Tea", "--body", "-", "--tag", "a,b", "--set", "cups=2", input="Hot\n"
    )
    assert written.keys() == {"id", "path", "commit", "proposal"}
    entry = run.json("show", written["id"])
    assert entry.items() >= {"body": "Hot\n", "tags": ["a", "b"], "cups": 2, "frequency": 1}.items()
    assert entry.items() >= {"severity": "standard", "pinned": False, "archived": None}.items()
    assert run.json("search", "tea")[0].keys() == entry.keys() - {"use"} | {"score", "snippet"}
    failed = run("forget", "nothing", "--json")
    assert (failed.out, failed.status) == ("", 1)
    assert json.loads(failed.err).keys() == {"error", "message", "hint"}


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["serach", "x"], 1, "there is no command 'serach' (did you mean search?)"),
        (["add"], 1, "missing argument 'TITLE'"),
        (["add", "T", "--actor", "root"], 1, "'root' is not an actor"),
        (["list", "--limit", "0"], 1, "the limit must be 1 or more"),
        (["edit", "Tea", "--body", "x", "--if-version", "0000"], 2, "has changed since"),
        (["add", "T", "--body", fake_token()], 3, "GitHub token in line 1 of the body"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_error_is_a_line_a_hint_and_a_status(store, run, args, status, message):
    store.add("Tea", "")
    result = run(*args)
    assert (result.out, result.status) == ("", status)
    assert re.fullmatch(f"error: .*{re.escape(message)}.*\n(hint: .*\n)?", result.err)


def test_forgetting_says_that_history_keeps_the_text(store, run):
    store.add("Tea", "")
    assert "history keeps the text" in run("forget", "Tea").err


def test_a_diff_shows_fields_and_words(store, run):
    id_ = store.add("Tea", "Serve it hot.").id
    commit = store.edit(id_, body="Serve it cold.", tags=["a"]).commit
    expected = f"changed note {id_}: Tea\n  tags: (none) → a\n  ~ Serve it [-hot-]{{+cold+}}.\n"
    assert run.ok("diff", id_) == run.ok("diff", commit[:9]) == expected


def test_a_table_is_plain_and_aligned(store, run):
    for number in range(10):
        store.add(f"N{number}", "", project="語")
    store.add("T\x1b[2J\nx", "")
    assert run.ok("project", "list").split("\n")[1:4] == [
        "global *        1",
        "語             10",
        "total:         11",
    ]
    assert run.ok("list").endswith("T\\x1b[2J x\n")


def test_off_a_terminal_approve_previews_and_needs_its_own_yes(store, agent, run):
    proposal = agent.add("Lint", "Always.", kind="rule").proposal
    for args in (["approve", proposal], ["approve", proposal, "--yes"], ["review"]):
        result = run(*args)
        assert (result.status, "+ Always." in result.out, "nothing changed" in result.err) == (
            3,
            True,
            True,
        )
    loose = agent.add("Note", "").id
    run.ok("approve", proposal, loose, "--i-approve")
    assert [entry.approved_by for entry in store.list()] == ["human:ada"] * 2


def test_a_list_counts_as_a_look_but_not_over_a_closer_one(store, agent, run):
    proposal = agent.add("Lint", "Always.", kind="rule").proposal
    run.ok("proposals")
    agent.edit("Lint", append="And push.")
    run.ok("proposals")
    refused = run("approve", proposal, "--i-approve")
    assert (refused.status, "{+And push.+}" in refused.out) == (2, True)


def test_what_waits_is_found_only_on_request_and_is_marked(store, agent, run):
    written = agent.add("Lint", "Always.", kind="rule")
    assert (run.json("search", "lint"), run("show", written.id).status) == ([], 1)
    assert f"[pending in {written.proposal}]" in run.ok("search", "lint", "--pending")


def test_editing_in_the_editor_and_a_failed_save_keeps_the_text(store, run, monkeypatch):
    store.add("Tea", "Hot")
    monkeypatch.setenv("EDITOR", "sed -i.old s/Hot/Cold/")
    run.ok("edit", "Tea")
    monkeypatch.setenv("EDITOR", "sed -i.old -e 's/^title:.*/title: *x/' -e s/Cold/Precious/")
    failed = run("edit", "Tea")
    with open(failed.err.split("kept in ")[1].strip()) as kept:
        assert "Precious" in kept.read()
    assert (failed.status, store.get("Tea").body) == (1, "Cold")


def test_the_editor_is_a_shell_command_as_for_git(store, run, home, monkeypatch):
    store.add("Tea", "Hot")
    (home / "cool.sed").write_text("s/Hot/Cold/")
    monkeypatch.setenv("EDITOR", "sed -i.old -f ~/cool.sed")
    run.ok("edit", "Tea")
    assert store.get("Tea").body == "Cold"


def test_a_missing_git_is_named(store, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert spawn("add", "Tea") == Transcript(
        err="error: git is not on the PATH\nhint: install git 2.38 or newer\n", status=2
    )


def test_a_closed_pipe_is_no_error(store):
    store.add("Tea", "word " * 100_000)
    with subprocess.Popen(
        [*MEMKIT, "show", "Tea"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "look", [["review"], ["diff", "Tip"], ["list", "--unreviewed"], ["show", "Tip"]]
)
def test_an_entry_that_changed_after_any_look_is_not_marked_reviewed(store, agent, run, look):
    agent.add("Tip", "Good")
    run(*look)
    agent.edit("Tip", body="Evil")
    assert run("approve", "Tip", "--i-approve").status == 2


def test_a_named_project_narrows_the_log_and_the_proposals(store, agent, run):
    for project in ("api", "web"):
        store.add("Tea", "", project=project)
        agent.add("Rule", "", kind="rule", project=project)
    assert [commit["projects"] for commit in run.json("log", "--project", "api")] == [["api"]]
    assert [p["project"] for p in run.json("proposals", "--project", "web")] == ["web"]


def test_a_slip_in_a_projects_or_a_kinds_name_is_pointed_out(store, run):
    store.add("Tea", "", project="acme-api")
    assert "no project 'api' (did you mean acme-api?)" in run("list", "--project", "api").err
    assert "did you mean lesson?" in run("search", "tea", "--kind", "lesen").err
    assert "this starts the project 'api'" in run("add", "T", "--project", "api").err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("list --global --project shop", "two projects"),
        ("--project shop list --global", "two projects"),
        ("export --format markdown --json", "do not go together"),
        ("status --store nowhere", "there is no store"),
        ("add Tea --set stale=yes", "not a field that can be set"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(run, store, words, cause):
    result = run(*words.split())
    assert (result.status, result.out) == (1, "")
    assert cause in result.err


def test_help_leads_with_a_dozen_commands_and_all_can_be_listed(run):
    def names(text):
        return set(re.findall(r"(?m)^  ([a-z][a-z-]+)  +[A-Z]", text))

    daily, every = names(run.ok("--help")), names(run.ok("--commands"))
    assert len(daily) == 12
    assert daily < every == set(" ".join(SECTIONS.values()).split())
