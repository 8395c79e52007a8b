"""Noting what `quick.py` needs to answer the next tool call in a checkout."""

from contextlib import suppress

from memkit.recall.moments import Matcher
from memkit.recall.quick import key_for, scope_version
from memkit.repo.local_state import QUICK
from memkit.repo.stamp import file_stamp
from memkit.view.handle import StoreHandle
from memkit.view.teams.joined import joined

_KEPT_CHECKOUTS = 30
_REF_FILES = ("refs/heads/main", "packed-refs", "reftable/tables.list")


def note_checkout(caller: StoreHandle, matcher: Matcher, root: str, own_root: str) -> None:
    """`matcher` is for the checkout at `root`, and the `caller` works in the one at `own_root`."""
    view = matcher.view
    refs = [str(view.repository.common_dir / name) for name in _REF_FILES]
    # These decide the project and the store.
    watched = [f"{matcher.root}/{name}" for name in (".git/config", "memkit.yaml")]
    stamps = {file: file_stamp(file) for file in watched}
    for source in view.memory.sources:
        stamps |= source.state["stamps"]
    # What is muted or outranked changes with any write, so the full hook leaves that out.
    indexes = [part.index for part in view.memory.parts(matcher.where)]
    state = {
        "watched": stamps,
        "refs": {file: file_stamp(file) for file in refs},
        "main": refs[0],
        "scope": view.query(scope_version),
        "has_other_teams": any(not view.memory.source_named(one.name) for one in joined(view)),
        "root": matcher.root,
        "indexes": [[str(index.path), list(matcher.where.sql())] for index in indexes],
    }
    if view.repository.main() != view.commit or any(index.in_memory for index in indexes):
        return
    key = key_for(root, own_root, caller.named_project, caller.reads_team_folder)
    if (known := view.local.read(QUICK)).get(key) != state:
        others = [pair for pair in known.items() if pair[0] != key][-_KEPT_CHECKOUTS:]
        with suppress(OSError):
            view.local.write(QUICK, {**dict(others), key: state})
