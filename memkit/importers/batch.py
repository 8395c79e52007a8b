"""Giving what was read its project, ids and links, and handing it to the plan."""

import posixpath
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from memkit.importers.content import fields_hash
from memkit.importers.copying import Copier
from memkit.importers.files import key_of
from memkit.importers.items import Copy, ImportedCost, Item, Record, Skip, Source
from memkit.importers.origins import Origins
from memkit.importers.places import place_for
from memkit.importers.planning import ImportPlan
from memkit.importers.report import Outcome
from memkit.model.errors import InvalidInput, Refused
from memkit.model.guards.secrets import redact
from memkit.model.ids import derived_id, text_hash
from memkit.model.text import counted
from memkit.view.opt_out import MARKER, OptedOut, opt_out_reason
from memkit.view.project import CurrentProject
from memkit.write.transaction import Transaction

# A header has a size limit, and an index note may link to thousands. The body keeps them all.
_MOST = 200


class RecordLinks:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    def keys(self, record: Record, targets: Iterable[str]) -> list[str]:
        """The keys of the records that targets name. One that names none, or two, is left."""
        found = (self._find(record, target.strip()) for target in targets)
        return [key for key in dict.fromkeys(found) if key and key != record.key][:_MOST]

    def _find(self, record: Record, target: str) -> str | None:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(record.key), target))
        paths, names = self._tables
        return paths.get(_plain(beside)) or paths.get(_plain(target)) or names.get(_plain(target))

    @cached_property
    def _tables(self) -> tuple[dict[str, str], dict[str, str | None]]:
        paths = {_plain(record.key): record.key for record in self._records}
        names: dict[str, str | None] = {}
        for record in self._records:
            aliases = record.fields.get("aliases")
            others = [record.fields.get("permalink"), *(aliases if type(aliases) is list else ())]
            for name in filter(
                None, (posixpath.basename(record.key), record.fields["title"], *others)
            ):
                plain = _plain(str(name))
                names[plain] = record.key if names.get(plain, record.key) == record.key else None
        return paths, names


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().removesuffix(".md").lstrip("/")


class ImportBatch:
    """One import's sources. `projects` are those that its records go to.

    `came_from` has the origin of each outcome so far, or its file if only a few were chosen.
    """

    def __init__(
        self, probe: Transaction, *, name: str | None, overwrite: bool, restore: bool
    ) -> None:
        self.plan = ImportPlan(probe, overwrite=overwrite, restore=restore)
        self.origins = Origins(probe.view, self.plan.waiting)
        self.projects: dict[str, None] = {}
        self._places: list[CurrentProject] = []
        self.came_from: list[str] = []
        self._probe = probe
        self._name = name
        self._refusals: dict[str, str | None] = {}

    @property
    def places(self) -> list[CurrentProject]:
        return [place for place in self._places if place.name in self.projects]

    def add(self, source: Source, items: deque[Item]) -> Iterator[Outcome]:
        """Plan a source's items. Each is taken off as it is done, to make room for its entry."""
        place = place_for(self._probe.view, source)
        _refuse_marked(place)
        self._places.append(place)
        origin, ids = self._identify(source, items, place)
        is_few = not source.is_whole and len(source.files) <= 3
        while items:
            item = items.popleft()
            try:
                if isinstance(item, Record):
                    outcome = self._record(item, ids[item.key], place, origin)
                else:
                    outcome = self._other(item, ids, place)
            except (InvalidInput, Refused) as error:
                cause = getattr(error, "cause", error.message)
                outcome = Outcome(item.key, "skipped", reason=cause, failed=True)
            self.came_from.append(_file_of(item, source) if is_few else origin)
            yield outcome

    def _identify(
        self, source: Source, items: deque[Item], place: CurrentProject
    ) -> tuple[str, dict[str, str]]:
        """A source's origin and the id of each record. Links are filled in on the way."""
        records = [item for item in items if isinstance(item, Record)]
        if not records:
            return source.format.name, {}
        hashes = {record.key: text_hash(record.fields, record.body) for record in records}
        origin = self.origins.choose(source, place.name, hashes, self._name)
        ids = {record.key: self._id(record, place, origin) for record in records}
        links = RecordLinks(records)
        for record in records:
            _link(record, links, ids)
        gone = self.origins.known(place.name).get(origin, {}).keys() - {i.key for i in items}
        named = set(source.files)
        if gone := {key for key in gone if source.is_whole or key.partition("#")[0] in named}:
            self._probe.store.note(
                "caution", f"kept, though no longer in {origin}: {_some(sorted(gone))}"
            )
        return origin, ids

    def _record(self, record: Record, id_: str, place: CurrentProject, origin: str) -> Outcome:
        project = self._project(record, place)
        self._admit(project)
        fields = {"kind": "note", **record.fields, "id": id_, "project": project}
        fields["source"] = {
            "origin": origin,
            "record": record.key,
            "hash": text_hash(fields, record.body),
            "fields": fields_hash(fields),
        }
        return self.plan.add(record._replace(fields=fields))

    def _other(
        self, item: ImportedCost | Copy | Skip, ids: dict[str, str], place: CurrentProject
    ) -> Outcome:
        if isinstance(item, Skip):
            return Outcome(item.key, "skipped", reason=item.reason, failed=item.failed)
        if isinstance(item, Copy):
            return self._copier.add(item)
        self._admit(place.name)
        row = item.row | {"project": place.name, "session": ids.get(item.session or "")}
        return self.plan.add_cost(item._replace(row=row))

    def _project(self, record: Record, place: CurrentProject) -> str:
        own = record.fields.get("project")
        return self._probe.view.projects.canonical(own) if own else place.name

    def _id(self, record: Record, place: CurrentProject, origin: str) -> str:
        """Derived from the project's name, or from the one it had when this was first imported."""
        project = self._project(record, place)
        names = self._probe.view.projects.names_of(project)
        ids = [_derived(record, name, origin) for name in names]
        return next(filter(self.plan.knows, ids), ids[0]) if len(ids) > 1 else ids[0]

    def _admit(self, project: str) -> None:
        if project not in self._refusals:
            self._refusals[project] = opt_out_reason(self._probe.view, [project])
        if where := self._refusals[project]:
            raise Refused(f"opt-out engaged {where}")
        self.projects[project] = None

    @cached_property
    def _copier(self) -> Copier:
        return Copier(self.plan)


def _derived(record: Record, project: str, origin: str) -> str:
    if record.fields.get("kind") == "job":
        from memkit.work.records import job_id

        return job_id(project, record.fields["title"])
    return derived_id("import", project, origin, record.key)


def _file_of(item: Item, source: Source) -> str:
    """The file that an item's key starts with. A source of one file may have keys of its own."""
    names = [key_of(name) for name in source.files]
    return redact(next((name for name in names if item.key.startswith(name)), names[0]))


def _link(record: Record, links: RecordLinks, ids: dict[str, str]) -> None:
    for name, targets in (("related", record.related), ("supersedes", record.supersedes)):
        if targets and (keys := links.keys(record, targets)):
            record.fields[name] = [ids[key] for key in keys]


def _refuse_marked(place: CurrentProject) -> None:
    if place.root and (place.root / MARKER).exists():
        raise OptedOut(
            f"opt-out engaged in {place.root}", hint="to record again: memkit opt-out --undo"
        )


def _some(keys: Sequence[str]) -> str:
    return ", ".join(keys[:3]) + (
        f" and {counted(len(keys) - 3, 'other')}" if len(keys) > 3 else ""
    )
