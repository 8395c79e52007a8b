"""A hook looks at the store once, however many steps it takes."""

import pytest

from memkit.view import View

CALL = {"tool_name": "Bash", "tool_input": {"command": "make seed"}}


@pytest.mark.parametrize(
    ("event", "fields"),
    [("prompt", {"prompt": "how do I seed the staging database?"}), ("before-tool", CALL)],
)
def test_a_hook_builds_one_view(shop, claude, monkeypatch, event, fields):
    claude.start()
    shop.add("Seed the staging database", "Run `make seed` first.", fields={"commands": ["make"]})
    made, make = [], View.__init__
    monkeypatch.setattr(View, "__init__", lambda *given: (made.append(given), make(*given))[1])
    assert "make seed" in str(claude.send(event, **fields))
    assert len(made) == 1
