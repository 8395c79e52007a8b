import click

from memkit.cli.app import App
from memkit.cli.asking import answer_in
from memkit.cli.options import Command, text_argument
from memkit.recall.explain import why


@click.command("why", cls=Command)
@click.argument("ref", required=False)
@click.option("--prompt", metavar="TEXT", help="Try a prompt.")
@click.option("--command", "line", metavar="LINE", help="Try a shell command; it is not run.")
@click.option("--path", metavar="FILE", help="Try writing a file.")
@click.option(
    "--text", metavar="TEXT", help="Try adding this to that file; - reads standard input."
)
@click.option(
    "--diff", metavar="FILE", help="Try a change, as git diff prints it; - reads standard input."
)
@click.option("--message", metavar="TEXT", help="Try a commit's message.")
@click.option("--error", metavar="TEXT", help="Try a failure's output; - reads standard input.")
@click.pass_obj
def command(
    app: App,
    ref: str | None,
    prompt: str | None,
    line: str | None,
    path: str | None,
    error: str | None,
    text: str | None,
    diff: str | None,
    message: str | None,
) -> None:
    """Say when an entry comes up, what a rule stops, and how it was used.

    \b
      memkit why "No forced pushes"
      memkit why --command "git push --force origin main"
      memkit why --path src/app.py --text "print(x)"
      git diff | memkit why --diff -
      memkit why REF --prompt "clean up the old results"
    """
    found = why(
        app.store,
        ref,
        prompt=prompt,
        command=line,
        path=path,
        error=text_argument(error),
        text=text_argument(text),
        diff=answer_in(app.store, diff),
        message=message,
    )
    app.show(found, "\n".join(found.lines()))
