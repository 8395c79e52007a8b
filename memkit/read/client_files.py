"""The files that each agent client loads by itself, and which entries they already say."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from memkit.git.locate import Checkout, checkout_around
from memkit.git.runner import Git, as_text
from memkit.model.entry import Entry
from memkit.model.errors import BadFile
from memkit.model.names import INSTRUCTIONS
from memkit.model.text import decode
from memkit.read.handle import StoreHandle

CLAUDE = "claude-code"
MEMORY_ORIGIN = "claude-memory"
MEMORY_INDEX = "MEMORY.md"
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_INCLUDE = r"(?<!\S)@([\w.~/-]*\w)"
_INCLUDE_DEPTH = 4
# Publishing leaves out the headings of empty sections, so headings are not compared.
_NO_HEADING = r"(?m)^(?!#+ ).+"
_LONGEST_NAME = 200


class Client(NamedTuple):
    """Where a client looks, from a project's top. The first of each is the usual place.

    `home` is its folder for the user's own files, unless `variable` names another. It reads only
    `limit` bytes of an instruction file.
    """

    instructions: Sequence[str]
    rules: Sequence[str] = ()
    suffix: str = ".md"
    skills: Sequence[str] = (".agents/skills",)
    home: str = ""
    variable: str = ""
    follows_includes: bool = False
    limit: int | None = None


CLIENTS = {
    CLAUDE: Client(
        ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
        rules=(".claude/rules",),
        skills=(".claude/skills",),
        home=".claude",
        variable="CLAUDE_CONFIG_DIR",
        follows_includes=True,
    ),
    "codex": Client(("AGENTS.md",), home=".codex", variable="CODEX_HOME", limit=32 * 1024),
    "gemini": Client(
        ("GEMINI.md",),
        skills=(".agents/skills", ".gemini/skills"),
        home=".gemini",
        follows_includes=True,
    ),
    "opencode": Client(
        ("AGENTS.md",),
        skills=(".agents/skills", ".claude/skills", ".opencode/skills"),
        home=".config/opencode",
    ),
    "cursor": Client(
        ("AGENTS.md", ".cursorrules"),
        rules=(".cursor/rules",),
        suffix=".mdc",
        skills=(".agents/skills", ".cursor/skills"),
    ),
    "copilot": Client(
        ("AGENTS.md", ".github/copilot-instructions.md"),
        rules=(".github/instructions",),
        suffix=".instructions.md",
        skills=(".agents/skills", ".claude/skills", ".github/skills"),
    ),
    "windsurf": Client(("AGENTS.md", ".windsurfrules"), rules=(".windsurf/rules", ".devin/rules")),
    "cline": Client(("AGENTS.md", ".clinerules"), rules=(".clinerules",)),
    "antigravity": Client(("AGENTS.md",), rules=(".agents/rules",)),
}
_ANY_CLIENT = Client(("AGENTS.md", "CLAUDE.md"), skills=())


def loaded_by_client(
    store: StoreHandle, entries: Iterable[Entry], client: str | None, *, whole: bool = False
) -> set[str]:
    """The ids of the entries that a client, started in the store's folder, has without memkit.

    That includes what it only lists, or loads when it reads a matching file: skills, scoped rules
    and the notes of its own memory. `whole` keeps to those whose text it has from the start.
    With no client, AGENTS.md and CLAUDE.md count. A client of another name loads nothing.
    """
    if client is not None and client not in CLIENTS:
        return set()
    files = _Files(store.folder, client)
    return {entry.id for entry in entries if files.have(entry, whole=whole)}


def plain_lines(text: str) -> set[str]:
    """A text's lines, without the marks and escapes that publishing adds."""
    plain = text.replace("\\", "").replace("&lt;", "<")
    return {line.strip(" \t-*#") for line in plain.splitlines()} - {""}


def says(lines: set[str], entry: Entry) -> bool:
    """Whether a text with these `plain_lines` says all that an entry does."""
    # Most entries fail at their first line, which saves reading the rest.
    first = re.search(_NO_HEADING, entry.body)
    if first and not plain_lines(first[0]) <= lines:
        return False
    body = plain_lines("\n".join(re.findall(_NO_HEADING, entry.body)))
    # An import may have made up the title.
    has_title = plain_lines(entry.title) <= lines or bool(body and source_of(entry))
    return has_title and body <= lines


def source_of(entry: Entry) -> dict[str, str]:
    """Where an entry was imported from; empty if it was not."""
    return {k: str(v) for k, v in entry.source.items()} if isinstance(entry.source, dict) else {}


def text_of(file: Path, limit: int | None = None) -> str:
    """A file's text; empty if there is none to be read."""
    with suppress(OSError, BadFile):
        if file.is_file():
            return decode(file.read_bytes())[:limit]
    return ""


def with_includes(file: Path) -> list[Path]:
    """A file, and the Markdown files that its `@path` references bring in."""
    files = level = [file]
    for _ in range(_INCLUDE_DEPTH):
        named = (
            Path(os.path.normpath(one.parent / os.path.expanduser(name)))
            for one in level
            for name in re.findall(_INCLUDE, text_of(one))
            if name.endswith(".md")
        )
        level = [one for one in dict.fromkeys(named) if one not in files]
        files = files + level
    return files


