"""Notes and people's prompts from a clone of entireio/cli. Cases only name a prompt."""

import json
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

NOTES_AT = "f446dcfc"
SESSIONS_AT = "394f81fa"
_SHORTEST_NOTE = 120
_NOT_TYPED = ("<", "[Request interrupted", "This session is being continued", "Implement the foll")


def read(clone: Path, commit: str, path: str) -> str:
    show = ["git", "-C", clone, "show", f"{commit}:{path}"]
    return subprocess.run(show, capture_output=True, check=True).stdout.decode(errors="replace")


def write_notes(clone: Path, folder: Path) -> None:
    """A note for each section of the project's CLAUDE.md."""
    folder.mkdir(parents=True, exist_ok=True)
    for title, body in _sections(read(clone, NOTES_AT, "CLAUDE.md")):
        if len(body) >= _SHORTEST_NOTE:
            name = "-".join(re.findall("[a-z0-9]+", title.lower()))
            (folder / f"{name}.md").write_text(f"# {title}\n\n{body}\n")


@cache
def typed_in(clone: Path, transcript: str) -> dict[str, str]:
    """What the person typed in a session, by the id of its record."""
    typed = {}
    for line in read(clone, SESSIONS_AT, transcript).split("\n"):
        if '"type":"user"' not in line or '"tool_result"' in line:
            continue
        record = json.loads(line)
        text = record.get("message", {}).get("content")
        is_own = not (record.get("isMeta") or record.get("isSidechain"))
        if is_own and isinstance(text, str) and not text.startswith(_NOT_TYPED):
            typed[record["uuid"]] = text
    return typed


def _sections(text: str) -> Iterator[tuple[str, str]]:
    title, lines, is_code = "", [], False
    for line in [*text.splitlines(), "# "]:
        is_code ^= line.lstrip().startswith("```")
        if not is_code and re.match("#+ ", line):
            yield title, "\n".join(lines).strip()
            title, lines = line.lstrip("# "), []
        else:
            lines.append(line)
