"""Entries that are about a project's files, and whether those files have changed since."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from memkit.anchors.drift import Drift
from memkit.anchors.project_files import ProjectTree
from memkit.git.locate import checkout_at
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.fields import patterns_in
from memkit.model.names import GLOBAL
from memkit.model.text import listed
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.project import known_checkouts, project_of_checkout


def anchor(view: View, names: Iterable[str], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The field `files` with these added. A folder has no content to watch, so it joins `paths`."""
    tree = _required_tree(view)
    grown: dict[str, Any] = {"files": dict(fields.get("files") or {})}
    paths = patterns_in(fields.get("paths"))
    for name in listed(names):
        path = tree.paths_for(view.folder, name)[0]
        if (content := tree.read(path)) is not None:
            grown["files"][path] = tree.hash_of(content)
        elif not (tree.root / path).is_dir():
            raise InvalidInput(f"{name} is not a file of this project")
        elif tree.root / path != tree.root:
            pattern = "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) + "/"
            grown["paths"] = paths = list(dict.fromkeys([*paths, pattern]))
            view.note("done", f"{name} is a folder, so it was kept as the path pattern {pattern}")
    if view.project.name == GLOBAL:
        view.note("caution", "a global entry belongs to no project, so its files are not watched")
    return grown


def staleness(store: StoreHandle, entries: Iterable[Entry]) -> dict[str, list[Drift]]:
    """By id, the entries whose files are gone, or have changed in a way that bears on them.

    Only this project's can be judged.
    """
    return drifts_of(View(store), entries)


def drifts_of(view: View, entries: Iterable[Entry]) -> dict[str, list[Drift]]:
    anchored = [entry for entry in entries if entry.files and entry.project != GLOBAL]
    if not anchored:
        return {}
    tree, names = _within_reach(view)
    if others := sorted({entry.project for entry in anchored} - names):
        view.note(
            "caution", f"files of {', '.join(others[:5])} are checked only inside that project"
        )
    if tree is None:
        return {}
    return tree.drifts(entry for entry in anchored if entry.project in names)


def drifts_anywhere(view: View, entries: Iterable[Entry]) -> dict[str, list[Drift]]:
    """Each entry is judged in its own project's checkout, if this machine has used one."""
    anchored = [entry for entry in entries if entry.files]
    checkouts = known_checkouts(view.folder, view.repository, view.projects) if anchored else {}
    drifts: dict[str, list[Drift]] = {}
    for name, checkout in checkouts.items():
        if own := [entry for entry in anchored if view.projects.canonical(entry.project) == name]:
            drifts |= ProjectTree(checkout, view.local).drifts(own) if name != GLOBAL else {}
    return drifts


def renew_anchors(view: View, entry: Entry, *, rename: bool) -> dict[str, str]:
    """An entry's anchors, set to its files as they are now; with `rename`, by their new names."""
    if not entry.files or entry.project == GLOBAL:
        return entry.files
    tree, names = _within_reach(view)
    if tree is None or entry.project not in names:
        view.note(
            "caution", f"its anchors stay as they were: they move only inside {entry.project}"
        )
        return entry.files
    files = {}
    for path, hash_ in entry.files.items():
        now = tree.follow(path)
        if now is None or (content := tree.read(now)) is None:
            view.note(
                "caution",
                f"{path} is gone",
                f"drop the anchors with: memkit edit {entry.id} --set files=",
            )
            files[path] = hash_
        else:
            files[now if rename else path] = tree.hash_of(content)
    return files


def about_file(view: View, entries: Sequence[Entry], name: str) -> list[Entry]:
    """Those of the entries that are anchored to a file, or within a folder, by any of its names."""
    tree = _required_tree(view)
    asked = tree.paths_for(view.folder, name)
    wanted = {*asked, *(tree.follow(path) or path for path in asked if not tree.has(path))}

    def is_wanted(path: str) -> bool:
        return any(Path(path).is_relative_to(place) for place in wanted)

    return [
        entry
        for entry in entries
        if any(is_wanted(path) or is_wanted(tree.follow(path) or path) for path in entry.files)
    ]


def _required_tree(view: View) -> ProjectTree:
    tree = _tree(view)
    if tree is None:
        raise InvalidInput(
            "files belong to a project", hint="run this inside the project's repository"
        )
    return tree


def _within_reach(view: View) -> tuple[ProjectTree | None, set[str]]:
    """The checkout that the caller is in, and the names of its project."""
    tree = _tree(view)
    return tree, set(view.projects.names_of(view.project.name) if tree else ())


def _tree(view: View) -> ProjectTree | None:
    """None outside a repository, and where the caller named the project of another one."""
    place = view.project
    checkout = checkout_at(place.root) if place.root else None
    if checkout is None:
        return None
    record = view.projects.named(place.name)
    has_repository = record and (record.remotes or record.roots)
    own = project_of_checkout(checkout, view.repository, view.projects).name
    return None if has_repository and own != place.name else ProjectTree(checkout, view.local)
