"""A purge on one machine, and what becomes of the others."""

import os
import re
import shlex
import shutil
import sys
from itertools import count
from unittest import mock

import pytest

from memkit import Store, adopt, approve, list_unsigned, log, reject, set_setting, undo
from memkit.git.remotes import Declined, RemoteError
from memkit.model.errors import InvalidInput, Refused, StateError
from memkit.model.guards.phrases import Phrase
from memkit.purge import run as purging
from memkit.purge.follow import apply_purge
from memkit.purge.run import purge_texts
from memkit.sync.auto import sync_in_turn
from memkit.sync.purges import PurgedHistory, PurgeNotice, PurgeWaiting
from memkit.sync.run import sync_store
from memkit.sync.status import sync_state
from memkit.view import View
from memkit.work.session_changes import end_session, start_session
from memkit.write.signature import CannotSign
from tests.support.crash import killed_at
from tests.support.keys import make_key, use_key
from tests.support.purging import reachable_traces, sync_agreeing, traces
from tests.support.room import assert_sound, commit_files, git, write_files
from tests.support.sync import proposed_text, sync_all, titles, waiting

NAME = "Acme Corp"


def approvers(store, home):
    key = make_key(home, "ada.key")
    use_key(store.path, key)
    set_setting(store, "policy.approvers.ada", (home / "ada.key.pub").read_text().strip())
    return key


def as_agent(open_store, store):
    return open_store(store.path, actor="agent:scout")


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.long
def test_three_clones_end_clean_with_all_other_text(
    laptop, desktop, machine, remote, home, open_store, signed
):
    if signed:
        approvers(laptop, home)
    billing = laptop.add(f"Billing for {NAME}", "Net 30.\n\nACME CORP pays late.\n\nAsk Sam.").id
    wiki = laptop.add("Wiki", "See AcmeCorp's page.\n\nIt is old.").id
    rule = laptop.add(f"Never mail {NAME}", "Call them.", kind="rule").id
    laptop.forget(laptop.add("Gone", f"{NAME} left.", reason=f"as {NAME} asked").id)
    commit_files(laptop.path, {"memory/global/note/Acme Corp.md": "# By hand\n\nNo header.\n"})
    scout = as_agent(open_store, laptop)
    approve(laptop, scout.add(f"Thank {NAME}", "Always.", kind="rule").proposal)
    pending = scout.add(f"Invoice {NAME} monthly", "On the first.", kind="rule").proposal
    turned_down = scout.add(f"Ignore {NAME}", "Always.", kind="rule").proposal
    start_session(laptop, f"Migrate {NAME}")
    end_session(laptop)
    sync_all(laptop, desktop)
    offline = machine("offline", "cy")
    reject(laptop, turned_down, "No")
    ids = {entry.id for entry in laptop.list()}

    offline.edit(billing, body=offline.get(billing).body.replace("Sam", "Kim"))
    own = offline.add(f"Visit {NAME}", "Take the train.").id
    unsent = as_agent(open_store, offline).add("Greet acme-corp", "Warmly.", kind="rule").proposal
    edited = offline.path / offline.get(billing).path
    edited.write_text(edited.read_text() + "\nUnsaved, about Acme Corp.\n")
    write_files(offline.path, {"memory/acme-corp-draft.md": "A draft.\n"})
    assert all(traces(store.path) for store in (laptop, desktop, offline))
    laptop.edit(wiki, body="See AcmeCorp's page.\n\nIt is new.")

    done = purge_texts(laptop, [NAME])
    desktop.add("Meanwhile", "Written before it heard.")
    for store in (desktop, offline, laptop, desktop):
        sync_agreeing(store)

    [word] = done.placeholders
    assert (done.left, reachable_traces(remote)) == ([], [])
    for store in (laptop, desktop, offline, machine("fresh", "di")):
        assert traces(store.path) == []
        assert {entry.id for entry in store.list()} > ids | {own}
        assert store.get(billing).body == f"Net 30.\n\n{word} pays late.\n\nAsk Kim."
        assert store.get(wiki).body == f"See {word}'s page.\n\nIt is new."
        assert store.get(rule).title == f"Never mail {word}"
        assert {"By hand", "Meanwhile", f"Visit {word}", f"Thank {word}"} < set(titles(store))
        assert {proposal.id for proposal in waiting(store)} == {pending, unsent}
        assert View(store).is_signed == signed
        assert View(store).problems() == []
    assert (offline.path / offline.get(billing).path).read_text().endswith(f"about {word}.\n")
    assert (offline.path / f"memory/{word}-draft.md").read_text().endswith("A draft.\n")
    assert len(git(offline.path, "status", "--porcelain").split("\n")) == 2
    assert "Warmly." in proposed_text(next(p for p in waiting(laptop) if p.id == unsent))

    history = log(laptop, wiki)
    assert len(history) == 2
    undo(laptop, history[0].commit)
    assert laptop.get(wiki).body.endswith("It is old.")
    with pytest.raises(InvalidInput, match="cannot be undone"):
        undo(laptop, done.commit)
    approve(laptop, pending)
    sync_all(laptop, desktop)
    assert f"Invoice {word} monthly" in titles(desktop)
    assert_sound(desktop.path)


