"""Reading a source's files as people save them. Nothing here writes."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from memkit.importers.items import Item, Skip, Source
from memkit.model import limits
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.text import decode, decode_input, decoded, is_utf8, unix_lines

MARKDOWN = (".md", ".markdown", ".mdx")
VENDORED = ("node_modules", "__pycache__", "site-packages", "__MACOSX")
_DEBRIS = (".git", ".DS_Store", ".gitkeep", "Thumbs.db", "desktop.ini")
# Claude Code's keys, which Gemini CLI and Copilot share, the summary line that its files may open
# with, and Codex's kinds of line.
_SIGNS = re.compile(
    r'"(?:parentUuid|leafUuid|sessionId|costUSD|input_tokens)"\s*:'
    r'|"type"\s*:\s*"(?:file-history-snapshot|session_meta|turn_context|event_msg)"'
)
_TRIED = 20


def walk(root: Path, without: Collection[Path] = ()) -> tuple[list[str], list[Skip]]:
    """The plain files under a folder, in order, and what was passed over."""
    files: list[str] = []
    passed: list[Skip] = []
    taken = set(map(str, without))
    folders = [""]
    for folder in folders:
        try:
            with os.scandir(root / folder) as listing:
                children = [c for c in listing if c.name not in _DEBRIS and c.path not in taken]
        except OSError as error:
            passed.append(Skip(key_of(folder or "."), _cause(error), failed=True))
            continue
        for child in children:
            if reason := _why_passed(child):
                passed.append(Skip(key_of(folder + child.name), reason))
            elif child.is_dir():
                folders.append(f"{folder}{child.name}/")
            else:
                files.append(folder + child.name)
    return sorted(files, key=key_of), sorted(passed)


def key_of(name: str) -> str:
    """A file's name as every machine spells it: macOS decomposes accents, old zips use cp1252."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", _decoded(os.fsencode(name)))


def folder_name(folder: Path) -> str:
    return key_of(folder.name) or "root"


def each_file(source: Source, read: Callable[[str, str], Iterable[Item]]) -> Iterator[Item]:
    """Call `read` with each file's key and path. A file that fails stops no other."""
    for name in source.files:
        key = key_of(name)
        yield from guarded(key, read, key, os.path.join(source.root, name))


def guarded(key: str, read: Callable[..., Iterable[Item]], *given: Any) -> Iterator[Item]:
    """What `read` gives, and if it fails, a skip with the cause."""
    try:
        yield from read(*given)
    except InvalidInput as error:
        yield Skip(key, error.message, failed=True)
    except OSError as error:
        yield Skip(key, _cause(error), failed=True)


def is_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN)


def read_text(path: str | Path, limit: int = limits.LEDGER_BYTES) -> str:
    with open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise BadFile(f"larger than {limit >> 20} MiB")
        text = decode_input(file.read())
    if "\0" in text:
        raise BadFile("it is not text")
    return unix_lines(text)


def other_encoding(path: str) -> str | None:
    """The encoding that a file is read in, unless that is UTF-8."""
    with suppress(OSError, BadFile), open(path, "rb", buffering=0) as file:
        data = file.read()
        return None if is_utf8(data) else decoded(data).encoding
    return None


def read_json(path: str | Path) -> Any:
    return parse_json(read_text(path))


def parse_json(text: str) -> Any:
    try:
        # NaN and Infinity fit in no field, so they stay words.
        hooks: dict[str, Any] = {"parse_constant": str, "parse_float": _number}
        return shallow(json.loads(text, object_pairs_hook=_unique_keys, **hooks))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise BadFile(f"not valid JSON: {cause}", line=error.lineno) from None
    except (ValueError, RecursionError):
        raise BadFile("not valid JSON: a number or a nesting is too large") from None


def shallow(value: Any) -> Any:
    """The value, unless it is nested so deeply that walking it could exhaust the stack."""
    level = [value]
    for _ in range(2 * limits.NESTING):
        inner = (v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list))
        if not (level := [item for items in inner for item in items]):
            return value
    raise BadFile(f"more than {limits.NESTING} levels of nesting")


def opening_of(path: Path) -> str:
    """The start of a file, for telling its format; empty if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return unix_lines(_decoded(file.read(4096)))
    return ""


def names_in(folder: Path) -> list[str]:
    """What a folder holds, in order; nothing if it is no folder."""
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []


def _number(text: str) -> float:
    """JSON has one kind of number, so 4.0 is a count too."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        repeated = next((key for key, value in pairs if values[key] != value), None)
        if repeated is not None:
            raise BadFile(f"the key '{repeated}' stands twice, with two values")
    return values


def _decoded(data: bytes) -> str:
    try:
        return decode(data)
    except BadFile:
        return data.decode(errors="replace")


def _why_passed(child: os.DirEntry[str]) -> str | None:
    if child.is_symlink():
        return "a symbolic link; import what it points to"
    if child.name.startswith("."):
        return "hidden"
    if child.name in VENDORED:
        return "generated or installed"
    return None if child.is_dir() or child.is_file() else "not a plain file"


def _cause(error: OSError) -> str:
    return f"cannot be read: {(error.strerror or str(error)).lower()}"


def has_transcript(root: Path, files: Iterable[str]) -> bool:
    names = (name for name in files if name.endswith(".jsonl"))
    return any(_SIGNS.search(opening_of(root / name)) for name in islice(names, _TRIED))
