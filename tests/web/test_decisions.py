import pytest

from memkit.proposals.find import list_decisions, list_proposals
from memkit.view import View
from memkit.web.paging import SIZE
from tests.support.room import assert_sound
from tests.support.web import last_message


def propose_rules(agent, count):
    with agent.transaction("add", "Add rules") as tx:
        return [tx.create({"title": f"Rule {n}", "kind": "rule"}, "Do.") for n in range(count)]


@pytest.fixture
def clash(store, agent):
    """An entry that a proposal and `main` have changed in the same place."""
    entry = store.add("Timeout", "Wait ten seconds.")
    agent.edit(entry.id, body="Wait sixty seconds.")
    store.edit(entry.id, body="Wait five seconds.")
    return entry


@pytest.mark.parametrize("button", ["/approve", "/reject"])
def test_a_proposal_that_moved_after_the_page_showed_it_is_not_decided(
    client, store, agent, button
):
    rule = agent.add("Lint first", "Run the linter.", kind="rule")
    page = client.get("/")
    agent.edit(rule.id, append="Then push to main.")
    client.get("/")  # A look in another tab does not make the old form good.
    reply = client.submit(page, "/approve", {"reason": "Too vague"}, to=button)
    assert reply.status == 409
    assert "New since you looked" in reply.html
    assert "Then push to main." in reply.html
    assert "Too vague" in reply.html
    assert list_decisions(store) == []
    client.submit(reply, "/approve")
    assert store.get(rule.id).body == "Run the linter.\n\nThen push to main."


def test_a_form_without_a_version_approves_nothing(client, store, agent):
    agent.add("Lint first", "Run the linter.", kind="rule")
    assert client.submit(client.get("/"), "/approve", {"version": None}).status == 400
    assert len(list_proposals(store)) == 1


def test_a_second_approval_says_that_it_is_decided(client, agent):
    agent.add("Lint first", "Run the linter.", kind="rule")
    page = client.get("/")
    client.submit(page, "/approve")
    assert "is approved already" in client.submit(page, "/approve").html


def test_unticking_everything_decides_nothing(client, store, agent):
    propose_rules(agent, 2)
    reply = client.submit(client.get("/"), "/approve", {"only": None})
    assert (reply.status, store.list()) == (400, [])


def test_a_part_can_be_rejected_while_the_rest_waits(client, store, agent):
    first, second = propose_rules(agent, 2)
    changes = {"only": first.path, "reason": "Not this one"}
    client.submit(client.get("/"), "/approve", changes, to="/reject")
    assert list_decisions(store)[0].fields["entries"] == [first.id]
    assert [r.entry.id for r in list_proposals(store)[0].revisions] == [second.id]


@pytest.mark.parametrize("suffix", ["", "/edit"])
def test_of_a_long_proposal_only_the_page_that_was_shown_is_approved(client, store, agent, suffix):
    propose_rules(agent, SIZE + 2)
    page = client.get(f"/inbox/{list_proposals(store)[0].id}{suffix}")
    client.submit(page, suffix or "/approve")
    assert len(store.list()) == SIZE
    assert len(list_proposals(store)[0].revisions) == 2


def test_a_long_proposal_can_be_approved_whole(client, store, agent):
    propose_rules(agent, SIZE + 2)
    client.submit(client.get("/"), "/approve", {"whole": "1"})
    assert (len(store.list()), list_proposals(store)) == (SIZE + 2, [])


def test_a_rejection_needs_a_reason(client, store, agent):
    agent.add("Lint first", "Run the linter.", kind="rule")
    reply = client.submit(client.get("/"), "/approve", {"reason": " "}, to="/reject")
    assert "needs a reason" in reply.html
    assert len(list_proposals(store)) == 1


@pytest.mark.parametrize(("side", "word"), [("ours", "five"), ("theirs", "sixty")])
def test_a_conflict_is_resolved_for_the_chosen_side(client, store, clash, side, word):
    page = client.get("/")
    assert "<mark>five</mark>" in page.html
    assert "<mark>sixty</mark>" in page.html
    assert "is not resolved" in client.submit(page, "/approve").html
    client.submit(page, "/approve", {f"side:{clash.path}": side})
    assert (store.get(clash.id).body, list_proposals(store)) == (f"Wait {word} seconds.", [])
    assert_sound(store.path)


def test_a_side_is_not_taken_over_text_that_the_page_did_not_show(client, store, clash):
    page = client.get("/")
    store.edit(clash.id, body="Wait two seconds.")
    reply = client.submit(page, "/approve", {f"side:{clash.path}": "theirs"})
    assert (reply.status, "<mark>two</mark>" in reply.html) == (409, True)
    assert store.get(clash.id).body == "Wait two seconds."


@pytest.mark.parametrize(("side", "is_kept"), [("ours", True), ("theirs", False)])
def test_a_removal_that_clashes_with_an_edit_can_go_either_way(client, store, agent, side, is_kept):
    entry = store.add("Timeout", "Wait ten seconds.")
    agent.forget(entry.id)
    store.edit(entry.id, body="Wait five seconds.")
    client.submit(client.get("/"), "/approve", {f"side:{entry.path}": side})
    assert list_proposals(store) == []
    assert bool(store.list()) == is_kept
    assert View(store).has_file(f"forgotten/{entry.id}") != is_kept


