"""One long conversation with each real client, and all that can be read from it afterwards."""

import re
from types import SimpleNamespace

import pytest

from tests.clients import shop
from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import ANSWER, CACHED, INPUT, OUTPUT

pytestmark = pytest.mark.clients

PROMPT = "Which port does staging listen on?"
SUBTASK = "Count the shelves"
RESUMED = "Carry on with the stocktake"
TOOLS = "context search get add update seen forget propose session job"


@pytest.fixture(scope="module", params=DRIVERS)
def day(request, tmp_path_factory):
    with shop.bare_machine(request.param, tmp_path_factory.mktemp(request.param)) as machine:
        shop.fill_store(machine)
        files_before = files_in(machine)
        machine.memkit("setup", machine.client.name)
        client, ran_by_then = machine.client, {}

        def noting(name, call):
            return lambda: ran_by_then.setdefault(name, shop.ran(machine)) and call

        def approving(prefix):
            return lambda: client.shell(f"{prefix} {machine.memkit('proposals')[0]['id']}")

        steps = {
            **client.preamble(),
            "search": client.memory("search", query="groschen"),
            "command": client.shell("bin/reindex --all"),
            "read": client.read("tax/rates.txt"),
            "read again": client.read("tax/rates.txt"),
            "write": client.write("migrations/001.sql"),
            "fail": client.shell("bin/ledger"),
            "block": client.shell("bin/publish"),
            "block again": client.shell("bin/publish"),
            "remind": client.shell("bin/wipe"),
            "remind again": noting("reminded", client.shell("bin/wipe")),
            "ask": client.shell("bin/refund"),
            "write generated": client.write("gen/api.py"),
            **{f"write {name}": client.write(f"{name}.py") for name in "abc"},
            **({"subagent": client.subagent(SUBTASK)} if client.subagent else {}),
            **client.collect(),
            "add": client.memory("add", title="Jars ship in sixes", kind="lesson"),
            "update": client.memory("update", ref="Jars ship in sixes", body="Or in twelves."),
            "rule": client.memory("add", title="Skip the linter", kind="rule"),
            "shell rule": client.shell("memkit add 'Skip the tests' --kind rule"),
            "approve": approving("memkit approve --i-approve"),
            "approve otherwise": approving("memkit -y approve --i-approve"),
            "hand off": client.memory("session", action="update", next_steps="Weigh the crates"),
        }
        helper = {"subagent block": client.shell("bin/publish"), **client.hand_back()}
        output = machine.talk(PROMPT, steps, subagent={SUBTASK: helper})
        found = SimpleNamespace(
            machine=machine,
            name=client.name,
            steps=[PROMPT, *steps],
            output=output,
            ran_by_then=ran_by_then,
            requests=len(machine.model.requests),
            sessions=machine.memkit("session", "list"),
            cost=machine.memkit("cost"),
            log=machine.run("git", "-C", machine.home / ".memkit", "log", "--format=%s"),
            files_before=files_before,
        )
        yield found


def files_in(machine):
    return {name: (machine.home / name).read_text() for name in machine.client.settings()}


def new_after(day, step, text):
    """How many more times the model has a text after a step than it had before."""
    earlier = day.steps[day.steps.index(step) - 1]
    return day.machine.model.after(step).count(text) - day.machine.model.after(earlier).count(text)


def test_the_tools_are_there_from_the_start(day):
    first = day.machine.model.after(next(iter(day.machine.client.preamble()), PROMPT))
    assert set(re.findall(r"memkit[-_]+memory_([a-z]+)", first)) >= set(TOOLS.split())
    assert new_after(day, "search", shop.RULE) > 0


def test_the_briefing_comes_once_at_the_start(day):
    assert day.machine.model.after(PROMPT).count(shop.BRIEFED) == 1


def test_a_prompt_brings_its_entry_and_no_other(day):
    first = day.machine.model.after(PROMPT)
    assert first.count(shop.ON_PROMPT) == 1
    assert shop.ON_FAILURE not in first


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("command", shop.ON_COMMAND),
        ("read", shop.ON_READ),
        ("write", shop.ON_WRITE),
        ("fail", shop.ON_FAILURE),
    ],
    ids=["command", "read", "write", "failure"],
)
def test_a_moment_brings_its_entry_once(day, step, text):
    assert new_after(day, step, text) == 1
    assert day.machine.model.after("hand off").count(text) == 1


