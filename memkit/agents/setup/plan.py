"""Connecting a client to memkit, and undoing that."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from memkit.clients import client_name, connectable_clients
from memkit.clients.config.edits import OwnFile, Permissions, TrustRecords
from memkit.clients.config.file_edits import FileEdit, apply_edits, read_text, why_outside
from memkit.clients.config.target import ClientSetup, Target
from memkit.environment import Environment
from memkit.git.locate import checkout_around
from memkit.model.errors import InvalidInput, Refused
from memkit.model.names import nearest
from memkit.repo.local_state import USERS_RULES
from memkit.repo.repository import default_path, repository_at, store_path
from memkit.store import Store
from memkit.view.handle import PathLike, stated_actor


class SetupPlan(NamedTuple):
    """The edits that would connect or disconnect a client.

    `parts` says what each file's edit is for. `new_store` is set if there is no store yet. The
    `store` keeps `users_rules`: by file, the user's own rules that look like memkit's.
    """

    client: str
    edits: list[FileEdit]
    parts: dict[Path, list[str]]
    notes: list[str]
    new_store: Path | None = None
    store: Path | None = None
    users_rules: dict[str, Any] | None = None
    actor: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "agent": self.client,
            "files": [edit.to_json() | {"parts": self.parts[edit.path]} for edit in self.edits],
            "new_store": self.new_store and str(self.new_store),
        }


def plan_setup(
    client: str,
    *,
    here: PathLike | None = None,
    remove: bool = False,
    store: PathLike | None = None,
    actor: str | None = None,
    shared: bool = False,
    along_with: Collection[str] = (),
) -> SetupPlan:
    """What setting a client up would change: for the user, or for the project around `here`.

    `shared` settings are a project's, to be committed: they name nothing on this machine.
    A skill that another client uses is not removed, unless that one goes `along_with` this one.
    """
    if (caller := stated_actor(actor)) and caller.is_agent:
        raise Refused(
            f"only a person can change what an agent may do, and this is {caller}",
            hint="ask the user to run it in a terminal of their own",
        )
    clients = connectable_clients()
    if client not in clients:
        guess = nearest(client_name(client), clients)
        raise InvalidInput(
            f"unknown agent '{client}'" + (f" (did you mean {guess}?)" if guess else ""),
            hint=f"use one of {', '.join(clients)}; any other can run: memkit mcp",
        )
    path = store_path(store, Environment.of_process().home)
    # A client may not pass MEMKIT_STORE on, so any other store is named outright.
    named = None if path == default_path() else path.as_posix()
    root = project_root(here or Environment.of_process().folder) if here or shared else None
    program = ["memkit"] if shared else _program()
    target = Target(client, Environment.of_process(), program, named, root, shared)
    setup = clients[client].set_up(target)
    for name in clients.keys() - {client, *along_with} if remove else ():
        setup = _leaving_skill_of(clients[name].set_up(target._replace(client=name)), setup)
    repository = repository_at(path)
    setup, users_rules = _sparing(setup, repository.local.read(USERS_RULES) if repository else {})
    edits, parts = edits_for(setup, remove=remove)
    if root:
        edits = [
            edit.warned(why_outside(edit.path, [root])) if edit.path.is_relative_to(root) else edit
            for edit in edits
        ]
    if remove:
        return SetupPlan(client, edits, parts, [])
    if named:
        Store.open(path).close()
    notes = [
        f"kept {part.file} as it is, since memkit did not write it"
        for part in setup.parts
        if isinstance(part, OwnFile) and part.is_the_users(read_text(part.file) or "")
    ]
    if shared:
        notes.append("commit these files; they work wherever memkit is on the PATH")
    elif root:
        notes.append("these files name a path on this machine, so think before you commit them")
    new_store = None if repository or shared else path
    notes += setup.notes
    return SetupPlan(client, edits, parts, notes, new_store, path, users_rules, actor)


def apply_setup(plan: SetupPlan) -> None:
    """Carry a plan out, unless a file has changed since it was made."""
    apply_edits(plan.edits, retry=f"close {plan.client} and run this again")
    for edit in plan.edits:
        if edit.new is None:
            _remove_empty_folders(edit.path)
    if plan.new_store:
        Store.init(plan.new_store, actor=plan.actor).close()
    if plan.store and plan.users_rules and (repository := repository_at(plan.store)):
        repository.local.remember(USERS_RULES, plan.users_rules)


def is_connected(setup: ClientSetup) -> bool:
    """A skill alone is no sign of it, since another client may share the folder."""
    own = [p for p in setup.others if not isinstance(p, TrustRecords) and p.what != "skill"]
    return bool(edits_for(setup._replace(others=own), remove=True)[0])


def _leaving_skill_of(other: ClientSetup, setup: ClientSetup) -> ClientSetup:
    own = [part for part in setup.others if part.what != "skill" or part not in other.others]
    return setup._replace(others=own) if own != setup.others and is_connected(other) else setup


def _remove_empty_folders(file: Path) -> None:
    """Those round a removed file, short of the home folder and the one that the user is in."""
    with suppress(OSError):
        for folder in file.parents:
            if Environment.of_process().home.is_relative_to(
                folder
            ) or Environment.of_process().folder.is_relative_to(folder):
                return
            if folder.exists():
                folder.rmdir()


def _sparing(setup: ClientSetup, known: dict[str, Any]) -> tuple[ClientSetup, dict[str, Any]]:
    """The recipe, told which rules are the user's: before the first set-up, all that are there."""
    others = [part for part in setup.others if not isinstance(part, Permissions)]
    is_set_up = bool(edits_for(setup._replace(others=others), remove=True)[0])
    users = {}
    for part in setup.others:
        if isinstance(part, Permissions):
            key = f"{part.file}:{'.'.join(part.keys)}"
            try:
                found = part.lookalikes_in(read_text(part.file) or "")
            except ValueError as error:
                raise unusable(part.file, error) from None
            users[key] = known.get(key, {}) if is_set_up else found
            others.append(replace(part, users=users[key]))
    order = [part.what for part in setup.others]
    return setup._replace(others=sorted(others, key=lambda part: order.index(part.what))), users


def edits_for(setup: ClientSetup, *, remove: bool) -> tuple[list[FileEdit], dict[Path, list[str]]]:
    """The files that would change, and the parts that each would gain or lose."""
    olds = {part.file: read_text(part.file) for part in setup.parts}
    texts = {file: old or "" for file, old in olds.items()}
    parts: dict[Path, list[str]] = {}
    for part in setup.parts:
        text = texts[part.file]
        try:
            texts[part.file] = part.removed_from(text) if remove else part.added_to(text)
        except ValueError as error:
            raise unusable(part.file, error) from None
        if texts[part.file] != text:
            parts.setdefault(part.file, []).append(part.what)
    return [FileEdit(file, olds[file], texts[file] or _emptied(file)) for file in parts], parts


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
        # A package manager's link stays, while the folder behind it goes at the next upgrade.
        found = (shutil.which("memkit", path=folder) for folder in os.get_exec_path())
        same = [one for one in found if one and os.path.isabs(one) and Path(one).samefile(script)]
        links = [one for one in same if Path(one) != Path(one).resolve()]
        return [Path(links[0] if links else script).as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", "memkit"]


def _emptied(file: Path) -> str | None:
    """A file with nothing left in it is removed, unless it is a link that the user made."""
    if not file.is_symlink():
        return None
    return "{}\n" if file.suffix.startswith(".json") else ""
