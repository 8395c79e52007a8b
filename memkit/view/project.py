"""Which project a folder belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from memkit.git.locate import Checkout, checkout_around, checkout_at
from memkit.git.runner import Git
from memkit.model.files.project import Project, Projects, usual_form
from memkit.model.ids import derived_id, new_id
from memkit.model.names import GLOBAL, project_name, project_name_from
from memkit.repo.local_state import REPOSITORIES
from memkit.repo.repository import Repository

# Every command reads the file that has them.
_KEPT_WORKTREES = 200


class CurrentProject(NamedTuple):
    """The project that a call is about.

    `root` is the top of the project's checkout, where the caller is in one. `record` is set while
    the store has yet to learn of this repository; it rides in the project's next commit. `parents`
    are the projects that it is a submodule of.
    """

    name: str
    root: Path | None = None
    record: Project | None = None
    parents: tuple[str, ...] = ()


def project_of_folder(
    folder: Path, store: Repository, projects: Projects, named: str | None
) -> CurrentProject:
    checkout = checkout_around(folder)
    if checkout is None or checkout.common_dir == store.common_dir:
        return CurrentProject(projects.canonical(project_name(named or GLOBAL)))
    name = projects.canonical(project_name(named)) if named else None
    here = project_of_checkout(checkout, store, projects)
    outer = superproject(checkout)
    while outer:
        parent = project_of_checkout(outer, store, projects)
        # A submodule is part of its superproject, unless it has a name or memory of its own.
        if here.name == name or not here.record or projects.named(here.name):
            here = here._replace(parents=(*here.parents, parent.name))
        else:
            here = parent
        outer = superproject(outer)
    return here if name in (None, here.name) else CurrentProject(name or GLOBAL, here.root)


def project_of_checkout(
    checkout: Checkout, store: Repository, projects: Projects
) -> CurrentProject:
    """The project that a checkout is, whatever the caller has named."""
    facts = _facts(checkout, store)
    worktrees = facts.get("worktrees", [])
    if checkout.git_dir != checkout.common_dir and str(checkout.root) not in worktrees:
        facts["worktrees"] = [*worktrees, str(checkout.root)][-_KEPT_WORKTREES:]
        store.local.remember(REPOSITORIES, {str(checkout.common_dir): facts})
    return _match(checkout, facts, projects)


def project_of_gone_folder(
    folder: Path, store: Repository, projects: Projects
) -> CurrentProject | None:
    """The project of a checkout that this clone was used from, and that held this folder."""
    tops: dict[Path, tuple[Path, dict[str, Any]]] = {}
    for name, facts in store.local.read(REPOSITORIES).items():
        common = Path(name)
        main = [common.parent] if common.name == ".git" else []
        for top in (*main, *map(Path, facts.get("worktrees", ())), *_listed_worktrees(common)):
            tops[top] = common, facts
    for top in takewhile(lambda top: not os.path.isdir(top), (folder, *folder.parents)):
        if top in tops:
            common, facts = tops[top]
            return _match(Checkout(top, common, common), facts, projects)
    return None


def _listed_worktrees(common: Path) -> Iterator[Path]:
    """Git lists a worktree that was only deleted, until it is pruned."""
    with suppress(OSError):
        for pointer in common.glob("worktrees/*/gitdir"):
            place = pointer.parent / os.fsdecode(pointer.read_bytes().strip())
            yield Path(os.path.normpath(place)).parent


def known_repositories(store: Repository) -> list[Path]:
    """The `.git` folders of the projects that this clone has been used from."""
    return [Path(name) for name in store.local.read(REPOSITORIES)]


def known_checkouts(folder: Path, store: Repository, projects: Projects) -> dict[str, Checkout]:
    """A checkout of each project that this clone has been used from. That of the folder wins."""
    folders = (folder, *(git.parent for git in known_repositories(store)))
    found: dict[str, Checkout] = {}
    for checkout in filter(None, map(checkout_around, filter(Path.is_dir, folders))):
        found.setdefault(project_of_checkout(checkout, store, projects).name, checkout)
    return found


def superproject(checkout: Checkout) -> Checkout | None:
    """The checkout whose `.gitmodules` lists this one."""
    for top in checkout.root.parents:
        if os.path.isfile(f"{top}/.gitmodules") and (outer := checkout_at(top)):
            path = re.escape(os.fsencode(checkout.root.relative_to(top).as_posix()))
            with suppress(OSError):
                listed = (top / ".gitmodules").read_bytes()
                if re.search(rb'(?m)^\s*path\s*=\s*"?%b/?"?\s*$' % path, listed):
                    return outer
    return None


def _match(checkout: Checkout, facts: dict[str, Any], projects: Projects) -> CurrentProject:
    if facts["named"]:
        return CurrentProject(projects.canonical(project_name(facts["named"])), checkout.root)
    found = Project(facts["key"], "", (), tuple(facts["remotes"]), tuple(facts["roots"]))
    matches = [record for record in projects.records if record.matches(found)]
    # The key, kept from when this checkout was first seen, outlasts a change of its remote.
    known = [record for record in projects.records if record.key in (found.key, facts.get("was"))]
    matches.sort(key=lambda one: (set(one.remotes).isdisjoint(found.remotes), not one.remotes))
    if record := next(iter(matches + known), None):
        grown = record.absorbing(found._replace(name=record.name))
        learned = {*grown.remotes, *grown.roots} != {*record.remotes, *record.roots}
        return CurrentProject(record.name, checkout.root, grown if learned else None)
    name = usual_name(checkout, found.remotes)
    if name == GLOBAL or projects.named(name):
        name = f"{name[:50]}-{found.key[:4]}"
    return CurrentProject(name, checkout.root, found._replace(name=name))


def usual_name(checkout: Checkout, remotes: Sequence[str]) -> str:
    """What a project is called unless its store says otherwise."""
    common = checkout.common_dir
    folder = common.parent.name if common.name == ".git" else common.name.removesuffix(".git")
    return project_name_from(_owner_and_name(remotes[0]) if remotes else folder)


def _owner_and_name(remote: str) -> str:
    _host, *path = (usual_form(remote) if "/_git/" in remote else remote).split("/")
    return "-".join(path[-2:]) or remote


def _facts(checkout: Checkout, store: Repository) -> dict[str, Any]:
    """The repository's remote and root commit, asked of git only when its settings have changed."""
    name = str(checkout.common_dir)
    try:
        status = (checkout.common_dir / "config").stat()
        stamp = [status.st_ino, status.st_mtime_ns]
    except OSError:
        stamp = []
    cached: dict[str, Any] = store.local.read(REPOSITORIES).get(name, {})
    if cached.get("stamp") == stamp and (cached["roots"] or cached["remotes"]):
        return cached
    from memkit.git.facts import read_facts

    facts = read_facts(Git(checkout.root), shallow=(checkout.common_dir / "shallow").exists())
    marks = facts.remotes or facts.roots
    # Another repository may since have taken the folder.
    continues = (
        cached and cached["roots"] in ([], facts.roots) and (facts.roots or not cached["remotes"])
    )
    was = cached.get("was") or cached["key"] if continues else None
    key = derived_id("project", marks[0]) if marks else was or new_id()
    fresh = facts._asdict() | {"stamp": stamp, "key": key, "was": was}
    if continues and "worktrees" in cached:
        fresh["worktrees"] = cached["worktrees"]
    if fresh != cached:
        store.local.remember(REPOSITORIES, {name: fresh})
    return fresh
