import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.text import one_line


@click.command("opt-out", cls=Command)
@click.option(
    "--here", is_flag=True, help="Only for this project, by a .memkit-opt-out file in it."
)
@click.option("--undo", is_flag=True, help="Record again.")
@click.pass_obj
def command(app: App, here: bool, undo: bool) -> None:
    """Stop recording, on this machine or in a project.

    Every write but a removal is then refused, and reads go on working. With --project NAME it
    holds for that project on this machine, and leaves no file in it.

    \b
      memkit opt-out --here
      memkit opt-out --here --undo
    """
    from memkit.memory.opt_out import opt_in, opt_out

    if undo:
        places = opt_in(app.store, here=here)
        text = f"Opt-out lifted {' and '.join(places)}" if places else "Nothing changed"
    else:
        places = [opt_out(app.open(create=True), here=here)]
        text = f"Opt-out engaged {places[0]}: nothing is recorded until you run it with --undo"
    app.show({"engaged": not undo, "where": places}, one_line(text))
