import click

from memkit.cli.app import App
from memkit.cli.options import Command


@click.command("hook", cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="EVENT")
@click.option("--client", metavar="AGENT", help="claude-code (default), codex, cursor or gemini.")
@click.pass_obj
def command(app: App, /, words: list[str], client: str | None) -> None:
    """Answer an agent's hook; setup installs these.

    \b
      echo '{"session_id": "s1", "cwd": "."}' | memkit hook session-start

    EVENT is session-start, prompt, tool, stop, pre-compact or session-end. It reads the client's
    JSON from standard input and always exits 0; `memkit doctor` shows what went wrong.
    """
    from memkit.agents.hooks.main import run_hook

    given = {"client": client, "store": app.path, "project": app.project}
    given |= {"actor": app.actor, "session": app.session}
    run_hook([*words, *(f"--{name}={value}" for name, value in given.items() if value)])
