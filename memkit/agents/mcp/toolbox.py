"""The tools that there are: checking their arguments, and describing them to a client."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from memkit.agents.mcp.memory_tools import (
    memory_add,
    memory_context,
    memory_forget,
    memory_get,
    memory_propose,
    memory_search,
    memory_seen,
    memory_update,
)
from memkit.agents.mcp.results import Context, Found, Result, Work
from memkit.agents.mcp.work_tools import memory_job, memory_session
from memkit.model.errors import InvalidInput
from memkit.recall.briefing import empty_briefing

# The command line repeats these options, and so names them in the singular.
_ALIASES = {
    name.removesuffix("s"): name
    for name in ("tags", "untags", "files", "cues", "paths", "commands", "checks")
}
_GLOBAL = Annotated[str | None, Field(description="`global` applies everywhere")]


class Tool(NamedTuple):
    """An MCP tool and how it may be called.

    `creates` is whether a call may be the first write, and `blank` its answer before that.
    """

    run: Callable[..., Result]
    title: str
    writes: bool = True
    destroys: bool = False
    creates: Callable[[dict[str, Any]], bool] = lambda _: False
    blank: Callable[[], Result] | None = None

    @property
    def name(self) -> str:
        return self.run.__name__


def _starts(arguments: dict[str, Any]) -> bool:
    return arguments["action"] in ("start", "update")


def _no_work() -> Result:
    return Work(summary="There are no sessions or jobs yet")


TOOLS = (
    Tool(memory_search, "Search memory", writes=False, blank=Found),
    Tool(memory_get, "Read an entry", writes=False),
    Tool(
        memory_context,
        "Get the briefing",
        writes=False,
        blank=lambda: Context(**empty_briefing().to_json()),
    ),
    Tool(memory_add, "Remember something", creates=lambda _: True),
    Tool(memory_update, "Change an entry", destroys=True),
    Tool(memory_seen, "Confirm an entry"),
    Tool(memory_forget, "Remove an entry", destroys=True),
    Tool(memory_propose, "Propose a change", creates=lambda given: bool(given["title"])),
    Tool(memory_session, "Keep the hand-off", creates=_starts, blank=_no_work),
    Tool(memory_job, "Track a job", creates=_starts, blank=_no_work),
)


def checked_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Every argument of the tool, and `project`. A null stands for the default."""
    given = {_ALIASES.get(k, k): value for k, value in arguments.items() if value is not None}
    model = _arguments(tool)
    if unknown := given.keys() - model.model_fields.keys():
        known = ", ".join(model.model_fields)
        raise InvalidInput(f"{tool.name} has no argument '{min(unknown)}'; it takes {known}")
    try:
        return dict(model.model_validate(given))
    except ValidationError as error:
        faults = (f"`{fault['loc'][0]}`: {fault['msg']}" for fault in error.errors())
        raise InvalidInput("; ".join(dict.fromkeys(faults))) from None


def described_tools() -> list[dict[str, Any]]:
    """The answer to `tools/list`, which is shipped ready-made in `tools.json`."""
    return [
        {
            "name": tool.name,
            "title": tool.title,
            "description": " ".join(str(tool.run.__doc__).split()),
            "inputSchema": _lean(_arguments(tool).model_json_schema()),
            "outputSchema": inspect.signature(tool.run).return_annotation.model_json_schema(),
            "annotations": {
                "readOnlyHint": not tool.writes,
                "destructiveHint": tool.destroys,
                "idempotentHint": not tool.writes,
                "openWorldHint": False,
            },
        }
        for tool in TOOLS
    ]


@cache
def _arguments(tool: Tool) -> type[BaseModel]:
    _caller, *parameters = inspect.signature(tool.run).parameters.values()
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
    }
    # Said once, where it matters most.
    fields["project"] = (_GLOBAL if tool.run is memory_add else str | None, None)
    return create_model(tool.name, __config__=ConfigDict(extra="forbid"), **fields)


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema without what tells a model nothing, since every conversation pays for it."""
    lean: dict[str, Any] = {
        key: schema[key] for key in ("type", "enum", "description", "required") if key in schema
    }
    if schema.get("default"):
        lean["default"] = schema["default"]
    if "items" in schema:
        lean["items"] = _lean(schema["items"])
    if "properties" in schema:
        lean["properties"] = {name: _lean(part) for name, part in schema["properties"].items()}
    options = [_lean(part) for part in schema.get("anyOf", ()) if part.get("type") != "null"]
    return ({"anyOf": options} if len(options) > 1 else options[0] if options else {}) | lean
