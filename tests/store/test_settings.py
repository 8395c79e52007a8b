import pytest

from memkit.memory.hand_edits import save
from memkit.memory.settings import get_setting, set_setting
from memkit.model.errors import InvalidInput
from memkit.view import View
from tests.support.room import commit_files, git, write_files


@pytest.mark.parametrize(
    ("key", "value", "stored"),
    [
        ("policy.agents", "Propose", "propose"),
        ("policy.gated", "rules, decisions", ["rule", "decision"]),
        ("policy.actors.agent:scout", "deny", "deny"),
        ("budgets.day", "$12.50", 12.5),
        ("jobs.auto_park", "off", False),
        ("prices.model-4.1.input", 2, 2.0),
    ],
)
def test_setting_a_key_changes_one_line(store, key, value, stored):
    before = get_setting(store, key)
    set_setting(store, key, value)
    assert get_setting(store, key) == stored
    assert git(store.path, "show", "--numstat", "--format=").startswith("1\t")
    set_setting(store, key, None)
    assert get_setting(store, key) == before
    assert "# Kinds that an agent can only propose." in (store.path / "memkit.yaml").read_text()


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("prune.dyas", 1, "did you mean prune.days"),
        ("prune.days", "soon", "whole number"),
        ("policy.agents", "maybe", "direct, propose, deny"),
        ("policy.approvers.ada", "not a key", "SSH public key"),
        ("policy.gated", "rul", "did you mean rule"),
        ("format", 2, "not a choice"),
    ],
)
def test_a_bad_setting_is_named(store, key, value, cause):
    with pytest.raises(InvalidInput, match=cause):
        set_setting(store, key, value)


def test_settings_are_read_as_people_save_them(store):
    commit_files(
        store.path, {"memkit.yaml": "\r\nFormat: 1\r\nPrune:\r\n  Days: 30".encode("utf-16")}
    )
    assert (get_setting(store, "prune.days"), store.take_notes()) == (30, [])


@pytest.mark.parametrize("text", ["polcy: {agents: deny}", "policy: [", "policy: {gated: {a: b}}"])
def test_a_policy_in_doubt_sends_agents_to_review(store, agent, text):
    commit_files(store.path, {"memkit.yaml": text})
    assert "memkit.yaml" in View(store).problems()[0]
    assert agent.add("Tea", "").proposal


def test_a_setting_of_a_later_release_is_named_and_kept_and_stops_nothing(store):
    later = "format: 1\nfuture: {limit: 1}\n"
    commit_files(store.path, {"memkit.yaml": later})
    set_setting(store, "prune.days", 5)
    assert (store.path / "memkit.yaml").read_text().startswith(later)
    assert View(store).problems() == [
        "future.limit in memkit.yaml: unknown key (a newer memkit may know it)"
    ]
    write_files(store.path, {"memkit.yaml": later + "prune: {dyas: 5}\n"})
    with pytest.raises(InvalidInput, match=r"^prune.dyas .* \(did you mean prune.days\?\)$"):
        save(store)
