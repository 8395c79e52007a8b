"""The check that a merge lost nothing, made before anything lands.

It does not ask how the merge came about. It takes the true base and the two true tips apart by
entry, field and line, and looks for each piece on the new `main`, in the proposals that the merge
opens, or in what a decision covered. Whatever it does not find becomes a proposal.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from memkit.git.log import read_commits
from memkit.git.objects import Blob, Delta, diff_trees, read_deltas, read_file
from memkit.git.refs import is_ancestor
from memkit.index.catalog import Filter
from memkit.merge.entry import SETS, is_as_imported, parts_of
from memkit.merge.lines import merge_lines
from memkit.merge.result import Version, read_version
from memkit.merge.steps import read_whole
from memkit.merge.yaml import comment_texts
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import BadFile
from memkit.model.fields import PROVENANCE, SIGHTING, TIMES
from memkit.model.layout import area_of, forgotten_path
from memkit.model.superseding import MERGED_HEADING
from memkit.model.text import decode
from memkit.model.yaml.read import read_yaml
from memkit.sync.merge_context import MergeContext
from memkit.write.conflicts import Unmerged

# A field's name and one of its values; for a line of text, no name.
Pieces = Counter[tuple[str, str]]
# The files of one commit, by their entry's id or else by path.
Files = dict[str, list[Version]]

_LINE, _COMMENT = "", "#"
_BOOKKEEPING = {"id", "frequency", *TIMES, *SIGHTING, *PROVENANCE}
# Of a job or session, the later state holds by design.
_STATE = {
    *("status", "parked", "completed", "reason", "restarts", "ended", "outcome", "touched"),
    *("client", "job", "continues", "continued_by", "steps_noted", "told"),
}
_UNAUDITED = ("proposals", "costs", "projects", "forgotten")
# An import's text is still in its source.
_WITHOUT_NEW_TEXT = ("sync", "fix", "undo", "import")


def audit(
    context: MergeContext,
    base: str | None,
    local: str,
    main: str,
    unmerged: Sequence[Unmerged],
    covered: Sequence[FileChange],
) -> list[Unmerged]:
    """The proposals that it takes, beside those `unmerged`, for `main` to lose nothing."""
    tips = (local, context.remote_main, main)
    deltas = [{d.path: d for d in diff_trees(context.git, base, tip)} for tip in tips]
    old = {path: delta.old for side in deltas for path, delta in side.items()}
    blobs = {
        path: [blob, *(side[path].new if path in side else blob for side in deltas)]
        for path, blob in old.items()
        # In a join the remote's settings hold, and a notice says so.
        if area_of(path) not in _UNAUDITED and (base or area_of(path) != "settings")
    }
    forgotten = {path for path, delta in deltas[2].items() if delta.new}

    def remainder(paths: Iterable[str]) -> list[Unmerged]:
        files = _read(context, {path: blobs[path] for path in paths})
        return list(_Audit(files, unmerged, covered, forgotten).remainder())

    # A file that came whole from the side that changed it is read only to explain a find.
    return remainder(path for path in blobs if not _is_trivial(*blobs[path])) and remainder(blobs)


def buried_edits(
    context: MergeContext, main: str, synced: str | None, unmerged: Sequence[Unmerged] = ()
) -> list[Unmerged]:
    """A rebase or a late approval can put an edit on an entry that was archived, out of all reads.

    No merge shows that, so the commits since the last sync are searched: plain git may have pushed
    some already.
    """
    view, git = context.view, context.git
    since = synced or context.remote
    if since in (None, context.local) or not view.select(Filter(archived=True), limit=1):
        return []
    deltas: list[Delta] = []
    for commit in read_commits(git, context.local, f"^{since}", deltas=True):
        if commit.op in _WITHOUT_NEW_TEXT:
            continue
        if len(commit.parents) < 2:
            deltas += commit.deltas
        elif not is_ancestor(git, commit.parents[1], str(since)):  # That would be a pull.
            deltas += diff_trees(git, commit.parents[0], commit.id, ["memory/"])
    edits = [d for d in deltas if d.old and d.new and area_of(d.path) == "memory"]
    waiting = {one.about for one in unmerged}
    found = {}
    for path, *contents in read_deltas(git, edits):
        old, new = (try_entry(path, content) for content in contents)
        if not (old and new and old.archived and new.archived) or new.id in waiting:
            continue
        now = view.get(new.id)
        data = read_file(git, main, now.path) if now else None
        entry = try_entry(now.path, data) if now else None
        added = set(new.body.splitlines()) - set(old.body.splitlines())
        if data and entry and entry.archived and added.intersection(entry.body.splitlines()):
            found[entry.id] = _restoration(entry, data, "it was edited after it was archived")
    return list(found.values())


def _restoration(entry: Entry, data: bytes, reason: str) -> Unmerged:
    change = FileChange(entry.path, data, revise(entry, {"archived": None}).text.encode())
    return Unmerged(entry.id, f"Restore: {entry.title}", reason, [change])


def _is_trivial(*blobs: Blob | None) -> bool:
    base, local, remote, main = blobs
    return main == local if remote in (base, local) else local == base and main == remote


def _read(context: MergeContext, blobs: Mapping[str, list[Blob | None]]) -> list[Files]:
    wanted = [(n, Delta(path, None, blob)) for path in blobs for n, blob in enumerate(blobs[path])]
    commits: list[Files] = [{}, {}, {}, {}]
    contents = read_whole(context.git, [delta for _, delta in wanted])
    for (number, _), (path, _, data) in zip(wanted, contents, strict=True):
        _add_file(commits[number], path, data)
    return commits


def _add_file(files: Files, path: str, data: bytes | None) -> None:
    if data is not None:
        version = read_version(path, data)
        files.setdefault(version.id or path, []).append(version)


def _files_of(contents: Iterable[tuple[str, bytes | None]]) -> Files:
    files: Files = {}
    for path, data in contents:
        _add_file(files, path, data)
    return files


class _Audit:
    def __init__(
        self,
        commits: list[Files],
        unmerged: Sequence[Unmerged],
        covered: Sequence[FileChange],
        forgotten: set[str],
    ) -> None:
        self.base, self.local, self.remote, self.main = commits
        self.waiting = [_files_of((c.path, c.new) for c in one.changes) for one in unmerged]
        self.undecided = _files_of((change.path, change.old) for change in covered)
        self.decided = _files_of((change.path, change.new) for change in covered)
        self.forgotten = forgotten

    def remainder(self) -> Iterator[Unmerged]:
        for side, other in ((self.local, self.remote), (self.remote, self.local)):
            for key, versions in side.items():
                if found := self._check(key, versions, other):
                    yield found

    def _check(self, key: str, versions: list[Version], other: Files) -> Unmerged | None:
        version = versions[0]
        kept = self._versions(self.main, key, version)
        old = self._versions(self.base, key, version)
        had, has = _pieces(old), _pieces(versions)
        theirs = _pieces(self._versions(other, key, version))
        covered = _pieces(self.decided.get(key)) - _pieces(self.undecided.get(key))
        added = has - had - covered
        untouched = had - (had - has) - (had - theirs)
        present = _pieces(kept)
        for proposal in self.waiting:
            present |= _pieces(self._versions(proposal, key, version))
        missing = added + untouched - present
        if kept and kept[0].entry and kept[0].entry.archived:
            # Of two entries that supersede each other, the archived one gives up its claim.
            missing = Counter(
                {piece: n for piece, n in missing.items() if piece[0] != "supersedes"}
            )
        if missing:
            is_in_source = version.entry and is_as_imported(version.entry)
            if is_in_source and not kept and forgotten_path(key) in self.forgotten:
                return None
            return self._restoring(key, version, old, kept, missing)
        return self._unburying(version.entry, kept[0], added) if kept and added else None

    def _versions(self, files: Files, key: str, like: Version) -> list[Version]:
        """An entry's files. An id that comes from the path changes in a move; the title stays."""
        if key in files or not like.entry:
            return files.get(key, [])
        sides = (self.base, self.local, self.remote)
        for id_, (version, *_) in files.items():
            is_paired = any(key in side and id_ in side for side in (*sides, self.main))
            if version.entry and version.entry.title == like.entry.title and not is_paired:
                return [version]
        return []

    def _restoring(
        self, key: str, side: Version, old: list[Version], kept: list[Version], missing: Pieces
    ) -> Unmerged:
        changes = [FileChange(side.path, None, side.data)]
        if kept and kept[0].entry and side.entry:
            entry = _with_pieces(kept[0].entry, side.entry, old[0].entry if old else None, missing)
            changes = [FileChange(entry.path, kept[0].data, entry.text.encode())]
        elif kept:
            changes = [FileChange(kept[0].path, kept[0].data, side.data)]
        elif forgotten_path(key) in self.forgotten:
            changes.append(FileChange(forgotten_path(key), b"", None))
        name = side.entry.title if side.entry else side.path
        if key in self.decided:
            reason = "another machine decided on its proposal first, without this"
            return Unmerged(key, f"Again: {name}", reason, changes)
        what = sorted({"text" if n in (_LINE, _COMMENT) else f"'{n}'" for n, _ in missing})
        reason = f"the merge left out its {' and '.join(what) if kept else 'file'}"
        return Unmerged(key, f"Other version of: {name}", reason, changes)

    def _unburying(self, edited: Entry | None, kept: Version, added: Pieces) -> Unmerged | None:
        """An edit to an entry that the other side archived is on `main`, but out of all reads."""
        entry = kept.entry
        if not edited or edited.archived or not entry or not entry.archived:
            return None
        for versions in self.main.values():
            if versions[0].entry and entry.id in versions[0].entry.supersedes:
                added -= _pieces(versions)
        said = [n for n, text in added if n != "supersedes" and not text.startswith(MERGED_HEADING)]
        if not said or area_of(entry.path) != "memory":
            return None
        reason = "one side edited it and the other archived it or merged it away"
        return _restoration(entry, kept.data, reason)


