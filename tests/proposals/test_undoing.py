"""An undo takes back the whole of what was reported."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memkit import Store
from memkit.memory.undo import ChangedSince, undo
from memkit.model.errors import InvalidInput
from memkit.proposals.authors import authors_of
from memkit.proposals.choices import approve_parts, parts_of, remainder_after, take_back
from memkit.proposals.decide import approve
from memkit.proposals.find import list_proposals
from memkit.proposals.preview import preview
from memkit.proposals.unreviewed import approve_as, forget_unreviewed, mark_reviewed, settle
from memkit.proposals.viewed import entry_version
from memkit.upkeep.check import check
from memkit.view import View
from tests.support.room import assert_sound, commit_files

PARTS = ("Added", "Edited", "Forgotten", "Clashing")
VERDICTS = ("approve", "reword", "reject", "later")


def served(store):
    return {entry.path: entry.text for entry in store.list(archived=True)}


def waiting(store):
    """Each change that waits, with its proposer and whether it conflicts."""
    previews = [preview(store, proposal.id) for proposal in list_proposals(store)]
    return sorted(
        (part.path, part.theirs, part.is_conflict, shown.proposal.record.author)
        for shown in previews
        for part in parts_of(shown)
    )


def propose_one_of_each(store, agent):
    for title in PARTS[1:]:
        store.add(title, "Hot.", kind="rule")
    with agent.transaction("edit", "Rework the rules") as tx:
        tx.create({"title": "Added", "kind": "rule"}, "Cold.")
        tx.update(store.get("Edited"), {}, body="Cold.")
        tx.update(store.get("Clashing"), {}, body="Cold.")
        tx.remove(store.get("Forgotten"))
    store.edit("Clashing", body="Warm.")
    return preview(store, tx.result.proposal)


def decide(store, shown, verdicts):
    by_path = {part.path: (part, verdicts[part.difference.title]) for part in parts_of(shown)}
    return approve_parts(
        store,
        shown,
        [path for path, (_, verdict) in by_path.items() if verdict not in ("reject", "later")],
        sides={path: "ours" if v == "keep" else "theirs" for path, (_, v) in by_path.items()},
        texts={
            path: part.theirs.decode().replace("Cold", "Tepid")
            for path, (part, verdict) in by_path.items()
            if verdict == "reword" and part.theirs
        },
        refused={path: "No" for path, (_, verdict) in by_path.items() if verdict == "reject"},
    )


@settings(max_examples=8)
@example(("reword", "reject", "later", "keep"))
@example(("reword", "reword", "approve", "reword"))
@given(
    st.tuples(*[st.sampled_from(VERDICTS)] * 3, st.sampled_from((*VERDICTS, "keep"))).filter(
        lambda verdicts: set(verdicts) != {"later"}
    )
)
def test_any_decision_and_its_undo_restore_what_is_served_and_what_waits(home, verdicts):
    path = Path(tempfile.mkdtemp(dir=home), "store")
    with Store.init(path) as store, Store.open(path, actor="agent:scout") as agent:
        shown = propose_one_of_each(store, agent)
        before = served(store), waiting(store)
        written = decide(store, shown, dict(zip(PARTS, verdicts, strict=True)))
        decided = served(store), waiting(store)
        assert decided != before
        undone, _ = take_back(store, written.commit)
        assert (served(store), waiting(store)) == before
        assert not View(store).rejected_digests
        undo(store, undone.commit)
        assert (served(store), waiting(store)) == decided
        assert_sound(path)


@pytest.mark.parametrize("verdict", ["keep", "reword", "drop", "first", "second", "both"])
def test_so_does_any_decision_on_an_unreviewed_entry(store, agent, verdict):
    rival = store.get(store.add("Port", "It is 80.").id)
    entry = store.get(agent.add("The port", "It is 81.").id)
    before, versions = served(store), {one.id: entry_version(one) for one in (entry, rival)}
    if verdict == "keep":
        mark_reviewed(store, [entry.id])
    elif verdict == "reword":
        approve_as(store, entry, entry.text.replace("is 81", "is 82"))
    elif verdict == "drop":
        forget_unreviewed(store, {entry.id: entry_version(entry)}, None)
    else:
        settle(store, versions, verdict)
    assert {e.body: e.unreviewed for e in store.list()} == {
        "reword": {"It is 80.": False, "It is 82.": False},
        "drop": {"It is 80.": False},
        "first": {"It is 81.": False},
        "second": {"It is 80.": False},
    }.get(verdict, {"It is 80.": False, "It is 81.": False})
    undo(store)
    assert (served(store), View(store).rejected_digests) == (before, set())


def test_a_bare_undo_takes_a_mixed_decision_as_one_step(store, agent):
    shown = propose_one_of_each(store, agent)
    before = served(store), waiting(store)
    decide(store, shown, dict(zip(PARTS, ("approve", "reject", "approve", "keep"), strict=True)))
    undo(store, reopen=True)
    assert (served(store), waiting(store)) == before
    undo(store)
    assert store.get("Clashing").body == "Hot."


def test_a_mixed_decision_that_cannot_be_undone_stays_whole(store, agent):
    shown = propose_one_of_each(store, agent)
    decide(store, shown, dict(zip(PARTS, ("reject", "approve", "reject", "keep"), strict=True)))
    last = store.repository.main()
    head = store.edit("Edited", body="Icy.").commit
    with pytest.raises(ChangedSince):
        undo(store, last)
    assert (store.repository.main(), waiting(store)) == (head, [])


def test_undoing_the_later_change_first_comes_to_an_end(store):
    store.add("Tea", "0")
    first, *later = (store.edit("Tea", body=str(number)).commit for number in range(1, 5))
    undo(store, undo(store, later[-1]).commit)
    for expected in reversed(later):
        with pytest.raises(ChangedSince) as raised:
            undo(store, first)
        assert raised.value.later.commit == expected
        undo(store, expected)
    undo(store, first)
    assert store.get("Tea").body == "0"


def test_each_side_keeps_its_author_in_a_remainder_and_after_an_undo(store, agent, clock):
    shown = propose_one_of_each(store, agent)
    clock.advance(days=1)
    approve(store, shown.proposal.id, only=["Added"])
    rest = preview(store, remainder_after(store, shown.proposal.id))
    clock.advance(days=1)
    taken = decide(store, rest, dict.fromkeys(PARTS, "reword"))
    again = preview(store, take_back(store, taken.commit)[1][0])
    for one in (rest, again):
        ((ours, theirs),) = authors_of(store, one, parts_of(one)).values()
        assert (ours.actor, theirs.actor, theirs.time) == ("human:ada", "agent:scout", ours.time)


@pytest.mark.parametrize("marker", [">>>>>>> theirs", "=======", "<<<<<<< ours", ">>>>>>>"])
def test_any_leftover_marker_is_refused(store, agent, marker):
    shown = propose_one_of_each(store, agent)
    part = parts_of(shown)[0]
    text = part.theirs.decode() + f"{marker}\n"
    with pytest.raises(InvalidInput, match="a conflict marker is still in it"):
        approve_parts(store, shown, texts={part.path: text})
    assert store.get("Clashing").body == "Warm."


def test_check_finds_a_marker_outside_a_code_fence(store):
    files = {
        "memory/global/note/left.md": "# Tea\n\nWarm.\n>>>>>>> theirs\n",
        "memory/global/note/shown.md": "Merging\n=======\n\n```\n<<<<<<< HEAD\n>>>>>>> b\n```\n",
    }
    commit_files(store.path, files, "Add notes")
    (problem,) = check(store).problems
    assert problem.message.startswith("memory/global/note/left.md:4: a conflict marker")
