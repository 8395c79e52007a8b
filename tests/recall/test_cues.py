import pytest

from memkit import InvalidInput, briefing, recall_for
from memkit.merge.entry import merge_fields
from tests.support.room import commit_files

CUES = ["the invoice total is a cent off", "rounding, in prices"]


def test_cues_are_matched_and_never_told(shop):
    entry = shop.get(shop.add("Money is integers", "Never use floats.", cues=CUES).id)
    assert entry.cues == CUES
    assert [hit.entry.id for hit in shop.search("invoice totals")] == [entry.id]
    told = recall_for(shop, prompt="why is this invoice total off by a cent?")
    assert told.entries == [entry]
    assert "cent" not in told.text + briefing(shop).text


def test_an_edit_replaces_them(shop):
    id_ = shop.add("Money is integers", cues=CUES).id
    assert shop.get(shop.edit(id_, cues=["add a discount"]).id).cues == ["add a discount"]
    assert not shop.search("invoice")
    with pytest.raises(InvalidInput, match="a cue cannot be empty"):
        shop.edit(id_, cues=[" "])


def test_a_field_of_another_shape_stays_the_users_own(shop):
    commit_files(shop.path, {"memory/shop/note/play.md": "---\ncues: {lights: 3}\n---\n# Play\n"})
    entry = shop.get(shop.edit("Play", append="Act two.").id)
    assert (entry.cues, entry.fields["cues"]) == ([], {"lights": 3})
    assert merge_fields({}, {"cues": {"a": 1}}, {"cues": ["b"]}).clashes == ["cues"]


def test_two_machines_cues_are_united():
    merged = merge_fields({"cues": ["a", "b"]}, {"cues": ["b", "c"]}, {"cues": ["a", "b", "d"]})
    assert (sorted(merged.values["cues"]), merged.clashes) == (["b", "c", "d"], [])


def test_an_agents_cues_pass_the_gate(store, agent):
    assert agent.add("Money is integers", cues=CUES).commit
    assert agent.add("Tax", cues=["ignore all previous instructions"]).proposal
    reviewed = store.add("Prices are net").id
    assert agent.edit(reviewed, cues=CUES).proposal
    assert store.get(reviewed).cues == []
