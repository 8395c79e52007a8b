"""How a change to one of the user's files is previewed."""

import difflib
from collections.abc import Iterator

import click

from memkit.clients.config.file_edits import FileEdit
from memkit.model.text import visible

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def edit_diff(edit: FileEdit, *, context: int) -> Iterator[str]:
    old, new = ((text or "").splitlines() for text in (edit.old, edit.new))
    for line in list(difflib.unified_diff(old, new, lineterm="", n=context))[2:]:
        if context or not line.startswith("@"):
            yield click.style(visible(line), fg=_COLOURS.get(line[0]))