def _pieces(versions: Iterable[Version] | None) -> Pieces:
    return Counter(piece for version in versions or () for piece in _pieces_of(version))


def _pieces_of(version: Version) -> Iterator[tuple[str, str]]:
    """All that a file says: each value of a field, each comment and each line that is not blank."""
    if entry := version.entry:
        parts = parts_of(entry)
        unsaid = _BOOKKEEPING | _STATE if area_of(entry.path) == "work" else _BOOKKEEPING
        fields = {name: entry.fields.get(name) for name in parts.keys if name not in unsaid}
        fields["files"] = list(entry.files)  # A sighting renews their hashes.
        comments, text = comment_texts(parts.tree), entry.body
    else:
        fields, comments, text = {}, set(), version.data.decode("latin-1")
        if area_of(version.path) == "settings":
            with suppress(BadFile):
                tree = read_yaml(decode(version.data))
                fields, comments, text = tree.values, comment_texts(tree), ""
    yield from {(name, leaf) for name, value in fields.items() for leaf in _leaves(value)}
    yield from ((_COMMENT, comment) for comment in comments)
    yield from ((_LINE, line.rstrip("\r")) for line in text.split("\n") if line.strip())


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {leaf}" for key, item in value.items() for leaf in _leaves(item)]
    if isinstance(value, list):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value in (None, "") else [str(value)]


def _with_pieces(kept: Entry, side: Entry, base: Entry | None, missing: Pieces) -> Entry:
    """The entry on `main` with a side's missing pieces; failing that, the side's whole text."""
    names = {name for name, _ in missing}
    body = None
    if _LINE in names:
        old = parts_of(base).lines if base else None
        body = "\n".join(merge_lines(old, parts_of(kept).lines, parts_of(side).lines).theirs)
    fields = {name: side.fields[name] for name in names if name in side.fields}
    fields |= {name: [*kept.texts(name), *side.texts(name)] for name in names.intersection(SETS)}
    entry = revise(kept, fields, body=body)
    wanted = Counter(_pieces_of(Version(side.path, b"", side)))
    lacking = wanted - Counter(_pieces_of(Version(entry.path, b"", entry)))
    sightings = {name: kept.fields.get(name) for name in SIGHTING}
    return revise(side, sightings, path=kept.path) if lacking & missing else entry
