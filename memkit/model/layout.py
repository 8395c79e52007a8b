"""Where things lie in a store."""

import re
import unicodedata
from typing import Literal

from memkit.model import limits
from memkit.model.names import is_reserved, slug

SETTINGS = "memkit.yaml"
MAIN = "refs/heads/main"
PROPOSAL_REFS = "refs/heads/proposal/"

Area = Literal[
    "memory",
    "work",
    "proposals",
    "costs",
    "projects",
    "forgotten",
    "templates",
    "settings",
    "other",
]
ENTRY_AREAS = ("memory", "work", "proposals")
_SUFFIXES: dict[Area, str] = {
    "memory": ".md",
    "work": ".md",
    "proposals": ".md",
    "costs": ".jsonl",
    "projects": ".yaml",
    "forgotten": "",
    "templates": ".md",
}


def area_of(path: str) -> Area:
    """What kind of file a path holds. What this version does not know is `other`."""
    if path == SETTINGS:
        return "settings"
    top, slash, rest = path.partition("/")
    if slash and not rest.startswith(".") and "/." not in rest:
        for area, suffix in _SUFFIXES.items():
            if top == area and rest.lower().endswith(suffix):
                return area
    return "other"


def is_entry_path(path: str) -> bool:
    return area_of(path) in ENTRY_AREAS


def size_limit(path: str) -> int:
    return limits.LEDGER_BYTES if area_of(path) == "costs" else limits.ENTRY_BYTES


def folder_for(kind: str, project: str, created: str) -> str:
    """The usual folder of an entry. Records that pile up are filed by month."""
    if kind == "proposal":
        return f"proposals/{created[:7]}"
    if kind == "session":
        return f"work/{project}/session/{created[:7]}"
    return f"{'work' if kind == 'job' else 'memory'}/{project}/{kind}"


def stem_for(title: str, id_: str) -> str:
    return f"{slug(title) or 'entry'}-{id_}"


def forgotten_path(id_: str) -> str:
    return f"forgotten/{id_}"


def escapes(path: str) -> bool:
    # HFS+ ignores some format characters, and NTFS has short names.
    plain = path if path.isprintable() else "".join(filter(str.isprintable, path))
    parts = plain.lower().split("/")
    return any(part in ("", ".", "..", ".git", "git~1") for part in parts)


def unportable(path: str) -> str | None:
    """Why a path cannot be checked out safely on Linux, macOS and Windows, if it cannot."""
    if escapes(path):
        return "the path leaves the store or leads into .git"
    for part in path.split("/"):
        if re.search(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]', part):
            return "the name has a character that Windows or macOS forbids"
        if is_reserved(part) or part[-1] in ". ":
            return "Windows reserves the name"
        if len(part.encode()) > 255:
            return "the name is longer than 255 bytes"
    return None


def folded(path: str) -> str:
    """A path as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", path).casefold()
