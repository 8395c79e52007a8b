"""Project records that two machines made apart: one repository twice, or two under one name."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from memkit.git.objects import changes_between, diff_trees, read_blobs, read_deltas
from memkit.git.refs import merge_base
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import BadFile
from memkit.model.files.ledger import Row, parse_ledger, render_ledger
from memkit.model.files.project import Project, parse_project, render_project
from memkit.model.ids import derived_id
from memkit.model.layout import area_of, forgotten_path, is_entry_path, size_limit
from memkit.model.policy import Revision, pair_entries
from memkit.sync.merge_context import MergeContext, files_of
from memkit.write.decisions import fork_point
from memkit.write.fingerprint import digests_of


class Renames(NamedTuple):
    """The new names of projects, and the new ids of what `main` gained for them since `base`."""

    base: str | None
    names: Mapping[str, str]
    ids: Mapping[str, str]


def rename_clashing_projects(
    context: MergeContext, base: str | None, local: str
) -> tuple[str, Renames | None]:
    """The local side, with another name for each project whose name the remote gave to another.

    This comes before the merge, since afterwards nothing tells whose entries are whose.
    """
    if not diff_trees(context.git, base, local, ["projects/"]):
        return local, None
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
    if not renames:
        return local, None
    gained = changes_between(context.git, base, local)
    entries = [e for c in gained if c.old is None and (e := try_entry(c.path, c.new))]
    entries += _removed_since(context, base, local)
    ids = {e.id: _id_under(e, renames[e.project]) for e in entries if e.project in renames}
    found = Renames(base, renames, {old: new for old, new in ids.items() if old != new})
    return context.changed(local, [*changes, *_with_renames(context, gained, found)]), found


def renamed_branch(context: MergeContext, renames: Renames, main: str, tip: str) -> str:
    """An unsent branch under the new names and ids. `main` is the merged one."""
    git, subject = context.git, "Sync: follow a project's name"
    fork = merge_base(git, context.local, tip)
    changes = changes_between(git, fork, tip)
    if not any((old := try_entry(c.path, c.old)) and old.id in renames.ids for c in changes):
        further = _with_renames(context, changes, renames)
        return context.commit(subject, files_of(further), [tip]) if further else tip
    # It changes an entry whose old id is now the namesake's, so it must start from the new `main`.
    before, after = (
        context.changed(
            one, _with_renames(context, changes_between(git, renames.base, one), renames)
        )
        for one in (str(fork), tip)
    )
    merged = context.changed(main, context.merge(before, main, after).preferring("theirs"))
    return context.commit(subject, files_of(changes_between(git, tip, merged)), [tip, main])


def _removed_since(context: MergeContext, base: str | None, local: str) -> list[Entry]:
    """The entries that were removed, of which only a marker is left."""
    span = f"{base}..{local}" if base else local
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=D", "--format=")
    found = re.findall(r":\d+ \d+ (\w+) 0+ D\0([^\0]+)", context.git.text("log", *options, span))
    texts = read_blobs(context.git, ((blob, size_limit(path)) for blob, path in found))
    pairs = zip((path for _, path in found), texts, strict=True)
    return [e for path, text in pairs if is_entry_path(path) and (e := try_entry(path, text))]


def _with_renames(
    context: MergeContext, changes: Iterable[FileChange], renames: Renames
) -> list[FileChange]:
    """The further changes that put what these changes added under the new names."""
    further = []
    changes = list(changes)
    earlier = {(entry.id, entry.project) for c in changes if (entry := try_entry(c.path, c.old))}
    added = [
        (change, entry, renames.names[entry.project])
        for change in changes
        if area_of(change.path) in ("memory", "work")
        and (entry := try_entry(change.path, change.new))
        and entry.project in renames.names
        and (entry.id, entry.project) not in earlier
    ]
    ids = {**renames.ids, **{entry.id: _id_under(entry, name) for _, entry, name in added}}
    for (path, _, new), entry, name in added:
        moved = _entry_under(entry, name, ids)
        further += [FileChange(path, new, None), FileChange(moved.path, None, moved.text.encode())]
    for path, old, new in changes:
        area, id_ = area_of(path), path.partition("/")[2]
        if area == "forgotten" and old is None and ids.get(id_, id_) != id_:
            further += [
                FileChange(path, new, None),
                FileChange(forgotten_path(ids[id_]), None, new),
            ]
        elif area == "proposals" and (record := try_entry(path, new)):
            if (revised := _record_under(context, record, renames._replace(ids=ids))) != record:
                further.append(FileChange(path, new, revised.text.encode()))
        elif area == "costs" and new:
            with suppress(BadFile):
                rows = parse_ledger(path, new)
                if any(row["project"] in renames.names for row in rows):
                    rows = [_row_under(row, renames.names, ids) for row in rows]
                    further.append(FileChange(path, new, render_ledger(rows).encode()))
    return further


def _entry_under(entry: Entry, project: str, ids: Mapping[str, str]) -> Entry:
    id_ = ids.get(entry.id, entry.id)
    links = {
        field: [ids.get(one, one) for one in entry.texts(field)] or None
        for field in ("related", "supersedes")
    }
    path = _path_under(entry, project).replace(entry.id, id_)
    return revise(entry, {"id": id_, "project": project, **links}, path=path)


def _record_under(context: MergeContext, record: Entry, renames: Renames) -> Entry:
    """A proposal's record. A rejection's digests take in names and ids, so they are made anew."""

    def renamed(entry: Entry | None) -> Entry | None:
        name = entry and renames.names.get(entry.project)
        return _entry_under(entry, name, renames.ids) if entry and name else entry

    parts, tip = record.texts("parts"), str(record.fields.get("tip"))
    if parts and (fork := fork_point(context.git, record, tip, context.local)):
        revisions, _ = pair_entries(changes_between(context.git, fork, tip))
        anew: dict[str, str] = {}
        for one in revisions:
            anew |= zip(digests_of(one), digests_of(Revision(*map(renamed, one))), strict=True)
        parts = [anew.get(part, part) for part in parts]
    fields = {
        "project": renames.names.get(record.project, record.project),
        "entries": [renames.ids.get(one, one) for one in record.texts("entries")] or None,
        "parts": parts or None,
    }
    return revise(record, fields)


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


def _row_under(row: Row, renames: Mapping[str, str], ids: Mapping[str, str]) -> Row:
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
        same = next((start for start, grown in kept.items() if grown.matches(record)), None)
        if same is None:
            kept[record] = record
            continue
        kept[same] = kept[same].absorbing(record)
        files |= {record.path: None, same.path: render_project(kept[same], texts[same]).encode()}
        if record.name != same.name:
            context.notices.append(f"project {record.name} is {same.name}, and now an alias of it")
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
