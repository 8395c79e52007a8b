"""One proposal decided on two machines, with memkit or with plain git. The laptop syncs first."""

import pytest

from memkit.git.remotes import RemoteError
from memkit.memory.undo import undo
from memkit.model.errors import NotFound, Outdated
from memkit.proposals.decide import approve, reject
from memkit.sync import merge_main
from memkit.sync.merge_context import MergeContext
from memkit.sync.run import sync_store
from memkit.view import View
from tests.support.room import assert_sound, commit_files, git
from tests.support.sync import branches, proposed_text, sync_all, titles, waiting

BODY = "Run the linter.\n\nThen push."


@pytest.fixture
def offer(laptop, desktop, agent, once):
    written = once(lambda: agent.add("Lint first", BODY, kind="rule"))
    once(lambda: sync_all(agent, desktop))
    return written


@pytest.fixture
def three(laptop, desktop, agent, once):
    """The id of a proposal with the rules A, B and C."""

    def propose():
        with agent.transaction("add", "Three rules") as tx:
            for title in "ABC":
                tx.create({"title": title, "kind": "rule"}, f"Always {title}.")
        sync_all(laptop, desktop)
        return tx.result.proposal

    return once(propose)


@pytest.fixture
def revise(desktop, open_store, offer):
    return lambda text: open_store(desktop.path, actor="agent:scout").edit(offer.id, append=text)


def approve_with(store, old, new):
    [proposal] = waiting(store)
    rule = proposal.revisions[0].new
    approve(store, proposal.id, edits={rule.path: rule.text.replace(old, new)})


def merge(store, style):
    git(store.path, "merge", "--quiet", "--no-verify", style, *branches(store.path))
    if style == "--squash":
        git(store.path, "commit", "--quiet", "--no-verify", "-m", "Squashed")


def waiting_titles(store):
    return sorted(r.entry.title for proposal in waiting(store) for r in proposal.revisions)


@pytest.mark.parametrize(
    ("old", "new"), [("kind: rule", "kind: rule\napplies_when: On Fridays"), ("linter", "LINTER")]
)
def test_an_edit_in_the_later_approval_holds(laptop, desktop, offer, old, new):
    approve(laptop, offer.proposal)
    approve_with(desktop, old, new)
    sync_all(laptop, desktop)
    assert (new in laptop.get(offer.id).text, waiting(laptop)) == (True, [])


def test_of_two_approvals_that_edit_one_line_the_later_waits(laptop, desktop, offer):
    approve_with(laptop, "the linter", "ruff")
    approve_with(desktop, "the linter", "flake8")
    sync_all(laptop, desktop)
    assert laptop.get(offer.id).body == "Run ruff.\n\nThen push."
    assert "Run flake8." in proposed_text(*waiting(laptop))


@pytest.mark.parametrize("first", ["memkit", "--no-ff", "--squash", "--ff-only"])
@pytest.mark.parametrize("second", ["memkit", "--no-ff", "--squash"])
def test_a_revision_that_only_the_later_approval_took_holds(
    laptop, desktop, offer, revise, remote, first, second
):
    if first == "memkit":
        approve(laptop, offer.proposal)
        sync_store(laptop)
    else:
        merge(laptop, first)
        git(laptop.path, "push", "--quiet", "origin", "main")
    revise("Only on Fridays.")
    if second == "memkit":
        approve(desktop, offer.proposal)
    else:
        merge(desktop, second)
    sync_all(desktop, laptop)
    assert laptop.get(offer.id).body == f"{BODY}\n\nOnly on Fridays."
    assert (laptop.get(offer.proposal).status, branches(remote)) == ("approved", [])
    assert_sound(laptop.path)


@pytest.mark.parametrize("verdict", [approve, lambda store, id_: reject(store, id_, "No")])
def test_a_note_that_rode_in_a_squash_stays(laptop, desktop, offer, verdict):
    verdict(laptop, offer.proposal)
    git(desktop.path, "merge", "--quiet", "--squash", *branches(desktop.path))
    commit_files(desktop.path, {"memory/tea.md": "# Tea\n\nOolong.\n"})
    sync_all(laptop, desktop)
    assert titles(laptop) == (["Lint first", "Tea"] if verdict is approve else ["Tea"])
    assert waiting(laptop) == []


def test_a_line_that_the_first_approver_took_out_does_not_return(laptop, desktop, offer):
    approve_with(laptop, "\n\nThen push.", "")
    approve(desktop, offer.proposal)
    sync_all(laptop, desktop)
    assert (laptop.get(offer.id).body, waiting(laptop)) == ("Run the linter.", [])


