"""A note's YAML header as people and models type it, without the quotes that YAML wants."""

import json
import re
from contextlib import suppress
from typing import Any

from memkit.model.errors import BadFile
from memkit.model.yaml_read import read_yaml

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
