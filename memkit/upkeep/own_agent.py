"""Running a person's own agent, headless and without tools, for `--with`.

This is the only place where memkit causes a model to be called.
"""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memkit.clients import all_clients
from memkit.clients.base import Client
from memkit.clients.reader import parsed
from memkit.environment import Environment
from memkit.model.errors import InvalidInput, MemkitError, NotFound, Refused, StateError
from memkit.model.files.ledger import Tokens
from memkit.model.guards.secrets import redact
from memkit.model.text import counted, one_line
from memkit.model.transcript import Output
from memkit.store import Store
from memkit.transcripts.places import transcripts_at
from memkit.view.handle import StoreHandle
from memkit.work.costs.add import add_cost
from memkit.work.costs.places import HEADLESS_FOLDER

BYTES_A_TOKEN = 4
_SECONDS = 600
_RUNS = {name: client for name, client in all_clients().items() if client.headless}


class Spent(NamedTuple):
    """What one run of an agent used. `usd` is None where its model has no price."""

    tokens: int
    usd: float | None

    def __str__(self) -> str:
        return counted(self.tokens, "token") + (f", ${self.usd:,.2f}" if self.usd else "")


def usual_client(environment: Environment) -> str | None:
    """Of the clients that can be run, the one that was used last."""

    def last_used(client: str) -> float:
        places = _RUNS[client].transcript_places(environment)
        files = (file for place in places for file in transcripts_at(place))
        return max((file.stat().st_mtime for file in files), default=0)

    installed = [name for name, client in _RUNS.items() if shutil.which(client.program)]
    return max(installed, key=last_used, default=None)


def agent_program(store: StoreHandle, client: str) -> str:
    """The client's program, if this caller may run it. Call it first, to fail before long work."""
    if client not in _RUNS:
        raise InvalidInput(f"memkit cannot run '{client}'", hint=f"name {', '.join(_RUNS)}")
    if store.is_agent:
        raise Refused(f"only a person may have memkit run an agent, and this is {store.actor}")
    name = _RUNS[client].program
    if not (program := shutil.which(name)):
        raise NotFound(f"{name} is not on the PATH", hint="install it, or name another client")
    return os.path.abspath(program)


def run_agent(store: Store, client: str, prompt: str, command: str) -> tuple[str, Spent]:
    """What the client answers to a request of this command. Its cost goes in the ledger."""
    run, environment, program = _RUNS[client], store.environment, agent_program(store, client)
    arguments = [*run.headless, *run.headless_options(environment)]
    with tempfile.TemporaryDirectory(prefix=HEADLESS_FOLDER, ignore_cleanup_errors=True) as folder:
        for name, text in run.headless_files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        try:
            done = subprocess.run(
                [program, *arguments],
                input=prompt.encode(),
                capture_output=True,
                cwd=folder,
                env={**environment.variables, **run.headless_variables, "PWD": folder},
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise StateError(f"{client} gave no answer in {_SECONDS // 60} minutes") from None
        except OSError as error:
            raise StateError(f"{program} could not be run: {error.strerror}") from None
    output = _output(run, done.stdout, environment)
    if done.returncode:
        said = done.stderr.strip().decode(errors="replace") or output.text
        raise StateError(
            f"{client} failed: {one_line(redact(said)[-300:]) or f'status {done.returncode}'}",
            hint="check that it runs by itself, and is signed in",
        )
    return output.text, _record(store, output, prompt, f"memkit {command} --with {client}")


def _output(client: Client, printed: bytes, environment: Environment) -> Output:
    """Where it is not in the client's known form, all that was printed is taken as the answer."""
    whole = parsed(printed)
    records = [whole] if whole else [*filter(None, map(parsed, printed.splitlines()))]
    with suppress(ValueError, TypeError):  # Claude Code prints a list if it is set to be verbose.
        records = records or list(json.loads(printed))
    try:
        return client.headless_output(records, environment)
    except (LookupError, TypeError, ValueError, AttributeError):
        return Output(printed.decode(errors="replace"))


def _record(store: Store, output: Output, prompt: str, note: str) -> Spent:
    tokens = output.tokens
    if not (tokens and tokens.total):
        tokens, note = Tokens(tokens_in(prompt), tokens_in(output.text)), f"{note}; estimated"
    try:
        _, cost = add_cost(
            store,
            input=tokens.input,
            output=tokens.output,
            cache_read=tokens.cache_read,
            cache_write=tokens.cache_write,
            turns=1,
            model=output.model,
            usd=output.usd,
            note=note,
        )
    except MemkitError as error:  # The answer is paid for, and must not be lost.
        store.note("caution", f"its cost is not in the ledger: {error.message}")
        return Spent(tokens.total, output.usd)
    return Spent(tokens.total, cost.usd or None)


def tokens_in(text: str) -> int:
    """An estimate."""
    return len(text.encode(errors="replace")) // BYTES_A_TOKEN
