"""Where the clients keep their transcripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from memkit.clients import all_clients, find_client
from memkit.environment import Environment
from memkit.model.errors import NotFound
from memkit.model.notices import Notify
from memkit.transcripts.reading import READERS

_NAME = re.compile("|".join(reader.file_name for reader in READERS.values()), re.DOTALL)


def find_transcripts(
    environment: Environment,
    folder: Path,
    path: str | os.PathLike[str] | None,
    note: Notify | None = None,
) -> list[Path]:
    """The transcripts at a path from this folder, or else in the clients' own folders."""
    places = [folder / os.path.expanduser(path)] if path else client_places(environment)
    if path and not places[0].exists():
        raise NotFound(f"there is nothing at {path}", hint="name a transcript or a folder of them")
    files = [file for place in places for file in transcripts_at(place)]
    if note and not files:
        note("skipped", f"found no transcripts in {', '.join(map(str, places))}")
    return list(dict.fromkeys(files))


def client_places(environment: Environment) -> list[Path]:
    clients = all_clients().values()
    return [place for client in clients for place in client.transcript_places(environment)]


def transcripts_of(environment: Environment, client_session: str) -> list[Path]:
    """Where a conversation is kept, for the clients whose hooks need not say."""
    name, _, id_ = client_session.partition(":")
    client = find_client(name)
    paths = client.transcripts_of(id_, environment) if client else ()
    return [file for path in paths for file in transcripts_at(path)]


def transcripts_at(path: Path) -> Iterator[Path]:
    """A transcript with those of its subagents, or all that a folder holds."""
    path = folder = path.resolve()
    if path.is_file():
        yield path
        for reader in READERS.values():
            yield from reader.of_subagents(path)
        folder = path.parent / path.stem
    found = (
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if _NAME.fullmatch(name)
    )
    yield from (Path(name) for name in sorted(found) if os.path.isfile(name))
