"""Cline, of which memkit knows only the files that it loads."""

from __future__ import annotations

from memkit.clients.base import Client


class Cline(Client):
    name = "cline"
    title = "Cline"

    instructions = ("AGENTS.md", ".clinerules")
    rules = signs = (".clinerules",)


CLIENT = Cline()
