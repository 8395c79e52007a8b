"""A file with no id has one from its path. When it moves, the old id is written into it."""

from collections.abc import Iterator, Sequence

from memkit.git.objects import diff_trees, read_deltas
from memkit.git.refs import resolve
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.ids import derived_id
from memkit.model.layout import forgotten_path
from memkit.model.policy import pair_entries
from memkit.model.text import counted, is_utf8
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.to_main import commit_to_main
from memkit.write.transaction import Transaction


def moves_without_id(changes: Sequence[FileChange]) -> Iterator[tuple[Entry, Entry]]:
    """Each such file before and after: the same text, or else a like one."""
    revisions, _ = pair_entries(changes)
    gone = [old for old, new in revisions if old and not new and _has_id_of_path(old)]
    contents = {change.path: change.new for change in changes}
    for new in (new for old, new in revisions if gone and new and not old and _has_id_of_path(new)):
        olds = [old for old in gone if old.text == new.text]
        olds = olds or [old for old in gone if old.title == new.title and _are_alike(old, new)]
        # Writing to a file in another encoding would convert it on a guess.
        if len(olds) == 1 and is_utf8(contents[new.path] or b""):
            gone.remove(olds[0])
            yield olds[0], new


def keep_ids_after_plain_git(store: StoreHandle, since: str) -> None:
    """Commit the ids of the files that plain git has moved since an earlier commit of `main`."""
    view = View(store)
    # With approvers, what is served is followed by id, and only an approver may change that.
    if view.is_signed or not resolve(store.git, since):
        return
    deltas = diff_trees(store.git, since, view.commit, ["memory/"])
    if all(delta.new for delta in deltas):
        return
    changes = read_deltas(store.git, [delta for delta in deltas if not (delta.old and delta.new)])
    tx = Transaction(view, "keep-id", "", {})
    tx.set_session(None)
    kept = {
        new.id: tx.update(new, {"id": old.id}, dated=False).id
        for old, new in moves_without_id(changes)
        if not view.get(old.id) and not view.has_file(forgotten_path(old.id))
    }
    if kept:
        subject = f"Keep the id of {counted(len(kept), 'file')} moved with git"
        commit_to_main(tx, tx.message(subject))
        store.restored_ids |= kept
        store.note("done", f"wrote the old id into {counted(len(kept), 'file')} moved with git")


def _are_alike(old: Entry, new: Entry) -> bool:
    """The same name or, as git tells a rename, at least half of the lines."""
    before, after = (set(filter(None, entry.text.splitlines())) for entry in (old, new))
    is_namesake = old.path.rpartition("/")[2] == new.path.rpartition("/")[2]
    return is_namesake or 2 * len(before & after) >= max(len(before), len(after))


def _has_id_of_path(entry: Entry) -> bool:
    return entry.id == derived_id("path", entry.path)
