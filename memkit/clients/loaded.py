"""The files that each agent client loads by itself, and which entries they already say."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path

from memkit.clients import find_client
from memkit.clients.base import Client
from memkit.environment import Environment
from memkit.git.locate import checkout_around
from memkit.git.runner import Git, as_text
from memkit.model.entry import Entry
from memkit.model.generated_text import restated_lines
from memkit.model.names import INSTRUCTIONS
from memkit.repo.files import text_or_empty

_INCLUDE = r"(?<!\S)@([\w.~/-]*\w)"
_INCLUDE_DEPTH = 4
# Publishing leaves out the headings of empty sections, so headings are not compared.
_NO_HEADING = r"(?m)^(?!#+ ).+"


class _AnyClient(Client):
    instructions = ("AGENTS.md", "CLAUDE.md")
    skills = ()


def loaded_by_client(
    folder: Path,
    environment: Environment,
    entries: Iterable[Entry],
    client: str | None,
    *,
    whole: bool = False,
    planned: Mapping[Path, str | None] | None = None,
) -> set[str]:
    """The ids of the entries that a client, started in a folder, has without memkit.

    That includes what it only lists, or loads when it reads a matching file: skills, scoped rules
    and the notes of its own memory. `whole` keeps to those whose text it has from the start.
    With no client, AGENTS.md and CLAUDE.md count. A client of another name loads nothing.
    `planned` has the texts that files are about to get, with None for one that will be removed.
    """
    known = _AnyClient() if client is None else find_client(client)
    if known is None:
        return set()
    files = _Files(folder, known, environment, planned or {})
    return {entry.id for entry in entries if files.have(entry, whole=whole)}


def plain_lines(text: str) -> set[str]:
    """A text's lines, without the marks and escapes that publishing adds."""
    plain = text.replace("\\", "").replace("&lt;", "<")
    return {line.strip(" \t-*#") for line in plain.splitlines()} - {""}


def says(lines: set[str], entry: Entry) -> bool:
    """Whether a text with these `plain_lines` says all that an entry does."""
    if restated := restated_lines(entry):
        return plain_lines("\n".join(restated)) <= lines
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


def with_includes(file: Path) -> list[Path]:
    """A file, and the Markdown files that its `@path` references bring in."""
    files = level = [file]
    for _ in range(_INCLUDE_DEPTH):
        named = (
            Path(os.path.normpath(one.parent / os.path.expanduser(name)))
            for one in level
            for name in re.findall(_INCLUDE, text_or_empty(one))
            if name.endswith(".md")
        )
        level = [one for one in dict.fromkeys(named) if one not in files]
        files = files + level
    return files


def listed_files(folder: Path) -> list[str]:
    """The files under a folder that git tracks or would; none where it will not say."""
    output = Git(folder).attempt("ls-files", "-z", "--cached", "--others", "--exclude-standard")[1]
    return as_text(output).split("\0")[:-1]


class _Files:
    """One client's files. Each group is read only if an entry could be in it."""

    def __init__(
        self,
        folder: Path,
        client: Client,
        environment: Environment,
        planned: Mapping[Path, str | None],
    ) -> None:
        self._planned = {os.path.realpath(file): text or "" for file, text in planned.items()}
        self._new = list(planned)
        self._folder = folder
        self._client = client
        self._environment = environment
        self._homes = [client.home(environment)] if client.loads_from_home else []

    def have(self, entry: Entry, *, whole: bool) -> bool:
        source = source_of(entry)
        file = source.get("record", "").partition("#")[0]
        origin = self._client.memory_origin
        is_memory = origin and source.get("origin", "").startswith(origin)
        if is_memory and self._remembers(entry, file, whole=whole):
            return True
        # An import makes notes of the sections that only describe.
        if entry.kind not in INSTRUCTIONS and "#" not in source.get("record", ""):
            return False
        if says(self._instructions, entry):
            return True
        if whole and (entry.paths or entry.kind == "skill"):
            return False
        if says(self._rules, entry):
            return True
        is_nested = self._client.loads_nested and "/" in file
        if entry.kind == "skill":
            is_own = is_nested and any(f"/{name}/" in file for name in self._client.skills)
            own = [self._folders[0] / file] if is_own else []
            return says(self._skills, entry) or says(self._lines_in(own), entry)
        if not is_nested:
            return False
        folders = [self._folders[0], (self._folders[0] / file).parent]
        return says(
            self._lines(self._client.loaded_instructions(folders, self._environment)), entry
        )

    def _remembers(self, entry: Entry, file: str, *, whole: bool) -> bool:
        for path, index in self._indexes.items():
            if file == path.name and says(plain_lines(index), entry):
                return True
            is_named = not whole and file != path.name and f"{file})" in index
            if is_named and says(plain_lines(text_or_empty(path.parent / file)), entry):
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
        client = self._client
        personal = [one for home in self._homes for one in client.personal_instructions(home)]
        files = client.loaded_instructions(self._folders, self._environment)
        return self._lines(files, client.limit) | self._lines(personal)

    @cached_property
    def _rules(self) -> set[str]:
        folders = [folder / name for folder in self._folders for name in self._client.rules]
        folders += [home / "rules" for home in self._homes if self._client.rules]
        return self._lines_in(self._found(folders, "**/*" + self._client.suffix))

    @cached_property
    def _skills(self) -> set[str]:
        folders = [folder / name for folder in self._folders for name in self._client.skills]
        folders += [home / "skills" for home in self._homes]
        return self._lines_in(self._found(folders, "*/SKILL.md"))

    @cached_property
    def _indexes(self) -> dict[Path, str]:
        return self._client.memory_indexes(self._folders[0], self._environment)

    def _found(self, folders: list[Path], pattern: str) -> list[Path]:
        tops = [os.path.realpath(folder) + os.sep for folder in folders]
        new = [file for file in self._new if os.path.realpath(file).startswith(tuple(tops))]
        return [*chain(*(folder.glob(pattern) for folder in folders)), *new]

    def _lines(self, files: Iterable[Path], limit: int | None = None) -> set[str]:
        if self._client.follows_includes:
            files = chain.from_iterable(map(with_includes, files))
        return self._lines_in(files, limit)

    def _lines_in(self, files: Iterable[Path], limit: int | None = None) -> set[str]:
        """`limit` is the bytes that are read of them all."""
        text = "\n".join(map(self._text, files))
        if limit:
            text = text.encode(errors="replace")[:limit].decode(errors="ignore")
        return plain_lines(text)

    def _text(self, file: Path) -> str:
        planned = self._planned.get(os.path.realpath(file)) if self._planned else None
        return text_or_empty(file) if planned is None else planned
