"""A published rule reaches the model once, from the client's own file or else from memkit."""

import pytest

from tests.clients import shop
from tests.support.room import write_files

pytestmark = pytest.mark.clients


@pytest.mark.parametrize(
    ("client", "other_file"),
    [("claude-code", None), ("claude-code", "CLAUDE.md"), ("codex", "AGENTS.override.md")],
)
def test_a_rule_in_agents_md_is_told_once(tmp_path, client, other_file):
    with shop.bare_machine(client, tmp_path) as machine:
        shop.fill_store(machine, shop.BRIEFED)
        machine.memkit("publish")
        machine.memkit("setup", client)
        write_files(machine.project, {other_file: "Be brief.\n"} if other_file else {})
        machine.talk("Hello", {})
        assert str(machine.model.requests[-1]).count(shop.BRIEFED) == 1
