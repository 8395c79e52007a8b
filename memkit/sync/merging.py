"""Making one `main` of two. The remote's side reached it first, so it wins what truly conflicts."""

from collections.abc import Sequence
from typing import NamedTuple

from memkit.git.objects import Blob, blob_id, list_tree, read_file
from memkit.model.change import FileChange
from memkit.model.layout import SETTINGS, area_of
from memkit.model.text import counted
from memkit.store.bundled import bundled
from memkit.store.pending import RECORDS, decided_commits
from memkit.sync.decisions import reconcile_decisions
from memkit.sync.held import Held, held_conflict
from memkit.sync.projects import Renames, part_namesakes
from memkit.sync.workbench import Workbench, files_of


class United(NamedTuple):
    """The new `main`, what it could not take, and the projects that got another name."""

    commit: str
    held: Sequence[Held] = ()
    renames: Renames | None = None


def unite(bench: Workbench, bases: list[str], synced: str | None) -> United:
    """`bases` are git's merge bases of the two tips, and `synced` is where they last met."""
    local, remote = bench.local, bench.remote
    if remote is None or bases == [remote]:
        return United(local)
    if bases == [local]:
        return United(remote)
    base = _one_base(bench, _on_main(bench, bases, synced))
    sides = reconcile_decisions(bench, base)
    theirs, renames = part_namesakes(bench, base, sides.local)
    merged = bench.merge(sides.base, remote, theirs)
    conflicts = []
    for conflict in merged.conflicts:
        if conflict.loser:
            conflicts.append(held_conflict(conflict))
        else:
            bench.notices.append(f"left out {conflict.path}: {conflict.reason}")
    if base is None and _had_own_settings(bench):
        bench.notices.append(
            f"the remote's settings now hold; to see this store's: git show {local[:10]}:{SETTINGS}"
        )
    subject = "Sync: merge changes from two machines" if base else "Sync: join two stores"
    subject += f", with {counted(len(conflicts), 'conflict')}" if conflicts else ""
    files = {**files_of(merged.changes), **_programs(bench, merged.changes), **sides.records}
    # With the remote as first parent, the line that hosts and other clones follow never changes.
    commit = bench.commit(subject, files, [remote, local], "; ".join(bench.notices) or None)
    return United(commit, [*conflicts, *sides.held(commit)], renames)


def _programs(bench: Workbench, changes: Sequence[FileChange]) -> dict[str, Blob]:
    """The files that come from this side as they are, and must stay executable."""
    others = {path: new for path, _, new in changes if new and area_of(path) == "other"}
    blobs = list_tree(bench.git, bench.local) if others else {}
    return {
        path: blobs[path]
        for path, content in others.items()
        if blobs.get(path) == Blob("100755", blob_id(content, bench.local))
    }


def _had_own_settings(bench: Workbench) -> bool:
    mine, theirs = (read_file(bench.git, str(tip), SETTINGS) for tip in (bench.local, bench.remote))
    return mine not in (theirs, bundled(f"templates/store/{SETTINGS}").read_bytes())


def _on_main(bench: Workbench, bases: list[str], synced: str | None) -> list[str]:
    """Step back from proposals that both sides merged, whose trees were never a state of `main`."""
    if bases in ([], [synced]):
        return bases
    proposed = decided_commits(bench.snapshot.select(RECORDS)) - {synced}
    while steps := [f"{base}^@" for base in bases if base in proposed]:
        parents = bench.git.text("rev-parse", *steps).split()
        bases = list(dict.fromkeys([*(base for base in bases if base not in proposed), *parents]))
    return bench.git.text("merge-base", "--independent", *bases).split() if bases[1:] else bases


def _one_base(bench: Workbench, bases: list[str]) -> str | None:
    """Several bases are merged into one, as git does: any single one could undo a change."""
    if not bases:
        return None
    base, *others = bases
    for other in others:
        merged = bench.merge(_one_base(bench, merge_bases(bench, base, other)), base, other)
        base = bench.commit("Step of a merge", files_of(merged.changes), [base, other])
    return base


def merge_bases(bench: Workbench, one: str, other: str) -> list[str]:
    return bench.git.text("merge-base", "--all", one, other, ok=(0, 1)).split()