@pytest.mark.parametrize("who", [0, 1])
def test_a_rule_that_both_approved_can_be_forgotten_by_either(laptop, desktop, offer, who):
    for store in (laptop, desktop):
        approve(store, offer.proposal)
    (laptop, desktop)[who].forget(offer.id)
    sync_all(laptop, desktop)
    assert (titles(laptop), waiting(laptop)) == ([], [])


@pytest.mark.parametrize("wanted", [True, False])
def test_a_forgotten_rule_that_another_wrote_returns_only_if_approved(
    laptop, desktop, offer, wanted
):
    approve(laptop, offer.proposal)
    rule = laptop.get(offer.id)
    laptop.forget(offer.id)
    commit_files(desktop.path, {rule.path: rule.text + "Then rest.\n"})
    sync_all(laptop, desktop)
    [conflict] = waiting(laptop)
    assert titles(laptop) == []
    approve(laptop, conflict.id) if wanted else reject(laptop, conflict.id, "gone for good")
    sync_all(laptop, desktop)
    assert (titles(desktop), waiting(desktop)) == (["Lint first"] * wanted, [])


@pytest.mark.parametrize(
    ("first", "second", "served", "left"),
    [
        ("+A", "+B", "AB", "C"),
        ("+B", "+C", "BC", "A"),
        ("+A", "+ABC", "ABC", ""),
        ("+ABC", "+A", "ABC", ""),
        ("-A", "+B", "B", "C"),
        ("-A", "+ABC", "BC", ""),
        ("+A", "-ABC", "A", ""),
        ("+A -B", "+B +C", "AC", ""),
        ("+A", "+B -C", "AB", ""),
        ("-ABC", "+A", "", ""),
    ],
)
def test_decisions_count_by_entry(laptop, desktop, three, remote, first, second, served, left):
    for store, steps in ((laptop, first), (desktop, second)):
        for sign, *only in steps.split():
            [proposal] = waiting(store)
            if sign == "+":
                approve(store, proposal.id, only=only)
            else:
                reject(store, proposal.id, "No", only=only)
    sync_all(laptop, desktop)
    assert (titles(desktop), waiting_titles(desktop)) == (list(served), list(left))
    assert len(branches(remote)) == len(left)
    assert_sound(desktop.path)


def test_undoing_the_later_part_leaves_the_first_decision_alone(laptop, desktop, three):
    approve(laptop, three, only=["A"])
    commit = approve(desktop, three, only=["B"]).commit
    sync_all(laptop, desktop)
    undo(desktop, commit)
    assert (titles(desktop), desktop.get(three).status) == (["A"], "approved")


def pull_with_rebase(laptop, desktop, check=True):
    laptop.add("Tea", "Oolong.")
    sync_store(laptop)
    git(desktop.path, "pull", "--quiet", "--rebase", check=check)


def test_a_rebase_does_not_serve_what_was_rejected(laptop, desktop, three):
    approve(desktop, three, only=["A"])
    reject(desktop, waiting(desktop)[0].id, "No")
    pull_with_rebase(laptop, desktop)
    sync_all(desktop, laptop)
    assert (titles(laptop), waiting(laptop)) == (["A", "Tea"], [])


def test_a_rebase_keeps_the_edits_made_at_approval(laptop, desktop, offer):
    approve_with(desktop, "the linter", "ruff")
    pull_with_rebase(laptop, desktop)
    sync_all(desktop, laptop)
    assert laptop.get(offer.id).body == "Run ruff.\n\nThen push."
    assert (laptop.get(offer.proposal).status, waiting(laptop)) == ("approved", [])


def test_a_rebase_does_not_replay_rejected_commits_under_an_approved_one(laptop, desktop, offer):
    [branch], tip = branches(desktop.path), waiting(desktop)[0].tip
    reject(desktop, offer.proposal, "No")
    git(desktop.path, "switch", "--quiet", "-c", branch, tip)
    commit_files(desktop.path, {"memory/milk.md": "# Milk\n"})
    git(desktop.path, "switch", "--quiet", "main")
    approve(desktop, branch)
    pull_with_rebase(laptop, desktop)
    assert titles(desktop) == ["Milk", "Tea"]


def test_a_rebase_stops_at_an_approval_of_what_the_remote_rejected(laptop, desktop, offer):
    reject(laptop, offer.proposal, "No")
    approve(desktop, offer.proposal)
    pull_with_rebase(laptop, desktop, check=False)
    assert "AA proposals/" in git(desktop.path, "status", "--porcelain")


