"""The other ways in: as a plugin, by a project's settings, and with the client holding back."""

import json
import re
import shutil

import pytest

from tests.clients import shop
from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import GIST, INPUT
from tests.support.room import CHECKOUT, write_files
from tests.support.teams import entry_text

pytestmark = pytest.mark.clients

PUBLISHED = (".agents", ".claude-plugin", "hooks", "plugin", "skills")
INSTALLS = {
    "claude-code": ["claude plugin marketplace add {}", "claude plugin install memkit@memkit"],
    "codex": ["codex plugin marketplace add {}", "codex plugin add memkit@memkit"],
    "copilot": ["copilot plugin marketplace add {}", "copilot plugin install memkit@memkit"],
    "gemini": ["gemini extensions install {} --consent"],
}


@pytest.fixture
def machine(client, tmp_path):
    with shop.bare_machine(client, tmp_path / "machine") as machine:
        yield machine


def assert_briefed_and_held_to_the_rules(machine, prompt):
    """Once each, however many sets of hooks are installed."""
    wipe, model = machine.client.shell("bin/wipe"), machine.model
    (machine.project / "ran").write_text("")
    machine.talk(prompt, {"remind": wipe, "repeat": wipe, **machine.client.preamble()})
    assert model.after(prompt).count(shop.BRIEFED) == 1
    assert "memkit stopped this call" in model.after("remind")
    assert shop.ran(machine) == ["wipe"]


@pytest.mark.parametrize("client", INSTALLS)
def test_the_repository_installs_as_a_plugin_and_beside_setup_counts_once(
    machine, client, tmp_path
):
    for name in PUBLISHED:
        shutil.copytree(CHECKOUT / name, tmp_path / "memkit" / name)
    shutil.copy(CHECKOUT / "gemini-extension.json", tmp_path / "memkit")
    for line in INSTALLS[client]:
        machine.run(*line.format(tmp_path / "memkit").split(), input="y\n")
    if client == "gemini":  # An extension cannot allow its tools, and headless they are hidden.
        policy = (
            '[[rule]]\nmcpName = "memkit"\ntoolName = "*"\ndecision = "allow"\npriority = 200\n'
        )
        write_files(machine.home, {".gemini/policies/tools.toml": policy})
    shop.fill_store(machine, shop.BRIEFED, shop.REMINDED)
    assert_briefed_and_held_to_the_rules(machine, "Clear the shelves")
    last = machine.model.after([*machine.client.preamble(), "repeat"][0])
    assert re.search("Recall and record lasting knowledge|skills/memkit/SKILL.md", last)
    assert re.search("memkit[-_]+memory_search", last)
    said = [one["message"] for one in machine.memkit("doctor") if one["check"] == client]
    # These runs bypass Codex's trust.
    assert ("untrusted" if client == "codex" else "installed as a plugin") in said[0]
    if client == "codex":  # It would ask about an update, unless the plugin allows it.
        machine.memkit("add", "Jars", "--actor=agent:codex")
        machine.talk("Note it", {"update": machine.client.memory("update", ref="Jars", body="Six")})
        assert machine.memkit("show", "Jars")["body"].strip() == "Six"

    machine.memkit("setup", client)
    assert_briefed_and_held_to_the_rules(machine, "Clear the counter")


@pytest.mark.parametrize("client", DRIVERS)
def test_a_fresh_shallow_clone_briefs_an_agent_and_takes_its_lesson(machine, client):
    write_files(
        machine.project,
        {
            ".memkit/rule/prices.md": entry_text(shop.RULE, shop.BRIEFED),
            ".memkit/rule/wipe.md": entry_text("Wiping", commands="[wipe]", enforce="remind"),
        },
    )
    machine.memkit("setup", machine.client.name, "--shared")
    machine.run("git", "add", "--all")
    machine.run("git", "commit", "--quiet", "--message=Share memory")
    origin = machine.project.rename(machine.project.with_name("origin"))
    machine.project.mkdir()
    machine.run("git", "clone", "--quiet", "--depth=1", origin.as_uri(), ".")

    driver = machine.client
    steps = {
        **driver.preamble(),
        "remind": driver.shell("bin/wipe"),
        "add": driver.memory("add", title="Jars ship in sixes", kind="lesson"),
    }
    machine.talk("Clear the shelves", steps)
    assert machine.model.after("Clear the shelves").count(shop.BRIEFED) == 1
    assert "memkit stopped this call" in machine.model.after("remind")
    [lesson] = machine.project.glob(".memkit/lesson/*.md")
    assert "Jars ship in sixes" in lesson.read_text()
    assert not (machine.home / ".memkit").exists()


@pytest.mark.parametrize("client", ["copilot"])
def test_copilot_running_claude_codes_project_hooks_is_served_as_itself(machine):
    shop.fill_store(machine, shop.BRIEFED, shop.REMINDED)
    machine.memkit("setup", "claude-code", "--here")
    assert_briefed_and_held_to_the_rules(machine, "Clear the shelves")
    assert machine.memkit("session", "list")[0]["author"] == "agent:copilot"


@pytest.mark.parametrize("client", ["gemini"])
def test_gemini_is_briefed_again_after_it_compresses_by_itself(machine):
    shop.fill_store(machine, shop.BRIEFED)
    machine.memkit("setup", "gemini")
    with machine.terminal(*machine.client.interface) as terminal:
        terminal.wait_for(machine.client.ready)
        terminal.settle()
        machine.model.input_tokens = 900_000
        terminal.say("Stack the crates")
        machine.model.input_tokens = INPUT
        compressed = terminal.say("Weigh the jars")
        assert (GIST in compressed, shop.BRIEFED in compressed) == (True, False)
        assert terminal.say("Label the boxes").count(shop.BRIEFED) == 1


@pytest.mark.parametrize(
    ("client", "settings", "command", "expected"),
    [
        ("claude-code", {"disableAllHooks": True}, ["claude", "-p"], "disabled"),
        ("codex", None, ["codex", "exec"], "untrusted"),
        ("copilot", {"disableAllHooks": True}, ["copilot", "-p"], "disabled"),
        ("gemini", {"hooksConfig": {"enabled": False}}, ["gemini", "-p"], "disabled"),
    ],
    ids=["claude-code", "codex", "copilot", "gemini"],
)
def test_doctor_says_why_a_client_runs_no_hooks(machine, client, settings, command, expected):
    shop.fill_store(machine, shop.BRIEFED)
    machine.memkit("setup", client)
    if settings:
        file = machine.home / f".{command[0]}/settings.json"
        if client == "copilot":  # It ignores this setting among the user's.
            file = machine.project / ".github/copilot/settings.json"
            file.parent.mkdir(parents=True)
        file.write_text(
            json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings)
        )
    machine.model.play({"Say hello": {}})
    machine.run(*command, "Say hello")
    assert shop.BRIEFED not in machine.model.after("Say hello")
    assert expected in machine.complaints()[0]
