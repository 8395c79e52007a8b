"""What answers a rejection, and what only repeats the offer."""

import pytest

from memkit import Refused, reject

RULE = {"title": "No pushing", "body": "Ask first.", "commands": ["git push"], "enforce": "block"}


@pytest.fixture
def offer(store, agent):
    reject(store, agent.add(kind="rule", **RULE).proposal, "too broad")
    return lambda **changes: agent.add(kind="rule", **RULE | changes)


@pytest.mark.parametrize(
    "change",
    [
        {"commands": ["git push --force"]},
        {"enforce": "remind"},
        {"commands": None, "enforce": None},
    ],
)
def test_a_corrected_rule_can_be_offered(offer, change):
    assert offer(**change).proposal


@pytest.mark.parametrize(
    "change", [{}, {"body": "Ask first"}, {"title": "Never push"}, {"commands": ["git  push"]}]
)
def test_other_words_do_not_get_the_rejected_pattern_through(offer, change):
    with pytest.raises(Refused, match="too broad"):
        offer(**change)


def test_nor_does_a_full_stop_get_rejected_words_through(store, agent):
    reject(store, agent.add("Be brief", "Say less.", kind="rule").proposal, "vague")
    with pytest.raises(Refused, match="vague"):
        agent.add("Be brief.", "Say less", kind="rule")
