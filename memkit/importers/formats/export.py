"""What `memkit export` writes, as JSON or as JSON lines."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memkit.importers.files import each_file, guarded, opening_of, parse_json, read_text
from memkit.importers.items import Copy, Format, Item, Skip, Source
from memkit.model import limits
from memkit.model.errors import BadFile
from memkit.model.text import counted, encode

_MARK = "memkit_export"
_LARGEST = 1 << 30


def recognises(path: Path) -> bool:
    opening = opening_of(path).lstrip()
    # With sorted keys, the mark comes after all the files.
    is_sorted = re.match(r'\{\s*"commit":[^{]*"count":[^{]*"files":', opening)
    return opening.startswith("{") and (f'"{_MARK}"' in opening or bool(is_sorted))


def read(source: Source) -> Iterator[Item]:
    return each_file(source, _export)


def _export(file: str, path: str) -> Iterator[Item]:
    text = read_text(path, _LARGEST).strip()
    first, _, rest = text.partition("\n")
    is_lines = first.rstrip().endswith("}")
    head = parse_json(first if is_lines else text)
    if not isinstance(head, dict) or type(head.get(_MARK)) is not int:
        raise BadFile("it is not an export of memkit's")
    if head[_MARK] > limits.FORMAT:
        raise BadFile(f"it has format {head[_MARK]}; upgrade memkit")
    rows = head.get("files", [line for line in rest.split("\n") if line.strip()])
    if not isinstance(rows, list):
        raise BadFile("expected a list of files")
    for number, row in enumerate(rows, 1):
        yield from guarded(f"{file}#{number}", _copy, row)
    if type(count := head.get("count")) is int and count > len(rows):
        missing = counted(count - len(rows), "file")
        yield Skip(file, f"it was cut short, and lacks {missing}", failed=True)


def _copy(row: Any) -> Iterator[Copy]:
    try:
        record = parse_json(row) if isinstance(row, str) else row
    except BadFile as error:
        raise BadFile(error.cause) from None  # Its line would always be the first.
    match record:
        case {"path": str(path), "text": str(text)}:
            yield Copy(path, encode(text))
        case {"path": str(path), "base64": str(text)}:
            try:
                data = base64.b64decode(text, validate=True)
            except ValueError:
                raise BadFile("not valid base64") from None
            yield Copy(path, data)
        case _:
            raise BadFile("expected a file's path and its text")


FORMAT = Format("memkit", recognises, read)
