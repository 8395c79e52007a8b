"""Where things lie in a store."""

import unicodedata
from functools import lru_cache
from typing import Literal, cast

from memkit.model import limits
from memkit.model.names import file_slug, is_reserved, slug

SETTINGS_PATH = "memkit.yaml"
MAIN = "refs/heads/main"
PROPOSAL_REFS = "refs/heads/proposal/"
REJECTED_TEXT = "forgotten/text-"
_FORBIDDEN = frozenset([*'<>:"\\|?*', *map(chr, range(32))])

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
_SUFFIXES: dict[str, str] = {
    "memory": ".md",
    "work": ".md",
    "proposals": ".md",
    "costs": ".jsonl",
    "projects": ".yaml",
    "forgotten": "",
    "templates": ".md",
}


@lru_cache(maxsize=16)  # Each step asks about the file at hand.
def area_of(path: str) -> Area:
    """What kind of file a path holds. What this version does not know is `other`."""
    if path == SETTINGS_PATH:
        return "settings"
    top, slash, rest = path.partition("/")
    if not slash or top not in _SUFFIXES or "/." in path:
        return "other"
    return cast("Area", top) if rest.lower().endswith(_SUFFIXES[top]) else "other"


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


def stem_for(title: str, id_: str, folder: str = "proposals/") -> str:
    """A proposal's file names its branch, which stays ASCII so that anybody can type it."""
    words = slug(title) if folder.startswith("proposals/") else file_slug(title)
    return f"{words or 'entry'}-{id_}"


def id_in_name(name: str) -> str | None:
    """The id that ends the name of a file or branch, if it is named as memkit names them."""
    _, hyphen, id_ = name.removesuffix(".md").rpartition("-")
    return id_ if hyphen and len(id_) == 10 and id_.isalnum() else None


def forgotten_path(id_: str) -> str:
    return f"forgotten/{id_}"


def rejected_text_path(digest: str) -> str:
    """The marker for the words of an agent's entry that a person threw out."""
    return f"{REJECTED_TEXT}{digest}"


def escapes(path: str) -> bool:
    # HFS+ ignores some format characters, and NTFS has short names.
    plain = path if path.isprintable() else "".join(filter(str.isprintable, path))
    return not {"", ".", "..", ".git", "git~1"}.isdisjoint(plain.lower().split("/"))


def unportable(path: str) -> str | None:
    """Why a path cannot be checked out safely on Linux, macOS and Windows, if it cannot."""
    if escapes(path):
        return "the path leaves the store or leads into .git"
    return next(filter(None, map(_unportable_name, path.split("/"))), None)


@lru_cache(maxsize=256)  # The files of a large write share a few folders.
def _unportable_name(name: str) -> str | None:
    if not _FORBIDDEN.isdisjoint(name) or (
        not name.isascii() and any("\ud800" <= char <= "\udfff" for char in name)
    ):
        return "the name has a character that Windows or macOS forbids"
    if is_reserved(name) or name[-1] in ". ":
        return "Windows reserves the name"
    if len(name.encode()) > 255:
        return "the name is longer than 255 bytes"
    return None


def folded(path: str) -> str:
    """A path as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", path).casefold()