def drop_everything(self, base, ours, theirs, merge=MergeContext.merge):
    return merge(self, base, ours, theirs)._replace(changes=[], conflicts=[])


def overwrite_the_remote(self, base, ours, theirs, merge=MergeContext.merge):
    return merge(self, ours, ours, theirs)


@pytest.mark.parametrize("fault", [drop_everything, overwrite_the_remote])
def test_a_loss_planted_in_the_merge_becomes_a_proposal(laptop, desktop, monkeypatch, fault):
    entry = laptop.add("Tea", "pass\nfail\npass").id
    sync_all(laptop, desktop)
    for store, word in ((laptop, "green"), (desktop, "black")):
        store.edit(entry, append="pass" if store is desktop else word, tags=[word])
        store.add(word, "New.")
    sync_store(laptop)
    with monkeypatch.context() as patched:
        patched.setattr(MergeContext, "merge", fault)
        report = sync_store(desktop)
    assert sorted(conflict.reason for conflict in report.conflicts) == [
        "the merge left out its 'tags' and text",
        "the merge left out its file",
    ]
    for proposal in waiting(desktop):
        approve(desktop, proposal.id)
    tea = desktop.get(entry)
    assert (titles(desktop), sorted(tea.tags)) == (["Tea", "black", "green"], ["black", "green"])
    assert sorted(tea.body.split()) == ["fail", "green", "pass", "pass", "pass"]


def test_a_conflict_that_lost_its_proposal_gets_another(laptop, desktop, monkeypatch):
    entry = laptop.add("Tea", "Oolong.").id
    sync_all(laptop, desktop)
    laptop.edit(entry, body="Green.")
    desktop.edit(entry, body="Black.")
    held = merge_main.losing_side
    monkeypatch.setattr(merge_main, "losing_side", lambda lost: held(lost)._replace(changes=[]))
    sync_all(laptop, desktop)
    assert any("Black." in proposed_text(proposal) for proposal in waiting(laptop))


def test_a_touched_up_squash_does_not_decide_a_revision_that_it_never_saw(
    laptop, desktop, offer, revise
):
    revise("Only on Fridays.")
    git(laptop.path, "merge", "--quiet", "--squash", *branches(laptop.path))
    commit_files(laptop.path, {offer.path: offer.entries[0].text.replace("linter", "tests")})
    git(laptop.path, "push", "--quiet", "origin", "main")
    sync_all(desktop, laptop)
    assert "Only on Fridays." in proposed_text(*waiting(laptop))


def test_a_plain_merge_that_was_rebased_still_loses_to_a_rejection(laptop, desktop, offer):
    merge(desktop, "--no-ff")
    desktop.add("Shell", "Fish.")
    pull_with_rebase(laptop, desktop)
    reject(laptop, offer.proposal, "No")
    sync_all(laptop, desktop)
    assert (titles(desktop), waiting(desktop)) == (["Shell", "Tea"], [])


@pytest.fixture
def rebased_squash(laptop, desktop, offer):
    """The laptop's record names its squash, which a rebase replaced before it was pushed."""
    merge(laptop, "--squash")
    laptop.add("Tea", "Oolong.")
    desktop.add("Coffee", "Black.")
    sync_store(desktop)
    git(laptop.path, "pull", "--quiet", "--rebase", "--no-verify")
    git(laptop.path, "push", "--quiet", "origin", "main")


@pytest.mark.usefixtures("rebased_squash")
def test_an_approval_meets_a_squash_that_was_rebased(laptop, desktop, offer, revise):
    revise("Only on Fridays.")
    merge(desktop, "--squash")
    sync_all(desktop, laptop)
    assert titles(laptop) == ["Coffee", "Lint first", "Tea"]
    assert "Only on Fridays." in laptop.get(offer.id).body + "".join(
        map(proposed_text, waiting(laptop))
    )


@pytest.mark.usefixtures("rebased_squash")
def test_undo_says_what_to_do_about_a_squash_that_was_rebased(desktop, offer):
    sync_store(desktop)
    with pytest.raises(NotFound, match="a rebase has replaced that commit"):
        undo(desktop, "HEAD^{/^Approve}")
    undo(desktop, "HEAD^{/^Squashed}")
    assert titles(desktop) == ["Coffee", "Tea"]


