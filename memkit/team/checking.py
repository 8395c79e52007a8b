"""Checking a team's folder as it lies in the work tree. It needs no store, as in a host's CI."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memkit.checks.examples import faults
from memkit.model.document import FENCED_HEADER, has_fenced_header
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, InvalidInput, NotFound
from memkit.model.fields import SIGHTING
from memkit.model.layout import folded
from memkit.view.teams.files import (
    MOST_FILES,
    TOO_MANY,
    SecretInFile,
    list_folder,
    read_plain_file,
    read_team_file,
)
from memkit.view.teams.layout import FOLDER


class FolderCheck(NamedTuple):
    """The result of checking a team's folder.

    Each of the `problems` is a kind of fault, a path, and a message that starts with it.
    """

    entries: int
    problems: list[tuple[str, str, str]]


def check_folder(root: Path) -> FolderCheck:
    if not (root / FOLDER).is_dir():
        raise NotFound(f"{root} has no {FOLDER}/", hint="start one with: memkit team init")
    if (root / FOLDER / ".git").exists():
        raise InvalidInput(f"{root / FOLDER} is a personal store", hint="leave out --team")
    paths = list_folder(root)
    problems = [("not_served", FOLDER, TOO_MANY)] if len(paths) > MOST_FILES else []
    ids: dict[str, str] = {}
    names: dict[str, str] = {}
    for path in paths[:MOST_FILES]:
        if (other := names.setdefault(folded(path), path)) != path:
            problems.append(("name", path, f"{path}: it and {other} are one file on macOS"))
        try:
            entry = read_team_file(root.name, path, read_plain_file(root, path))
        except BadFile as error:
            fault = "secret" if isinstance(error, SecretInFile) else "unreadable"
            problems.append((fault, path, error.message))
            continue
        if (other := ids.setdefault(entry.id, path)) != path:
            problems.append(("duplicate_id", path, f"{path}: its id is also that of {other}"))
        problems += [("not_served", path, f"{path}: {cause}") for cause in _faults(entry)]
    return FolderCheck(len(ids), problems)


def _faults(entry: Entry) -> Iterator[str]:
    """What parses, but would not do what its author and its reviewer expect."""
    if has_fenced_header(entry.text):
        yield FENCED_HEADER
    yield from (fault.message for fault in faults(entry))
    if private := [name for name in ("session", *SIGHTING) if name in entry.fields]:
        yield f"{', '.join(private)} belongs in a personal store; take it out"
