"""Entries as they were, and what has changed since."""

from collections.abc import Sequence

from memkit.git.history import GitHistory
from memkit.git.log import Commit, read_commits
from memkit.git.objects import Delta, diff_trees, list_tree, read_deltas
from memkit.git.refs import resolve as resolve_commit
from memkit.model.change import FileChange
from memkit.model.difference import Difference, describe
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.layout import area_of
from memkit.model.policy import Revision, pair_entries, why_entry_gated
from memkit.model.times import parse_since, stamp
from memkit.queries.history import with_history
from memkit.queries.log import keys_of, log
from memkit.queries.unsaved import unsaved_paths
from memkit.repo.checkout import read_working_file
from memkit.view import View
from memkit.view.handle import StoreHandle, require_person


def entry_at(store: StoreHandle, ref: str, when: str) -> Entry:
    """An entry as it was at a commit or a date. A date alone means the end of that day."""
    view = with_history(View(store))
    commit = _commit_at(store, when, end_of_day=True)
    paths = [key for key in keys_of(view, ref) if "/" in key]
    for path, blob in list_tree(store.git, commit, paths).items() if commit and paths else ():
        entry = parse_entry(path, GitHistory(store.git).file_at(str(commit), path), blob.id)
        if (
            view.is_signed
            and entry != view.get(entry.id)
            and why_entry_gated(Revision(None, entry), view.settings)
        ):
            require_person(store, "read gated content that is not as last signed", "show --at")
            store.note("caution", "this is not the version that an approver last signed")
        return entry
    raise NotFound(
        f"'{ref}' did not exist at {when}", hint=f"see its history with: memkit log {ref}"
    )


def find_commit(store: StoreHandle, revision: str) -> Commit:
    """A commit with its `deltas`; for a merge, those that it brought to its first parent."""
    id_ = resolve_commit(store.git, revision)
    if id_ is None:
        raise NotFound(f"no commit matches '{revision}'", hint="look in: memkit log")
    (commit,) = read_commits(store.git, "-1", id_)
    return commit._replace(deltas=diff_trees(store.git, next(iter(commit.parents), None), id_))


def diff_commit(store: StoreHandle, revision: str) -> list[Difference]:
    return diff_deltas(store, find_commit(store, revision).deltas)


def diff_deltas(store: StoreHandle, deltas: Sequence[Delta]) -> list[Difference]:
    """Some of a commit's changes, so that a large one need not be read whole."""
    return describe(read_deltas(store.git, deltas))


def diff_entry(store: StoreHandle, ref: str, since: str | None = None) -> list[Difference]:
    """An entry's unsaved edit, else its last change; with `since`, all that changed since."""
    view = with_history(View(store))
    paths = [key for key in keys_of(view, ref) if "/" in key]
    if since:
        old, new = _commit_at(store, since), view.commit
    elif unsaved := _unsaved(store, [path for path in unsaved_paths(store) if path in paths]):
        return describe(unsaved)
    else:
        new = (log(store, ref) or log(store, ref, bookkeeping=True))[0].commit
        old = GitHistory(store.git).parent(new)
    return describe(read_deltas(store.git, diff_trees(store.git, old, new, paths)))


def diff_since(store: StoreHandle, since: str) -> list[Difference]:
    """What memory has gained and lost since a time, without the bookkeeping."""
    deltas = diff_trees(store.git, _commit_at(store, since), View(store).commit)
    changes = read_deltas(store.git, [delta for delta in deltas if area_of(delta.path) == "memory"])
    sighted = {r.entry.path for r in pair_entries(changes)[0] if r.is_sighting}
    return describe(change for change in changes if change.path not in sighted)


def diff_unsaved(store: StoreHandle) -> list[Difference]:
    return describe(_unsaved(store, unsaved_paths(store)))


def _unsaved(store: StoreHandle, paths: Sequence[str]) -> list[FileChange]:
    view = View(store)
    changes = (FileChange(p, view.read(p), read_working_file(store.path, p)) for p in paths)
    return [change for change in changes if change.old != change.new]


def _commit_at(store: StoreHandle, when: str, *, end_of_day: bool = False) -> str | None:
    """A commit, or where `main` stood at a time; None if that was before the store began."""
    if commit := resolve_commit(store.git, when):
        return commit
    try:
        time = stamp(parse_since(when))
    except InvalidInput as error:
        raise InvalidInput(
            error.message, hint="give a commit, a date, or a span such as 7d"
        ) from None
    if end_of_day and time.endswith("T00:00:00Z") and ":" not in when:
        time = time[:11] + "23:59:59Z"
    return GitHistory(store.git).commit_before(store.repository.main(), time)
