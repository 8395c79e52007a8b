from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import click

from memkit.cli.app import App, NotConfirmed
from memkit.cli.asking import answer_in, asking_options, confirming, show_request
from memkit.cli.options import Command
from memkit.learn.daily import CAP, learn_daily
from memkit.model.errors import InvalidInput
from memkit.model.text import counted, one_line

if TYPE_CHECKING:
    from memkit.learn.run import Learned


@click.command("learn", cls=Command)
@click.argument("path", required=False)
@click.option("--reviews", is_flag=True, help="Read maintainers' comments on merged pull requests.")
@click.option("--since", metavar="WHEN", help="Only from a date, or a span such as 30d.")
@click.option("--dry-run", is_flag=True, help="Show what would be proposed, with its evidence.")
@asking_options
@click.option("--size", type=int, metavar="N", help="Put at most N characters in a request.")
@click.option("--here", is_flag=True, help="Write into the team's folder, for a pull request.")
@click.option("--daily", metavar="CLIENT", help="Have it read new turns once a day; or off.")
@click.option("--cap", type=int, metavar="N", help=f"With --daily, the tokens a day ({CAP:,}).")
@click.pass_obj
def command(app: App, /, daily: str | None, cap: int | None, **options: Any) -> None:
    """Propose rules and lessons from past work.

    \b
      memkit learn --with claude-code
      memkit learn AGENTS.md --with codex
      memkit learn --reviews --request

    A model reads what you typed to your agents, and finds what should last. PATH is a transcript,
    a folder of them, an instruction file, or saved reviews; by default, the clients' own folders.
    Nothing is sent unasked. Without a model, it finds only the commands that fail again and again,
    and what you told agents to remember, always do or never do.
    """
    from memkit.learn.run import learn
    from memkit.upkeep.own_agent import usual_client

    options = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    if daily or cap is not None:
        if options or not daily:
            raise InvalidInput("--daily goes with --cap, and with no other option")
        set_daily(app, None if daily == "off" else daily, CAP if cap is None else cap)
        return
    has_model = bool(options.keys() & {"client", "request", "answer"})
    with app.writing(dry_run="dry_run" in options) as store:
        options["answer"] = answer_in(store, options.get("answer"))

        def run(**more: Any) -> "Learned":
            with ExitStack() as bar:

                def confirm(question: str) -> None:
                    bar.close()
                    confirming(app)(question)

                progress = bar.enter_context(app.progress("Reading"))
                return learn(store, **options, **more, confirm=confirm, progress=progress)

        learned = None
        may_offer = app.interactive and not (has_model or app.yes or store.is_agent)
        if may_offer and "dry_run" not in options and (client := usual_client(store.environment)):
            with suppress(NotConfirmed):
                learned = run(client=client)
        learned = learned or run()
    if "request" in options:
        show_request(app, learned.request)
        if learned.unread:
            app.note(_left(learned, "answer this request, and then get the next"))
        return
    app.show(learned.to_json(), lambda: "\n".join(_lines(learned)))
    if learned.unread and learned.read:
        app.note(_left(learned, "run it again to go on"))
    elif learned.unread and not has_model:
        app.note(
            "most corrections are made in passing, and only a model finds those; to have one read "
            f"your {counted(learned.unread, 'turn')}: memkit learn --with CLIENT"
        )


def set_daily(app: App, client: str | None, cap: int) -> None:
    learn_daily(app.open(create=True), client, cap)
    text = f"{client} will read your new turns once a day, up to {cap:,} tokens, on your account"
    app.show(
        {"client": client, "cap": client and cap},
        f"{text}\nTo end that: memkit learn --daily off" if client else "Daily learning is off",
    )


def _left(learned: "Learned", advice: str) -> str:
    return f"{learned.unread:,} more did not fit; {advice}"


def _lines(learned: "Learned") -> Iterator[str]:
    entries, sources = (
        counted(len(learned.entries), "entry"),
        counted(learned.sessions, learned.source),
    )
    if not learned.entries:
        yield "Nothing new to learn" + f" from {sources}" * (
            learned.source == "session" or learned.read > 0
        )
    else:
        done = "Would propose" if learned.dry_run else "Wrote" if learned.files else "Proposed"
        yield click.style(f"{done} {entries} from {sources}", bold=True)
    for one in learned.entries:
        about = [one.kind, one.project]
        about += [counted(one.sessions, learned.source)] if learned.source != "file" else []
        about += [counted(len(checks), "check")] if (checks := one.trigger.get("checks")) else []
        remark = click.style(one_line(f"({', '.join(about)})"), dim=True)
        yield f"  {one_line(one.title)} {remark}"
        if learned.dry_run:
            yield from (f"      {one_line(line)}" for line in (one.lesson, *one.evidence) if line)
    if learned.left_out:
        later = "" if learned.read else ", for a run after you have decided on these"
        yield f"  and {learned.left_out:,} more{later}"
    if learned.dropped:
        yield click.style("Not taken from the answer", bold=True)
        yield from (f"  {one_line(one.title, 100)}: {one_line(one.why)}" for one in learned.dropped)
    if learned.seen:
        done = "would be counted" if learned.dry_run else "counted"
        yield click.style(f"In memory already, and {done} as seen again", bold=True)
        for entry in learned.seen:
            yield f"  {click.style(entry.id, fg='yellow')}  {one_line(entry.title)}"
    if learned.spent:
        yield f"It took {learned.spent}"
    if learned.files:
        yield "They are in .memkit/; commit them, and they hold once they are merged"
    if learned.proposal:
        yield f"They wait in proposal {learned.proposal}; decide with: memkit review"
