"""A rule's checks hold in each real client."""

import pytest

from tests.clients import shop
from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import ANSWER
from tests.support.room import write_files

pytestmark = pytest.mark.clients

PROMPT = "Show the totals"
NO_PRINT, LINTED = "Use the logger (lemur)", "Run the linter first (marmot)"
HANDED_BACK = "memkit checked this turn"
PROGRAMS = {"lint": "test ! -e dirty", "generate": "echo 'print(2)' > src/made.py"}


@pytest.fixture(scope="module", params=DRIVERS)
def machine(request, tmp_path_factory):
    with shop.bare_machine(request.param, tmp_path_factory.mktemp(request.param)) as machine:
        for name, text in PROGRAMS.items():
            write_files(machine.project, {f"bin/{name}": f"#!/bin/sh\n{text}\n"})
            (machine.project / "bin" / name).chmod(0o755)
        write_files(machine.project, {"src/mine.py": "print(0)\n", "dirty": ""})
        for body, check in (
            (NO_PRINT, "{forbid_code: 'print($$$)', in: [src/**]}"),
            (LINTED, "{passed: bin/lint, before: git commit, in: [src/**]}"),
        ):
            machine.memkit("add", body, "--kind=rule", "--enforce=block", f"--check={check}")
        machine.memkit("setup", machine.client.name)
        client = machine.client
        # Codex's sandbox lets nothing be written in .git, so the line itself shows that it ran.
        commit = client.shell("git commit -qm Totals; echo commit >> ran")
        steps = {
            "forbidden": client.write("src/bad.py", "print(1)"),
            "allowed": client.write("src/good.py", "log(1)"),
            "commit": commit,
            "failing lint": client.shell("bin/lint"),
            "commit again": commit,
            "mend": client.shell("rm dirty"),
            "lint": client.shell("bin/lint"),
            "linted commit": commit,
            "script": client.shell("bin/generate"),
            "end": ANSWER,
        }
        if request.param == "opencode":  # `opencode run` exits as the first turn ends.
            machine.model.play({PROMPT: steps})
            with machine.terminal(*client.interface) as terminal:
                terminal.wait_until_ready()
                terminal.enter(PROMPT)
                terminal.wait_for(lambda: machine.model.has_answered("end"))
                terminal.settle()
        else:
            machine.talk(PROMPT, steps)
        yield machine


def test_a_forbidden_line_is_refused(machine):
    assert "src/bad.py:1: print(1)" in machine.model.after("forbidden")
    assert not (machine.project / "src/bad.py").exists()
    assert (machine.project / "src/good.py").exists()


def test_a_commit_is_held_until_the_lint_passes(machine):
    steps = ("commit", "commit again", "linted commit")
    assert [machine.model.after(step).count("has not passed") for step in steps] == [1, 2, 2]
    assert shop.ran(machine) == ["commit"]


def test_a_scripts_violation_is_handed_back_once(machine):
    request = machine.model.after("end")
    assert "src/made.py:1: print(2)" in request
    assert "print(0)" not in request
    assert max(one.text.count(HANDED_BACK) for one in machine.model.requests) == 1
