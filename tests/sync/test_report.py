"""What a sync says: all that needs a look, and nothing that did not happen."""

import pytest

from memkit.cli.commands.sync import report_view
from memkit.git.remotes import Declined
from memkit.model.errors import StateError
from memkit.proposals.decide import approve
from memkit.sync.report import SyncedItem, SyncReport
from memkit.sync.run import sync_store
from tests.support.room import commit_files, git, write_files
from tests.support.sync import branches, sync_all, waiting


def actions(items):
    return [(item.action, item.kind) for item in items]


@pytest.fixture
def clash(laptop, desktop, clock):
    """An entry whose line the laptop changed and sent, and the desktop changed later."""
    id_ = laptop.add("Tea", "Oolong.").id
    sync_all(laptop, desktop)
    for store, body in ((laptop, "Green."), (desktop, "Black.")):
        clock.advance(hours=1)
        store.edit(id_, body=body)
    sync_store(laptop)
    return id_


def test_an_edit_that_lost_is_sent_only_as_a_proposal(laptop, desktop, clash):
    assert actions(sync_store(desktop).sent) == [("proposed", "proposal")]
    assert actions(sync_store(laptop).received) == [("proposed", "proposal")]


def test_a_second_approval_does_not_change_the_entry(laptop, desktop, agent, clock):
    offer = agent.add("Lint first", "Always.", kind="rule")
    sync_all(laptop, desktop)
    for store in (laptop, desktop):
        clock.advance(hours=1)
        approve(store, offer.proposal)
    _, report = sync_all(laptop, desktop)
    assert (report.received, report.sent) == ([], [])


def test_a_failed_push_still_tells_what_needs_a_look(laptop, desktop, remote, clash):
    commit_files(laptop.path, {"memory/bad.md": "---\ntitle: [\n---\n"})
    sync_store(laptop)
    git(remote, "config", "receive.hideRefs", "refs/heads/proposal")
    desktop.take_notes()
    with pytest.raises(Declined):
        sync_store(desktop)
    received, problem, conflict = desktop.take_notes()
    [proposal] = waiting(desktop)
    assert received == "received 2 changes all the same"
    assert problem.startswith("not served: memory/bad.md")
    assert conflict.endswith(f"waits in proposal {proposal.id}")


def test_a_half_finished_merge_is_not_called_an_edit_to_save(laptop, desktop):
    desktop.add("Shell", "Fish.")
    sync_store(desktop)
    head = git(laptop.path, "rev-parse", "main")
    write_files(laptop.path, {"README.md": "<<<<<<< ours\n", ".git/MERGE_HEAD": head})
    laptop.take_notes()
    with pytest.raises(StateError, match="half-finished"):
        sync_store(laptop)
    assert laptop.take_notes() == []


def test_a_preview_would_not_send_back_a_deleted_branch(laptop, agent, remote):
    agent.add("Lint first", "Always.", kind="rule")
    sync_store(laptop)
    [branch] = branches(remote)
    git(remote, "branch", "-D", branch)
    preview = sync_store(laptop, dry_run=True)
    assert preview.sent == []
    assert preview.notices == [
        f"{branch} was deleted on the remote, and counts as withdrawn unless it was merged there"
    ]


def test_open_proposals_head_a_list_that_is_cut_short():
    decided = [SyncedItem("approved", "proposal", f"p{n}", "Old") for n in range(10)]
    report = SyncReport("remote", "", [*decided, SyncedItem("proposed", "proposal", "q", "New")])
    lines = report_view(report).splitlines()
    assert (lines[2], lines[-1]) == ("  proposed  q: New", "  and 1 more approved")