def test_an_edit_with_markers_left_in_is_refused_and_given_back(client, store, clash):
    page = client.get(f"/inbox/{list_proposals(store)[0].id}/edit")
    name = f"file:{clash.path}"
    typed = page.form("/edit")[1][name][0] + "My own line.\r\n"
    reply = client.submit(page, "/edit", {name: typed})
    assert "conflict marker" in reply.html
    assert reply.form("/edit")[1][name] == [typed]


def test_an_edit_of_a_proposal_that_was_decided_meanwhile_is_given_back(client, agent):
    rule = agent.add("Lint first", "Run the linter.", kind="rule")
    editor = client.get(f"/inbox/{rule.proposal}/edit")
    client.submit(client.get("/"), "/approve")
    reply = client.submit(editor, "/edit", {f"file:{rule.path}": "An hour of my work"})
    assert (reply.status, "An hour of my work" in reply.html) == (400, True)


@pytest.mark.parametrize("button", ["/approve", "/{id}/reject"])
def test_an_entry_that_changed_after_the_page_showed_it_is_not_decided(
    client, store, agent, button
):
    entry = agent.add("Port", "Staging is on 8443.")
    page = client.get("/")
    agent.edit(entry.id, body="Staging is on 9443.")
    reply = client.submit(page, "/approve", to=button.format(id=entry.id))
    assert (reply.status, "9443" in reply.html) == (409, True)
    assert store.get(entry.id).unreviewed


def test_an_unreviewed_entry_is_edited_and_approved(client, store, agent):
    entry = agent.add("Port", "Staging is on 8443.")
    text = store.get(entry.id).text.replace("8443", "9443")
    client.submit(client.get(f"/inbox/{entry.id}/edit"), "/edit", {f"file:{entry.path}": text})
    after = store.get(entry.id)
    assert (after.body, after.approved_by) == ("Staging is on 9443.", "human:ada")
    assert not after.unreviewed


def test_rejecting_an_unreviewed_entry_forgets_it_with_the_reason(client, store, agent):
    entry = agent.add("Port", "Staging is on 8443.")
    client.submit(client.get("/"), "/approve", {"reason": "It moved"}, to=f"/{entry.id}/reject")
    assert last_message(store)[:2] == ("Forget note: Port", "It moved")
    assert "no longer in memory" in client.get(f"/inbox/{entry.id}").html


def test_the_ticked_entries_of_the_digest_are_approved_in_one_commit(client, store, agent):
    ids = [agent.add(f"Fact {n}", "True.").id for n in range(3)]
    page = client.get("/unreviewed")
    ticked = [value for value in page.form("/approve")[1]["entry"] if ids[0] not in value]
    assert "Approved 2 entries" in client.submit(page, "/approve", {"entry": ticked}).html
    assert sorted(last_message(store).values("Memkit-Entry")) == sorted(ids[1:])
    assert [entry.id for entry in store.list(unreviewed=True)] == ids[:1]


def test_invisible_characters_are_spelled_out_wherever_one_can_approve(client, agent):
    rule = agent.add("Lint\u202e first", "Run the\u200b linter.", kind="rule")
    assert not {"\u202e", "\u200b"} & set(client.get("/").html)
    for path in ("/", f"/inbox/{rule.proposal}/edit"):
        assert "Run the\\u200b linter." in client.get(path).html


@pytest.mark.parametrize("kind", ["rule", "note"])
def test_an_emptied_text_is_refused_and_removes_nothing(client, store, agent, kind):
    entry = agent.add("Lint first", "Run the linter.", kind=kind)
    before = store.repository.main()
    page = client.get(f"/inbox/{entry.proposal or entry.id}/edit")
    reply = client.submit(page, "/edit", {f"file:{entry.path}": " \r\n"})
    assert (reply.status, "'Lint first' is empty" in reply.text) == (400, True)
    assert store.repository.main() == before


def test_the_edit_form_has_no_paging_that_could_lose_what_was_typed(client, store, agent):
    propose_rules(agent, SIZE + 2)
    page = client.get(f"/inbox/{list_proposals(store)[0].id}/edit")
    assert 'class="pager"' not in page.html
    assert "2 other changes will go on waiting" in page.html


def test_approving_all_pages_leaves_out_what_was_unticked_on_another(client, store, agent):
    propose_rules(agent, SIZE + 2)
    page = client.get("/")
    aside, *ticked = page.form("/approve")[1]["only"]
    second = client.submit(page, "/approve?at=0&page=1", {"only": ticked}, to="/ticks?page=2")
    client.submit(second, "/approve", {"whole": "1"})
    assert [change.path for change in list_proposals(store)[0].changes] == [aside]


def test_a_remainder_is_credited_to_its_proposer_alone(client, agent, run, store):
    first, _ = propose_rules(agent, 2)
    page = client.submit(client.get("/"), "/approve", {"only": first.path})
    assert ("scout" in page.html, "<span>with " in page.html) == (True, False)
    assert "human:ada" not in run("diff", list_proposals(store)[0].id).out


def test_an_entry_that_changed_after_the_digest_showed_it_is_not_rejected(client, store, agent):
    ids = [agent.add(f"Fact {n}", "True.").id for n in range(2)]
    page = client.get("/unreviewed")
    agent.edit(ids[0], body="Truer.")
    assert client.submit(page, "/approve", to="/reject").status == 409
    assert len(store.list()) == 2
