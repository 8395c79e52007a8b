"""Cutting a note into its header and its body. The header is YAML, TOML or JSON, or absent."""

import json
import re
from contextlib import suppress
from datetime import date, time
from typing import Any

from frontmatter import detect_format
from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

from memkit.importers.files import parse_json, shallow
from memkit.model.document import starts_with_key
from memkit.model.errors import BadFile
from memkit.model.yaml.read import HASH_IN_PROSE, read_yaml

_BLANK_LINES = re.compile(r"\A(?:[ \t]*\n)+")
# Such as `[WIP] Plan`, `"Done" means merged`, `*Never* rebase`, `@ada` and `{{date}}`.
_MARKED = re.compile(
    r"""^(\w[\w -]*: ++)((?:\[.*\]|".*"|'.*'|\*.+\*|\{\{.*\}\}|[@`]).*)""", re.MULTILINE
)
# Cursor writes `globs: *.ts,*.tsx`, which is no YAML.
_GLOBS = re.compile(r"(?im)^((?:globs|paths|applyTo): ++| *- ++(?=\*[*./]))(.*\S)")
_KEYS_ONLY = re.compile(r"---[ \t]*\n(?:(?:[A-Za-z][\w-]*:.*|(?:[ \t#]|- ).*|)\n)++(?=---)")
# Neither an address, nor a key such as `og:title`.
_TIGHT_KEY = re.compile(r"(?m)^([A-Za-z][\w-]*):(?=\S)(?!//|[\w:-]+:\s)")


class _Yaml(YAMLHandler):
    FM_BOUNDARY = re.compile(r"^---[ \t]*$", re.MULTILINE)

    def detect(self, text: str) -> bool:
        """A note that merely opens with a horizontal rule has no header."""
        rest = text.partition("\n")[2]
        return super().detect(text) and (starts_with_key(rest) or super().detect(rest.lstrip()))

    def load(self, fm: str, **_: object) -> dict[str, Any]:
        """The library's own loader reads `no` as false, and takes the last of two equal keys."""
        try:
            return _read_header(fm.removeprefix("\n")) if fm.strip() else {}
        except BadFile as error:
            raise error.within("", lines_before=1) from None


class _Toml(BaseHandler):
    """The library's own TOML handler exists only with an extra."""

    FM_BOUNDARY = re.compile(r"^[ \t]*\+\+\+[ \t]*$", re.MULTILINE)

    def load(self, fm: str) -> Any:
        import tomllib

        try:
            return _spelled(shallow(tomllib.loads(fm)))
        except (ValueError, RecursionError) as error:
            raise BadFile(f"not valid TOML: {error}") from None


class _Json(JSONHandler):
    FM_BOUNDARY = re.compile(r"^[{}][ \t]*$", re.MULTILINE)

    def detect(self, text: str) -> bool:
        return bool(re.match(r'\{[ \t]*\n\s*"', text))

    def load(self, fm: str, **_: object) -> Any:
        return parse_json(fm)


_CLOSING_LINES: dict[BaseHandler, str] = {_Yaml(): "---", _Toml(): "+++", _Json(): "}"}


def split_note(text: str) -> tuple[dict[str, Any], str]:
    """`frontmatter.parse` in steps, since that strips the body and hides an unclosed header."""
    start = _spaced(_BLANK_LINES.sub("", text))
    if (handler := detect_format(start, _CLOSING_LINES)) is None:
        return {}, trimmed(text)
    lines_before = text.count("\n") - start.count("\n")
    try:
        header, body = handler.split(start)
    except ValueError:
        cause = f"the header has no closing {_CLOSING_LINES[handler]} line"
        raise BadFile(cause, line=lines_before + 1) from None
    try:
        return handler.load(header), trimmed(body)
    except BadFile as error:
        raise error.within("", lines_before=lines_before) from None


def _spaced(text: str) -> str:
    """A text whose header has a space after each key. Clients take `globs:web/**` without one."""
    if not (header := _KEYS_ONLY.match(text)):
        return text
    return _TIGHT_KEY.sub(r"\1: ", header[0]) + text[header.end() :]


def trimmed(body: str) -> str:
    """Text without blank lines round it. The first line keeps its indentation."""
    blank = body[: len(body) - len(body.lstrip())]
    return body[blank.rfind("\n") + 1 :].rstrip()


def _spelled(value: Any) -> Any:
    """TOML's dates and times as text, which is how the other headers give them."""
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelled(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else value


def _read_header(text: str) -> dict[str, Any]:
    if " #" in text:
        text = HASH_IN_PROSE.sub(_quoted, text)
    try:
        return read_yaml(text).values
    except BadFile:
        spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
        mended = _MARKED.sub(_quoted_if_invalid, _GLOBS.sub(_quoted_if_invalid, spaced))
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
