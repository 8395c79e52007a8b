"""Writing approved rules and skills into the files that agents read by themselves."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from memkit.clients.config.file_edits import (
    FileEdit,
    apply_edits,
    distinct_files,
    real_path,
    why_outside,
)
from memkit.clients.loaded import plain_lines, says, source_of
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, Refused
from memkit.model.fields import SEVERITIES
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import forgotten_path
from memkit.model.names import GLOBAL
from memkit.model.text import counted, listed
from memkit.repo.files import text_or_empty
from memkit.store import Store
from memkit.upkeep.published_files import skill_edits
from memkit.upkeep.rule_places import CLAUDE_MD, RulePlaces, block_edit, client_named
from memkit.view import View
from memkit.view.handle import PathLike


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
    clients: Iterable[str] = (),
) -> Publication:
    """What publishing would change. Nothing is written.

    `clients` are served beside those that the project uses. A `file` takes all rules itself.
    """
    named = [client_named(name) for name in listed(clients)]
    if file and named:
        raise InvalidInput("a file and a client are two places for the rules", hint="name only one")
    view = View(store)
    place = view.project
    if place.name == GLOBAL and not file:
        raise InvalidInput(
            "global rules have no file of their own"
            if place.root
            else "this is no project's folder",
            hint="publish in a project, where --with-global adds global rules; or name a --file",
        )
    root = place.root or store.folder
    projects = [*view.projects.names_of(place.name), *([GLOBAL] if with_global else [])]
    rules, skills = (_approved(view, projects, kind) for kind in ("rule", "skill"))
    rules = [rule for rule in rules if file or not _is_private(store, rule)]
    places = RulePlaces(store, root, named)
    files = [_named(store, file)] if file else places.top_files()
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
        return bool(view.get(id_)) or view.has_file(forgotten_path(id_))

    edits = [block_edit(files[0], rules)] if file else [*places.edits(files, rules, is_ours)]
    if not file:
        places.note_unread(files, edits)
    copied = [skill for skill in skills if skills_folder or not _is_in_place(root, skill)]
    edits += [edit for folder in folders for edit in skill_edits(folder, copied, is_ours)]
    allowed = [root, *(real_path(_named(store, name)) for name in (file, skills_folder) if name)]
    changed = [_guarded(edit, allowed) for edit in edits if edit.old != edit.new]
    return Publication(place.name, rules, skills, changed)


def publish(publication: Publication, *, overwrite: bool = False) -> None:
    """Carry out a plan. An edit with a warning needs `overwrite`, or nothing is written."""
    for edit in publication.edits:
        if edit.warning and not overwrite:
            raise Refused(f"{edit.path}: {edit.warning}; nothing was written")
    apply_edits(publication.edits, retry="try again")


def _approved(view: View, projects: list[str], kind: str) -> list[Entry]:
    """The gravest first, then the oldest, so that a new one moves no other."""
    where = Filter(projects=projects, kinds=[kind])
    if unreviewed := view.count(where._replace(unreviewed=True)):
        view.note(
            "skipped", f"left out {counted(unreviewed, 'unreviewed ' + kind)}", "see: memkit review"
        )
    everywhere = where._replace(projects=[GLOBAL], unreviewed=False)
    if GLOBAL not in projects and (others := view.count(everywhere)):
        view.note("skipped", f"left out {counted(others, 'global ' + kind)}", "add --with-global")
    entries = view.select(where._replace(unreviewed=False))
    return sorted(entries, key=lambda e: (-SEVERITIES.index(e.severity), e.created or "", e.id))


def _is_private(store: Store, rule: Entry) -> bool:
    is_local = source_of(rule).get("record", "").lower().startswith("claude.local.md")
    if is_local:
        store.note("skipped", "left out the rules from CLAUDE.local.md, which are yours alone")
    return is_local


def _is_in_place(root: Path, skill: Entry) -> bool:
    """An imported skill may need the files beside it, so it is not copied while it is there."""
    file = source_of(skill).get("record")
    return bool(file and says(plain_lines(text_or_empty(root / file)), skill))


def _skill_folders(root: Path, files: list[Path]) -> list[Path]:
    names = {file.name for file in files}
    for_claude = CLAUDE_MD in names or (root / CLAUDE_MD).exists() or (root / ".claude").is_dir()
    tops = ([".agents"] if names != {CLAUDE_MD} else []) + ([".claude"] if for_claude else [])
    return distinct_files(root / top / "skills" for top in tops)


def _guarded(edit: FileEdit, allowed: list[Path]) -> FileEdit:
    """The edit, with every reason to ask before making it."""
    edit = edit.warned(why_outside(edit.path, allowed))
    # A secret that was allowed in a private store was not allowed in a shared file.
    new = edit.new or ""
    secrets = {s.kind for s in find_secrets(new) if new[s.start : s.end] not in (edit.old or "")}
    warning = f"it would hold what looks like a secret: {', '.join(sorted(secrets))}"
    return edit.warned(warning if secrets else None)


def _named(store: Store, name: PathLike) -> Path:
    return store.folder / os.path.expanduser(name)
