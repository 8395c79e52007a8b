"""Making one `main` of two. The remote's side reached it first, so it wins what truly conflicts."""

from collections.abc import Sequence
from typing import NamedTuple

from memkit.branches.proposals import PROPOSAL_RECORDS, decided_commits, merged_span
from memkit.git.objects import Blob, blob_id, list_tree, read_file
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.errors import StateError
from memkit.model.files.settings_text import parse_settings, stricter_policy, with_setting
from memkit.model.layout import SETTINGS_PATH, area_of
from memkit.model.policy import pair_entries
from memkit.model.superseding import archived_circle, opened
from memkit.model.text import counted
from memkit.repo.files import bundled
from memkit.sync.audit import audit, buried_edits
from memkit.sync.branches import Branches
from memkit.sync.double_decisions import Reconciliation
from memkit.sync.merge_context import MergeContext, files_of
from memkit.sync.project_clashes import Renames, rename_clashing_projects
from memkit.write.conflicts import Unmerged, losing_side


class MergeResult(NamedTuple):
    """The new `main`, what it could not take, and the projects that got another name.

    `here` and `there` are the two sides' branches, less what has been decided.
    """

    commit: str
    here: Branches
    there: Branches
    unmerged: Sequence[Unmerged] = ()
    renames: Renames | None = None


def merge_main(
    context: MergeContext, here: Branches, there: Branches, synced: str | None
) -> MergeResult:
    """`synced` is the remote's `main` at the last sync."""
    local, remote = context.local, context.remote
    bases = merge_bases(context, local, remote) if remote else []
    if remote is None or bases in ([remote], [local]):
        ahead = remote if remote and bases == [local] else local
        return MergeResult(ahead, here, there, buried_edits(context, ahead, synced))
    base = _one_base(context, _on_main(context, bases, synced))
    renamed, renames = rename_clashing_projects(context, base, local)
    sides = Reconciliation(context, base, renamed, here, there)
    sides.run()
    merged = context.merge(sides.base, remote, sides.local)
    unmerged = []
    for conflict in merged.conflicts:
        if conflict.loser:
            unmerged.append(losing_side(conflict))
        else:
            context.notices.append(f"left out {conflict.path}: {conflict.reason}")
    settings = _joined_settings(context) if base is None else {}
    subject = "Sync: merge changes from two machines" if base else "Sync: join two stores"
    subject += f", with {counted(len(unmerged), 'conflict')}" if unmerged else ""
    files = {
        **files_of(merged.changes),
        **_programs(context, merged.changes),
        **_without_circles(context, merged.changes),
        **sides.records,
        **settings,
    }
    # With the remote as first parent, the line that hosts and other clones follow never changes.
    commit = context.commit(subject, files, [remote, local], "; ".join(context.notices) or None)
    unmerged += audit(context, base, renamed, commit, unmerged, sides.covered)
    unmerged += buried_edits(context, commit, synced, unmerged)
    return MergeResult(commit, sides.here, sides.there, unmerged, renames)


def _without_circles(context: MergeContext, changes: Sequence[FileChange]) -> dict[str, bytes]:
    """Where each side let another entry supersede the rest, the remote's choice stays live."""
    archived = [c for c in changes if area_of(c.path) == "memory" and b"archived" in (c.new or b"")]
    revisions = pair_entries(archived)[0]
    merged = {new.id: new for _, new in revisions if new}
    contents = files_of(changes)

    def get(id_: str) -> Entry | None:
        if id_ in merged or not (known := context.view.get(id_)):
            return merged.get(id_)
        path = known.path
        data = (
            contents[path]
            if path in contents
            else read_file(context.git, context.remote_main, path)
        )
        return try_entry(path, data)

    mended = {}
    for old, new in revisions:
        if old and new and not old.archived and (circle := archived_circle(merged[new.id], get)):
            live, last = circle[0], circle[-1]
            for entry in opened(circle):
                merged[entry.id], mended[entry.path] = entry, entry.text.encode()
            context.notices.append(
                f"{live.id} and {last.id} each superseded the other; {live.id} stays: {live.title}"
            )
    return mended


def _programs(context: MergeContext, changes: Sequence[FileChange]) -> dict[str, Blob]:
    """The files that come from this side as they are, and must stay executable."""
    others = {path: new for path, _, new in changes if new and area_of(path) == "other"}
    blobs = list_tree(context.git, context.local) if others else {}
    return {
        path: blobs[path]
        for path, content in others.items()
        if blobs.get(path) == Blob("100755", blob_id(content, context.local))
    }


def _joined_settings(context: MergeContext) -> dict[str, bytes]:
    """In a join the remote's settings hold, except where this store's policy is stricter."""
    mine, theirs = (
        read_file(context.git, str(tip), SETTINGS_PATH) for tip in (context.local, context.remote)
    )
    if theirs is None or mine in (theirs, bundled(f"templates/store/{SETTINGS_PATH}").read_bytes()):
        return {}
    remote = parse_settings(theirs)
    stricter = stricter_policy(context.view.settings, remote)
    keys = " and ".join(stricter)
    if stricter and remote.get("policy.approvers"):
        raise StateError(
            f"this store is stricter in {keys} than the remote, whose settings need a signature",
            hint="have an approver set the same there, or loosen it here with: memkit config",
        )
    for key, value in stricter.items():
        theirs = with_setting(theirs, key, value).encode()
    but = f", with this store's stricter {keys}" if stricter else ""
    context.notices.append(
        f"the remote's settings now hold{but}; to see this store's: "
        f"git show {context.local[:10]}:{SETTINGS_PATH}"
    )
    return {SETTINGS_PATH: theirs}


def _on_main(context: MergeContext, bases: list[str], synced: str | None) -> list[str]:
    """Step back from proposals that both sides merged, whose trees were never a state of `main`."""
    if bases in ([], [synced]):
        return bases
    records = context.view.select(PROPOSAL_RECORDS)
    on_main = {span[1] for record in records if (span := merged_span(record))}
    proposed = decided_commits(records) - on_main - {synced}
    while steps := [f"{base}^@" for base in bases if base in proposed]:
        parents = context.git.text("rev-parse", *steps).split()
        bases = list(dict.fromkeys([*(base for base in bases if base not in proposed), *parents]))
    return (
        context.git.text("merge-base", "--independent", *bases).split() if len(bases) > 1 else bases
    )


def _one_base(context: MergeContext, bases: list[str]) -> str | None:
    """Several bases are merged into one, as git does: any single one could undo a change."""
    if not bases:
        return None
    base, *others = bases
    for other in others:
        merged = context.merge(_one_base(context, merge_bases(context, base, other)), base, other)
        base = context.commit("Step of a merge", files_of(merged.changes), [base, other])
    return base


def merge_bases(context: MergeContext, one: str, other: str) -> list[str]:
    return context.git.text("merge-base", "--all", one, other, ok=(0, 1)).split()
