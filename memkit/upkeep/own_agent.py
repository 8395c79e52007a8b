"""Running a person's own agent, headless and without tools, for `--with`.

This is the only place where memkit causes a model to be called.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from memkit.clients import all_clients
from memkit.model.errors import InvalidInput, NotFound, Refused, StateError
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.store import Store
from memkit.view.handle import StoreHandle

# The folder that the agent runs in starts with this, so that `learn` knows its transcripts.
FOLDER_PREFIX = "memkit-with-"
_SECONDS = 600
_RUNS = {name: client for name, client in all_clients().items() if client.headless}
CLIENTS = tuple(_RUNS)


def agent_program(store: StoreHandle, client: str) -> str:
    """The client's program, if this caller may run it. Call it first, to fail before long work."""
    if client not in _RUNS:
        raise InvalidInput(f"memkit cannot run '{client}'", hint=f"name {', '.join(CLIENTS)}")
    if store.is_agent:
        raise Refused(f"only a person may have memkit run an agent, and this is {store.actor}")
    name = _RUNS[client].program
    if not (program := shutil.which(name)):
        raise NotFound(f"{name} is not on the PATH", hint="install it, or name another client")
    return os.path.abspath(program)


def run_agent(store: Store, client: str, prompt: str, command: str) -> str:
    """What the client answers to a request of this command."""
    run, environment, program = _RUNS[client], store.environment, agent_program(store, client)
    arguments = [*run.headless, *run.headless_options(environment)]
    with tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, ignore_cleanup_errors=True) as folder:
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
    if done.returncode:
        said = (done.stderr.strip() or done.stdout).decode(errors="replace")
        raise StateError(
            f"{client} failed: {one_line(redact(said)[-300:]) or f'status {done.returncode}'}",
            hint="check that it runs by itself, and is signed in",
        )
    return done.stdout.decode(errors="replace")
