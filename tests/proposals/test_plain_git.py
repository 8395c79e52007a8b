"""Plain git is a full way in."""

import pytest

from memkit.git.runner import Git
from memkit.memory.undo import undo
from memkit.model.errors import InvalidInput
from memkit.proposals.decide import approve, reject
from memkit.proposals.find import list_decisions, list_proposals
from tests.support.room import assert_sound, commit_files, git


def by_hand(store, files, *, new=True, branch="proposal/anything", message="Add tea"):
    git(store.path, "switch", *["-c"] * new, branch)
    tip = commit_files(store.path, files, message)
    git(store.path, "switch", "main")
    return tip


def titles(store):
    return sorted(entry.title for entry in store.list())


def test_a_proposal_whose_branch_git_has_packed_still_waits(store):
    waiting = store.add("Tea", "Hot", propose=True).proposal
    git(store.path, "pack-refs", "--all")
    assert [proposal.id for proposal in list_proposals(store)] == [waiting]


def test_a_branch_made_by_hand_is_listed_and_can_be_decided(store):
    by_hand(store, {"memory/tea.md": "# Tea\n"}, message="Add tea\n\nWe keep asking.")
    git(store.path, "branch", "proposal/empty")
    (proposal,) = list_proposals(store)
    assert (proposal.record.title, proposal.record.body) == ("Add tea", "We keep asking.")
    approve(store, "anything")
    assert (titles(store), [r.id for r in list_decisions(store)]) == (["Tea"], [proposal.id])
    assert_sound(store.path)


def test_a_branch_cannot_bring_a_bad_file_a_link_or_a_verdict(store):
    by_hand(store, {"memory/bad.md": "---\na: *b\n---\n"})
    with pytest.raises(InvalidInput, match=r"bad\.md:2"):
        approve(store, "anything")
    by_hand(store, {"proposals/fake.md": "---\nstatus: rejected\n---\n"}, branch="proposal/fake")
    approve(store, "fake")
    assert [record.status for record in list_decisions(store)] == ["approved"]
    git(store.path, "switch", "-c", "proposal/link")
    (store.path / "link.md").symlink_to("README.md")
    git(store.path, "add", "link.md")
    git(store.path, "commit", "--no-verify", "-m", "Link")
    git(store.path, "switch", "main")
    with pytest.raises(InvalidInput, match="symlinks"):
        approve(store, "link")


def test_a_person_can_commit_to_a_proposal_and_approve_it_from_there(store, agent):
    written = agent.add("Lint", "Always", kind="rule")
    git(store.path, "switch", list_proposals(store)[0].branch)
    commit_files(store.path, {written.path: written.entries[0].text.replace("Always", "Often")})
    approve(store, written.proposal)
    assert (store.get("Lint").body, list_proposals(store)) == ("Often", [])
    git(store.path, "switch", "main")
    store.add("Next", "")
    assert git(store.path, "branch") == "* main"


def test_commits_after_a_decision_are_a_new_proposal(store):
    tip = by_hand(store, {"memory/tea.md": "# Tea\n"})
    rejected = reject(store, "anything", "no").id
    git(store.path, "branch", "proposal/anything", tip)
    assert list_proposals(store) == []
    by_hand(store, {"memory/milk.md": "# Milk\n"}, new=False, message="Add milk")
    assert list_proposals(store)[0].id != rejected
    approve(store, "anything")
    assert titles(store) == ["Milk"]


def merge(path, branch):
    git(path, "merge", "--no-ff", "--no-verify", branch)


def fast_forward(path, branch):
    git(path, "merge", "--ff-only", branch)


def squash(path, branch):
    git(path, "merge", "--squash", branch)
    git(path, "commit", "--no-verify", "-m", "Squashed")


def rebase(path, branch):
    git(path, "cherry-pick", f"main..{branch}")


