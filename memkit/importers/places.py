"""Where tools keep memory on this machine, and which project a source is about."""

from pathlib import Path

from memkit.clients import all_clients
from memkit.environment import Environment
from memkit.git.locate import checkout_around
from memkit.importers.agent_files import personal_folders, place_of
from memkit.importers.detecting import FORMATS, homes_in, located, sources_of
from memkit.importers.files import names_in
from memkit.importers.formats import (
    basic_memory,
    claude_memory,
    instructions,
    mcp_memory,
    mindrian,
    opencode,
    rules,
    serena,
)
from memkit.importers.items import Source
from memkit.model.names import GLOBAL
from memkit.view import View
from memkit.view.project import CurrentProject, project_of_checkout


def find_sources(folder: Path) -> list[Source]:
    """The memory that other tools keep for this user, and for the project round a folder."""
    checkout = checkout_around(folder)
    root = checkout.root if checkout else folder
    found = homes_in(root)
    environment = Environment.of_process()
    home = environment.home
    for client in all_clients().values():
        for memory in filter(names_in, client.memory_folders(root, environment)):
            found.setdefault(located(memory), FORMATS[client.memory_origin])
        if client.loads_from_home:
            own = client.home(environment)
            for rule in sorted((own / "rules").rglob("*.md")) if client.rules else ():
                found.setdefault(located(rule), rules.RULES)
            if (file := own / client.instructions[0]).is_file():
                found.setdefault(located(file), instructions.FORMAT)
    candidates = (
        (home / ".serena/memories", serena),
        (_named("BASIC_MEMORY_HOME") or home / "basic-memory", basic_memory),
        (_named("MEMORY_FILE_PATH"), mcp_memory),
        (_named("OPENCODE_MEMORY_DIR"), opencode),
        (
            _named("MINDRIAN_ROOMS_HOME")
            or _named("MINDRIAN_ROOMS_ROOT")
            or home / "MindrianRooms",
            mindrian,
        ),
    )
    for path, module in candidates:
        if path and (path.is_file() or names_in(path)):
            found.setdefault(located(path), module.FORMAT)
    return sources_of(found)


def place_for(view: View, source: Source) -> CurrentProject:
    """The project that the caller named, else the one the source is about, else the caller's."""
    if view.store.named_project or view.environment.get("MEMKIT_PROJECT"):
        return view.project
    if source.root in (
        *personal_folders(),
        (Environment.of_process().home / ".serena/memories").resolve(),
    ):
        return CurrentProject(GLOBAL)
    is_auto = source.format is claude_memory.FORMAT
    worked_in = claude_memory.working_folder(source.root) if is_auto else None
    checkout = checkout_around(worked_in or source.root)
    if checkout and checkout.common_dir != view.repository.common_dir:
        homes = (checkout.root / home for home in source.format.homes)
        is_for_agents = source.format.root and any(map(place_of, source.files))
        if worked_in or is_for_agents or any(source.root in (h, h.parent) for h in homes):
            return project_of_checkout(checkout, view.repository, view.projects)
    return view.project


def _named(variable: str) -> Path | None:
    return Path(value).expanduser() if (value := Environment.of_process().get(variable)) else None
