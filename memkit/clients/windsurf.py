"""Windsurf, of which memkit knows only the files that it loads."""

from __future__ import annotations

from memkit.clients.base import Client, comma_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path
    from typing import Any


_CHARACTERS = 12_000


class Windsurf(Client):
    name = "windsurf"
    title = "Windsurf"

    instructions = ("AGENTS.md", ".windsurfrules")
    rules = (".windsurf/rules", ".devin/rules")
    signs = (".windsurf", ".windsurfrules")

    def rule_header(self, globs: list[str], about: str) -> dict[str, Any]:
        return {"trigger": "glob", "globs": comma_list(globs)}

    def cautions(self, file: Path, name: str, text: str) -> Iterable[str]:
        if name.startswith((".windsurf", ".devin")) and len(text) > _CHARACTERS:
            yield f"windsurf reads only {_CHARACTERS:,} characters of {name}"


CLIENT = Windsurf()
