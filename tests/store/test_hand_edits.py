import pytest

from memkit.memory.hand_edits import rewrite


@pytest.mark.parametrize(
    ("typed", "title"), [("See issue #42", "See issue #42"), ("See it # a comment", "See it")]
)
def test_an_edited_title_keeps_a_number_sign(store, typed, title):
    entry = store.get(store.add("Old").id)
    rewrite(store, entry.id, entry.text.replace("title: Old", f"title: {typed}"))
    assert store.get(entry.id).title == title
