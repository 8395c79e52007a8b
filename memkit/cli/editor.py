"""Handing text to the person's editor, without ever losing what they typed."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from memkit.cli.app import App
from memkit.model.errors import InvalidInput, MemkitError
from memkit.model.text import decode_input

_T = TypeVar("_T")


def with_edited(app: App, texts: Mapping[str, str], use: Callable[[dict[str, str]], _T]) -> _T:
    """Let the person edit each text, then pass the results on. If that fails, their files stay."""
    if app.store.is_agent:
        raise InvalidInput(
            "an agent has no editor", hint="pass the text with --body, --append or --set"
        )
    folder = Path(tempfile.mkdtemp(prefix="memkit-"))
    files = {name: folder / f"{n}-{Path(name).name}" for n, name in enumerate(texts, 1)}
    for name, file in files.items():
        file.write_bytes(texts[name].encode())
    try:
        for file in files.values():
            _run_editor(app, file)
        result = use(
            {
                name: decode_input(file.read_bytes(), name, app.store.note)
                for name, file in files.items()
            }
        )
    except MemkitError as error:
        if kept := [
            str(f)
            for name, f in files.items()
            if f.exists() and f.read_bytes() != texts[name].encode()
        ]:
            error.hint = f"your text is kept in {', '.join(kept)}"
            raise
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
    return result


def _run_editor(app: App, file: Path) -> None:
    editor = app.store.environment.get("VISUAL") or app.store.environment.get("EDITOR")
    if not editor and not app.interactive:
        raise InvalidInput(
            "there is no terminal for an editor", hint="pass the text with --body, or set EDITOR"
        )
    editor = editor or app.store.git.text("var", "GIT_EDITOR")
    # The setting is a shell command, as it is for git; the file's name is only ever an argument.
    command = (
        f'{editor} "{file}"' if os.name == "nt" else ["sh", "-c", f'{editor} "$1"', "sh", str(file)]
    )
    if subprocess.run(command, shell=os.name == "nt", check=False).returncode:
        raise InvalidInput(f"the editor ({editor}) failed, so nothing changed")
