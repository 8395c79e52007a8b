"""A sitting at each client's own terminal interface, for what a headless run cannot do."""

from types import SimpleNamespace

import pytest

from tests.clients import shop
from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import GIST

pytestmark = pytest.mark.clients


@pytest.fixture(scope="module", params=DRIVERS)
def sitting(request, tmp_path_factory):
    with shop.bare_machine(request.param, tmp_path_factory.mktemp(request.param)) as machine:
        shop.fill_store(machine, shop.BRIEFED, shop.ASKED)
        machine.memkit("setup", machine.client.name)
        client, model, seen = machine.client, machine.model, SimpleNamespace(machine=machine)
        model.input_tokens = 20_000  # Gemini compresses only if the summary is shorter.
        with machine.terminal(*client.interface) as terminal:
            terminal.wait_until_ready()
            seen.first = terminal.say("Tidy the stock report")
            terminal.enter(client.compact)
            terminal.wait_for(client.compacted)
            terminal.settle()
            seen.compacted = terminal.say("Go on with the crates")
            terminal.enter(client.clear)
            terminal.wait_for(lambda: "Go on with the crates" not in terminal.screen())
            terminal.settle()
            seen.cleared = terminal.say("Weigh the jars")
            if client.skill:
                called = f"{client.skill} remember six a box"
                seen.called = terminal.say(called, heard_as="six a box")

            model.play({"Refund order seven": {"ask": client.shell("bin/refund")}})
            terminal.enter("Refund order seven")
            terminal.wait_for(client.question or (lambda: model.has_answered("ask")))
            seen.screen, seen.ran_unasked = terminal.screen(), shop.ran(machine)
            if client.question:
                terminal.press_until("Enter", lambda: model.has_answered("ask"))
        yield seen


def test_the_briefing_comes_at_the_start(sitting):
    assert sitting.first.count(shop.BRIEFED) == 1


def test_the_briefing_is_back_after_compaction(sitting):
    assert GIST in sitting.compacted
    assert sitting.compacted.count(shop.BRIEFED) == 1


def test_the_briefing_is_back_after_clearing_and_the_session_is_a_new_one(sitting):
    assert GIST not in sitting.cleared
    assert sitting.cleared.count(shop.BRIEFED) == 1
    tasks = {session["task"] for session in sitting.machine.memkit("session", "list")}
    assert tasks == {"Tidy the stock report", "Weigh the jars"}


def test_the_person_can_call_the_skill(sitting):
    if not sitting.machine.client.skill:
        pytest.skip("it has no command for a skill")
    assert "When the user calls this skill" not in sitting.cleared
    assert "When the user calls this skill" in sitting.called


def test_a_call_that_needs_consent_waits_for_it_or_is_denied(sitting):
    assert sitting.ran_unasked == []
    if sitting.machine.client.question:
        assert shop.ASKED in sitting.screen
        assert shop.ran(sitting.machine) == ["refund"]
    else:
        assert "memkit stopped this call" in sitting.machine.model.after("ask")


def test_doctor_has_no_complaint(sitting):
    assert sitting.machine.complaints() == []