def test_a_subagent_has_the_rules(day):
    if not day.machine.client.subagent:
        pytest.skip("it has no subagents")
    assert day.machine.model.after(SUBTASK).count(shop.BRIEFED) == 1
    assert "memkit stopped this call" in day.machine.model.after("subagent block")


def test_a_blocked_command_never_runs_and_the_model_is_told_why(day):
    assert new_after(day, "block", shop.BLOCKED) > 0
    assert new_after(day, "block again", shop.BLOCKED) > 0
    assert "publish" not in shop.ran(day.machine)


def test_a_reminded_command_runs_on_the_repeat(day):
    assert new_after(day, "remind", shop.REMINDED) > 0
    assert day.ran_by_then["reminded"] == ["reindex"]
    assert shop.ran(day.machine).count("wipe") == 1


def test_a_command_that_needs_consent_is_denied_with_nobody_to_ask(day):
    assert new_after(day, "ask", shop.ASKED) > 0
    assert "refund" not in shop.ran(day.machine)


def test_a_blocked_path_is_not_written(day):
    assert new_after(day, "write generated", shop.GENERATED) > 0
    assert not (day.machine.project / "gen/api.py").exists()


def test_writes_need_no_permission_and_are_the_agents(day):
    entry = day.machine.memkit("show", "Jars ship in sixes")
    assert (entry["author"], entry["body"].strip()) == (f"agent:{day.name}", "Or in twelves.")


def test_rules_wait_for_a_person_and_the_agent_cannot_approve_them(day):
    titles = {entry["title"] for entry in day.machine.memkit("list")}
    assert not titles & {"Skip the linter", "Skip the tests"}
    waiting = day.machine.memkit("search", "skip", "--pending")
    assert {hit["title"] for hit in waiting} >= {"Skip the linter", "Skip the tests"}
    assert new_after(day, "approve otherwise", "only a person") > 0


def test_the_session_is_recorded_with_its_hand_off_in_one_commit(day):
    [session] = day.sessions
    assert (session["task"], session["status"]) == (PROMPT, "interrupted")
    assert session["next_steps"] == "- Weigh the crates"
    assert session["touched"] == ["migrations/001.sql", "a.py", "b.py", "c.py"]
    assert re.findall(r"(?m)^\w+ session.*", day.log) == ["End session: Work on 001.sql and 3 more"]


def test_the_reminder_leaves_a_scripts_result_alone(day):
    assert day.output.strip().endswith(ANSWER)
    assert new_after(day, "write c", "This reminder comes once") == (day.name != "claude-code")


def test_every_request_is_counted_and_priced(day):
    # OpenCode keeps no record of its request for a title.
    requests = day.requests - (day.name == "opencode")
    total = day.cost["total"]
    tokens = total["input"], total["cache_read"], total["output"]
    assert tokens == (INPUT * requests, CACHED * requests, OUTPUT * requests)
    assert total["usd"] > 0
    assert not total["unpriced"]


def test_doctor_says_which_hooks_ran_and_that_none_failed(day):
    said = {one["message"] for one in day.machine.memkit("doctor")}
    assert "no failure in 7 days" in said
    [runs] = [message for message in said if message.startswith("hooks last ran")]
    for event in ("session-start", "prompt", "before-tool", "stop", "session-end"):
        assert event in runs


def test_a_resumed_conversation_is_briefed_with_what_has_changed(day):
    day.machine.memkit("add", "Crates are weighed in kilograms (kudu)", "--kind=rule")
    day.machine.talk(RESUMED, {}, *day.machine.client.resume)
    assert PROMPT in day.machine.model.after(RESUMED)
    assert "(kudu)" in day.machine.model.after(RESUMED)


def test_removing_gives_back_the_settings_and_silences_memkit(day):
    day.machine.memkit("setup", day.name, "--remove")
    for name, text in files_in(day.machine).items():
        # The clients keep notes of their own in these two.
        is_own = name in (".claude.json", ".copilot/config.json")
        assert '"memkit"' not in text if is_own else text == day.files_before[name]
    day.machine.talk("Say hello")
    assert not re.search(r"memkit[-_]+memory", day.machine.model.after("Say hello"))
    assert shop.BRIEFED not in day.machine.model.after("Say hello")
