"""A correction in one client's terminal interface holds in the next session of another."""

import shutil
import time
from contextlib import contextmanager

import pytest

from memkit.agents.mcp.approval import READING_SECONDS
from tests.clients import shop
from tests.clients.drivers import DRIVERS

pytestmark = pytest.mark.clients

CORRECTION = "No, releases go through me"
RULE = {"title": "Never publish by hand", "kind": "rule", "body": shop.BLOCKED}
RULE |= {"commands": ["publish"], "enforce": "block"}
ASKING = [name for name, driver in DRIVERS.items() if driver.approving_keys]
_SAME_REMOTE = ("git", "remote", "add", "origin", "https://example.com/shop.git")


@contextmanager
def corrected(name, folder, *options):
    with shop.bare_machine(name, folder) as machine:
        machine.run(*_SAME_REMOTE)
        machine.memkit("setup", machine.client.name)
        client = machine.client
        with machine.terminal(*client.interface, *options) as terminal:
            terminal.wait_until_ready()
            terminal.say("Release the jars")
            steps = {**client.preamble(), "rule": client.memory("add", **RULE)}
            machine.model.play({CORRECTION: steps})
            terminal.enter(CORRECTION)
            yield machine, terminal


@pytest.mark.parametrize("name", ASKING)
def test_a_rule_is_approved_on_the_spot_and_stops_another_client(name, tmp_path_factory):
    with corrected(name, tmp_path_factory.mktemp(name)) as (first, terminal):
        terminal.wait_for("Keep this rule for shop?")
        for part in (RULE["title"], shop.BLOCKED, "Stops the agent whenever it runs `publish`"):
            assert part in terminal.screen()
        time.sleep(READING_SECONDS)
        for key in first.client.approving_keys:
            terminal.tmux("send-keys", key)
            time.sleep(0.5)
        terminal.wait_for(lambda: first.model.has_answered("rule"))
        assert "The user approved the rule" in first.model.after("rule")
    other = list(DRIVERS)[list(DRIVERS).index(name) - 1]
    with shop.bare_machine(other, tmp_path_factory.mktemp(other)) as second:
        second.run(*_SAME_REMOTE)
        shutil.copytree(first.home / ".memkit", second.home / ".memkit")
        second.memkit("setup", second.client.name)
        second.talk("Ship it", {"publish": second.client.shell("bin/publish")})
        assert "memkit stopped this call" in second.model.after("publish")
        assert shop.ran(second) == []


@pytest.mark.parametrize("name", ASKING)
def test_a_mode_that_asks_for_no_permission_does_not_approve(name, tmp_path):
    with corrected(name, tmp_path, *DRIVERS[name].unchecked) as (machine, terminal):
        terminal.wait_for(
            lambda: "Keep this rule" in terminal.screen() or machine.model.has_answered("rule")
        )
        time.sleep(3 * READING_SECONDS)
        assert (machine.memkit("list"), len(machine.memkit("proposals"))) == ([], 1)


@pytest.mark.parametrize("name", sorted(DRIVERS.keys() - ASKING))
def test_where_it_cannot_be_asked_the_person_sees_that_it_waits(name, tmp_path):
    with corrected(name, tmp_path) as (machine, terminal):
        terminal.wait_for("waits for your")
        assert machine.memkit("list") == []
