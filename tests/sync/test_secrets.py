"""Secrets in commits that are about to leave."""

import pytest

from memkit.model.errors import Refused, SecretFound, StateError
from memkit.proposals.decide import approve
from memkit.sync.run import sync_store
from tests.support.purging import reachable_traces, traces
from tests.support.room import assert_sound, commit_files, git
from tests.support.secrets import fake_token
from tests.support.sync import sync_all, titles, waiting

TOKEN = fake_token()
NOTE = "memory/deploy.md"


def history(folder):
    return git(folder, "log", "--branches", "-p", "-m", "--text")


def test_a_secret_that_was_removed_again_still_holds_up_the_push(laptop, desktop, remote, run):
    desktop.add("Shell", "Fish.")
    there = sync_store(desktop).commit
    commit_files(laptop.path, {NOTE: f"Deploy.\nUse {TOKEN}\n"})
    commit_files(laptop.path, {NOTE: None})
    assert f"{NOTE}:2" in sync_store(laptop, dry_run=True).notices[0]
    result = run("sync")
    assert result.status == 3
    assert f"GitHub token in {NOTE}:2" in result.err
    assert TOKEN not in result.err
    assert git(remote, "rev-parse", "main") == there
    assert titles(laptop) == ["Shell"]


@pytest.mark.parametrize("place", ["message", "branch", "merge"])
def test_it_is_found_and_dropped_anywhere(laptop, remote, place):
    if place != "message":
        git(laptop.path, "switch", "-qc", "proposal/idea" if place == "branch" else "side")
    text, message = (TOKEN, "Note") if place == "branch" else ("Fine.", f"Use {TOKEN}")
    commit_files(laptop.path, {NOTE: text}, "Note" if place == "merge" else message)
    git(laptop.path, "switch", "-q", "main")
    if place == "merge":
        git(laptop.path, "merge", "--no-ff", "--no-commit", "side")
        (laptop.path / NOTE).write_text(TOKEN)
        git(laptop.path, "commit", "--no-verify", "-qam", "Merge")
    with pytest.raises(SecretFound):
        sync_store(laptop)
    sync_store(laptop, redact=True)
    assert TOKEN not in history(remote)
    assert "REDACTED-github-token" in history(remote)
    assert traces(laptop.path, TOKEN[4:]) == []


def test_redacting_keeps_all_else(laptop, desktop, agent, remote, clock):
    desktop.add("Shell", "Fish.")
    sync_store(desktop)
    commit_files(laptop.path, {NOTE: f"Use {TOKEN} to deploy.\n"})
    approved = agent.add("Lint first", "Always.", kind="rule").proposal
    approve(laptop, approved)
    pending = agent.add("Test first", "Always.", kind="rule").proposal
    with pytest.raises(SecretFound):
        sync_store(laptop)
    before = git(laptop.path, "log", "--format=%an %ad %s", "main")
    clock.advance(days=1)
    sync_store(laptop, redact=True)
    sync_all(laptop, desktop)
    assert TOKEN not in history(remote) + history(laptop.path)
    assert git(remote, "log", "--format=%an %ad %s", "main") == before
    assert (laptop.path / NOTE).read_text() == "Use REDACTED-github-token to deploy.\n"
    assert desktop.get(approved).fields["tip"] in git(remote, "rev-list", "main")
    assert [proposal.id for proposal in waiting(desktop)] == [pending]
    assert_sound(laptop.path)


def test_a_person_can_allow_it_and_the_history_says_so(laptop, agent, remote):
    commit = commit_files(laptop.path, {NOTE: f"Use {TOKEN}\n"})
    with pytest.raises(Refused, match="only a person"):
        sync_store(agent, allow_secret=True)
    sync_store(laptop, allow_secret=True)
    trailers = git(remote, "log", "-1", "--format=%(trailers)", "main")
    assert f"Memkit-Allow-Secret: human:ada\nMemkit-Allows: {commit}" in trailers


def test_one_allowed_when_written_travels_through_merges_and_conflicts(laptop, desktop):
    entry = laptop.add("Deploy", f"Use {TOKEN} now.", allow_secret=True).id
    desktop.add("Shell", "Fish.")
    sync_all(desktop, laptop)
    laptop.edit(entry, body="Use the vault.")
    desktop.edit(entry, body=f"Use {TOKEN} later.")
    sync_all(laptop, desktop)
    assert len(waiting(laptop)) == 1


def test_a_clone_from_a_folder_leaves_purged_text_behind(laptop, remote, machine, home):
    (home / "purged").write_text("No commit has this any more")
    purged = git(remote, "hash-object", "-w", home / "purged")
    fresh = machine("fresh", "bob")
    assert purged not in git(fresh.path, "cat-file", "--batch-all-objects", "--batch-check")


def test_a_secret_in_a_files_name_holds_up_the_push(laptop, remote):
    commit_files(laptop.path, {f"memory/{fake_token()}.md": "# Deploy\n"})
    with pytest.raises(SecretFound, match="in the name of a file") as refused:
        sync_store(laptop)
    assert "--redact" in refused.value.hint
    sync_store(laptop, redact=True)
    assert traces(laptop.path, TOKEN[4:]) == reachable_traces(remote, TOKEN[4:]) == []
    assert titles(laptop) == ["Deploy"]


def test_redacting_cleans_slugs_and_unsaved_edits(laptop, remote):
    url = "postgres://app:{}@db.example.net/app"
    text = f"# Deploy\n\n{TOKEN}\n\n{url.format('Tr0ub4dor')}\n"
    commit_files(laptop.path, {NOTE: text, f"memory/{TOKEN.lower()}-k3m4n5p6q7.md": "# Key\n"})
    (laptop.path / NOTE).write_text(text + "Unsaved.\n")
    sync_store(laptop, redact=True)
    assert traces(laptop.path, f"{TOKEN[4:]}|Tr0ub4dor") == []
    assert (laptop.path / NOTE).read_text().endswith("@db.example.net/app\nUnsaved.\n")
    assert "Memkit-Replaces" not in history(remote)


def test_a_stash_stops_redacting_since_cleaning_would_destroy_it(laptop):
    commit = commit_files(laptop.path, {NOTE: f"Use {TOKEN}\n"})
    (laptop.path / NOTE).write_text("Mine.\n")
    git(laptop.path, "stash")
    with pytest.raises(StateError, match="stashed"):
        sync_store(laptop, redact=True)
    assert git(laptop.path, "rev-parse", "main") == commit
