"""The forms that edit text: nothing changes but what the person changed."""

import pytest

from memkit.proposals.find import list_proposals
from memkit.web.typed_text import typed_over
from tests.support.room import commit_files

AWKWARD = ["one\r\ntwo\r\n", "10%\r99%\ntwo", "a\0b\ntwo", "\n\n  one\r\nmixed\ntwo\n\n"]


def retyped(page, name, old, new):
    return {name: page.form("/edit")[1][name][0].replace(old, new)}


@pytest.mark.parametrize("body", AWKWARD)
def test_an_edit_keeps_the_bytes_that_a_browser_rewrites(client, store, body):
    entry = store.add("Tea", body)
    assert "Nothing changed" in client.submit(client.get(f"/entry/{entry.id}/edit"), "/edit").html
    page = client.get(f"/entry/{entry.id}/edit")
    client.submit(page, "/edit", retyped(page, "body", "two", "three"))
    assert store.get(entry.id).body == body.replace("two", "three")


def test_a_file_with_windows_line_ends_keeps_them(client, store):
    text = "---\r\nid: k1\r\ntitle: Tea\r\n---\r\n\r\none\r\ntwo\r\n"
    commit_files(store.path, {".gitattributes": "", "memory/global/note/tea.md": text})
    page = client.get("/entry/k1/edit")
    client.submit(page, "/edit", retyped(page, "body", "two", "two\r\nthree"))
    assert store.get("k1").text.endswith("---\r\n\r\none\r\ntwo\r\nthree\r\n")


@pytest.mark.parametrize("kind", ["note", "rule"])
def test_what_is_approved_from_an_untouched_form_keeps_its_bytes(client, store, agent, kind):
    entry = agent.add("Tea", "10%\r99%\r\ndone", kind=kind)
    client.submit(client.get(f"/inbox/{entry.proposal or entry.id}/edit"), "/edit")
    assert store.get(entry.id).body == "10%\r99%\r\ndone"


def test_an_empty_line_typed_after_a_lone_carriage_return_stays():
    assert typed_over("a\rb\n", "a\n\nb\n") == "a\n\nb\n"


def test_a_tag_with_a_comma_survives_an_edit_of_the_others(client, store):
    text = '---\nid: k1\ntitle: Tea\ntags: [hot, "a, b"]\n---\n'
    commit_files(store.path, {"memory/global/note/tea.md": text})
    client.submit(client.get("/entry/k1/edit"), "/edit", {"tags": "cold, a, b, green"})
    assert store.get("k1").tags == ["cold", "a, b", "green"]


def test_a_second_try_keeps_and_shows_all_that_changed_meanwhile(client, store):
    entry = store.add("Tea", "Oolong.")
    page = client.get(f"/entry/{entry.id}/edit")
    store.edit(entry.id, title="Green tea")
    store.edit(entry.id, tags=["drink"], fields={"pinned": True})
    reply = client.submit(page, "/edit", {"body": "Assam."})
    assert ("<ins>Green tea</ins>" in reply.html, "<ins>drink</ins>" in reply.html) == (True, True)
    client.submit(reply, "/edit")
    new = store.get(entry.id)
    assert (new.title, new.tags, new.pinned, new.body) == ("Green tea", ["drink"], True, "Assam.")


@pytest.mark.parametrize(
    ("kind", "section"), [("note", "entry"), ("note", "inbox"), ("rule", "inbox")]
)
def test_text_that_the_back_button_puts_back_does_not_overwrite_a_later_change(
    client, store, agent, kind, section
):
    entry = agent.add("Tea", "Oolong.", kind=kind)
    page = client.get(f"/{section}/{entry.proposal or entry.id}/edit")
    typed = retyped(page, "body" if section == "entry" else f"file:{entry.path}", "Oolong", "Assam")
    agent.edit(entry.id, append="Sencha.")
    before = store.repository.main()
    reply = client.submit(client.get(page.path), "/edit", typed)
    assert (reply.status, "Sencha." in reply.html, store.repository.main()) == (409, True, before)
    client.submit(reply, "/edit")
    assert store.get(entry.id).body == "Assam."


def test_an_address_cannot_name_a_version_that_the_form_does_not_show(client, store, agent):
    rule = agent.add("Lint", "Run it.", kind="rule")
    page = client.get(f"/inbox/{rule.proposal}/edit?version=next")
    assert page.form("/edit")[1]["version"] == ["0"]
    assert (client.submit(page, "/edit").status, len(list_proposals(store))) == (409, 1)


@pytest.mark.parametrize("word", ["Oolong", "Assam"])
def test_a_sighting_made_while_the_form_is_open_is_kept(client, store, agent, word):
    entry = agent.add("Tea", "Oolong.")
    page = client.get(f"/inbox/{entry.id}/edit")
    agent.seen(entry.id)
    client.submit(page, "/edit", retyped(page, f"file:{entry.path}", "Oolong", word))
    new = store.get(entry.id)
    assert (new.body, new.frequency, new.unreviewed) == (f"{word}.", 2, False)


def test_deleting_the_unreviewed_line_is_still_an_approval(client, store, agent):
    entry = agent.add("Tea", "Oolong.")
    page = client.get(f"/inbox/{entry.id}/edit")
    client.submit(page, "/edit", retyped(page, f"file:{entry.path}", "unreviewed: true\r\n", ""))
    assert store.get(entry.id).approved_by == "human:ada"


def test_patterns_and_enforcement_outlast_an_edit_and_can_be_edited(client, store):
    fields = {"commands": ["git push --force", "rm a,b"], "paths": ["gen/**"], "enforce": "block"}
    rule = store.add("Careful", "Think.", kind="rule", fields=fields)
    client.submit(client.get(f"/entry/{rule.id}/edit"), "/edit", {"body": "Think twice."})
    assert fields.items() <= store.get(rule.id).fields.items()
    typed = {"commands": "rm a,b\r\n\r\n git reset --hard ", "paths": "", "enforce": "ask"}
    client.submit(client.get(f"/entry/{rule.id}/edit"), "/edit", typed)
    new = store.get(rule.id)
    assert (new.commands, new.enforce) == (["rm a,b", "git reset --hard"], "ask")
    assert "paths" not in new.fields
