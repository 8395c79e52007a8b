"""What a transcript can tell, whichever client wrote it."""

from typing import NamedTuple

from memkit.model.files.ledger import Tokens


class Request(NamedTuple):
    """One call of a model. Rows with one `message` and `request` are the same call.

    `source` is the conversation, as `CLIENT:ID`, and `owner` the one whose subagent that is.
    `usd` is what the client says it cost. `parent` is a source that it may be a replay of.
    """

    message: str
    request: str
    source: str
    time: str
    model: str
    folder: str
    tokens: Tokens
    turns: int = 1
    sidechain: bool = False
    tier: str | None = None
    usd: float | None = None
    owner: str | None = None
    parent: str | None = None


class Total(NamedTuple):
    """The client's own count for a model from `start` to `time`, with calls that it did not log."""

    source: str
    model: str
    start: str
    time: str
    folder: str
    tokens: Tokens
    turns: int = 0
    usd: float | None = None


class Prompt(NamedTuple):
    """What came from the person's side. It is never a tool's result, or a task for a subagent.

    `refused` is the id of the call that they turned down with these words.
    """

    source: str
    time: str
    folder: str
    text: str
    refused: str = ""


class Response(NamedTuple):
    """What the agent said to the person or, with the id of a `call`, what it wanted to do."""

    source: str
    time: str
    folder: str
    text: str
    call: str = ""


class Command(NamedTuple):
    """A command line that ran to its end. `thread` tells a subagent from its parent."""

    id: str
    source: str
    thread: str
    time: str
    folder: str
    line: str
    failed: bool
    output: str


class Output(NamedTuple):
    """What a client printed when it was run headless: its answer, and any usage that it states."""

    text: str
    model: str = ""
    tokens: Tokens | None = None
    usd: float | None = None


Usage = Request | Total
Action = Prompt | Response | Command
