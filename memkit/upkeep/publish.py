"""Writing approved rules and skills into the files that agents read by themselves."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, Refused
from memkit.model.fields import SEVERITIES
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import forgotten_path
from memkit.model.names import GLOBAL
from memkit.model.text import counted
from memkit.read.handle import PathLike
from memkit.read.snapshot import Snapshot
from memkit.store import Store
from memkit.upkeep.file_edits import FileEdit, apply_edits, read_text, real_path, why_outside
from memkit.upkeep.rules_block import has_block, rules_edit
from memkit.upkeep.skill_files import skill_edits

_AGENTS, _CLAUDE = "AGENTS.md", "CLAUDE.md"


class Publication(NamedTuple):
    """`edits` are the files that are out of date; there are none if all is published."""

    project: str
    rules: list[Entry]
    skills: list[Entry]
    edits: list[FileEdit]

    def to_json(self) -> dict[str, Any]:
        return {
            "project": self.project,
            "rules": [rule.id for rule in self.rules],
            "skills": [skill.id for skill in self.skills],
            "files": [edit.to_json() for edit in self.edits],
        }


def plan_publication(
    store: Store,
    *,
    file: PathLike | None = None,
    skills_folder: PathLike | None = None,
    with_global: bool = False,
) -> Publication:
    """What publishing would change. Nothing is written."""
    snapshot = store.snapshot()
    place = store.current_project(snapshot)
    if place.name == GLOBAL and not file:
        raise InvalidInput(
            "global rules have no file of their own"
            if place.root
            else "this is no project's folder",
            hint="publish in a project, where --with-global adds global rules; or name a --file",
        )
    root = place.root or store.folder
    projects = [*snapshot.projects.names_of(place.name), *([GLOBAL] if with_global else [])]
    rules, skills = (_approved(store, snapshot, projects, kind) for kind in ("rule", "skill"))
    files = [_named(store, file)] if file else _instruction_files(store, root)
    folders = [_named(store, skills_folder)] if skills_folder else _skill_folders(root, files)
    if place.name == GLOBAL and not skills_folder:
        if skills:
            store.note(
                "skipped",
                f"left out {counted(len(skills), 'skill')}",
                "name a folder with --skills",
            )
        skills, folders = [], []

    def is_ours(id_: str) -> bool:
        return bool(snapshot.get(id_)) or snapshot.has_file(forgotten_path(id_))

    edits = [rules_edit(path, rules) for path in files]
    edits += [edit for folder in folders for edit in skill_edits(folder, skills, is_ours)]
    allowed = [root, *(real_path(_named(store, name)) for name in (file, skills_folder) if name)]
    changed = [_guarded(edit, allowed) for edit in edits if edit.old != edit.new]
    return Publication(place.name, rules, skills, changed)


def publish(publication: Publication, *, overwrite: bool = False) -> None:
    """Carry out a plan. An edit with a warning needs `overwrite`, or nothing is written."""
    for edit in publication.edits:
        if edit.warning and not overwrite:
            raise Refused(f"{edit.path}: {edit.warning}; nothing was written")
    apply_edits(publication.edits, retry="try again")


def _approved(store: Store, snapshot: Snapshot, projects: list[str], kind: str) -> list[Entry]:
    """The gravest first, then the oldest, so that a new one moves no other."""
    where = Filter(projects=projects, kinds=[kind])
    if unreviewed := snapshot.count(where._replace(unreviewed=True)):
        store.note(
            "skipped", f"left out {counted(unreviewed, 'unreviewed ' + kind)}", "see: memkit review"
        )
    everywhere = where._replace(projects=[GLOBAL], unreviewed=False)
    if GLOBAL not in projects and (others := snapshot.count(everywhere)):
        store.note("skipped", f"left out {counted(others, 'global ' + kind)}", "add --with-global")
    entries = snapshot.select(where._replace(unreviewed=False))
    return sorted(entries, key=lambda e: (-SEVERITIES.index(e.severity), e.created or "", e.id))


def _instruction_files(store: Store, root: Path) -> list[Path]:
    """Those that have the block; else the first that is there; else a new AGENTS.md."""
    agents, claude = root / _AGENTS, root / _CLAUDE
    present = _distinct(path for path in (agents, claude) if os.path.lexists(path))
    files = [path for path in present if has_block(path)] or present[:1] or [agents]
    if claude in present and claude not in files and f"@{_AGENTS}" not in (read_text(claude) or ""):
        store.note("next_step", f"Claude Code reads only {_CLAUDE}; add the line @{_AGENTS} to it")
    return files


def _skill_folders(root: Path, files: list[Path]) -> list[Path]:
    names = {file.name for file in files}
    for_claude = _CLAUDE in names or (root / _CLAUDE).exists() or (root / ".claude").is_dir()
    tops = ([".agents"] if names != {_CLAUDE} else []) + ([".claude"] if for_claude else [])
    return _distinct(root / top / "skills" for top in tops)


def _guarded(edit: FileEdit, allowed: list[Path]) -> FileEdit:
    """The edit, with every reason to ask before making it."""
    edit = edit.warned(why_outside(edit.path, allowed))
    # A secret that was allowed in a private store was not allowed in a shared file.
    new = edit.new or ""
    secrets = {s.kind for s in find_secrets(new) if new[s.start : s.end] not in (edit.old or "")}
    warning = f"it would hold what looks like a secret: {', '.join(sorted(secrets))}"
    return edit.warned(warning if secrets else None)


def _distinct(paths: Iterable[Path]) -> list[Path]:
    """The first name of each file."""
    first: dict[Path, Path] = {}
    for path in paths:
        first.setdefault(real_path(path), path)
    return list(first.values())


def _named(store: Store, name: PathLike) -> Path:
    return store.folder / os.path.expanduser(name)
