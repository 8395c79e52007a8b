"""What an agent has read over MCP, so that it cannot replace text that it has not seen."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from memkit.agents.mcp.results import Change, Found, Read, Result
from memkit.model.errors import NotFound, Outdated
from memkit.queries.entries import resolve
from memkit.store import Store
from memkit.view import View

_REPLACED = ("title", "body", "applies_when")


class Reads:
    """Models seldom pass `if_version`, so the server keeps what they last saw of each entry."""

    def __init__(self) -> None:
        self._seen: dict[str, dict[str, Any]] = {}

    @contextmanager
    def guarding(self, store: Store, tool: str, given: Mapping[str, Any]) -> Iterator[None]:
        """Run a tool, unless it would replace or remove what has changed since it was read."""
        if tool == "memory_forget":
            replaced = list(_REPLACED)
        elif tool == "memory_update":
            is_checked = given["if_version"]
            replaced = [name for name in _REPLACED if given[name] is not None and not is_checked]
        else:
            yield
            return
        with store.writing() as view:
            before = None
            with suppress(NotFound):
                before = resolve(view, given["ref"])
            seen = self._seen.get(before.id, {}) if before else {}
            current = [name for name in seen if before and seen[name] == getattr(before, name)]
            if before and seen and not set(replaced) <= set(current):
                raise Outdated(
                    f"{before.id} has changed since you read it; nothing was written",
                    hint="read it again with memory_get",
                )
            yield
            # The agent knows its own change, but an append does not show it anybody else's.
            if before and (after := View(store).get(before.id)):
                seen |= {name: getattr(after, name) for name in current}

    def remember(self, store: Store, result: Result) -> None:
        if isinstance(result, Read) and not result.pending:
            self._seen.pop(result.entry["id"], None)
            ids = [result.entry["id"]]
        elif isinstance(result, Found):
            ids = [hit.id for hit in result.hits]
        else:
            ids = [result.id] if isinstance(result, Change) and result.id else []
        if unseen := [id_ for id_ in ids if id_ not in self._seen]:
            entries = filter(None, map(View(store).get, unseen))
            self._seen |= {e.id: {name: getattr(e, name) for name in _REPLACED} for e in entries}
