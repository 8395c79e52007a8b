import click

from memkit.cli.app import App
from memkit.cli.options import Command


@click.command("hook", cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="EVENT")
@click.option("--client", metavar="AGENT", help="As setup names it; claude-code by default.")
@click.option("--via", metavar="NAME", help="Names these hooks, to tell them from another set.")
@click.pass_obj
def command(app: App, /, words: list[str], client: str | None, via: str | None) -> None:
    """Answer an agent's hook; setup installs these.

    \b
      echo '{"session_id": "s1", "cwd": "."}' | memkit hook session-start

    EVENT is session-start, prompt, before-tool, tool, tool-failed, subagent-start, stop,
    pre-compact or session-end. It reads the client's JSON from standard input and always exits 0;
    `memkit doctor` shows what went wrong.
    """
    from memkit.agents.hooks.main import run_hook

    given = {"client": client, "store": app.path, "project": app.project}
    given |= {"actor": app.actor, "session": app.session, "via": via}
    run_hook(
        [
            *words,
            *(["--team"] if app.team else []),
            *(f"--{name}={value}" for name, value in given.items() if value),
        ]
    )
