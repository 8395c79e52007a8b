"""What every command is given: the common options, the store, and ways to speak and to ask."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from memkit.model.errors import NoStoreYet, Refused
from memkit.model.json_form import as_json
from memkit.model.text import one_line

if TYPE_CHECKING:
    from memkit.store import Store

FOR_A_PERSON = "a person decides this, in a terminal of their own"


class NotConfirmed(Refused):
    code = "not_confirmed"


class App:
    def __init__(self) -> None:
        self.path: str | None = None
        self.project: str | None = None
        self.actor: str | None = None
        self.session: str | None = None
        self.team = False
        self.json = False
        self.yes = False
        self.opened: Store | None = None

    @property
    def store(self) -> "Store":
        return self.open()

    @property
    def interactive(self) -> bool:
        from memkit.view.handle import is_terminal

        return not self.json and is_terminal(sys.stdin) and is_terminal(sys.stderr)

    def open(self, *, create: bool = False) -> "Store":
        """The store. A command that writes something new passes `create` for the default one."""
        if self.opened is None:
            from memkit.store import Store

            self.opened = Store.open(
                self.path,
                actor=self.actor,
                project=self.project,
                session=self.session,
                create=create,
                team=self.team,
            )
            if self.opened.is_agent and not (
                self.path or self.opened.environment.get("MEMKIT_STORE")
            ):
                self._note_store_passed_by(self.opened)
        return self.opened

    @contextmanager
    def writing(self, *, dry_run: bool) -> Iterator["Store"]:
        """The store. A dry run creates none, so on a new machine it gets an empty one."""
        try:
            store = self.open(create=not dry_run)
        except NoStoreYet:
            from tempfile import TemporaryDirectory

            from memkit.store import Store

            with TemporaryDirectory() as folder:
                Store.init(folder).close()
                with Store.open(folder, actor=self.actor, project=self.project) as empty:
                    yield empty
                    for text in empty.take_notes():
                        self.note(text)
        else:
            yield store

    def _note_store_passed_by(self, store: "Store") -> None:
        from memkit.repo.repository import store_around

        if (around := store_around(store.folder)) and around.root != store.path:
            store.note(
                "caution",
                f"{around.root} looks like a store, but no person has run memkit init there; "
                f"this is {store.path}",
            )

    def show(self, data: Any, text: str | Callable[[], str]) -> None:
        """Print a result: `data` with `--json`, else `text`, which must be safe for a terminal."""
        if self.json:
            # Escapes keep control characters away from a terminal.
            click.echo(json.dumps(as_json(data), indent=2, ensure_ascii=sys.stdout.isatty()))
        elif output := text() if callable(text) else text:
            _page(output)

    def tell(self, text: str) -> None:
        """Print what is not a result. It must be safe for a terminal."""
        click.echo(text, err=True)

    def note(self, text: str) -> None:
        self.tell(f"{click.style('note:', fg='yellow')} {one_line(text)}")

    def flush_notes(self) -> None:
        for text in self.opened.take_notes() if self.opened else ():
            self.note(text)

    def confirm(self, question: str, *, given: bool | None = None, flag: str = "--yes") -> None:
        """Return on a yes. Show a preview first: off a terminal, that is all there is."""
        if self.yes if given is None else given:
            return
        if not self.interactive:
            raise NotConfirmed(
                f"nothing changed: with no terminal to ask on, this needs {flag}",
                hint=f"run it again with {flag}",
            )
        if not click.confirm(question, err=True):
            raise NotConfirmed("nothing changed")

    def confirm_approval(self, question: str) -> None:
        """Return on a person's yes. With no terminal this may be an agent that memkit does not
        recognise, so it is told of no other way.
        """
        if not self.interactive:
            raise NotConfirmed("nothing changed: approving needs a terminal", hint=FOR_A_PERSON)
        self.confirm(question, given=False)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """A callback for steps done and steps in all, shown as a bar on a terminal."""
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True)
                bar.start()
                bars.extend([bar, bar.add_task(label)])
            if bars:
                bars[0].update(bars[1], completed=done, total=total)

        try:
            yield advance
        finally:
            if bars:
                bars[0].stop()


def _page(text: str) -> None:
    if sys.stdout.isatty():
        import shutil

        if text.count("\n") >= shutil.get_terminal_size().lines:
            click.echo_via_pager(text)
            return
    click.echo(text)
