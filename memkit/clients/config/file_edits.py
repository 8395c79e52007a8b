"""Changing a user's files while keeping their links, modes, encodings and line ends."""

import codecs
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memkit.git.locate import checkout_around
from memkit.model.errors import InvalidInput, Outdated
from memkit.repo.files import replace_file

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class FileEdit(NamedTuple):
    """A file's text before and after; None for no file. `warning` calls for a yes first."""

    path: Path
    old: str | None
    new: str | None
    warning: str | None = None

    @property
    def action(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "update"

    def warned(self, warning: str | None) -> "FileEdit":
        return self._replace(warning="; ".join(filter(None, (self.warning, warning))) or None)

    def to_json(self) -> dict[str, Any]:
        return {"path": str(self.path), "action": self.action, "warning": self.warning}


def read_text(path: Path) -> str | None:
    """A file's text, from which `apply_edits` makes the very same bytes."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    except (IsADirectoryError, NotADirectoryError):
        raise InvalidInput(f"{path} cannot be a file: a folder or file is in the way") from None
    return data.decode(*_codec(data))


def line_end(text: str) -> str:
    """The line end that a text mostly uses."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def why_outside(path: Path, allowed: Iterable[Path]) -> str | None:
    """A cloned project's link must not lead a write to some other file of the user's."""
    real = real_path(path)
    within = [real.relative_to(top) for top in allowed if real.is_relative_to(top)]
    is_outside = all(".git" in inner.parts for inner in within)
    return f"it leads out of the project, to {real}" if is_outside else None


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def distinct_files(paths: Iterable[Path]) -> list[Path]:
    """The first name of each file."""
    first: dict[Path, Path] = {}
    for path in paths:
        first.setdefault(real_path(path), path)
    return list(first.values())


def apply_edits(edits: Sequence[FileEdit], *, retry: str) -> None:
    """Make the edits, or none if a file has changed since they were planned. `retry` is a hint."""
    for edit in edits:
        if read_text(edit.path) != edit.old:
            raise Outdated(f"{edit.path} has just changed; nothing was written", hint=retry)
    for edit in edits:
        _write(edit)


def _write(edit: FileEdit) -> None:
    if edit.new is None:
        edit.path.unlink()
        if edit.path.name == "SKILL.md":
            with suppress(OSError):  # Other files in the skill's folder keep it.
                edit.path.parent.rmdir()
        return
    # Settings are often links into a folder of dotfiles, and may hold private keys.
    file = real_path(edit.path)
    file.parent.mkdir(parents=True, exist_ok=True)
    scratch = file.with_name(f".{file.name}.{os.urandom(4).hex()}.tmp")
    old = b"" if edit.old is None else file.read_bytes()
    data = edit.new.encode(*_codec(old))
    # Outside a project, a new file holds one person's rules or settings.
    if edit.old is not None or not checkout_around(file.parent):
        scratch.touch(0o600)
    if edit.old is not None:
        shutil.copymode(file, scratch)
    replace_file(file, data, scratch=scratch, flush=True)


def _codec(data: bytes) -> tuple[str, str]:
    wide = _WIDE.get(data[:2]) if len(data) % 2 == 0 else None
    return (wide, "surrogatepass") if wide else ("utf-8", "surrogateescape")
