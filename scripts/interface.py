"""List what other programs can rely on, a line for each thing, and add it to the frozen list.

Lines are only ever added. One that the code no longer yields fails the tests.
"""

import inspect
import io
import json
import os
import shlex
import subprocess
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import anyio
import click

import memkit
from memkit.agents.mcp.server import MemoryServer
from memkit.cli import main
from memkit.cli.options import COMMON
from memkit.model.files.settings import SETTING_SPECS
from memkit.web import app
from scripts.reference import walk

FROZEN = Path(__file__).resolve().parents[1] / "tests" / "frozen"
LIST = FROZEN / "interface.txt"
NOW = "2026-06-16T12:00:00Z"
STORE_METHODS = "open init close get list search add edit seen archive restore forget take_notes"
# Their keys are a user's data, not names of ours.
DATA = {"sightings", "files", "fields", "terms", "corrections", "counts"}


def restore_frozen_store(folder, name="format-1"):
    """A clone of the frozen store, with its proposal branches."""
    for arguments in (
        ["init", "--initial-branch=unborn"],
        ["fetch", FROZEN / f"{name}.bundle", "refs/heads/*:refs/heads/*"],
        ["switch", "main"],
    ):
        folder.mkdir(exist_ok=True)
        subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)
    return folder


def command_lines():
    yield from (f"option {flag}" for option in COMMON for flag in option.opts)
    for context in walk(" ".join(main.SECTIONS.values()).split()):
        name = context.command_path.removeprefix("memkit ")
        yield f"command {name}"
        arguments = [p for p in context.command.params if isinstance(p, click.Argument)]
        yield from (f"command {name} argument {n}" for n, _ in enumerate(arguments, 1))
        options = [p for p in context.command.params if p not in (*COMMON, *arguments)]
        yield from (f"command {name} {flag}" for p in options for flag in p.opts + p.secondary_opts)
    yield from (f"setting {key}" for key in SETTING_SPECS)


def error_lines(kind=memkit.MemkitError):
    """Call it last: only the modules that were imported have defined their errors."""
    yield f"error {kind.code} exits {kind.exit_code}"
    for subclass in kind.__subclasses__():
        yield from error_lines(subclass)


def route_lines():
    yield from (f"route GET {path}" for path in app.PAGES)
    yield from (f"route POST {path}" for path in app.ACTIONS)


def tool_lines():
    for tool in anyio.run(MemoryServer().list_tools):
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name} takes {name}" for name in tool.input_schema["properties"])
        yield from (f"tool {tool.name} gives {name}" for name in tool.output_schema["properties"])


def library_lines():
    things = {name: getattr(memkit, name) for name in memkit.__all__}
    things |= {f"Store.{name}": getattr(memkit.Store, name) for name in STORE_METHODS.split()}
    for name, thing in things.items():
        yield f"name {name}"
        if inspect.isroutine(thing):
            for number, p in enumerate(inspect.signature(thing).parameters.values()):
                place = f" at {number}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
                yield f"name {name} takes {'**' if p.kind is p.VAR_KEYWORD else p.name}{place}"
        elif thing is not memkit.Store:
            yield from (f"name {name}.{a}" for a in vars(thing) if not a.startswith("_"))


def keys_in(value, path=""):
    for item in value if isinstance(value, list) else ():
        yield from keys_in(item, path + "[]")
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}"
        if key not in DATA and path.count(".") < 2:
            yield from keys_in(item, f"{path}.{key}")


def json_lines(home):
    """The keys that each line of commands.txt prints, run in order on the frozen store."""
    restore_frozen_store(home / ".memkit")
    for repository in (["--bare", "remote.git"], ["shop"]):
        subprocess.run(["git", "init", "--quiet", *repository], cwd=home, check=True)
    # Old, so that the prune finds an imported entry with a field of its own.
    (home / "shop" / "note.md").write_text("---\ncreated: 2026-01-05\nowner: ada\n---\n# A note\n")
    with chdir(home / "shop"):
        for line in (FROZEN / "commands.txt").read_text().splitlines():
            output, errors = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
            with redirect_stdout(output), redirect_stderr(errors):
                status = main.run(["--json", *shlex.split(line)])
            yield f"json {line}: exits {status}"
            printed = json.loads(output.buffer.getvalue() or errors.buffer.getvalue())
            yield from (f"json {line}: {key}" for key in keys_in(printed))


def current():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        sealed = {"HOME": home, "USER": "ada", "MEMKIT_NOW": NOW, "GIT_CONFIG_NOSYSTEM": "1"}
        with mock.patch.dict(os.environ, sealed | {"PATH": os.environ["PATH"]}, clear=True):
            return {
                *command_lines(),
                *route_lines(),
                *tool_lines(),
                *library_lines(),
                *json_lines(Path(home)),
                *error_lines(),
            }


def frozen():
    return set(LIST.read_text().splitlines())


if __name__ == "__main__":
    LIST.write_text("".join(line + "\n" for line in sorted(frozen() | current())))
