"""How a change to one of the user's files is previewed."""

import difflib
from collections.abc import Iterator

import click

from memkit.model.text import visible
from memkit.upkeep.file_edits import FileEdit

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def edit_diff(edit: FileEdit, *, context: int) -> Iterator[str]:
    old, new = ((text or "").splitlines() for text in (edit.old, edit.new))
    for line in list(difflib.unified_diff(old, new, lineterm="", n=context))[2:]:
        if context or not line.startswith("@"):
            yield click.style(visible(line), fg=_COLOURS.get(line[0]))
