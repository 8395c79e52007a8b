"""What reaches the inbox from outside: unsigned changes, and conflicts between machines."""

import pytest

from memkit.memory.settings import set_setting
from memkit.proposals.find import list_proposals
from memkit.proposals.unsigned import list_unsigned
from memkit.sync.clone import clone_store
from memkit.sync.run import sync_store
from tests.support.keys import make_key, use_key
from tests.support.room import commit_files, git
from tests.support.sync import bare_remote
from tests.support.web import last_message


@pytest.fixture
def rule(store, home):
    """A signed rule, which somebody has since changed with plain git."""
    key = make_key(home, "ada")
    use_key(store.path, key)
    set_setting(store, "policy.approvers", {"ada": key.with_suffix(".pub").read_text().strip()})
    rule = store.get(store.add("Pushing", "Never push to main.", kind="rule").id)
    commit_files(store.path, {rule.path: rule.text.replace("Never", "Always")}, "Tidy up")
    return rule


def test_an_unsigned_change_is_shown_first_and_can_be_adopted(client, store, agent, rule):
    agent.add("Lint first", "Run the linter.", kind="rule")
    page = client.get("/")
    assert all(text in page.html for text in ("No approver signed", "Never</del>", "Always</ins>"))
    assert "Always" not in client.get(f"/entry/{rule.id}").html
    after = client.submit(page, "/adopt")
    assert (store.get(rule.id).body, list_unsigned(store)) == ("Always push to main.", [])
    assert "Signed and adopted: Pushing" in after.html
    assert "/undo" not in after.html
    client.submit(after, "/approve")
    assert "BEGIN SSH SIGNATURE" in git(store.path, "cat-file", "commit", "main")
    assert store.get("Lint first").approved_by == "human:ada"


def test_an_unsigned_change_is_reverted_with_a_reason(client, store, rule):
    client.submit(client.get("/"), "/adopt", {"reason": "Not mine"}, to="/revert")
    assert last_message(store)[:2] == ("Revert unsigned change: Tidy up", "Not mine")
    assert (store.path / rule.path).read_text() == rule.text


def test_an_unsigned_change_that_grew_after_the_page_showed_it_is_not_adopted(client, store, rule):
    page = client.get("/")
    commit = commit_files(store.path, {rule.path: rule.text.replace("Never", "Force")})
    assert client.submit(page, "/adopt").status in (404, 409)
    assert (store.repository.main(), store.get(rule.id).body) == (commit, rule.body)


@pytest.fixture
def disputed(store, open_store, home, clock):
    """An entry that two machines changed in the same place, after both have synced."""
    entry = store.add("Timeout", "Wait ten seconds.")
    remote = str(bare_remote(home / "remote.git"))
    sync_store(store, remote=remote)
    clone_store(remote, home / "laptop")
    laptop = open_store(home / "laptop", actor="human:bo")
    clock.advance(hours=1)
    laptop.edit(entry.id, body="Wait five seconds.", reason="It fails fast")
    sync_store(laptop)
    clock.advance(hours=2)
    store.edit(entry.id, body="Wait sixty seconds.", reason="Builds are slow")
    clock.advance(hours=1)
    sync_store(store)
    return entry


def test_a_conflict_between_machines_says_who_wrote_each_side(client, store, disputed):
    page = client.get("/")
    ours = ("In memory now", ">bo<", "3 hours ago", "It fails fast", "<mark>five</mark>")
    order = (*ours, "Proposed", "1 hour ago", "Builds are slow", "<mark>sixty</mark>")
    assert sorted(order, key=page.html.index) == list(order)
    assert "<code>memkit sync</code>" in client.submit(page, "/approve").html
    assert (store.get(disputed.id).body, list_proposals(store)) == ("Wait sixty seconds.", [])


def test_what_memory_has_is_kept_without_a_reason(client, store, disputed):
    before = store.get(disputed.id).text
    reply = client.submit(client.get("/"), "/approve", {"keep": "1"})
    assert (store.get(disputed.id).text, list_proposals(store)) == (before, [])
    assert "<code>memkit sync</code>" in reply.html


def test_editing_a_conflict_between_machines_starts_from_both_sides(client, store, disputed):
    page, name = client.get(f"/inbox/{list_proposals(store)[0].id}/edit"), f"file:{disputed.path}"
    header, _, marked = page.form("/edit")[1][name][0].partition("<<<<<<< ours\r\n")
    assert marked.split("\r\n")[:3] == ["Wait five seconds.", "=======", "Wait sixty seconds."]
    client.submit(page, "/edit", {name: header + "Wait a while."})
    assert store.get(disputed.id).body == "Wait a while."
