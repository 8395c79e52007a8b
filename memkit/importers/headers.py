"""Cutting a note into its header and its body. The header is YAML, TOML or JSON, or absent."""

import json
import re
from contextlib import suppress
from datetime import date, time
from typing import Any

from memkit.importers.files import parse_json, shallow
from memkit.model.document import split_document
from memkit.model.errors import BadFile
from memkit.model.yaml.read import read_yaml

_TOML = re.compile(r"\s*\+\+\+[ \t]*\n")
_JSON = re.compile(r'\s*\{[ \t]*\n\s*"')
# To YAML, `title: Revert PR #12` ends at `PR`. A comment that was meant has a space after its sign.
_HASH_IN_PROSE = re.compile(
    r"^((?:title|name|description|summary|applies[_ -]when): ++)(?=(?:(?! # ).)*(?<= )#\S)"
    r"""((?!# )[^\s"'\[{|>].*(?:\n +[^\s#].*)*)""",
    re.IGNORECASE | re.MULTILINE,
)
# Such as `[WIP] Plan`, `"Done" means merged`, `*Never* rebase`, `@ada` and `{{date}}`.
_MARKED = re.compile(
    r"""^(\w[\w -]*: ++)((?:\[.*\]|".*"|'.*'|\*.+\*|\{\{.*\}\}|[@`]).*)""", re.MULTILINE
)


def split_note(text: str) -> tuple[dict[str, Any], str]:
    if opening := _TOML.match(text):
        return _split_toml(text, opening[0].count("\n"))
    if _JSON.match(text):
        return _split_json(text)
    document = split_document(text)
    try:
        header = read_header(document.header) if document.header.strip() else {}
    except BadFile as error:
        raise error.within("", lines_before=document.opening.count("\n")) from None
    return header, trimmed(document.rest)


def trimmed(body: str) -> str:
    """Text without blank lines round it. The first line keeps its indentation."""
    blank = body[: len(body) - len(body.lstrip())]
    return body[blank.rfind("\n") + 1 :].rstrip()


def _split_toml(text: str, lines_before: int) -> tuple[dict[str, Any], str]:
    import tomllib

    from frontmatter.default_handlers import BaseHandler

    # The library's own TOML handler exists only with an extra.
    handler = BaseHandler(re.compile(r"^[ \t]*\+\+\+[ \t]*$", re.MULTILINE))
    try:
        header, body = handler.split(text)
    except ValueError:
        raise BadFile("the header has no closing +++ line", line=lines_before) from None
    try:
        values = tomllib.loads("\n" * (lines_before - 1) + header)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"not valid TOML: {error}") from None
    return _spelled(shallow(values)), trimmed(body)


def _split_json(text: str) -> tuple[dict[str, Any], str]:
    from frontmatter.default_handlers import JSONHandler

    handler = JSONHandler(re.compile(r"^[{}][ \t]*$", re.MULTILINE))
    try:
        header, body = handler.split(text)
    except ValueError:
        raise BadFile("the header has no closing } line", line=1) from None
    return parse_json(header), trimmed(body)


def _spelled(value: Any) -> Any:
    """TOML's dates and times as text, which is how the other headers give them."""
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelled(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else value


def read_header(text: str) -> dict[str, Any]:
    if " #" in text:
        text = _HASH_IN_PROSE.sub(_quoted, text)
    try:
        return read_yaml(text).values
    except BadFile:
        spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
        mended = _MARKED.sub(_quoted_if_invalid, spaced)
        if mended == text:
            raise
    return read_yaml(mended).values


def _quoted(line: re.Match[str]) -> str:
    folded = " ".join(part.strip() for part in line[2].split("\n"))
    return line[1] + json.dumps(folded, ensure_ascii=False)


def _quoted_if_invalid(line: re.Match[str]) -> str:
    with suppress(BadFile):
        read_yaml(line[0])
        return line[0]
    return _quoted(line)
