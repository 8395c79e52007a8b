"""Connecting a client to memkit, and undoing that."""

import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memkit.agents.clients import RECIPES, Recipe, Target
from memkit.agents.parts import OwnFile
from memkit.git.locate import checkout_around
from memkit.model.errors import InvalidInput, Outdated, Refused
from memkit.model.names import nearest
from memkit.store.caller import stated_actor
from memkit.store.disk import replace_file
from memkit.store.repository import default_path, repository_at, store_path
from memkit.store.store import PathLike, Store


class FileEdit(NamedTuple):
    """`old` and `new` are the file's text; empty for no file."""

    file: Path
    parts: list[str]
    old: str
    new: str

    @property
    def action(self) -> str:
        return "create" if not self.old else "update" if self.new else "remove"

    def to_json(self) -> dict[str, Any]:
        return {"path": str(self.file), "action": self.action, "parts": self.parts}


class SetupPlan(NamedTuple):
    """`new_store` is set if the hooks would have no store to keep a session in."""

    client: str
    edits: list[FileEdit]
    notes: list[str]
    new_store: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "agent": self.client,
            "files": [edit.to_json() for edit in self.edits],
            "new_store": self.new_store and str(self.new_store),
        }


def plan_setup(
    client: str,
    *,
    here: PathLike | None = None,
    remove: bool = False,
    store: PathLike | None = None,
    actor: str | None = None,
) -> SetupPlan:
    """What setting a client up would change: for the user, or for the project around `here`."""
    if (caller := stated_actor(actor)) and caller.is_agent:
        raise Refused(
            f"only a person can change what an agent may do, and this is {caller}",
            hint="ask the user to run it in a terminal of their own",
        )
    if client not in RECIPES:
        guess = "claude-code" if client == "claude" else nearest(client, RECIPES)
        raise InvalidInput(
            f"unknown agent '{client}'" + (f" (did you mean {guess}?)" if guess else ""),
            hint=f"use one of {', '.join(RECIPES)}; any other can run: memkit mcp",
        )
    path = store_path(store, Path.home())
    # A client may not pass MEMKIT_STORE on, so any other store is named outright.
    named = None if path == default_path() else path.as_posix()
    root = project_root(here) if here else None
    recipe = RECIPES[client](Target(client, _program(), named, root))
    edits = edits_for(recipe, remove=remove)
    if remove:
        return SetupPlan(client, edits, [])
    if named:
        Store.open(path).close()
    notes = [
        f"kept {part.file} as it is, since memkit did not write it"
        for part in recipe.parts
        if isinstance(part, OwnFile) and part.is_the_users(read_settings(part.file))
    ]
    if root:
        notes.append("these files name a path on this machine, so think before you commit them")
    return SetupPlan(client, edits, [*notes, *recipe.notes], None if repository_at(path) else path)


def apply_setup(plan: SetupPlan) -> None:
    """Carry a plan out, unless a file has changed since it was made."""
    for edit in plan.edits:
        if read_settings(edit.file) != edit.old:
            raise Outdated(
                f"{edit.file} has changed since the preview; nothing was written",
                hint=f"close {plan.client} and run this again",
            )
    if plan.new_store:
        Store.init(plan.new_store).close()
    for edit in plan.edits:
        _write(edit.file, edit.new)


def edits_for(recipe: Recipe, *, remove: bool) -> list[FileEdit]:
    edits: dict[Path, FileEdit] = {}
    for part in recipe.parts:
        if not (edit := edits.get(part.file)):
            text = read_settings(part.file)
            edit = FileEdit(part.file, [], text, text)
        try:
            new = part.removed_from(edit.new) if remove else part.added_to(edit.new)
        except ValueError as error:
            raise unusable(part.file, error) from None
        if new != edit.new:
            edits[part.file] = edit._replace(parts=[*edit.parts, part.what], new=new)
    return list(edits.values())


def read_settings(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise unusable(file, "it is not UTF-8") from None


def unusable(file: Path, cause: object) -> InvalidInput:
    return InvalidInput(
        f"{file}: {cause}", hint="mend the file or move it away, and run this again"
    )


def project_root(folder: PathLike) -> Path:
    path = Path(folder).resolve()
    checkout = checkout_around(path)
    return checkout.root if checkout else path


def _program() -> list[str]:
    """How to start this memkit from a client whose PATH may not have it."""
    script = shutil.which("memkit", path=sysconfig.get_path("scripts"))
    if script:
        return [Path(script).as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", "memkit"]


def _write(file: Path, text: str) -> None:
    if not text and not file.is_symlink():
        file.unlink()
        if file.parent.name == "memkit" and file.name == "SKILL.md":
            with suppress(OSError):
                file.parent.rmdir()
        return
    # Settings are often links into a folder of dotfiles, and may hold private keys.
    real = Path(os.path.realpath(file))
    real.parent.mkdir(parents=True, exist_ok=True)
    mode = real.stat().st_mode & 0o777 if real.exists() else None
    scratch = real.with_name(f".{real.name}.{os.getpid()}.tmp")
    if mode is not None:
        scratch.touch(mode)
        scratch.chmod(mode)
    blank = "{}\n" if file.suffix.startswith(".json") else ""
    replace_file(real, (text or blank).encode(), scratch=scratch, flush=True)
