"""The index's tables of commits."""

from memkit.index import log_tables
from memkit.view import View


def with_history(view: View) -> View:
    """The snapshot, with the tables of history brought up to it."""
    index, repository = view.index, view.repository

    def catch_up() -> None:
        log_tables.catch_up(index, repository.git, repository.main())

    if view.query(lambda _: index.metadata("log")) != view.commit:
        view.query(lambda _: index.change(catch_up))
    return view


def imported_since(view: View, time: str) -> list[str]:
    """Their ids. An import keeps the source's dates, so only the log knows when it came."""
    return with_history(view).query(lambda db: log_tables.touched_by(db, "import", time))
