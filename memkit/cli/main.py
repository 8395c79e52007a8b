"""The root command, and the one place where errors become messages and exit statuses."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from memkit import __version__
from memkit.cli.app import App
from memkit.cli.options import Command, Group
from memkit.environment import Environment
from memkit.model.errors import InvalidInput, MemkitError, StateError
from memkit.model.names import did_you_mean
from memkit.model.text import one_line

SECTIONS = {
    "Remember": "add show list search edit seen archive restore forget save",
    "History": "log diff undo purge",
    "Approve": "propose proposals review approve reject ui",
    "Sync": "init clone sync team share",
    "Work": "status context why resume job session project cost opt-out",
    "Upkeep": "learn prune consolidate promote publish check doctor config",
    "Connect": "setup mcp hook import export",
}
_EVERY_DAY = {"Every day": "setup status add search show edit review ui why resume sync undo"}
_LISTED = " ".join(SECTIONS.values()).split()
_CALLED_BY_GIT = "git-hook"


class Root(Group):
    """Loads a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _LISTED

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*_LISTED, _CALLED_BY_GIT):
            return None
        module = "memkit.cli.commands." + cmd_name.replace("-", "_").replace("import", "import_")
        command: click.Command = import_module(module).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not self.get_command(ctx, args[0]):
            guess = did_you_mean(args[0], _LISTED)
            ctx.fail(f"there is no command '{args[0]}'{guess}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.write_commands(ctx, formatter, _EVERY_DAY)
        formatter.write_paragraph()
        formatter.write_text("To import, learn, share with a team and more, see: memkit --commands")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        Command.format_options(self, ctx, formatter)

    def write_commands(
        self, ctx: click.Context, formatter: click.HelpFormatter, sections: dict[str, str]
    ) -> None:
        for heading, names in sections.items():
            commands = ((name, self.get_command(ctx, name)) for name in names.split())
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:11}", c.get_short_help_str(64)) for n, c in commands if c]
                )


def _list_commands(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked and isinstance(context.command, Root):
        formatter = context.make_formatter()
        context.command.write_commands(context, formatter, SECTIONS)
        click.echo(formatter.getvalue().rstrip())
        context.exit()


@click.group(
    "memkit",
    cls=Root,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--commands",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_list_commands,
    help="List every command.",
)
@click.version_option(__version__, message="memkit %(version)s")
@click.pass_context
def root(context: click.Context) -> None:
    """Memory for coding agents that you can review like code.

    \b
      memkit add "Staging listens on 8443"
      memkit search "which port does staging use?"

    A REF is an id, a unique prefix of one, a path or an exact title.
    """
    if context.invoked_subcommand is None:
        from memkit.cli.commands.status import command

        context.invoke(command)


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    app = App()
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            # Windows gives a pipe the ANSI code page, where every agent and git expect UTF-8.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = _dispatch(app, arguments)
        sys.stdout.flush()
        app.flush_notes()
    except BrokenPipeError:
        return _reader_left()
    except (KeyboardInterrupt, click.Abort):
        app.tell("interrupted")
        return 130
    except Exception as caught:
        error = _expected(caught, app)
        if app.json or "--json" in arguments:
            app.tell(json.dumps(error.to_json()))
        else:
            app.flush_notes()
            app.tell(f"{click.style('error:', fg='red', bold=True)} {one_line(error.message)}")
            if error.hint:
                app.tell(f"{click.style('hint:', fg='cyan')} {one_line(error.hint)}")
        return error.exit_code
    finally:
        if app.opened:
            app.opened.close()
    return status


def _dispatch(app: App, arguments: Sequence[str]) -> int:
    if Environment.of_process().get("_MEMKIT_COMPLETE"):
        root.main(arguments, "memkit")
    color = False if Environment.of_process().get("NO_COLOR") else None
    try:
        with root.make_context("memkit", list(arguments), obj=app, color=color) as context:
            root.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    return 0


def _expected(error: Exception, app: App) -> MemkitError:
    import sqlite3

    if isinstance(error, MemkitError):
        return error
    if isinstance(error, click.ClickException):
        context = getattr(error, "ctx", None)
        message = error.format_message().rstrip(".")
        hint = f"see: {context.command_path if context else 'memkit'} --help"
        return InvalidInput(message[:1].lower() + message[1:], hint=hint)
    if isinstance(error, OSError):
        from memkit.repo.files import disk_error

        return disk_error(error)
    if isinstance(error, sqlite3.OperationalError):
        return StateError(
            f"the index failed: {error}", hint="it is safe to delete .git/memkit/index-*"
        )
    return _bug(error)


def _bug(error: Exception) -> MemkitError:
    import tempfile
    import traceback

    hint = None
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile("w", prefix="memkit-", suffix=".log", delete=False) as log,
    ):
        traceback.print_exception(error, file=log)
        hint = f"please report it, with {log.name}"
    return MemkitError(f"a bug in memkit: {type(error).__name__}: {error}", hint=hint)


def _reader_left() -> int:
    # Python would complain again when it flushes at exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
