"""Checking a store, and mending what is safe to mend."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Unpack, cast

from memkit.git.locate import checkout_around, checkout_at
from memkit.git.refs import resolve
from memkit.git.runner import Git
from memkit.index.catalog import storable
from memkit.memory.hand_edits import normalise, restore_emptied
from memkit.model.change import WriteOptions, Written
from memkit.model.errors import BadFile, NoStore
from memkit.model.files.validate import validate_file
from memkit.model.layout import SETTINGS_PATH, area_of
from memkit.model.text import counted
from memkit.queries.unsaved import scan_checkout
from memkit.repo.checkout import read_working_file
from memkit.repo.repository import repository_at
from memkit.store import Store
from memkit.team.checking import check_folder
from memkit.upkeep.inspection import Fault, Inspection, Problem
from memkit.upkeep.repair import repair
from memkit.view import View
from memkit.view.teams.joined import joined_problems


class CheckReport(NamedTuple):
    """The result of checking a store.

    `problems` are what is wrong now. `fixed` is what `written` mends.
    """

    commit: str
    entries: int
    problems: list[Problem]
    fixed: tuple[Problem, ...] = ()
    written: Written | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": not self.problems,
            "checked": self.commit,
            "entries": self.entries,
            "problems": [problem.to_json() for problem in self.problems],
            "fixed": [problem.to_json() for problem in self.fixed],
            "commit": self.written and self.written.commit,
            "proposal": self.written and self.written.proposal,
        }


def check(store: Store) -> CheckReport:
    """What is wrong with `main`, with the checked-out commit, and with unsaved edits."""
    view = View(store)
    main = Inspection(store.git, store.repository.main())
    problems = [p._replace(fixable=False) if p.path in view.unsigned else p for p in main.problems]
    said = {problem.message for problem in problems}
    for path, message in [*view.problems_by_path(), *joined_problems(view)]:
        if message not in said:
            problems.append(Problem("not_served", path, message))
    head = resolve(store.git, "HEAD")
    if head and head != main.commit:
        store.note("caution", f"checked main, and also {head[:8]}, which is checked out")
        others = Inspection(store.git, head).problems
        problems += [p._replace(fixable=False) for p in others if p.message not in said]
    problems += _unsaved(store, said)
    return CheckReport(main.commit, len(main.entries), problems)


def fix(store: Store, *, dry_run: bool = False, **options: Unpack[WriteOptions]) -> CheckReport:
    """Mend what is safe to mend in one commit, and check again. `redact` takes secrets out too."""
    with store.writing():
        emptied = scan_checkout(store).emptied
        if emptied and not dry_run:
            restore_emptied(store, emptied)
        with store.transaction("fix", **options) as tx:
            inspection = Inspection(store.git, store.repository.main())
            redacts = options.get("redact", False)
            fixed = tuple(
                p
                for p in inspection.problems
                if (p.fixable or (redacts and p.fault == "secret"))
                and p.path not in tx.view.unsigned
            )
            if not dry_run:
                repair(tx, inspection)
            tx.subject = f"Fix {counted(len(fixed), 'problem')} that check found"
        after = check(store)
    if tx.result.commit and not tx.result.proposal:
        fixed = tuple(problem for problem in fixed if problem not in after.problems)
    fixed += tuple(map(_emptied, emptied))
    return after._replace(fixed=fixed, written=None if dry_run else tx.result)


def clone_without_main(path: Path, *, exact: bool) -> Path | None:
    """The checkout of a store that lacks `main`, as a git host's CI makes for a pull request."""
    checkout = checkout_at(path) if exact else checkout_around(path)
    if checkout and (checkout.root / SETTINGS_PATH).is_file() and not repository_at(checkout.root):
        return checkout.root
    return None


def check_clone(root: Path) -> CheckReport:
    """Check the commit that is checked out in a folder, which needs no `main`."""
    git = Git(root)
    head = resolve(git, "HEAD")
    if head is None:
        raise NoStore(f"{root} has no commit to check")
    inspection = Inspection(git, head)
    problems = [problem._replace(fixable=False) for problem in inspection.problems]
    return CheckReport(head, len(inspection.entries), problems)


def check_team_folder(folder: Path) -> CheckReport:
    """Check the team's folder of the project around a folder, as it is in the work tree."""
    checkout = checkout_around(folder)
    root = checkout.root if checkout else folder
    entries, found = check_folder(root)
    problems = [
        Problem(cast("Fault", f), storable(path), storable(said)) for f, path, said in found
    ]
    return CheckReport(resolve(Git(root), "HEAD") or "", entries, problems)


def _emptied(path: str) -> Problem:
    name = storable(path)
    return Problem("emptied", name, f"{name}: the file is empty, but git has its text", True)


def _unsaved(store: Store, said: set[str]) -> Iterator[Problem]:
    """Emptied files, and hand edits that `save` would refuse."""
    edited, emptied = scan_checkout(store)
    yield from map(_emptied, emptied)
    edited = [path for path in edited if area_of(path) != "other"]
    if edited:
        store.note(
            "unsaved",
            f"unsaved edits in {counted(len(edited), 'file')}",
            "keep them with: memkit save",
        )
    for path in edited:
        try:
            if data := read_working_file(store.path, path):
                validate_file(path, normalise(path, data, None))
        except BadFile as error:
            if error.message not in said:
                yield Problem("unreadable", path, f"{error.message} (not saved yet)")
