"""Finding the instructions, rules and skills that a project keeps for agent clients."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from memkit.clients import all_clients
from memkit.clients.loaded import listed_files
from memkit.environment import Environment
from memkit.git.locate import checkout_around
from memkit.importers.files import VENDORED, is_markdown, key_of, names_in, opening_of
from memkit.importers.items import SAME_AS, Skip

# A `link` is one that is not followed.
Role = Literal["instructions", "rules", "skills", "link"]


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names))


# Of a text that stands in two files, the first file's is imported. Ids rest on this order.
_FIRST = ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", "GEMINI.md")
_INSTRUCTIONS = [name for client in all_clients().values() for name in client.instructions]
_RULES = [name for client in all_clients().values() for name in client.rules]
_SKILLS = [name for client in all_clients().values() for name in client.skills]
_PATTERNS: dict[Role, str] = {
    "instructions": _any_of(_INSTRUCTIONS),
    "skills": r"\.[\w-]+/skills/(?:[^/]+/)+?SKILL\.md",
    "rules": rf"(?:{_any_of(_RULES)})/(?!README\.md$).+\.mdc?",
}
_ROLES = {role: re.compile(rf"((?:[^/]*/)*?)(?:{end})", re.I) for role, end in _PATTERNS.items()}
_COLLECTION = re.compile(rf"/(?:{_any_of([*_RULES, *_SKILLS])})(?:/|$)", re.I)
_USUAL_NAMES = {
    part for name in (*_INSTRUCTIONS, *_RULES, *_SKILLS) for part in name.lower().split("/")
}


class AgentFile(NamedTuple):
    """What kind of agent's file a path is.

    `folder` is the one that a file speaks for: empty for the top, else with a final slash.
    """

    role: Role
    folder: str


def place_of(name: str) -> AgentFile | None:
    """What a path is to a client, in any letter case."""
    for role, pattern in _ROLES.items():
        if found := pattern.fullmatch(name):
            return AgentFile(role, found[1])
    return None


def role_of(file: Path) -> Role | None:
    place = place_of(file.as_posix())
    if place is None:
        is_skill = file.name.lower() == "skill.md" and "\ndescription:" in opening_of(file).lower()
        return "skills" if is_skill else None
    is_page = place.role == "instructions" and _is_page(file)
    return place.role if file.is_file() and not is_page else None


def is_collection(folder: Path) -> bool:
    """Whether a folder is one of rules or skills, or lies in one."""
    return bool(_COLLECTION.search(folder.as_posix()))


def agent_files(folder: Path) -> dict[Path, Role]:
    """Those in the usual places, and in a git project the nested ones that it does not ignore."""
    top = _top_of(folder)
    files = {*_in_usual_places(folder, top or folder), *_loose_skills(folder)}
    if top:
        names = (name for name in listed_files(folder) if set(name.split("/")).isdisjoint(VENDORED))
        for name in names:
            if name.lower().endswith((".md", ".mdc")) and place_of(name):
                files.add(folder / name)
            elif _holds_collections(folder, name):
                files.update(_in_folder(folder / name, top, ()))
    found: dict[Path, Role] = {}
    taken: set[str] = set()
    # A file is known by its own name if that is an agent's too, and else by its first link's.
    for file in sorted(files, key=lambda file: (os.path.realpath(file) != str(file), _order(file))):
        if os.path.realpath(file) in taken or why_not_followed(file, top or folder):
            found[file] = "link"
        elif role := role_of(file):
            found[file] = role
            taken.add(os.path.realpath(file))
    return {file: found[file] for file in sorted(found, key=_order)}


def why_not_followed(path: Path, top: Path) -> str | None:
    """A cloned project's link may point at any file, so only the project's own text counts."""
    if not path.is_symlink():
        return None
    target = Path(os.path.realpath(path))
    if not os.path.exists(target):
        return f"a link to {os.readlink(path)}, which is not there"
    if not target.is_relative_to(top):
        return f"a link out of the project, to {target}; to import it, name it"
    if not (target.is_dir() or is_markdown(target.name) or place_of(target.as_posix())):
        return f"a link to {os.readlink(path)}, which is not Markdown; to import it, name it"
    return None


def passed_link(path: Path) -> Skip:
    """Why a file with the role `link` is not imported."""
    target = Path(os.path.realpath(path))
    top = _top_of(path.parent) or root_of(path)
    same = f"{SAME_AS} {Path(os.path.relpath(target, top)).as_posix()}"
    return Skip(key_of(path.name), why_not_followed(path, top) or same)


def root_of(file: Path) -> Path:
    """The folder from which a file is named, however the import came upon it."""
    top = _top_of(file.parent)
    for home in personal_folders():
        if file.is_relative_to(home) and not (top and top != home and top.is_relative_to(home)):
            return home
    place = place_of(file.as_posix())
    if place is None:
        return file.parent.parent if role_of(file) == "skills" else file.parent
    root = top if top and Path(place.folder).is_relative_to(top) else Path(place.folder)
    return file.parent if file.parent in (root / ".claude", root / ".codex") else root


def personal_folders() -> list[Path]:
    clients = (client for client in all_clients().values() if client.loads_from_home)
    return [client.home(Environment.of_process()).resolve() for client in clients]


def _top_of(folder: Path) -> Path | None:
    """The project round a folder. A home that is kept in git is none."""
    checkout = checkout_around(folder)
    return (
        checkout.root
        if checkout and checkout.root != Environment.of_process().home.resolve()
        else None
    )


def _in_usual_places(folder: Path, top: Path, above: tuple[str, ...] = ()) -> Iterator[Path]:
    takes_all = is_collection(folder)
    for name in names_in(folder):
        if name in VENDORED or not (takes_all or name.lower() in _USUAL_NAMES):
            continue
        path = folder / name
        is_clients = name.startswith(".") or is_collection(path)
        if is_clients and (os.path.isdir(path) or not os.path.exists(path)):
            yield from _in_folder(path, top, (*above, os.path.realpath(folder)))
        elif place_of(path.as_posix()):
            yield path


def _in_folder(folder: Path, top: Path, above: tuple[str, ...]) -> Iterator[Path]:
    """The files in a client's folder, or else the link that stands for it."""
    if why_not_followed(folder, top):
        yield folder
    elif os.path.realpath(folder) not in above:  # A link may lead back up.
        yield from _in_usual_places(folder, top, above)


def _holds_collections(folder: Path, name: str) -> bool:
    """Whether a path that git lists is a link to a folder of rules or skills, or to a skill."""
    return bool(_COLLECTION.search(f"/{name}")) and os.path.isdir(folder / name)


def _loose_skills(folder: Path) -> Iterator[Path]:
    """The folder may be a skill, or hold some, outside any client's place for them."""
    inner = [folder / name for name in names_in(folder) if not name.endswith(".md")]
    for one in (folder, *(one for one in inner if not one.is_symlink())):
        yield from (one / name for name in names_in(one) if name.lower() == "skill.md")


def _is_page(file: Path) -> bool:
    """Among other pages, `agents.md` is a page about agents."""
    if any(name.rpartition("/")[2] == file.name for name in _INSTRUCTIONS):
        return False
    others = (name for name in names_in(file.parent) if name.endswith(".md") and not place_of(name))
    return any(name.lower() != "readme.md" and not name[:-3].isupper() for name in others)


def _order(file: Path) -> tuple[Path, int, str]:
    return file.parent, _FIRST.index(file.name) if file.name in _FIRST else len(_FIRST), file.name
