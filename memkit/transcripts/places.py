"""Where the clients keep their transcripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from memkit.model.errors import NotFound
from memkit.model.notices import Notify

_NAME = re.compile(r".*\.jsonl(?:\.zst|\.gz)?|session-.*\.json|opencode(?:-.*)?\.db", re.DOTALL)


def find_transcripts(
    folder: Path, path: str | os.PathLike[str] | None, note: Notify | None = None
) -> list[Path]:
    """The transcripts at a path from this folder, or else in the clients' own folders."""
    places = [folder / os.path.expanduser(path)] if path else client_places()
    if path and not places[0].exists():
        raise NotFound(f"there is nothing at {path}", hint="name a transcript or a folder of them")
    files = [file for place in places for file in transcripts_at(place)]
    if note and not files:
        note("skipped", f"found no transcripts in {', '.join(map(str, places))}")
    return list(dict.fromkeys(files))


def client_places() -> list[Path]:
    named = [part.strip() for part in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",")]
    claude = [Path(name) for name in named if name]
    claude = claude or [Path.home() / ".claude", Path.home() / ".config/claude"]
    codex = _folder("CODEX_HOME", ".codex")
    return [
        *(folder / "projects" for folder in claude),
        codex / "sessions",
        codex / "archived_sessions",
        *sorted(_folder("GEMINI_CLI_HOME", "").glob(".gemini/tmp/*/chats")),
        *_opencode_databases(),
        *sorted(_copilot_sessions().glob("*/events.jsonl")),
    ]


def transcripts_of(client_session: str) -> list[Path]:
    """Where a conversation is kept, for the clients whose hooks need not say."""
    client, _, id_ = client_session.partition(":")
    if client == "copilot" and re.fullmatch(r"[\w-]+", id_):
        return list(transcripts_at(_copilot_sessions() / id_ / "events.jsonl"))
    return [path.resolve() for path in _opencode_databases()] if client == "opencode" else []


def transcripts_at(path: Path) -> Iterator[Path]:
    """A transcript with those of its subagents, or all that a folder holds."""
    path = folder = path.resolve()
    if path.is_file():
        from memkit.clients.codex import subagent_rollouts
        from memkit.clients.gemini import subagent_chats

        yield from (path, *subagent_rollouts(path), *subagent_chats(path))
        folder = path.parent / path.stem
    found = (
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if _NAME.fullmatch(name)
    )
    yield from (Path(name) for name in sorted(found) if os.path.isfile(name))


def _opencode_databases() -> list[Path]:
    return sorted(_folder("XDG_DATA_HOME", ".local/share").glob("opencode/opencode*.db"))


def _copilot_sessions() -> Path:
    return _folder("COPILOT_HOME", ".copilot") / "session-state"


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)
