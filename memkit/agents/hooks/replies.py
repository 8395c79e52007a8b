"""What a hook answers, and how each client wants that put."""

import json
from typing import Any, NamedTuple

from memkit.agents.hooks.events import Event

_NESTED = "hookSpecificOutput"


class Reply(NamedTuple):
    """What a hook answers.

    `context` is for the agent, `message` for the person, and `follow_up` starts a new turn.
    `hand_back` does so in any client, for work that breaks a rule.
    `decision` is "deny" or "ask", with its `reason`. `arguments` replace a tool call's.
    """

    context: str = ""
    message: str = ""
    follow_up: str = ""
    hand_back: str = ""
    decision: str = ""
    reason: str = ""
    arguments: dict[str, Any] | None = None


def answer(event: Event, reply: Reply) -> str:
    """What to print: JSON in the client's form, or nothing."""
    handed = reply.hand_back[: event.dialect.longest]
    found = event.dialect.handing_back(handed) if handed else {}
    for part, places in event.dialect.fields.items():
        for place in places.split() if (value := getattr(reply, part)) else ():
            *objects, key = place.split(".")
            inner = found
            for name in objects:
                inner = inner.setdefault(name, {})
            inner[key] = value[: event.dialect.longest] if isinstance(value, str) else value
    if _NESTED in found:
        name = "before-tool" if reply.arguments else event.name
        found[_NESTED]["hookEventName"] = event.dialect.events[name]
    return json.dumps(found) if found else ""