def listed_files(folder: Path) -> list[str]:
    """The files under a folder that git tracks or would; none where it will not say."""
    output = Git(folder).attempt("ls-files", "-z", "--cached", "--others", "--exclude-standard")[1]
    return as_text(output).split("\0")[:-1]


def home_of(name: str) -> Path:
    """The folder of a client's files for the user."""
    client = CLIENTS[name]
    return Path(os.environ.get(client.variable) or Path.home() / client.home).expanduser()


def memory_folders(folder: Path) -> list[Path]:
    """Where Claude Code keeps its own memory of the project round a folder."""
    project = _main_checkout(checkout_around(folder)) or folder
    name = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    # A long name is cut, and ends in a hash.
    pattern = name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "*"
    folders = sorted((home_of(CLAUDE) / "projects").glob(f"{pattern}/memory"))
    for settings in (home_of(CLAUDE) / "settings.json", project / ".claude/settings.local.json"):
        with suppress(ValueError, KeyError, TypeError):
            folders.append(Path(json.loads(text_of(settings))["autoMemoryDirectory"]).expanduser())
    return folders


def _main_checkout(checkout: Checkout | None) -> Path | None:
    """Worktrees share the memory of the main checkout."""
    if checkout and checkout.common_dir.name == ".git":
        return checkout.common_dir.parent
    return checkout.root if checkout else None


class _Files:
    """One client's files. Each group is read only if an entry could be in it."""

    def __init__(self, folder: Path, name: str | None) -> None:
        self._folder = folder
        self._name = name
        self._client = CLIENTS[name] if name else _ANY_CLIENT
        self._homes = [home_of(name)] if name and self._client.home else []

    def have(self, entry: Entry, *, whole: bool) -> bool:
        source = source_of(entry)
        file = source.get("record", "").partition("#")[0]
        is_memory = self._name == CLAUDE and source.get("origin", "").startswith(MEMORY_ORIGIN)
        if is_memory and self._remembers(entry, file, whole=whole):
            return True
        if entry.kind not in INSTRUCTIONS:
            return False
        if says(self._instructions, entry):
            return True
        if whole and (entry.paths or entry.kind == "skill"):
            return False
        if says(self._rules, entry):
            return True
        # Of the clients, only Claude Code is known to load a folder's files when it works there.
        if entry.kind == "skill":
            is_nested = self._name == CLAUDE and "/.claude/skills/" in file
            own = [self._folders[0] / file] if is_nested else []
            return says(self._skills, entry) or says(_lines_in(own), entry)
        nested = (self._folders[0] / file).with_name("CLAUDE.md") if "/" in file else None
        return bool(nested and self._name == CLAUDE and says(self._lines([nested]), entry))

    def _remembers(self, entry: Entry, file: str, *, whole: bool) -> bool:
        for folder, index in self._indexes:
            if file == MEMORY_INDEX and says(plain_lines(index), entry):
                return True
            is_named = not whole and file != MEMORY_INDEX and f"{file})" in index
            if is_named and says(plain_lines(text_of(folder / file)), entry):
                return True
        return False

    @cached_property
    def _folders(self) -> list[Path]:
        """From the project's top down to where the client was started."""
        checkout = checkout_around(self._folder)
        top = checkout.root if checkout else self._folder
        inside = [one for one in self._folder.parents if one.is_relative_to(top)]
        return [*reversed(inside), self._folder]

    @cached_property
    def _instructions(self) -> set[str]:
        names = self._client.instructions
        files = [folder / name for folder in self._folders for name in names]
        return self._lines([*files, *(home / names[0] for home in self._homes)])

    @cached_property
    def _rules(self) -> set[str]:
        folders = [folder / name for folder in self._folders for name in self._client.rules]
        folders += [home / "rules" for home in self._homes if self._client.rules]
        return _lines_in(chain(*(one.rglob("*" + self._client.suffix) for one in folders)))

    @cached_property
    def _skills(self) -> set[str]:
        folders = [folder / name for folder in self._folders for name in self._client.skills]
        folders += [home / "skills" for home in self._homes]
        return _lines_in(chain(*(one.glob("*/SKILL.md") for one in folders)))

    @cached_property
    def _indexes(self) -> list[tuple[Path, str]]:
        """Each memory folder, with as much of its index as the client loads."""
        folders = [] if self._has_memory_off() else memory_folders(self._folder)
        texts = ((one, text_of(one / MEMORY_INDEX, _INDEX_BYTES)) for one in folders)
        return [(one, "\n".join(text.split("\n")[:_INDEX_LINES])) for one, text in texts]

    def _has_memory_off(self) -> bool:
        return os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1" or any(
            re.search(r'"autoMemoryEnabled"\s*:\s*false', text_of(file))
            for folder in (*self._homes, self._folders[0] / ".claude")
            for file in (folder / "settings.json", folder / "settings.local.json")
        )

    def _lines(self, files: Iterable[Path]) -> set[str]:
        if self._client.follows_includes:
            files = chain.from_iterable(map(with_includes, files))
        return _lines_in(files, self._client.limit)


def _lines_in(files: Iterable[Path], limit: int | None = None) -> set[str]:
    return plain_lines("\n".join(text_of(file, limit) for file in files))