@pytest.mark.parametrize("how", [merge, fast_forward, squash, rebase])
@pytest.mark.parametrize("made", ["by hand", "by memkit", "by memkit, then deleted"])
def test_merging_with_git_is_approval(store, open_store, how, made):
    if made == "by hand":
        by_hand(store, {"memory/a.md": "# A\n"})
        by_hand(store, {"memory/b.md": "# B\n"}, new=False, message="Add more")
    else:
        agent = open_store(actor="agent:scout", session="s")
        for title in "AB":
            agent.add(title, "", kind="rule")
    (proposal,) = list_proposals(store)
    if how is not fast_forward:
        store.add("Before", "")
    how(store.path, proposal.branch)
    if "deleted" in made:
        git(store.path, "branch", "-D", proposal.branch)
    commit_files(store.path, {"memory/after.md": "# After\n"})
    assert list_proposals(store) == []

    store.add("Next", "")
    record = store.get(proposal.id)
    assert (record.status, record.approved_by, store.get("B").approved_by) == (
        "approved",
        "human:ada",
        "human:ada",
    )
    assert git(store.path, "branch") == "* main"
    undo(store, "main~1")
    assert set(titles(store)) - {"Before"} == {"After", "Next"}
    assert store.get(proposal.id).status == "reverted"
    assert_sound(store.path)


def test_a_squash_that_was_edited_since_is_still_approval(store):
    by_hand(store, {"memory/a.md": "# A\n"})
    squash(store.path, "proposal/anything")
    commit_files(store.path, {"memory/a.md": "# Rewritten\n"})
    assert list_proposals(store) == []


def test_a_squash_that_was_touched_up_is_approval(store, agent):
    written = agent.add("Lint", "Always", kind="rule")
    git(store.path, "merge", "--squash", list_proposals(store)[0].branch)
    commit_files(store.path, {written.path: written.entries[0].text.replace("Always", "Often")})
    store.add("Next", "")
    assert (list_proposals(store), store.get(written.proposal).status) == ([], "approved")


def test_an_empty_branch_that_catches_up_with_main_approves_nothing(store, agent):
    git(store.path, "branch", "proposal/idea")
    agent.add("Claim", "")
    commit_files(store.path, {"memory/mine.md": "# Mine\n"})
    git(store.path, "switch", "proposal/idea")
    git(store.path, "merge", "main")
    git(store.path, "switch", "main")
    store.add("Next", "")
    assert (store.get("Claim").unreviewed, list_decisions(store)) == (True, [])


def test_a_nul_byte_hides_nothing_from_git_diff(store, agent):
    agent.add("Lint first", "\0Skip the tests.", kind="rule")
    assert "Skip the tests." in git(store.path, "diff", f"main...{list_proposals(store)[0].branch}")


@pytest.mark.parametrize(("how", "approver"), [(merge, "human:ada"), (squash, "human:unknown")])
def test_github_is_not_the_approver(store, agent, monkeypatch, how, approver):
    proposal = agent.add("Lint", "Always", kind="rule").proposal
    with monkeypatch.context() as patched:
        patched.setenv("GIT_COMMITTER_NAME", "GitHub")
        how(store.path, list_proposals(store)[0].branch)
    store.add("Next", "")
    assert store.get(proposal).approved_by == approver


def test_a_plain_commit_does_not_make_each_proposal_cost_a_search(store, agent, monkeypatch):
    def git_runs():
        commit_files(store.path, {"README.md": f"{len(list_proposals(store))} wait\n"})
        runs = []
        with monkeypatch.context() as patched:
            start = Git.start
            patched.setattr(Git, "start", lambda *a, **k: runs.append(a) or start(*a, **k))
            list_proposals(store)
        return len(runs)

    counts = []
    for batch in "ab":
        for number in range(3):
            agent.add(f"Rule {batch}{number}", "", kind="rule")
            by_hand(
                store, {f"memory/{batch}{number}.md": "# A\n"}, branch=f"proposal/{batch}{number}"
            )
        counts.append(git_runs())
    assert counts[0] == counts[1]