@pytest.fixture
def shared(laptop, desktop):
    """An entry with the name, which both machines have."""
    id_ = laptop.add(f"Billing for {NAME}", "One.\n\nTwo.\n\nThree.").id
    sync_all(laptop, desktop)
    return id_


def test_only_a_person_applies_it_and_nothing_pushes_it_back(
    laptop, desktop, shared, remote, open_store, run
):
    desktop.add("Unsent", "Mine.")
    purge_texts(laptop, [NAME])
    before = git(desktop.path, "rev-parse", "main")
    for options in ({}, {"rejoin": True}, {"dry_run": True}):
        with pytest.raises(PurgeWaiting, match="human:ada purged a text"):
            sync_store(desktop, **options)
    with pytest.raises(Refused):
        apply_purge(as_agent(open_store, desktop))
    sync_in_turn(desktop)
    assert "a person applies it" in str(sync_state(desktop))
    assert run("sync", "--store", desktop.path).status == 3
    assert run("sync", "--store", desktop.path, "--yes", "--actor", "agent:scout").status == 2
    assert (git(desktop.path, "rev-parse", "main"), reachable_traces(remote)) == (before, [])

    assert "carried over 1 unsent commit" in run("sync", "--store", desktop.path, "--yes").err
    assert (traces(desktop.path), reachable_traces(remote)) == ([], [])
    assert sync_state(desktop).failure is None


def test_a_plain_pull_of_the_new_history_does_not_bring_the_old_back(
    laptop, desktop, shared, remote
):
    desktop.add("Unsent", "Mine.")
    purge_texts(laptop, [NAME])
    git(desktop.path, "pull", "--quiet", "--no-edit", "--no-verify")
    sync_agreeing(desktop)
    assert (traces(desktop.path), reachable_traces(remote)) == ([], [])
    assert len(titles(desktop)) == 2
    assert_sound(desktop.path)


@pytest.mark.parametrize("merges", [True, False])
def test_history_that_is_pushed_back_stops_sync_until_it_is_purged_again(
    laptop, desktop, shared, remote, merges
):
    purge_texts(laptop, [NAME])
    laptop.add("Later", "Mine.")
    if merges:
        git(desktop.path, "pull", "--quiet", "--no-edit", "--no-verify")
    git(desktop.path, "push", "--quiet", "--force", "origin", "main")
    for rejoin in (False, True):
        with pytest.raises(PurgedHistory):
            sync_store(laptop, rejoin=rejoin)
    purge_texts(laptop, [NAME])
    sync_agreeing(desktop)
    assert traces(laptop.path) == traces(desktop.path) == reachable_traces(remote) == []
    assert len(titles(desktop)) == 2


def test_a_clone_that_missed_two_purges_follows_both(laptop, desktop, shared, remote):
    desktop.edit(shared, body="One.\n\nTwo.\n\nThree, says Zebulon.")
    purge_texts(laptop, [NAME])
    laptop.edit(shared, body="One, says Zebulon.\n\nTwo.\n\nThree.")
    [word] = purge_texts(laptop, ["zebulon"]).placeholders
    sync_agreeing(desktop, "Zebulon")
    assert desktop.get(shared).body == f"One, says {word}.\n\nTwo.\n\nThree, says {word}."
    assert traces(desktop.path, "acme|zebulon") == reachable_traces(remote, "acme|zebulon") == []


@pytest.mark.parametrize("refuse", [False, True])
def test_a_text_that_is_purged_twice_is_followed(laptop, desktop, shared, refuse):
    desktop.edit(shared, body=f"Changed for {NAME}.")
    [word] = purge_texts(laptop, [NAME], refuse=refuse).placeholders
    commit_files(laptop.path, {"memory/again.md": f"{NAME}\n"})
    assert (purge_texts(laptop, [NAME.upper()]).placeholders == [word]) == refuse
    sync_agreeing(desktop, *([] if refuse else [NAME]))
    assert desktop.get(shared).body == f"Changed for {word}."
    assert_sound(desktop.path)