def test_an_agent_revises_its_own_proposal_where_others_hold_the_same_entry(
    laptop, agent, open_store, offer
):
    [rule] = (revision.new for revision in waiting(laptop)[0].revisions)
    other = open_store(laptop.path, actor="agent:other")
    with other.transaction("add", "Another version") as tx:
        tx.put(rule.path, rule.text.replace("push", "rest").encode())
    assert agent.edit(offer.id, append="On Fridays.").proposal == offer.proposal
    assert other.edit(offer.id, append="On Mondays.").proposal == tx.result.proposal


def test_an_agent_revises_the_proposal_that_adds_an_entry_not_its_edit(laptop, agent, offer):
    approval = approve(laptop, offer.proposal).commit
    edit = agent.edit(offer.id, append="On Fridays.").proposal
    undo(laptop, approval, reopen=True)
    [again] = (proposal.id for proposal in waiting(laptop) if proposal.id != edit)
    assert agent.edit(offer.id, append="On Mondays.").proposal == again


def test_a_merged_branch_goes_though_a_rebase_replaced_what_it_began_on(laptop, desktop, remote):
    laptop.add("Tea", "Oolong.")
    laptop.add("Lint first", BODY, propose=True)
    [branch] = branches(laptop.path)
    git(laptop.path, "switch", "--quiet", branch)
    git(laptop.path, "rm", "--quiet", "-r", "proposals")
    git(laptop.path, "commit", "--quiet", "--no-verify", "--amend", "--no-edit")
    git(laptop.path, "switch", "--quiet", "main")
    desktop.add("Coffee", "Black.")
    sync_store(desktop)
    git(laptop.path, "pull", "--quiet", "--rebase", "--no-verify")
    merge(laptop, "--no-ff")
    sync_all(laptop, desktop)
    assert titles(desktop) == ["Coffee", "Lint first", "Tea"]
    assert (branches(laptop.path), branches(remote)) == ([], [])


def test_a_squash_of_the_second_rest_leaves_no_second_record(laptop, desktop, three, clock):
    approve(laptop, three, only=["A"])
    approve(desktop, three, only=["B"])
    clock.advance(minutes=1)
    reject(laptop, waiting(laptop)[0].id, "No", only=["B"])
    [branch] = branches(desktop.path)
    git(laptop.path, "fetch", "--quiet", str(desktop.path), f"{branch}:{branch}")
    git(laptop.path, "merge", "--quiet", "--squash", "--strategy-option=ours", branch)
    git(laptop.path, "commit", "--quiet", "--no-verify", "-m", "Squashed")
    laptop.add("Tea", "Oolong.")
    assert (titles(laptop), View(laptop).problems()) == (["A", "C", "Tea"], [])


def test_a_rest_that_two_machines_trimmed_goes_on_waiting(
    laptop, desktop, machine, agent, three, clock
):
    tablet = machine("tablet", "cy")
    agent.edit("C", append="On Fridays.")
    approve(laptop, three, only=["A"])
    sync_store(laptop)
    approve(desktop, three, only=["B"])
    reject(tablet, three, "No", only=["B"])
    git(tablet.path, "config", "remote.origin.receivepack", "false")
    with pytest.raises(RemoteError):
        sync_store(tablet)
    git(tablet.path, "config", "--unset", "remote.origin.receivepack")
    clock.advance(minutes=1)
    sync_all(desktop, tablet, laptop)
    assert "On Fridays." in "".join(map(proposed_text, waiting(laptop)))


def test_a_sides_whole_text_is_proposed_with_the_sightings_of_main(laptop, desktop, monkeypatch):
    id_ = laptop.add("Seed last", "One.").id
    sync_all(laptop, desktop)
    laptop.seen(id_)
    sync_store(laptop)
    entry = desktop.get(id_)
    commit_files(desktop.path, {entry.path: entry.text.replace("title:", "# Why?\ntitle:")})
    monkeypatch.setattr(MergeContext, "merge", drop_everything)
    sync_store(desktop)
    approve(desktop, waiting(desktop)[0].id)
    assert ("# Why?" in desktop.get(id_).text, desktop.get(id_).frequency) == (True, 2)


@pytest.mark.parametrize("is_approved", [True, False])
def test_undoing_an_overruled_decision_leaves_the_one_that_holds(
    laptop, desktop, offer, is_approved
):
    approver, rejecter = (laptop, desktop) if is_approved else (desktop, laptop)
    approval = approve(approver, offer.proposal).commit
    rejection = reject(rejecter, offer.proposal, "no").commit
    sync_all(laptop, desktop)
    with pytest.raises(Outdated, match="overruled"):
        undo(desktop, rejection if is_approved else approval)
    assert desktop.get(offer.proposal).status == ("approved" if is_approved else "rejected")
    assert waiting(desktop) == []
