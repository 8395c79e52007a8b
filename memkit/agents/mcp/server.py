"""`memkit mcp`: the tools, served by the official SDK."""

import os
import re
import sqlite3
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from anyio import from_thread, to_thread
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server

from memkit import __version__
from memkit.agents.mcp import approval
from memkit.agents.mcp.approval import Question
from memkit.agents.mcp.opening import instructions, tool_list
from memkit.agents.mcp.reads import Reads
from memkit.agents.mcp.results import Change, Result
from memkit.agents.mcp.toolbox import TOOLS, Tool, checked_arguments
from memkit.clients import all_clients, find_client
from memkit.conversations.live_sessions import client_session_id, live_sessions
from memkit.environment import Environment
from memkit.git.commits import Identity
from memkit.index.database import Index
from memkit.model.actor import UNKNOWN_AGENT, client_session_in, named_actor, person
from memkit.model.errors import InvalidInput, MemkitError, NoStoreYet, worded_hint
from memkit.model.ids import new_id
from memkit.recall.deliver import Conversation
from memkit.repo.databases import database_folder
from memkit.repo.event_log import LiveSession
from memkit.repo.files import disk_error
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import stated_actor
from memkit.work.mcp_calls import McpCaller, claim
from memkit.work.session_lifecycle import checkpoint
from memkit.work.session_tracker import keep_apart

_NO_STORE = "nothing is remembered yet; the first memory_add creates the store"
_QUESTION = "rule"
_Answer = types.CallToolResult | types.InputRequiredResult


class MemoryServer(Server[Any]):
    """The MCP server.

    It opens the store for each call, and so sees at once what other processes commit.
    """

    def __init__(
        self,
        path: str | None = None,
        *,
        project: str | None = None,
        actor: str | None = None,
        session: str | None = None,
        read_only: bool = False,
        team: bool = False,
    ) -> None:
        super().__init__(
            "memkit",
            instructions=instructions(read_only),
            version=__version__,
            on_list_tools=self._on_list,
            on_call_tool=self._on_call,
        )
        self._path, self._project, self._session = path, project, session
        self._read_only, self._team = read_only, team
        self._tools = {tool.name: tool for tool in TOOLS if not (read_only and tool.writes)}
        self._agent = _stated_agent(actor)
        self._folder = _project_folder()
        # Where nothing says whose a call is, the writes of this one server still belong together.
        own = client_session_in(Environment.of_process().variables) or f"mcp:{new_id()}"
        self._last_caller = McpCaller(own, own)
        self._warm = WarmIndex()
        self._reads: defaultdict[str, Reads] = defaultdict(Reads)
        self._identity: Identity | None = None
        # The actor and project of each client's session that was opened without a `start`.
        self._to_end: dict[str, tuple[str, str | None]] = {}
        # By a token, the calls that a client without a back channel will repeat with an answer.
        self._unanswered: dict[str, tuple[Change, Question]] = {}

    async def list_tools(self) -> list[types.Tool]:
        return [types.Tool.model_validate(tool) for tool in tool_list(self._read_only)]

    def end_sessions(self) -> None:
        """The client has left: end the sessions that neither it nor any hook will end."""
        for client, (actor, project) in list(self._to_end.items()):
            with suppress(MemkitError, OSError), self._open(actor, project, client) as store:
                if (live := _own_session(store)) and not live.has_hooks:
                    checkpoint(store, end=True)

    async def _on_list(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await self.list_tools())

    async def _on_call(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> _Answer:
        if not (tool := self._tools.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        if asked := self._unanswered.pop(params.request_state or "", None):
            given = (params.input_responses or {}).get(_QUESTION)
            return await self._take(request, *asked, given)
        notes: list[str] = []
        try:
            arguments = params.arguments or {}
            result, question = await to_thread.run_sync(self._call, tool, request, arguments, notes)
        except (MemkitError, OSError, sqlite3.OperationalError) as error:
            text = "\n".join([*_explained(error), *notes])
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        result.notes = notes
        if question and isinstance(result, Change):
            return await self._ask(request, result, question)
        return _answer(result)

    async def _ask(
        self, request: ServerRequestContext[Any], result: Change, question: Question
    ) -> _Answer:
        form = question.params
        if not request.session.can_send_request:
            self._unanswered[token := new_id()] = result, question
            requests: types.InputRequests = {_QUESTION: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=requests, request_state=token)
        try:
            given = await request.session.elicit_form(
                form.message, form.requested_schema, request.request_id
            )
        except (MCPError, ValueError):
            return _answer(result)
        return await self._take(request, result, question, given)

    async def _take(
        self, request: ServerRequestContext[Any], result: Change, question: Question, given: object
    ) -> _Answer:
        if rest := question.next_page(given):
            return await self._ask(request, result, rest)
        return _answer(await to_thread.run_sync(self._decided, result, question, given))

    def _decided(self, result: Change, question: Question, given: object) -> Change:
        assert self._identity, "the write has set it"
        try:
            with self._open(person(self._identity.name), None, None) as store:
                outcome = approval.decide(store, question, given)
        except (MemkitError, OSError, sqlite3.OperationalError) as error:
            result.notes.append(f"the user's answer could not be kept: {error}")
            return result
        if outcome:
            effect = result.summary.partition("\n")[2].removeprefix("Once approved: ")
            said = {
                approval.APPROVE: f"The user approved the rule, and it holds from now on. {effect}",
                approval.REJECT: "The user rejected the rule. Do not offer it again.",
            }
            result.summary, result.commit, result.proposal = said[outcome[0]], outcome[1], None
        return result

    def _open(
        self, actor: str, project: str | None, client: str | None, *, create: bool = False
    ) -> Store:
        return Store.open(
            self._path,
            actor=actor,
            project=project or self._project,
            session=self._session,
            client_session=client,
            folder=self._folder,
            create=create,
            team=self._team,
        )

    def _call(
        self,
        tool: Tool,
        request: ServerRequestContext[Any],
        arguments: Mapping[str, Any],
        notes: list[str],
    ) -> tuple[Result, Question | None]:
        given = checked_arguments(tool, arguments)
        actor, project = self._agent or _client_agent(request), given.pop("project")
        try:
            store = self._open(actor, project, None, create=tool.creates(given))
        except NoStoreYet:
            if tool.blank is None:
                raise InvalidInput(_NO_STORE) from None
            notes.append(_NO_STORE)
            return tool.blank(), None
        with store, self._warm.lent_to(store):
            store.check_cancelled = from_thread.check_cancelled
            known = claim(store.event_log, tool.name, arguments) or _caller_in(request.meta or {})
            caller = self._last_caller = known or self._last_caller
            store.client_session = caller.session
            try:
                if tool.writes:  # Asking git once spares every later write a process.
                    self._identity = store.identity = self._identity or store.identity
                is_opened = tool.writes and known and keep_apart(View(store))
                if is_opened or (given.get("action") == "update" and not _own_session(store)):
                    self._to_end[caller.session] = actor, project
                reads = self._reads[caller.conversation]
                with reads.guarding(store, tool.name, given):
                    told = Conversation(
                        View(store), caller.conversation, actor.removeprefix("agent:")
                    )
                    result = tool.run(store if tool.writes else told, **given)
                reads.remember(store, result)
            finally:
                notes += store.take_notes(_argument)
            is_new = tool.name == "memory_add" and _can_ask(request, caller)
            if is_new and isinstance(result, Change) and result.proposal and result.id:
                client = find_client(_client_agent(request).removeprefix("agent:"))
                height = client.dialog_lines if client else None
                return result, approval.question_for(
                    View(store), result.proposal, result.id, height
                )
        return result, None


def _answer(result: Result) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=result.model_dump_json())],
        structured_content=result.model_dump(mode="json"),
    )