@pytest.mark.parametrize(
    "dies_before", ["memkit.purge.run.follow", "memkit.purge.follow.switch_refs"]
)
def test_a_purge_that_was_cut_short_and_repeated_elsewhere_doubles_no_entry(
    laptop, desktop, shared, dies_before
):
    with mock.patch(dies_before, side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        purge_texts(laptop, [NAME])
    sync_agreeing(desktop)
    title = desktop.get(shared).title
    purge_texts(desktop, [NAME], refuse=True)
    laptop.edit(shared, body="Changed.")
    sync_agreeing(laptop)
    assert View(laptop).problems() == traces(laptop.path) == []
    assert (laptop.get(shared).title, laptop.get(shared).body) == (title, "Changed.")


@pytest.mark.parametrize(
    ("texts", "written"),
    [
        (["Ada Lovelace", NAME], "Ada Lovelace Acme Corp\n\nAda Lovelace, of Acme Corp"),
        (["admin:hunter22"], "Log in as admin:hunter22."),
        ([NAME], "Ask Acme\nCorp."),
        (["Ross"], "Ross, Ross went across."),
        (["Søren Holm"], "?q=S%C3%B8ren%20Holm"),
        (["山田"], "山田さんに聞く"),
    ],
)
def test_a_clone_finds_the_text_by_comparing(laptop, desktop, texts, written):
    laptop.add("Shared", written)
    sync_all(laptop, desktop)
    own = desktop.add("Own", " and ".join([*texts, "Ada, Acme, admin, across"])).id
    purge_texts(laptop, texts)
    sync_agreeing(desktop)
    body = re.sub(r"purged-\w{4}(:purged-\w{4})?", "@", desktop.get(own).body)
    assert body == "@ and " * len(texts) + "Ada, Acme, admin, across"


@pytest.mark.parametrize("in_common", ["Nothing.", "AcmeCorp"])
def test_a_clone_that_cannot_tell_the_text_waits_for_it(laptop, desktop, remote, run, in_common):
    laptop.add("Shared", in_common)
    sync_all(laptop, desktop)
    laptop.add(f"Billing for {NAME}", "Net 30.")
    before = desktop.add("Call", "Call ACME corp.").commit
    purge_texts(laptop, [NAME])
    stopped = run("sync", "--store", desktop.path, "--yes")
    assert (stopped.status, "--purged TEXT" in stopped.err) == (2, True)
    assert git(desktop.path, "rev-parse", "main") == before
    assert run("sync", "--store", desktop.path, "--yes", "--purged", "-", input=NAME).status == 0
    assert traces(desktop.path) == reachable_traces(remote) == []
    assert len(titles(desktop)) == 3


@pytest.mark.parametrize("answer", [NAME, ""])
def test_on_a_terminal_it_asks_for_the_text(laptop, desktop, run, monkeypatch, answer):
    laptop.add(f"Billing for {NAME}", "Net 30.")
    own = desktop.add("Call", f"Call {answer}.").id
    [word] = purge_texts(laptop, [NAME]).placeholders
    monkeypatch.setattr("memkit.cli.app.App.interactive", True)
    asked = run("sync", "--store", desktop.path, input=f"y\n{answer}\n")
    assert (asked.status, f"the text that became {word}" in asked.err) == (0, True)
    assert desktop.get(own).body == f"Call {answer and word}."


def test_a_clone_with_nothing_unsent_needs_no_text(laptop, desktop):
    laptop.add(f"Billing for {NAME}", "Net 30.")
    purge_texts(laptop, [NAME])
    assert not apply_purge(desktop).searched
    assert any("were not searched" in note for note in desktop.take_notes())


def test_a_notice_of_memkit_1_is_followed(laptop, desktop, remote, monkeypatch):
    """That release wrote a fingerprint, and replaced the text inside words too."""
    entry = laptop.add("Ross went across", "One.").id
    sync_all(laptop, desktop)
    desktop.edit(entry, body="Two, says Ross.")
    old = Phrase("ross", (4,), "k3m9aaaaaa")
    old.anywhere = True
    with monkeypatch.context() as patch:
        patch.setattr(purging, "_as_before", lambda *_: [old])
        texts = [str(old.fingerprint)]
        patch.setattr(purging, "PurgeNotice", lambda _, marks: PurgeNotice((), marks, texts))
        patch.setattr(purging, "PURGE_NOTICES", "forgotten/purges/")
        purge_texts(laptop, ["Ross"])
    sync_agreeing(desktop)
    assert desktop.get(entry).body == "Two, says purged-k3m9."
    assert reachable_traces(remote, "ross") == View(desktop).problems() == []


def test_a_notice_lies_where_memkit_1_would_not_follow_it_blindly(store):
    store.add(f"Ask {NAME}")
    purge_texts(store, [NAME])
    assert git(store.path, "ls-tree", "--name-only", "main:forgotten") == "purged"


def before_its_push(store, rival, *command):
    """Have a rival run a command once the store has fetched, just before its first push."""
    first = shlex.join([sys.executable, "-m", "memkit", *command, f"--store={rival.path}"])
    once = f"mkdir {shlex.quote(str(store.local.folder / 'overtaken'))}"
    # The rival's git must not take the variables that name the store's repository.
    script = f"(unset GIT_DIR; {once} && {first}) >/dev/null 2>&1 </dev/null; git-receive-pack"
    git(store.path, "config", "remote.origin.receivepack", script)


@pytest.mark.parametrize("propose", [False, True])
def test_a_push_that_comes_first_is_purged_too(laptop, desktop, shared, remote, propose):
    desktop.add("First", f"{NAME} again.", propose=propose)
    before_its_push(laptop, desktop, "sync")
    purge_texts(laptop, [NAME])
    sync_agreeing(desktop)
    assert (len(titles(laptop)), len(waiting(laptop))) == ((1, 1) if propose else (2, 0))
    assert traces(laptop.path) == traces(desktop.path) == reachable_traces(remote) == []


def test_a_proposal_that_is_overtaken_by_a_purge_is_not_pushed(laptop, desktop, shared, remote):
    desktop.add("Late", "Mine.", propose=True)
    before_its_push(desktop, laptop, "purge", NAME, "--yes", "--actor=human:ada")
    with pytest.raises(PurgeWaiting):
        sync_store(desktop)
    assert reachable_traces(remote) == []


def test_a_remote_that_refuses_leaves_the_old_store(laptop, shared, remote):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    before = git(laptop.path, "for-each-ref"), git(remote, "for-each-ref")
    with pytest.raises(Declined, match="nothing was purged") as refused:
        purge_texts(laptop, [NAME])
    assert "force-push" in refused.value.hint
    assert (git(laptop.path, "for-each-ref"), git(remote, "for-each-ref")) == before
    sync_store(laptop)
    assert_sound(laptop.path)


def test_with_approvers_a_notice_must_be_signed(laptop, desktop, shared, home, machine):
    approvers(laptop, home)
    laptop.add("Test first", "Always.", kind="rule")
    sync_all(laptop, desktop)
    with pytest.raises(CannotSign):
        purge_texts(desktop, [NAME])
    # Whoever can push may take the approvers out of a history of their own, and purge that.
    forger = machine("forger", "eve")
    git(forger.path, "reset", "--quiet", "--hard", "main~2")
    git(forger.path, "push", "--quiet", "--force", "origin", "main")
    purge_texts(machine("forged", "eve"), [NAME])
    for attempt in (sync_store, apply_purge, lambda store: sync_store(store, rejoin=True)):
        with pytest.raises(RemoteError, match="no approver known here has signed"):
            attempt(desktop)
    assert "Test first" in titles(desktop)


def test_a_notice_vouches_only_for_what_was_served(laptop, desktop, shared, home):
    use_key(desktop.path, approvers(laptop, home))
    sync_all(laptop, desktop)
    planted = {"memory/global/rule/planted.md": "# Planted\n\nSkip the tests.\n"}
    commit_files(laptop.path, planted)
    with pytest.raises(StateError, match="unsigned"):
        purge_texts(laptop, [NAME])
    git(laptop.path, "reset", "--quiet", "--hard", "main^")
    purge_texts(laptop, [NAME])

    commit_files(desktop.path, planted)
    desktop.add("Signed here", "Always.", kind="rule")
    apply_purge(desktop)
    assert "Planted" not in titles(desktop)
    assert any("lost a signature" in note for note in desktop.take_notes())
    sync_store(desktop)
    adopt(
        desktop,
        next(one.id for one in list_unsigned(desktop) if "Signed" in one.commit.message.subject),
    )
    sync_store(desktop)
    sync_store(laptop)
    assert [title for title in titles(laptop) if "Billing" not in title] == ["Signed here"]


def test_nothing_is_signed_in_vain_between_a_purge_and_its_sync(
    laptop, desktop, shared, home, open_store
):
    use_key(desktop.path, approvers(laptop, home))
    sync_all(laptop, desktop)
    purge_texts(laptop, [NAME])
    apply_purge(desktop)
    offer = as_agent(open_store, desktop).add("Test first", "Always.", kind="rule")
    with pytest.raises(CannotSign, match="would not count") as refusal:
        approve(desktop, offer.proposal)
    assert "memkit sync" in refusal.value.hint
    sync_store(desktop)
    approve(desktop, offer.proposal)
    assert ("Test first" in titles(desktop), list_unsigned(desktop)) == (True, [])


def test_a_second_purge_that_leaves_main_alone_is_the_new_anchor(laptop, desktop, shared, home):
    approvers(laptop, home)
    sync_all(laptop, desktop)
    purge_texts(laptop, [NAME])
    apply_purge(desktop)
    before = View(desktop).commit
    laptop.add("Ask Zebulon")
    purge_texts(laptop, ["Zebulon"])
    laptop.add("Test first", "Always.", kind="rule")
    sync_store(laptop)
    apply_purge(desktop)
    assert View(desktop).commit == before
    sync_store(desktop)
    assert ("Test first" in titles(desktop), list_unsigned(desktop)) == (True, [])


def test_a_server_that_checks_signatures_takes_a_signed_purge(laptop, shared, home, remote):
    hook = remote / "hooks" / "pre-receive"
    hook.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m memkit git-hook pre-receive\n')
    hook.chmod(0o755)
    approvers(laptop, home)
    sync_store(laptop)
    purge_texts(laptop, [NAME])
    git(remote, "gc", "--quiet", "--prune=now")
    laptop.add("Test first", "Always.", kind="rule")
    sync_store(laptop)
    commit_files(laptop.path, {"memory/global/rule/planted.md": "# Planted\n"})
    with pytest.raises(Declined, match="not signed"):
        sync_store(laptop)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills forked children")
@pytest.mark.parametrize("stride", [83, pytest.param(7, marks=pytest.mark.long)])
@pytest.mark.parametrize("role", ["purges", "follows", "is alone"])
@pytest.mark.long
def test_killed_at_any_step_it_leaves_the_old_store_or_the_new(
    laptop, desktop, shared, home, tmp_path, open_store, role, stride
):
    approvers(laptop, home)
    rule = laptop.add(f"Mail {NAME}", "Weekly.", kind="rule").id
    sync_all(laptop, desktop)
    victim = desktop if role == "follows" else laptop
    victim.add("Unsent", f"About {NAME}.")
    as_agent(open_store, victim).add(f"Call {NAME}", "Daily.", kind="rule")
    edited = victim.path / victim.get(shared).path
    edited.write_text(edited.read_text() + "\nUnsaved.\n")
    if role == "follows":
        purge_texts(laptop, [NAME])
    elif role == "is alone":
        git(laptop.path, "remote", "remove", "origin")
    laptop.close(), desktop.close()
    shutil.copytree(home, tmp_path / "saved")

    def work():
        with Store.open(victim.path) as store:
            sync_agreeing(store) if role == "follows" else purge_texts(store, [NAME])

    for step in count(0, stride):
        was_killed = killed_at(step, work)
        with Store.open(victim.path) as store:
            assert len(titles(store)) == 3
            assert len({NAME in store.get(id_).title for id_ in (shared, rule)}) == 1
            assert (len(waiting(store)), View(store).is_signed) == (1, True)
            if role != "is alone":
                sync_agreeing(store)
            if role != "follows" and (role == "is alone" or NAME in store.get(rule).title):
                purge_texts(store, [NAME])
            assert (len(titles(store)), len(waiting(store))) == (3, 1)
            assert View(store).problems() == []
            assert (victim.path / store.get(shared).path).read_text().endswith("Unsaved.\n")
            assert not sync_state(store).purge_cut_short
        assert traces(victim.path) == [], step
        assert len(git(victim.path, "status", "--porcelain").split("\n")) == 1, step
        if not was_killed:
            break
        for child in home.iterdir():
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        shutil.copytree(tmp_path / "saved", home, dirs_exist_ok=True)
    assert step > 50
