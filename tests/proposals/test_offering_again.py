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


def offer_after_rejection(store, agent, rejected, offered):
    rule = {"kind": "rule", "enforce": "block"}
    reject(store, agent.add("Careful", "Ask first.", **rule, **rejected).proposal, "too broad")
    return agent.add("Take care", "Check with me.", **rule, **offered)


@pytest.mark.parametrize(
    ("rejected", "offered"),
    [
        ({"commands": ["npm install"]}, {"commands": ["npm i"]}),
        ({"commands": ["npm install"]}, {"commands": ["Bash(npm install:*)", "npm i"]}),
        ({"commands": ["pip install"]}, {"commands": ["$ pip3 install"]}),
        ({"commands": ["rm -rf dist"]}, {"commands": ["rm --force -r ./dist/"]}),
        ({"commands": ["sudo rm -rf"]}, {"commands": ["sudo rm -fr"]}),
        ({"paths": ["a/**", "b/**"]}, {"paths": ["{b,a}/**"]}),
        (
            {"checks": [{"passed": "npm test", "before": "git push --force"}]},
            {"checks": [{"passed": "npm t", "before": "git push -f"}]},
        ),
        (
            {"checks": [{"command": "git push --force", "branch": ["main", "next"]}]},
            {"checks": [{"command": "git push -f", "branch": ["next", "main"]}]},
        ),
        ({"checks": [{"frozen": ["a/**", "b/**"]}]}, {"checks": [{"frozen": ["{b,a}/**"]}]}),
    ],
)
def test_nor_does_another_spelling_of_the_pattern(store, agent, rejected, offered):
    with pytest.raises(Refused, match="too broad"):
        offer_after_rejection(store, agent, rejected, offered)


@pytest.mark.parametrize(
    ("rejected", "offered"),
    [
        ({"commands": ["npm install"]}, {"commands": ["npm i -g"]}),
        ({"commands": ["npm install"]}, {"commands": ["npm install", "!npm install -D"]}),
        ({"paths": ["!gen/a.py", "gen/**"]}, {"paths": ["gen/**", "!gen/a.py"]}),
        ({"commands": ["python"]}, {"commands": ["python2"]}),
        ({"commands": ["rm -rf"]}, {"commands": ["rm -rf /"]}),
        ({"commands": ["sudo rm"]}, {"commands": ["sudo rm -rf"]}),
        (
            {"checks": [{"passed": "npm test", "before": "stop"}]},
            {"checks": [{"passed": "npm test", "before": "git push"}]},
        ),
        (
            {"checks": [{"command": "git push", "branch": ["main", "next"]}]},
            {"checks": [{"command": "git push", "branch": ["main"]}]},
        ),
    ],
)
def test_a_pattern_that_means_something_else_can_be_offered(store, agent, rejected, offered):
    assert offer_after_rejection(store, agent, rejected, offered).proposal
