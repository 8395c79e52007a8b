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
from memkit.model.generated_text import BEGIN, find_block
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import forgotten_path
from memkit.model.names import GLOBAL
from memkit.model.text import counted, listed
from memkit.repo.files import text_or_empty
from memkit.store import Store
from memkit.upkeep.published_files import published_ids, skill_edits
from memkit.upkeep.rule_places import CLAUDE_MD, CLIENTS, RulePlaces, block_edit, client_named
from memkit.view import View
from memkit.view.handle import PathLike

_PRIVATE = ("CLAUDE.local.md", "AGENTS.override.md")


class Publication(NamedTuple):
    """`edits` are the files that are out of date; there are none if all is published.

    `written` are the ids that will be in what memkit generates, and `clients` has those that each
    client will then get, from that and from the project's own files.
    """

    project: str
    rules: list[Entry]
    skills: list[Entry]
    edits: list[FileEdit]
    written: set[str]
    clients: dict[str, set[str]]

    def to_json(self) -> dict[str, Any]:
        return {
            "project": self.project,
            "rules": [rule.id for rule in self.rules],
            "skills": [skill.id for skill in self.skills],
            "files": [edit.to_json() for edit in self.edits],
            "clients": {name: sorted(ids) for name, ids in self.clients.items()},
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
    folders = (
        [_named(store, skills_folder)] if skills_folder else _skill_folders(root, files, named)
    )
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
    for folder in folders:
        copied = skills if skills_folder else _to_copy(root, folder, skills, named)
        edits += skill_edits(folder, copied, is_ours)
    entries = [*rules, *skills]
    received = {name: places.received(name, entries, edits) for name in places.clients if not file}
    if not file:
        lacking = {name: [r for r in rules if r.id not in ids] for name, ids in received.items()}
        places.note_unread(files, edits, lacking)
    for name, ids in received.items():
        _note_skills(store, root, name, [skill for skill in skills if skill.id not in ids])
    allowed = [root, *(real_path(_named(store, name)) for name in (file, skills_folder) if name)]
    changed = [_guarded(edit, allowed) for edit in edits if edit.old != edit.new]
    return Publication(place.name, rules, skills, changed, _written(entries, edits), received)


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
    record = source_of(rule).get("record", "").lower()
    file = next((name for name in _PRIVATE if record.startswith(name.lower())), None)
    if file:
        store.note("skipped", f"left out the rules from {file}, which are yours alone")
    return bool(file)


def _written(entries: list[Entry], edits: list[FileEdit]) -> set[str]:
    texts = [edit.new for edit in edits if edit.new]
    blocks = (block.text for text in texts if BEGIN in text and (block := find_block(text)))
    lines = plain_lines("\n".join(blocks))
    rules = {entry.id for entry in entries if entry.kind == "rule" and says(lines, entry)}
    return rules | published_ids("\n".join(texts))


def _original(root: Path, skill: Entry) -> Path | None:
    """The project's file that a skill was imported from, while it says the same."""
    file = source_of(skill).get("record")
    return root / file if file and says(plain_lines(text_or_empty(root / file)), skill) else None


def _stands_alone(root: Path, original: Path) -> bool:
    """Whether a copy would do as well: it needs no file beside it, and is for the whole project."""
    has_more = original.name.lower() == "skill.md" and len(os.listdir(original.parent)) > 1
    return not has_more and original.relative_to(root).parts[0].startswith(".")


def _to_copy(root: Path, folder: Path, skills: list[Entry], named: list[str]) -> list[Entry]:
    """Many clients read several folders, so a project's own skill is copied only on request."""
    readers = [CLIENTS[name] for name in named if root / CLIENTS[name].skills[0] == folder]
    kept = published_ids("\n".join(map(text_or_empty, folder.glob("*/SKILL.md"))))

    def is_wanted(skill: Entry) -> bool:
        if (original := _original(root, skill)) is None:
            return True
        is_missed = any(
            not any(original.is_relative_to(root / name) for name in (*one.skills, *one.rules))
            for one in readers
        )
        return (is_missed or skill.id in kept) and _stands_alone(root, original)

    return list(filter(is_wanted, skills))


def _note_skills(store: Store, root: Path, client: str, lacking: list[Entry]) -> None:
    originals = [_original(root, skill) for skill in lacking]
    bound = [file for file in originals if file and not _stands_alone(root, file)]
    if others := len(lacking) - len(bound):
        lack = f"{client} lacks {counted(others, 'skill')}, outside the folders that it reads"
        store.note("skipped", lack, f"for a copy, publish with --client {client}")
    if bound:
        store.note(
            "skipped",
            f"{client} lacks {counted(len(bound), 'skill')} that a copy would take from the "
            f"files round it, such as {bound[0].relative_to(root).as_posix()}",
            f"link such a skill's folder into {CLIENTS[client].skills[0]}",
        )


def _skill_folders(root: Path, files: list[Path], named: list[str]) -> list[Path]:
    names = {file.name for file in files}
    for_claude = CLAUDE_MD in names or (root / CLAUDE_MD).exists() or (root / ".claude").is_dir()
    tops = ([".agents"] if names != {CLAUDE_MD} else []) + ([".claude"] if for_claude else [])
    asked = [root / CLIENTS[name].skills[0] for name in named]
    return distinct_files([*(root / top / "skills" for top in tops), *asked])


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
