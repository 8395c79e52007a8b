from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.costs import report_csv, report_view
from memkit.cli.entries import show_written
from memkit.cli.options import COMMON, Group, secret_options
from memkit.model.errors import InvalidInput
from memkit.model.text import counted, one_line
from memkit.work.costs.budgets import budgets, check_budgets, note_budgets
from memkit.work.costs.report import cost_of, cost_report


class Costs(Group):
    """Whatever is not one of its commands is for `show`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {name for option in COMMON if not option.is_flag for name in option.opts}
        flags = {name for option in COMMON for name in option.opts} - valued
        at = 0
        while at < len(args) and args[at].partition("=")[0] in valued | flags:
            at += 1 + (args[at] in valued)
        is_own = args[at:] and args[at] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if is_own else ["show", *args])


@click.group("cost", cls=Costs, subcommand_metavar="[REF | COMMAND]")
def command() -> None:
    """Record and report tokens and dollars.

    \b
      memkit cost import            read the agents' transcripts
      memkit cost [REF]             one session or job; by default the latest session
      memkit cost --by month        or day, project, job, model, session
      memkit cost --by day --since 30d --csv
      memkit cost --check           exit 3 if a budget is or may be exceeded
    """


@command.command()
@click.argument("ref", required=False)
@click.option("--by", metavar="WHAT", help="day, month, project, job, model or session.")
@click.option("--since", metavar="WHEN", help="Only from a date, or a span such as 7d.")
@click.option("--csv", is_flag=True, help="Print CSV.")
@click.option("--check", is_flag=True, help="Exit 3 if a budget is or may be exceeded.")
@click.pass_obj
def show(
    app: App, ref: str | None, by: str | None, since: str | None, csv: bool, check: bool
) -> None:
    """Report costs; the word `show` can be left out."""
    if csv and app.json:
        raise InvalidInput("give either --csv or --json")
    if check and not (ref or by or csv):
        found = budgets(app.store)
        # The error gives the others.
        text = "\n".join(one_line(str(budget)) for budget in found if budget.is_kept)
        unset = "No budget applies. Set one with: memkit config budgets.day 20"
        app.show(found, text if found else unset)
        check_budgets(app.store)
        return
    if ref is None and (by or since):
        report = cost_report(app.store, by or "day", since=since)
    else:
        report = cost_of(app.store, ref, by=by, since=since)
    if csv:
        click.echo(report_csv(report))
    else:
        app.show(report, report_view(report))
    (check_budgets if check else note_budgets)(app.store)


@command.command()
@click.option("--input", default=0, metavar="N", help="Input tokens, without the cache.")
@click.option("--output", default=0, metavar="N", help="Output tokens.")
@click.option("--cache-read", default=0, metavar="N", help="Tokens read from the cache.")
@click.option("--cache-write", default=0, metavar="N", help="Tokens written to the cache.")
@click.option("--turns", default=0, metavar="N", help="Calls of the model.")
@click.option("--model", metavar="NAME", help="The model, whose price is then looked up.")
@click.option("--usd", type=float, metavar="N", help="Dollars, if known.")
@click.option("--note", metavar="TEXT", help="What it was for.")
@secret_options
@click.pass_obj
def add(app: App, /, **options: Any) -> None:
    """Record usage in the open session.

    \b
      memkit cost add --model claude-haiku-4-5 --input 12000 --output 900
    """
    from memkit.work.costs.add import add_cost

    written, cost = add_cost(app.open(create=True), **options)
    show_written(app, written, f"Recorded {counted(cost.tokens, 'token')}: {cost.dollars}")


@command.command("import")
@click.argument("path", required=False)
@click.pass_obj
def import_(app: App, path: str | None) -> None:
    """Read usage from the agent clients' transcripts.

    PATH is a transcript or a folder; by default, the clients' own folders. Only figures are kept,
    and what was read before counts once.
    """
    from memkit.work.costs.usage import import_costs

    with app.progress("Reading transcripts") as progress:
        read = import_costs(app.open(create=True), path, progress=progress)
    news = f"{counted(read.rows, 'row')} of the ledger written" if read.rows else "nothing changed"
    said = f"{counted(read.files, 'transcript')}, {counted(read.requests, 'new request')}: {news}"
    app.show(read, f"Read {said}")
