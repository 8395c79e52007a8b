"""Antigravity, of which memkit knows only the files that it loads."""

from __future__ import annotations

from memkit.clients.base import Client, comma_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Antigravity(Client):
    name = "antigravity"
    title = "Antigravity"

    rules = (".agents/rules",)

    def rule_header(self, globs: list[str], about: str) -> dict[str, Any]:
        return {"trigger": "glob", "globs": comma_list(globs)}


CLIENT = Antigravity()
