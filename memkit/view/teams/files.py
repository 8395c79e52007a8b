"""A file in a team's folder, and the entry that it is served as."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry
from memkit.model.errors import BadFile
from memkit.model.fields import ENFORCING_FIELDS
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import find_secrets
from memkit.model.ids import derived_id
from memkit.model.layout import unportable
from memkit.model.names import INSTRUCTIONS
from memkit.repo.stamp import file_stamp
from memkit.view.teams.layout import FOLDER, indexed_path

MOST_FILES = 5000
MOST_BYTES = 64 * 1024
TOO_MANY = f"{FOLDER}/ has more than {MOST_FILES:,} files, so some are not read; rules come first"

# What gives an entry a say over an agent, or over other entries. Only review can grant it.
_AUTHORITY = ("pinned", *ENFORCING_FIELDS, "severity", "supersedes", "approved_by")


class SecretInFile(BadFile):
    pass


def is_entry_file(path: str) -> bool:
    """For a path from the top of the repository."""
    inner = path.removeprefix(FOLDER).lower()
    return inner.endswith(".md") and "/." not in inner and not inner.endswith("/readme.md")


def parse_team_file(team: str, path: str, data: bytes | str) -> Entry:
    """A file with no id of its own gets one that the same path in another source does not have."""
    entry = parse_entry(indexed_path(path), data)
    if entry.id != derived_id("path", entry.path):
        return entry
    fields = {**entry.fields, "id": derived_id("team", team, path)}
    return Entry(entry.path, fields, entry.body, entry.text)


def try_team_file(team: str, path: str, data: bytes | None) -> Entry | None:
    with suppress(BadFile):
        return None if data is None else parse_team_file(team, path, data)
    return None


def read_team_file(team: str, path: str, data: bytes | None) -> Entry:
    """The entry as it is written. `data` is None for a link. Raises `BadFile`."""
    if data is None:
        raise BadFile("links are not followed", path=path)
    if cause := unportable(path):
        raise BadFile(cause, path=path)
    if len(data) > MOST_BYTES:
        raise BadFile(f"a team's entry cannot be larger than {MOST_BYTES >> 10} KiB", path=path)
    try:
        entry = parse_team_file(team, path, data)
    except BadFile as error:
        raise error.within(path) from None
    if not entry.text.strip():
        raise BadFile("it is empty", path=path)
    if entry.text.startswith("---\r") and "\n" not in entry.text:
        raise BadFile("its lines end in CR alone, which hides its header", path=path)
    for secret in find_secrets(entry.text):
        raise SecretInFile(f"this looks like a secret: {secret.kind}", path=path, line=secret.line)
    return entry


def served_entry(
    team: str, path: str, data: bytes | None, project: str | None, *, is_merged: bool
) -> Entry:
    """The entry as readers get it. A project's own folder holds entries of that `project` alone."""
    entry = read_team_file(team, path, data)
    fields: dict[str, Any] = {**entry.fields, "project": project or entry.project}
    fields.pop("unreviewed", None)
    if not is_merged:
        if reason := instruction_in(entry.text):
            raise BadFile(f"it is not merged, and {reason}", path=path)
        fields = {name: value for name, value in fields.items() if name not in _AUTHORITY}
        fields |= {"kind": "note" if entry.kind in INSTRUCTIONS else entry.kind, "unreviewed": True}
    return Entry(entry.path, fields, entry.body, entry.text)


def list_folder(root: Path, stamps: dict[str, str] | None = None) -> list[str]:
    """The entry files and links, from the top of the repository; cut short past the limit.

    `stamps` gains each folder that was looked into.
    """
    found: list[str] = []
    folders = [FOLDER]
    for folder in folders:
        place = os.path.join(root, folder)
        if stamps is not None:
            stamps[place] = file_stamp(place)
        if os.path.islink(place):
            found.append(folder)
            continue
        try:
            items = [item for item in os.scandir(place) if not item.name.startswith(".")]
        except OSError:
            continue
        for item in items:
            path = f"{folder}/{item.name}"
            if item.is_dir(follow_symlinks=False):
                folders.append(path)
            elif item.is_symlink() or is_entry_file(path):
                found.append(path)
        if max(len(found), len(folders)) > MOST_FILES:
            break
    return sorted(found)


def read_plain_file(root: Path, path: str) -> bytes | None:
    """Up to one byte past the limit; None for a link, or whatever else is no readable file."""
    try:
        if not stat.S_ISREG(os.lstat(root / path).st_mode):
            return None
        with open(root / path, "rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError:
        return None
