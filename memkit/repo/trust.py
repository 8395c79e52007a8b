"""Which version of gated content an approver last signed.

Trust starts at the anchor: the first commit that lists approvers and is signed by one of them.
From there a signed commit vouches for its own changes to gated files, and for nothing else.
Wherever `main` differs from what is vouched for, the vouched version is served in its place.

A purge drops all signatures, so its signed notice is the anchor of the new history.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from memkit.git.log import Commit, read_commits
from memkit.git.objects import Blob, diff_trees, list_tree, read_blobs, read_file
from memkit.git.refs import commits_in, is_ancestor, resolve
from memkit.git.runner import Git, as_bytes
from memkit.git.signing import signed_commits, signer_of
from memkit.model.change import FileChange
from memkit.model.errors import StateError
from memkit.model.files.settings import Settings
from memkit.model.layout import SETTINGS_PATH, size_limit
from memkit.model.policy import why_gated
from memkit.repo.local_state import PURGE, TRUST, LocalState

_ADOPTS = "Memkit-Adopts"
_BLAMED_PATHS = 50

Version = str | None  # A blob id, or None for no file.
# For each path, the signed commits that vouch for it, each with its version.
_Vouches = dict[str, dict[str, Version]]


@dataclass
class Trust:
    """What this clone has verified, up to the commit `main`. It lies outside the index.

    `instead` has the versions that are served in place of those of `main`, and `blame` the commits
    that made this necessary. `vouchers` has the signed commit behind each path's served version,
    and `signed` every version of it that was ever vouched for.
    """

    main: str | None = None
    anchor: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    instead: dict[str, Version] = field(default_factory=dict)
    blame: dict[str, str] = field(default_factory=dict)
    vouchers: dict[str, str] = field(default_factory=dict)
    signed: dict[str, list[Version]] = field(default_factory=dict)

    @property
    def approvers(self) -> dict[str, str]:
        return dict(self.settings.get("policy.approvers", {}))


def trust_at(git: Git, local: LocalState, main: str, *, keep: bool = True) -> Trust:
    """Bring what this clone has verified up to a commit. Only new commits are checked."""
    trust = Trust(**local.read(TRUST))
    purge = local.read(PURGE)
    # A purge may leave this clone's `main` as it was, and still delete the old anchor.
    if purge.get("notice") not in (None, trust.anchor) and is_ancestor(git, purge["main"], main):
        trust = _anchored(git, read_commits(git, "-1", purge["notice"])[0])
    if trust.main == main and not purge.get("notice"):
        return trust
    if trust.main and not resolve(git, trust.main):
        if trust.anchor:
            raise StateError(
                "the history that this clone trusted is gone",
                hint=f"if you rewrote it yourself, remove {local.path(TRUST)}",
            )
        trust = Trust()
    is_rewritten = bool(trust.anchor and trust.main and not is_ancestor(git, trust.main, main))
    trust = _advanced(git, trust, main)
    if trust.anchor:
        unproven = _unproven(git, trust, trust.vouchers if is_rewritten else trust.blame, main)
        paths = [*trust.instead, *unproven]
        trust.blame = {path: _blame(git, trust, path, n) for n, path in enumerate(paths)}
    trust.main = main
    if keep:
        local.remember(TRUST, asdict(trust))
    return trust


def _advanced(git: Git, trust: Trust, main: str) -> Trust:
    known = [f"^{trust.main}"] if trust.main else []
    vouches: _Vouches = {}
    for commit in _in_order(git, signed_commits(git, main, *known)):
        if trust.anchor:
            trust = _take_in(git, trust, commit, main, vouches)
        else:
            trust, vouches = _anchored(git, commit), {}
    for path, versions in vouches.items() if trust.anchor else ():
        if path != SETTINGS_PATH and (winner := _winner(git, trust, path, versions, main)):
            trust.instead[path], trust.vouchers[path] = versions[winner], winner
    if trust.anchor:
        _move(git, trust, main)
    return trust


def trust_past(
    local: LocalState, old: str, new: str, changes: Sequence[FileChange]
) -> Trust | None:
    """`trust_at` without running git, for an unsigned child of `old` whose changes are known.

    None if they could change what is served in place of `main`.
    """
    trust = Trust(**local.read(TRUST))
    settings = Settings(trust.settings)
    if trust.main != old or any(c.path in trust.instead or why_gated(c, settings) for c in changes):
        return None
    trust.main = new
    local.remember(TRUST, {"main": new})
    return trust


def is_signed_purge(git: Git, commit: Commit, approvers: dict[str, str]) -> bool:
    """Whether trust may start again at this commit, whatever history it stands on."""
    is_purge = commit.op == "purge" and len(commit.parents) == 1
    return is_purge and bool(signer_of(git, commit.id, approvers) and _anchored(git, commit).anchor)


def adoption_trailer(path: str) -> tuple[str, str]:
    """The trailer by which a signed commit vouches for a file whole, whoever changed it before."""
    return _ADOPTS, quote(as_bytes(path))


def versions_at(git: Git, commit: str, paths: list[str]) -> dict[str, Version]:
    blobs = list_tree(git, commit, paths if len(paths) < 100 else ()) if paths else {}
    return {path: _version(blobs.get(path)) for path in paths}


def _in_order(git: Git, ids: list[str]) -> Iterator[Commit]:
    """A change of approvers and its ancestors come before all else.

    So a retired key gains nothing by signing on top of an old commit.
    """
    waiting = {id_: read_commits(git, "-1", "--first-parent", id_, deltas=True)[0] for id_ in ids}
    for id_, commit in list(waiting.items()):
        if any(delta.path == SETTINGS_PATH for delta in commit.deltas):
            ancestors = set(commits_in(git, id_))
            yield from [waiting.pop(other) for other in list(waiting) if other in ancestors]
    yield from waiting.values()


def _anchored(git: Git, commit: Commit) -> Trust:
    trust = Trust(commit.id, commit.id, _settings_in(read_file(git, commit.id, SETTINGS_PATH)))
    return trust if trust.approvers and signer_of(git, commit.id, trust.approvers) else Trust()


def _take_in(git: Git, trust: Trust, commit: Commit, main: str, vouches: _Vouches) -> Trust:
    assert trust.anchor
    assert trust.main
    # A plain `git pull` may be signed too, by a person who never saw what it brought.
    if len(commit.parents) > 1 and commit.op != "approve":
        return trust
    if not is_ancestor(git, trust.anchor, commit.id) or not signer_of(
        git, commit.id, trust.approvers
    ):
        return trust
    vouched = _vouched_by(git, trust, commit)
    on_main = versions_at(git, main, list(vouched))
    for path, version in vouched.items():
        trust.signed.setdefault(path, []).append(version)
        if path not in vouches and (earlier := _voucher(git, trust, path)):
            vouches[path] = {earlier: versions_at(git, earlier, [path])[path]}
        vouches.setdefault(path, {})[commit.id] = version
        # Of two signed versions that know nothing of each other, `main`'s holds until `_winner`.
        is_later = path not in trust.vouchers or is_ancestor(git, trust.vouchers[path], commit.id)
        if is_later or not _gated(git, trust, [(path, version, on_main[path])]):
            trust.instead[path], trust.vouchers[path] = version, commit.id
    if trust.vouchers.get(SETTINGS_PATH) == commit.id:
        if is_ancestor(git, trust.main, commit.id):
            _move(git, trust, commit.id)  # What came before is judged by the policy of its time.
        trust.settings = _settings_in(read_file(git, commit.id, SETTINGS_PATH))
    return trust if trust.approvers else Trust()


def _winner(
    git: Git, trust: Trust, path: str, versions: dict[str, Version], main: str
) -> str | None:
    """Of signed commits that knew nothing of each other, the one whose version of a file holds.

    History alone decides, so all clones agree. A merge keeps the version that is news to its other
    parent; if both are, the one that it has itself, or else that of its first parent.
    """
    if len(versions) == 1 or len(git.text("merge-base", "--independent", *versions).split()) == 1:
        return None
    fork = git.text("merge-base", "--octopus", *versions, ok=(0, 1))
    before = [f"^{parent}" for parent in git.text("rev-parse", f"{fork}^@").split()] if fork else []
    holds: dict[str, str] = {}
    knows: dict[str, set[str]] = {}
    for line in git.text("rev-list", "--topo-order", "--reverse", "--parents", main, *before).split(
        "\n"
    ):
        commit, *parents = line.split()
        parents = [parent for parent in parents if parent in holds]
        knows[commit] = {commit}.intersection(versions).union(*(knows[p] for p in parents))
        if commit in versions:
            holds[commit] = commit
        elif parents:
            news = [
                holds[p]
                for p in parents
                if not any(holds[p] in knows[q] for q in parents if q != p)
            ]
            if len(news) > 1:
                merged = versions_at(git, commit, [path])[path]
                news.sort(key=lambda one: bool(_gated(git, trust, [(path, versions[one], merged)])))
            holds[commit] = news[0] if news else holds[parents[0]]
    return holds.get(main)


def _vouched_by(git: Git, trust: Trust, commit: Commit) -> dict[str, Version]:
    assert trust.anchor
    assert trust.main
    changes = [(path, _version(old), _version(new)) for path, old, new in commit.deltas]
    gated = _gated(git, trust, changes)
    paths = [path for path, old, new in changes if path in gated and old and new]
    at_anchor = versions_at(git, trust.anchor, paths)
    served = versions_at(git, trust.main, paths) | trust.instead
    vouched = {}
    for path, old, new in changes:
        if path in at_anchor:
            # An edit on top of somebody's unsigned text does not make that text good.
            good = {at_anchor[path], served[path], *trust.signed.get(path, ())}
            if old not in good and all(_gated(git, trust, [(path, one, old)]) for one in good):
                continue
        if path in gated:
            vouched[path] = new
    adopted = [unquote(path, errors="surrogateescape") for path in commit.message.values(_ADOPTS)]
    return vouched | versions_at(git, commit.id, adopted)


def _move(git: Git, trust: Trust, commit: str) -> None:
    """Serve another commit, but for its changes to gated content."""
    deltas = diff_trees(git, trust.main, commit)
    served = {path: _version(old) for path, old, _ in deltas} | trust.instead
    found = versions_at(git, commit, list(trust.instead)) | {
        d.path: _version(d.new) for d in deltas
    }
    gated = _gated(git, trust, [(path, served[path], found[path]) for path in served])
    trust.main, trust.instead = commit, {path: served[path] for path in sorted(gated)}


def _gated(git: Git, trust: Trust, changes: list[tuple[str, Version, Version]]) -> set[str]:
    """The paths whose two versions differ in gated content."""
    differing = [(path, old, new) for path, old, new in changes if old != new]
    wanted = ((id_, size_limit(path)) for path, *ids in differing for id_ in ids if id_)
    contents = read_blobs(git, wanted)
    settings = Settings(trust.settings)
    gated = set()
    for path, *ids in differing:
        old, new = (next(contents) if id_ else None for id_ in ids)
        # Either may be the one with more sightings.
        if all(why_gated(FileChange(path, *pair), settings) for pair in ((old, new), (new, old))):
            gated.add(path)
    next(contents, None)  # Lets the reader end.
    return gated


def _unproven(git: Git, trust: Trust, paths: Iterable[str], main: str) -> list[str]:
    """The paths whose signed commit a rebase has dropped, while `main` kept its change.

    This clone goes on serving them, but no other would, so they wait for a new signature.
    """
    vouchers = {
        p: trust.vouchers[p] for p in paths if p in trust.vouchers and p not in trust.instead
    }
    kept = {id_ for id_ in set(vouchers.values()) if is_ancestor(git, id_, main)}
    dropped = [path for path, id_ in vouchers.items() if id_ not in kept]
    # History may have another signature for the same text, which a new clone would go by.
    afresh = _advanced(git, Trust(), main) if dropped else trust
    return [path for path in dropped if path in afresh.instead]


def _voucher(git: Git, trust: Trust, path: str) -> str | None:
    """None too if a rebase dropped the commit, and git has since deleted it."""
    return resolve(git, trust.vouchers[path]) if path in trust.vouchers else None


def _blame(git: Git, trust: Trust, path: str, number: int) -> str:
    assert trust.main
    if number >= _BLAMED_PATHS:
        return trust.main
    since = "^" + str(_voucher(git, trust, path) or trust.anchor)
    found = git.text("rev-list", "-1", trust.main, since, "--", path)
    # A merge that rolls a file back hides from the search above.
    return (
        found or git.text("rev-list", "-1", "--first-parent", trust.main, "--", path) or trust.main
    )


def _version(blob: Blob | None) -> Version:
    return blob.id if blob and blob.is_plain else None


def _settings_in(data: bytes | None) -> dict[str, Any]:
    from memkit.model.files.settings_text import parse_settings

    return dict(parse_settings(data or b"").given)
