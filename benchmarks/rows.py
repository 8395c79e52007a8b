"""The operations that are timed, and their limits."""

import json
import shlex
from collections.abc import Callable
from contextlib import chdir
from typing import Any, NamedTuple

from benchmarks.corpus import KIND
from benchmarks.sites import PROMPT, SESSION, Shape, Site
from benchmarks.timing import Failed, Timing, timed, timed_start

_COLD_MB = (50, 80, 1000)
_BULK_MB = (200, 600, 1000)


class Row(NamedTuple):
    """`command` reads `given` as JSON, or is an MCP server whose `tool` is called with it.

    Texts may name an `{old}` note, a `{new}` one and the `{site}`. A run whose output lacks
    `expect` has failed. `limits` and `megabytes` hold up to 10,000 entries, 100,000 and
    1,000,000, as far as they go. A row is left out of stores that it is not `for_store`.
    It runs in a `folder` of the home. A linter `may_fail`, as it does when it finds something.
    """

    name: str
    command: str
    expect: str
    limits: tuple[float, ...] = ()
    megabytes: tuple[int, ...] = ()
    given: dict[str, Any] | None = None
    tool: str | None = None
    before: Callable[[Site], None] = lambda _: None
    for_store: Callable[[Shape], bool] = lambda shape: not shape.proposals
    limit_with_teams: float | None = None
    folder: str = "project"
    may_fail: bool = False

    @property
    def program(self) -> str:
        return self.command.split()[0]

    def run(self, site: Site) -> Timing:
        self.before(site)
        names = {"old": site.old_note(), "new": site.new_note(), "site": site}
        given = {
            k: v.format(**names) if isinstance(v, str) else v for k, v in (self.given or {}).items()
        }
        if self.tool == "tools/list":
            timing = timed_start(self.command.split())
        elif self.tool:
            timing = site.server(self.command).call(self.tool, given)
        else:
            command = [word.format(**names) for word in shlex.split(self.command)]
            with chdir(site.home / self.folder):
                timing = timed(command, json.dumps(given), may_fail=self.may_fail)
        if (expected := self.expect.format(**names)) not in timing.output:
            raise Failed(f"no '{expected}' in: {' '.join(timing.output.split())[:300]}")
        return timing


_PROMPT = SESSION | {"prompt": PROMPT}
_START = SESSION | {"source": "startup"}
_QUERY = {"query": "{old.query}"}
_NEW = {"title": "{new.title}", "body": "{new.body}", "kind": KIND}
_ADD = f"memkit add {{new.title}} --kind {KIND} --body {{new.body}}"
_IMPORT = "memkit import {site.home}/notes --store {site.home}/empty"


def calling(command: str) -> dict[str, Any]:
    return SESSION | {"tool_name": "Bash", "tool_input": {"command": command}}


def _is_plain_10000(shape: Shape) -> bool:
    return shape == Shape(10_000)


# Those that need the index to themselves come before the server has it open.
ROWS = [
    Row(
        "rebuild",
        "memkit show {old.id}",
        "{old.title}",
        (25, 280, 3000),
        _BULK_MB,
        before=Site.drop_index,
    ),
    Row("first-log", "memkit log {old.id}", "human:bench", before=Site.renew_index),
    Row("search", "memkit search {old.query}", KIND, (1.6, 2, 3), _COLD_MB, limit_with_teams=2),
    Row("show", "memkit show {old.id}", "{old.title}", (1.8, 2.5), _COLD_MB),
    Row("list", "memkit list", KIND, (2.5, 2.5), _COLD_MB),
    Row("add", _ADD, "Added", (2.5, 3, 5), _COLD_MB),
    Row("edit", "memkit edit {old.id} --append {new.title}", "Edited", (3, 4.5), _COLD_MB),
    Row("status", "memkit status", "acme-api", (3, 7), _COLD_MB),
    Row("context", "memkit context", KIND, (2, 3, 6), _COLD_MB),
    Row("log", "memkit log {old.id}", "human:bench", (3, 7), _COLD_MB, before=Site.add_entry),
    Row(
        "prompt-hook",
        "memkit hook prompt",
        "memkit-memory",
        (1.5, 2.2, 3),
        _COLD_MB,
        _PROMPT,
        before=Site.ready_prompt,
    ),
    Row(
        "start-hook",
        "memkit hook session-start",
        KIND,
        (2.5, 4),
        _COLD_MB,
        _START,
        before=Site.end_session,
    ),
    Row("mcp-start", "memkit mcp", "memory_add", (4, 4, 4), tool="tools/list"),
    Row("mcp-search", "memkit mcp", KIND, (0.16, 0.8), tool="memory_search", given=_QUERY),
    Row("mcp-add", "memkit mcp", f"/{KIND}/", (0.5, 0.8), tool="memory_add", given=_NEW),
    Row(
        "quiet-tool-hook",
        "memkit hook before-tool",
        "",
        (0.7, 0.7, 0.7),
        _COLD_MB,
        calling("cd api && git stash list | head -3"),
        before=Site.add_patterns,
    ),
    Row(
        "tool-hook",
        "memkit hook before-tool",
        "deny",
        (1.5, 2),
        _COLD_MB,
        calling("cd api && git push origin release-7"),
        before=Site.add_patterns,
    ),
    Row(
        "nested-tool-hook",
        "memkit hook before-tool",
        "deny",
        (1.5, 2),
        _COLD_MB,
        calling('git commit -m "$(cat notes)" && git push origin release-7'),
        before=Site.add_patterns,
    ),
    Row(
        "long-tool-hook",
        "memkit hook before-tool",
        "deny",
        (25,),
        _BULK_MB,
        calling("".join(f"cd d{n}; touch a; cd ..; " for n in range(4000)) + "git push release-7"),
        before=Site.add_patterns,
    ),
    Row("inbox", "memkit status", "250", (15,), for_store=lambda shape: bool(shape.proposals)),
    Row(
        "learn",
        "memkit learn {site.home}/transcripts --dry-run",
        "session",
        (150,),
        (200,),
        before=Site.renew_transcripts,
        for_store=_is_plain_10000,
    ),
    Row(
        "learn-again",
        "memkit learn {site.home}/transcripts",
        "",
        (5,),
        (200,),
        before=Site.learn,
        for_store=_is_plain_10000,
    ),
    Row("consolidate", "memkit consolidate --dry-run", "merge", (100, 1200)),
    Row("sync", "memkit sync", "Received 10 changes", (12, 20), before=Site.diverge),
    Row(
        "import",
        _IMPORT,
        "{site.shape.entries:,}",
        (70, 800),
        _BULK_MB,
        before=Site.start_empty_store,
    ),
    Row(
        "purge",
        "memkit purge {old.title} --yes",
        "urged",
        (1500,),
        for_store=lambda shape: bool(shape.commits),
    ),
]

# These take minutes, and need the model in Hugging Face's cache.
_SEMANTIC = "memkit search --semantic --explain {old.query}"
OPTIONAL_ROWS = [
    Row("embed", _SEMANTIC, ", meaning 0.", before=Site.drop_vectors),
    Row("semantic", _SEMANTIC, ", meaning 0.", before=Site.make_vectors),
    Row(
        "meaning-hook",
        "memkit hook prompt",
        "memkit-memory",
        (3, 4),
        given=_PROMPT,
        before=Site.serve_model,
    ),
]
