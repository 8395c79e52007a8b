"""The forms that edit text: nothing changes but what the person changed."""

import pytest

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