def _can_ask(request: ServerRequestContext[Any], caller: McpCaller) -> bool:
    """Whether the client shows forms, and may have a person in front of it."""
    capabilities = request.session.client_capabilities
    forms = capabilities.elicitation if capabilities else None
    return forms is not None and bool(forms.form or not forms.url) and not caller.is_headless


def _own_session(store: Store) -> LiveSession | None:
    sessions = live_sessions(store)
    return sessions.get(client_session_id(View(store), sessions) or "")


def _caller_in(meta: Mapping[str, Any]) -> McpCaller | None:
    """Some clients name the conversation in each request."""
    callers = (client.mcp_caller(meta) for client in all_clients().values())
    return next((McpCaller(*names) for names in callers if names), None)


def _stated_agent(actor: str | None) -> str | None:
    """An agent's name from the options or the environment. A person's does not count here."""
    with suppress(InvalidInput):
        if (stated := stated_actor(actor)) and stated.is_agent and stated.name != UNKNOWN_AGENT:
            return stated.name
    return None


def _client_agent(request: ServerRequestContext[Any]) -> str:
    client = request.session.client_params
    name = client.client_info.name if client else ""
    with suppress(InvalidInput):
        return named_actor(f"agent:{re.sub('(-cli)?-mcp-client$', '', name)}", "").name
    return UNKNOWN_AGENT


def _project_folder() -> str | None:
    """Clients may start a server somewhere else."""
    folders = (client.mcp_folder(Environment.of_process()) for client in all_clients().values())
    return next(filter(os.path.isdir, folders), None)


def _explained(error: Exception) -> list[str]:
    if isinstance(error, OSError):
        error = disk_error(error)
    hint = worded_hint(error, _argument) if isinstance(error, MemkitError) else None
    return [str(error), *([f"hint: {hint}"] if hint else [])]


def _argument(option: str) -> str:
    return f"`{option}`"


class WarmIndex:
    """A snapshot checks the index against `main`, so a kept connection serves nothing outdated."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._index: Index | None = None
        self._file: tuple[int, int] | None = None

    @contextmanager
    def lent_to(self, store: Store) -> Iterator[None]:
        """Calls that come meanwhile open their own, as all do on Windows, which pins open files."""
        if sys.platform == "win32" or not self._lock.acquire(blocking=False):
            yield
            return
        try:
            store.index = self._current(store)
            try:
                yield
            finally:
                del store.index
        finally:
            self._lock.release()

    def _current(self, store: Store) -> Index:
        index, self._index = self._index, None
        is_its = index and index.path.parent == database_folder(store.local) and not index.in_memory
        if index and not (is_its and self._file and _identity(index) == self._file):
            index.close()
            index = None
        self._index = index or store.index
        self._file = _identity(self._index)
        return self._index


def _identity(index: Index) -> tuple[int, int] | None:
    """The index may be deleted or rebuilt at any time."""
    try:
        return os.stat(index.path).st_ino, os.stat(f"{index.path}-wal").st_ino
    except OSError:
        return None
