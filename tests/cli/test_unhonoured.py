import pytest

from tests.support.commands import Transcript
from tests.support.room import git
from tests.support.sync import bare_remote


def test_sync_refuses_a_project_and_sends_nothing(run, store, home):
    remote = bare_remote(home / "remote.git")
    assert run("sync", "--project", "shop", "--remote", remote) == Transcript(
        err="error: sync cannot be limited by --project; nothing was done\n"
        "hint: it exchanges every project\n",
        status=1,
    )
    assert git(remote, "for-each-ref") == ""


@pytest.mark.parametrize(
    "command", ["undo", "save", "config prune.days 3", "check --fix", "setup codex -y", "clone x y"]
)
def test_what_would_reach_past_the_project_is_refused(run, store, command):
    result = run("--project", "shop", *command.split())
    assert (result.status, "cannot be limited by --project" in result.err) == (1, True)


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        ("diff --project shop", "diff takes no account of --project or --global"),
        ("list --session s", "list takes no account of --session"),
        (
            "list --global --all-projects",
            "with --all-projects, --project and --global have no effect",
        ),
        ("config prune.days 3 --unset", "with --unset, value has no effect"),
    ],
)
def test_what_does_no_harm_gets_a_warning(run, store, command, warning):
    result = run(*command.split())
    assert (result.status, result.err.splitlines()[0]) == (0, f"note: {warning}")


def test_log_goes_by_the_session(run, store):
    run.ok("add", "Tea", "--session", "one")
    run.ok("add", "Milk", "--session", "two")
    assert [commit["subject"] for commit in run.json("log", "--session", "one")] == [
        "Add note: Tea"
    ]
