"""Changes to gated content that reached `main` without an approver's signature."""

from typing import Any, NamedTuple

from memkit.git.log import Commit, read_commits
from memkit.git.objects import read_files
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.difference import Difference, describe
from memkit.model.entry_text import try_entry
from memkit.model.errors import NotFound
from memkit.model.guards.secrets import redact
from memkit.model.ids import derived_id, digest
from memkit.model.layout import is_entry_path
from memkit.model.policy import pair_entries
from memkit.proposals.preview import Moved
from memkit.proposals.viewed import forget_viewed, mark_viewed, viewed_version
from memkit.repo.trust import adoption_trailer
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import StoreHandle, require_person


class Unsigned(NamedTuple):
    """The unsigned changes of one commit, from what is served to what `main` has.

    Hand `version` to `adopt` or `revert`, and nothing else is decided.
    """

    commit: Commit
    changes: list[FileChange]

    @property
    def id(self) -> str:
        return self.commit.id[:12]

    @property
    def version(self) -> str:
        return digest(
            *(f"{path} {new is None} {(new or b'').hex()}" for path, _, new in self.changes)
        )

    @property
    def differences(self) -> list[Difference]:
        return describe(self.changes)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "commit": self.commit.id,
            "subject": self.commit.message.subject,
            "author": self.commit.author,
            "time": self.commit.time,
            "version": self.version,
            "changes": [difference.to_json() for difference in self.differences],
        }


def list_unsigned(store: StoreHandle) -> list[Unsigned]:
    return _unsigned(View(store))


def match_unsigned(view: View, ref: str) -> Unsigned | None:
    """The unsigned change that a prefix of its commit, or a path in it, names."""
    paths = {p for p, commit in view.unsigned.items() if len(ref) > 6 and commit.startswith(ref)}
    found = [c for c in _unsigned(view) if any(p == ref or p in paths for p, *_ in c.changes)]
    return min(found, key=lambda change: not change.commit.id.startswith(ref), default=None)


def mark_unsigned_viewed(store: Store, change: Unsigned) -> None:
    mark_viewed(store, _viewed_key(change), change.version)


def adopt(
    store: Store, ref: str, *, version: str | None = None, reason: str | None = None
) -> Written:
    """Sign for an unsigned change, so that it is served."""
    return _decide(store, ref, "adopt", version, reason)


def revert(
    store: Store, ref: str, *, version: str | None = None, reason: str | None = None
) -> Written:
    """Put the signed version back on `main`. History keeps the other."""
    return _decide(store, ref, "revert", version, reason)


def _decide(store: Store, ref: str, op: str, version: str | None, reason: str | None) -> Written:
    require_person(store, f"{op} an unsigned change")
    # A secret in the signed text that a revert brings back was allowed when it was signed.
    options = WriteOptions(reason=reason and redact(reason), allow_secret=op == "revert")
    with store.transaction(op, **options) as tx:
        found = match_unsigned(tx.view, ref)
        if found is None:
            raise NotFound(
                f"no unsigned change matches '{ref}'", hint="see them with: memkit review"
            )
        if op == "adopt":
            version = version or viewed_version(store, _viewed_key(found))
        if version not in (None, found.version):
            mark_unsigned_viewed(store, found)
            raise Moved(f"the change in {found.id}", found.differences)
        tx.vouches_for = found.changes
        if op == "revert":
            tx.vouches_for = [FileChange(path, new, old) for path, old, new in found.changes]
            for change in tx.vouches_for:
                tx.put_over(change)
        tx.touched = {r.entry.id: r.entry for r in pair_entries(found.changes)[0]}
        tx.subject = f"{op.capitalize()} unsigned change: {found.commit.message.subject}"
        tx.trailers += [adoption_trailer(change.path) for change in found.changes]
    forget_viewed(store, _viewed_key(found))
    return tx.result


def _unsigned(view: View) -> list[Unsigned]:
    git = view.repository.git
    on_main = read_files(git, view.commit, list(view.unsigned))
    by_commit: dict[str, list[FileChange]] = {}
    # Both ends of a move are decided together, or adopting one would give two files one id.
    by_entry: dict[str, str] = {}
    for path in sorted(view.unsigned, key=lambda path: on_main[path] is None):
        change = FileChange(path, view.read(path), on_main[path])
        entry = try_entry(path, change.new or change.old) if is_entry_path(path) else None
        commit = by_entry.setdefault(entry.id if entry else path, view.unsigned[path])
        by_commit.setdefault(commit, []).append(change)
    return [
        Unsigned(read_commits(git, "-1", id_)[0], changes) for id_, changes in by_commit.items()
    ]


def _viewed_key(change: Unsigned) -> str:
    # By path, since a further change to the file moves the blame to another commit.
    return derived_id("unsigned", change.changes[0].path)
