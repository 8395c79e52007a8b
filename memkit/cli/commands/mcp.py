import sys

import click

from memkit.agents.mcp.opening import open_connection
from memkit.cli.app import App
from memkit.cli.options import Command


@click.command("mcp", cls=Command)
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
@click.pass_obj
def command(app: App, /, read_only: bool) -> None:
    """Serve memory to an agent over MCP.

    \b
      memkit mcp --read-only

    An agent's client starts this and speaks to it on standard input and output; `memkit setup`
    arranges that. It always acts as an agent, and has no tool to approve.

    Restart it after changing git's user.name or user.email. When its input closes, it answers the
    calls under way and stops.
    """
    if app.interactive:
        app.tell("Waiting for an MCP client on standard input; Ctrl-C stops.")
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    if opening := open_connection(source, sink, read_only=read_only):
        from memkit.agents.mcp.server import MemoryServer
        from memkit.agents.mcp.stdio import serve

        server = MemoryServer(
            app.path,
            project=app.project,
            actor=app.actor,
            session=app.session,
            read_only=read_only,
            team=app.team,
        )
        serve(server, opening, source, sink)
