"""Project records that two machines made apart: one repository twice, or two under one name."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import combinations

from memkit.git.objects import changes_between, diff_trees, read_deltas
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import BadFile
from memkit.model.ids import derived_id
from memkit.model.layout import area_of
from memkit.model.ledger import Row, parse_ledger, render_ledger
from memkit.model.project import Project, parse_project, render_project
from memkit.sync.merge_context import MergeContext

Renames = Mapping[str, str]


def rename_clashing_projects(
    context: MergeContext, base: str | None, local: str
) -> tuple[str, Renames]:
    """The local side, with another name for each project whose name the remote gave to another.

    This comes before the merge, since afterwards nothing tells whose entries are whose.
    """
    if not diff_trees(context.git, base, local, ["projects/"]):
        return local, {}
    mine, theirs = _records(context, local), _records(context, str(context.remote))
    shared = {(r.key, name) for r in _records(context, base) for name in r.names} if base else set()
    renames: dict[str, str] = {}
    changes = []
    for record, text in mine.items():
        strangers = (r for r in theirs if r.key != record.key and _are_apart(r, record))
        taken = {name for r in strangers for name in r.names if (record.key, name) not in shared}
        if clashing := taken.intersection(record.names):
            name = f"{record.name[:50]}-{record.key[:4]}" if record.name in taken else record.name
            renames |= dict.fromkeys(clashing, name)
            aliases = tuple(alias for alias in record.aliases if alias not in taken)
            renamed = render_project(record._replace(name=name, aliases=aliases), text)
            changes.append(FileChange(record.path, text, renamed.encode()))
            context.notices.append(
                f"another machine calls a different repository {min(clashing)}, so this one's is "
                f"now {name}; if they are one: memkit project merge {name} {min(clashing)}"
            )
    if renames:
        changes += with_renames(changes_between(context.git, base, local), renames)
    return context.changed(local, changes), renames


def with_renames(changes: Iterable[FileChange], renames: Renames) -> list[FileChange]:
    """The further changes that put what these changes added under the new names."""
    further = []
    changes = list(changes)
    earlier = {(entry.id, entry.project) for c in changes if (entry := try_entry(c.path, c.old))}
    added = [
        (change, entry, renames[entry.project])
        for change in changes
        if area_of(change.path) in ("memory", "work")
        and (entry := try_entry(change.path, change.new))
        and entry.project in renames
        and (entry.id, entry.project) not in earlier
    ]
    ids = {entry.id: _id_under(entry, name) for _, entry, name in added}
    for (path, _, new), entry, name in added:
        moved = _path_under(entry, name).replace(entry.id, ids[entry.id])
        links = {
            field: [ids.get(id_, id_) for id_ in entry.texts(field)] or None
            for field in ("related", "supersedes")
        }
        text = revise(entry, {"id": ids[entry.id], "project": name, **links}, path=moved).text
        further += [FileChange(path, new, None), FileChange(moved, None, text.encode())]
    for path, _, new in changes:
        if area_of(path) == "costs" and new:
            with suppress(BadFile):
                rows = parse_ledger(path, new)
                if any(row["project"] in renames for row in rows):
                    rows = [_row_under(row, renames, ids) for row in rows]
                    further.append(FileChange(path, new, render_ledger(rows).encode()))
    return further


def _path_under(entry: Entry, project: str) -> str:
    area = area_of(entry.path)
    return entry.path.replace(f"{area}/{entry.project}/", f"{area}/{project}/", 1)


def _id_under(entry: Entry, project: str) -> str:
    """An id that came from the old name follows, or the namesake's entry would merge with this."""
    found = entry.fields.get("source")
    source = found if isinstance(found, dict) else {}

    def derived(name: str) -> list[str]:
        return [
            derived_id("path", _path_under(entry, name)),
            derived_id("job", name, entry.title),
            derived_id("import", name, str(source.get("origin")), str(source.get("record"))),
        ]

    return dict(zip(derived(entry.project), derived(project), strict=True)).get(entry.id, entry.id)


def _row_under(row: Row, renames: Renames, ids: Mapping[str, str]) -> Row:
    names = {"project": renames, "session": ids}
    return row | {key: new[row[key]] for key, new in names.items() if row.get(key) in new}


def join_duplicate_records(context: MergeContext, main: str) -> dict[str, bytes | None]:
    """The files that make records of one repository one. The remote's name holds."""
    texts = _records(context, main)
    if not any(one.matches(other) for one, other in combinations(texts, 2)):
        return {}
    first = {record.key for record in _records(context, context.remote or main)}
    kept: dict[Project, Project] = {}
    files: dict[str, bytes | None] = {}
    for record in sorted(texts, key=lambda record: (record.key not in first, record)):
        twin = next((start for start, grown in kept.items() if grown.matches(record)), None)
        if twin is None:
            kept[record] = record
            continue
        kept[twin] = kept[twin].absorbing(record)
        files |= {record.path: None, twin.path: render_project(kept[twin], texts[twin]).encode()}
        if record.name != twin.name:
            context.notices.append(f"project {record.name} is {twin.name}, and now an alias of it")
    return files


def _are_apart(one: Project, other: Project) -> bool:
    """A record that knows of no repository is only a name, which people share on purpose."""
    return all(record.remotes or record.roots for record in (one, other)) and not one.matches(other)


def _records(context: MergeContext, commit: str) -> dict[Project, bytes]:
    records = {}
    for path, _, text in read_deltas(
        context.git, diff_trees(context.git, None, commit, ["projects/"])
    ):
        if text and area_of(path) == "projects":
            with suppress(BadFile):  # The snapshot reports it.
                records[parse_project(path, text)] = text
    return records
