"""Listing, renaming and merging projects."""

from collections import Counter
from typing import Any, NamedTuple, Unpack

from memkit.index.catalog import Filter
from memkit.model.change import WriteOptions, Written
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.files.project import Project, render_project
from memkit.model.ids import derived_id
from memkit.model.names import GLOBAL, did_you_mean, project_name
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import hidden_projects
from memkit.write.pipeline import transaction
from memkit.write.transaction import Transaction

_EVERYTHING = Filter(areas=["memory", "work"], archived=None)


class ProjectSummary(NamedTuple):
    name: str
    entries: int
    aliases: tuple[str, ...]
    remotes: tuple[str, ...]
    current: bool

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def list_projects(store: StoreHandle) -> list[ProjectSummary]:
    view = View(store)
    counts: Counter[str] = Counter()
    for (name,), count in view.tally(Filter(), "project").items():
        counts[view.projects.canonical(name)] += count
    current = view.project.name
    names = _known(view) - set(hidden_projects(view))
    records = (view.projects.named(name) or Project("", name) for name in sorted(names))
    return [
        ProjectSummary(r.name, counts[r.name], r.aliases, r.remotes, r.name == current)
        for r in records
    ]


def rename_project(
    store: StoreHandle, old: str, new: str, **options: Unpack[WriteOptions]
) -> Written:
    """Give a project another name. The old one stays as an alias."""
    with transaction(store, "project", **options) as tx:
        record, name = _record(tx.view, old), project_name(new)
        if name == GLOBAL or (tx.view.projects.canonical(name) in _known(tx.view) - {record.name}):
            raise InvalidInput(
                f"{name} is taken", hint=f"join the two with: memkit project merge {old} {name}"
            )
        _gather(tx, record._replace(name=name).absorbing(record))
        tx.subject = f"Rename project {record.name} to {name}"
    return tx.result


def merge_projects(
    store: StoreHandle, source: str, into: str, **options: Unpack[WriteOptions]
) -> Written:
    """Make two projects one, under the second one's name."""
    with transaction(store, "project", **options) as tx:
        gone, kept = _record(tx.view, source), _record(tx.view, into)
        if gone == kept:
            raise InvalidInput(f"{source} and {into} are one project already")
        for name in sorted(_jobs(tx.view, gone) & _jobs(tx.view, kept)):
            store.note(
                "caution",
                f"both have a job {name}, of which only the later one is listed now",
                f"see both with: memkit list --kind job --project {kept.name}",
            )
        tx.put(gone.path, None)
        _gather(tx, kept.absorbing(gone))
        tx.subject = f"Merge project {gone.name} into {kept.name}"
    return tx.result


def _jobs(view: View, record: Project) -> set[str]:
    return {job.title for job in view.select(Filter(["work"], record.names, kinds=["job"]))}


def _known(view: View) -> set[str]:
    used = (view.projects.canonical(name) for (name,) in view.tally(_EVERYTHING, "project"))
    return {*used, *(record.name for record in view.projects.records)}


def _record(view: View, text: str) -> Project:
    name = view.projects.canonical(project_name(text))
    if name == GLOBAL:
        raise InvalidInput(
            "global is not a project of its own",
            hint="move an entry with: memkit edit --set project=NAME",
        )
    if name not in _known(view):
        guess = did_you_mean(name, _known(view))
        raise NotFound(
            f"no project is called {name}{guess}",
            hint="see them with: memkit project list",
        )
    return view.projects.named(name) or Project(derived_id("project", name), name)


def _gather(tx: Transaction, record: Project) -> None:
    tx.put(record.path, render_project(record, tx.read(record.path)))
    if record.aliases:
        for entry in tx.view.select(_EVERYTHING._replace(projects=record.aliases)):
            tx.update(entry, {"project": record.name}, dated=False)
