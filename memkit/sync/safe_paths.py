"""Keeping links, and names that some systems refuse, out of the checkout.

Skipped files would look removed to git and to `save`, so a commit puts them right for everyone.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

from memkit.git.objects import Blob, Delta
from memkit.git.runner import Git, as_text
from memkit.merge.paths import folders_of
from memkit.model.layout import folded, unportable

_FOLDERS_AS_ARGUMENTS = 200


class PathRepairs(NamedTuple):
    files: dict[str, Blob | None]
    notices: list[str]


def repair_paths(git: Git, before: str | None, deltas: Sequence[Delta]) -> PathRepairs:
    """What to lay over a tree that differs by `deltas` from the one that is checked out."""
    mending = PathRepairs({}, [])
    added = {}
    for path, old, new in deltas:
        if new and not new.is_plain:
            mending.files[path] = old if old and old.is_plain else None
            mending.notices.append(f"left out {path}: a store cannot hold a symlink or a submodule")
        elif new and not old:
            added[path] = new
    if not added:
        return mending
    removed = {delta.path for delta in deltas if not delta.new}
    names = _Names(_neighbours(git, before, added) - removed if before else ())
    # Whatever can keep its name does, before any other is given a new one.
    for path in [path for path in sorted(added) if not names.claim(path)]:
        safe = names.claim_near(path)
        mending.files.update({path: None, safe: added[path]})
        why = unportable(path) or "macOS and Windows take it for another file"
        mending.notices.append(f"renamed {path} to {safe}: {why}")
    return mending


class _Names:
    """The paths in use, as macOS and Windows compare them. A folder's ends in a slash."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._spelled = {folded(path.rstrip("/")): path for path in paths}

    def claim(self, path: str) -> bool:
        steps = [path, *(folder + "/" for folder in folders_of(path))]
        keys = [folded(step.rstrip("/")) for step in steps]
        if unportable(path) or self._spelled.get(keys[0], path + "/") != path + "/":
            return False
        if any(self._spelled.get(k, s) != s for k, s in zip(keys[1:], steps[1:], strict=True)):
            return False
        self._spelled.update(zip(keys, steps, strict=True))
        return True

    def claim_near(self, path: str) -> str:
        *folders, name = map(_portable, path.split("/"))
        place = ""
        for folder in folders:
            while not (known := self._spelled.get(folded(place + folder), "/")).endswith("/"):
                folder += "_"
            place = f"{place}{folder}/" if known == "/" else known
        stem, dot, suffix = name.rpartition(".") if "." in name[1:] else (name, "", "")
        stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
        options = (f"{place}{one}{dot}{suffix}" for one in stems)
        return next(option for option in options if self.claim(option))


def _portable(name: str) -> str:
    if not unportable(name) and len(name.encode()) <= 240:
        return name
    name = re.sub(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]|[. ]$|^$', "_", name)
    name = name if len(name.encode()) <= 240 else name[:40] + name[-15:]
    return f"_{name}" if unportable(name) else name


def _neighbours(git: Git, tree: str, paths: Iterable[str]) -> set[str]:
    """What a tree has beside these paths and their folders."""
    folders = {folder for path in paths for folder in folders_of(path)}
    if len(folders) < _FOLDERS_AS_ARGUMENTS and not any(map(unportable, folders)):
        found = _listed(git, tree, "--", ".", *(folder + "/" for folder in folders))
        spelled = {folded(path[:-1]): path[:-1] for path in found if path.endswith("/")}
        if all(spelled.get(folded(folder), folder) == folder for folder in folders):
            return found
    return _listed(git, "-r", tree)


def _listed(git: Git, *args: str) -> set[str]:
    lines = as_text(git.run("ls-tree", "-t", "-z", *args)).split("\0")[:-1]
    return {line.partition("\t")[2] + ("/" if line.startswith("04") else "") for line in lines}
