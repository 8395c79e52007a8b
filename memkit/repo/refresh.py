"""Bringing the index to what `main` serves: its files, less what no approver has signed."""

import json
from collections.abc import Callable, Sequence

from memkit.git.objects import read_blobs
from memkit.index import catalog
from memkit.index.database import Index, PrivateIndex
from memkit.index.update import Update, advance, apply, apply_changes
from memkit.model.change import FileChange
from memkit.model.files.settings import Settings
from memkit.model.layout import is_entry_path, size_limit
from memkit.model.policy import Revision, why_entry_gated
from memkit.repo.repository import Repository
from memkit.repo.trust import trust_at, trust_past, versions_at


def update_index(
    repository: Repository, index: Index, keep: Callable[[Update], bool] | None = None
) -> str:
    """Returns the commit. Call it inside `index.change`, so that the index never moves backwards.

    In a store with approvers, the mark `unsigned` has each path that is served otherwise than
    `main` has it, with the commit to blame.
    """
    git, main = repository.git, repository.main()
    if index.metadata("commit") == main:
        return main
    trust = trust_at(git, repository.local, main)
    advance(index, git, main, keep)
    unsigned_before = list(json.loads(index.metadata("unsigned") or "{}"))
    versions = versions_at(git, main, unsigned_before) | trust.instead
    wanted = {path: version for path, version in versions.items() if version}
    blobs = read_blobs(git, ((version, size_limit(path)) for path, version in wanted.items()))
    contents = dict(zip(wanted, blobs, strict=True))
    apply(index, main, ((path, versions[path], contents.get(path)) for path in versions))
    index.set_metadata("unsigned", json.dumps(trust.blame) if trust.anchor else "")
    if trust.anchor:
        _prefer_signed(index, Settings(trust.settings))
    return main


def index_of_rules(repository: Repository) -> Index:
    """An index that lacks the entries which cannot stop a call, and so is quick to build."""

    def keep(update: Update) -> bool:
        path, _, data = update
        text = (data or b"").replace(b"\0", b"")  # It may be UTF-16.
        return not is_entry_path(path) or any(
            key in text.lower() for key in (b"enforce", b"checks")
        )

    def build() -> None:
        update_index(repository, index, keep)

    index = PrivateIndex()
    index.change(build)
    return index


def update_index_without_git(
    repository: Repository, index: Index, old: str, new: str, changes: Sequence[FileChange]
) -> None:
    """`update_index` for a store with approvers whose index is at `old`, if need be through git."""
    if trust := trust_past(repository.local, old, new, changes):
        apply_changes(index, new, changes)
        _prefer_signed(index, Settings(trust.settings))
    else:
        update_index(repository, index)


def _prefer_signed(index: Index, settings: Settings) -> None:
    """An unsigned file must not hide a gated entry by claiming its id."""
    hidden = sorted(catalog.shadowed(index.db), key=lambda entry: entry.updated or "")
    for entry in hidden:
        served = catalog.claiming(index.db, entry.id)[0]
        is_gated = [why_entry_gated(Revision(None, one), settings) for one in (entry, served)]
        if is_gated[0] and not is_gated[1]:
            catalog.serve(index.db, entry)
