"""Which of a project's files each published rule belongs in, so that every client gets it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from memkit.clients import all_clients, client_name
from memkit.clients.config.file_edits import FileEdit, distinct_files
from memkit.clients.loaded import (
    listed_files,
    loaded_by_client,
    plain_lines,
    says,
    source_of,
    with_includes,
)
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.generated_text import BEGIN, without_block
from memkit.model.names import did_you_mean
from memkit.model.patterns import path_patterns
from memkit.model.text import counted
from memkit.repo.files import text_or_empty
from memkit.store import Store
from memkit.upkeep.published_files import IsOurs, own_text, rule_edits, rule_files
from memkit.upkeep.rules_block import FOLDER_OPENING, has_block, has_rule, rules_edit

# The files that many clients read. Unless it is asked to, `publish` starts a block in no other.
AGENTS_MD, CLAUDE_MD = "AGENTS.md", "CLAUDE.md"
CLIENTS = all_clients()
_TOP_FILES = sorted({client.instructions[0] for client in CLIENTS.values()})
_WITH_INCLUDES = {one.instructions[0] for one in CLIENTS.values() if one.follows_includes}
# With no folder of rules, a client gets those for a folder from a file in there.
_BY_FOLDER = [name for name, client in CLIENTS.items() if not client.rules]


def client_named(name: str) -> str:
    word = client_name(name.strip().lower())
    if word not in CLIENTS:
        raise InvalidInput(
            f"unknown client '{name}'{did_you_mean(word, CLIENTS)}",
            hint=f"use one of: {', '.join(CLIENTS)}",
        )
    return word


def block_edit(file: Path, rules: Iterable[Entry], *, is_nested: bool = False) -> FileEdit:
    """The block of those rules that the file does not say already."""
    own = _own_lines([file])
    return rules_edit(file, [rule for rule in rules if not says(own, rule)], is_nested=is_nested)


class RulePlaces:
    """A project's clients and their files. `named` are the clients that a person asked for."""

    def __init__(self, store: Store, root: Path, named: Sequence[str]) -> None:
        self._store = store
        self._root = root
        self._named = named
        self.clients = [name for name in CLIENTS if name in named or self._is_used(name)]

    def top_files(self) -> list[Path]:
        """Those that have the block, or a named client needs; else the first that is there."""
        files = [self._root / name for name in _TOP_FILES]
        present = distinct_files(filter(os.path.lexists, files))
        chosen = [file for file in present if has_block(file)]
        if not chosen and not self._named:
            return [file for file in present if file.name in (AGENTS_MD, CLAUDE_MD)][:1] or files[
                :1
            ]
        for client in sorted(self._named, key=lambda name: CLIENTS[name].follows_includes):
            if not self._reads(client, chosen) and self._file_of(client) not in chosen:
                chosen.append(self._file_of(client))
        return chosen

    def edits(self, files: list[Path], rules: list[Entry], is_ours: IsOurs) -> Iterator[FileEdit]:
        """The changes to the top files, the rule folders and the nested files."""
        scoped = [rule for rule in rules if _is_scoped(rule)]
        general = [rule for rule in rules if not _is_scoped(rule)]
        blocks = {file: self._without_doubles(file, general) for file in files}
        nested: dict[Path, list[Entry]] = {file: [] for file in self._nested_blocks()}
        has_folders = any(map(self._has_folder, self.clients))
        for client in self.clients or _BY_FOLDER[:1]:
            lacking = self._lacking(client, scoped)
            if self._has_folder(client):
                yield from rule_edits(CLIENTS[client], self._root, lacking, is_ours)
                continue
            top, unplaced = self._file_of(client), []
            for rule in lacking:
                if client in _BY_FOLDER and (folders := self._folders_of(rule)):
                    for folder in folders:
                        nested.setdefault(folder / top.name, []).append(rule)
                elif top in blocks and (
                    client in self._named or not has_folders or has_rule(top, rule)
                ):
                    blocks[top].append(rule)
                else:  # At the top it would be loaded always, by the other clients too.
                    unplaced.append(rule)
            self._note_unplaced(client, unplaced)
        for file, held in (blocks | nested).items():
            yield block_edit(file, (r for r in rules if r in held), is_nested=file in nested)

    def received(self, client: str, entries: list[Entry], edits: list[FileEdit]) -> set[str]:
        """The ids of those that a client has after the edits, at least where they apply."""
        planned = {edit.path: edit.new for edit in edits}
        places: dict[Path, list[Entry]] = {self._root: entries}
        for entry in entries:
            for folder in self._folders_of(entry):
                places.setdefault(folder, []).append(entry)
        ids = {entry.id for entry in entries if self._has_nested(client, entry)}
        for folder, some in places.items():
            ids |= loaded_by_client(folder, self._store.environment, some, client, planned=planned)
        return ids

    def note_unread(
        self, files: list[Path], edits: list[FileEdit], lacking: Mapping[str, list[Entry]]
    ) -> None:
        """Say where a client in use would not get what is published."""
        note = self._store.note
        blocks = {e.path: e.new or "" for e in edits if e.path in files and BEGIN in (e.new or "")}
        published = plain_lines("\n".join(blocks.values()))
        for client, rules in lacking.items():
            file = self._file_of(client)
            is_elsewhere = file not in blocks and not self._reads(client, blocks)
            if not (is_elsewhere and any(says(published, rule) for rule in rules)):
                continue
            advice = f"publish with --client {client}"
            if not CLIENTS[client].follows_includes:
                note("next_step", f"{client} reads {file.name}", advice)
                continue
            # Including the other file would repeat whatever both say.
            if published.isdisjoint(self._own_of(client, [])):
                advice = f"add the line @{next(iter(blocks)).name} to it, or {advice}"
            note("next_step", f"{client} reads only {file.name}", advice)
        for edit in (edit for edit in edits if edit.new):
            name = os.path.relpath(edit.path, self._root)
            for known in CLIENTS.values():
                for caution in known.cautions(edit.path, name, edit.new or ""):
                    note("caution", caution)

    def _without_doubles(self, file: Path, rules: list[Entry]) -> list[Entry]:
        """Unless a person asks, a client is not given again what its other files say."""
        own = _own_lines([file])
        rules = [rule for rule in rules if not says(own, rule)]
        for client in (one for one in self.clients if not self._named and self._reads(one, [file])):
            lacking = self._lacking(client, rules)
            doubles = [rule for rule in rules if rule not in lacking and not has_rule(file, rule)]
            if doubles:
                self._store.note(
                    "skipped",
                    f"left {counted(len(doubles), 'rule')} out of {file.name}, "
                    f"which {client} would then read twice",
                    "to publish them all the same, name another --client",
                )
            rules = [rule for rule in rules if rule not in doubles]
        return rules

    def _note_unplaced(self, client: str, rules: list[Entry]) -> None:
        cause = "scopes rules only by folder" if client in _BY_FOLDER else "has no folder of rules"
        if rules:
            self._store.note(
                "skipped",
                f"{client} {cause}, so it lacks {counted(len(rules), 'rule')}",
                f"to have it load them always: --client {client}",
            )

    def _is_used(self, client: str) -> bool:
        folders = CLIENTS[client].rules
        if any((self._root / name).is_dir() for name in folders):
            return True
        return any(os.path.lexists(self._root / name) for name in CLIENTS[client].signs)

    def _has_folder(self, client: str) -> bool:
        """An older form of some clients' rules is one file, where the folder would be."""
        folders = [self._root / name for name in CLIENTS[client].rules]
        return any(map(Path.is_dir, folders)) or (bool(folders) and not folders[0].is_file())

    def _files_of(self, client: str) -> list[Path]:
        return CLIENTS[client].loaded_instructions([self._root], self._store.environment)

    def _file_of(self, client: str) -> Path:
        """A new CLAUDE.md would stop Claude Code from reading the AGENTS.md that is there."""
        shared = self._root / AGENTS_MD
        is_shared = shared.exists() and shared in self._files_of(client)
        return shared if is_shared else self._root / CLIENTS[client].instructions[0]

    def _reads(self, client: str, files: Iterable[Path]) -> bool:
        own = self._files_of(client)
        loaded = {os.path.realpath(one) for file in own for one in _loaded_with(file)}
        return not loaded.isdisjoint(map(os.path.realpath, files))

    def _lacking(self, client: str, rules: list[Entry]) -> list[Entry]:
        """The rules that the client does not get from the project's own files."""
        own = self._own_of(client, {folder for rule in rules for folder in self._folders_of(rule)})
        return [r for r in rules if not says(own, r) and not self._has_nested(client, r)]

    def _own_of(self, client: str, folders: Iterable[Path]) -> set[str]:
        """The lines that people wrote in a client's files, at the top and in these folders."""
        name = self._file_of(client).name
        own = _own_lines([*self._files_of(client), *(folder / name for folder in folders)])
        return own | plain_lines("\n".join(map(own_text, rule_files(CLIENTS[client], self._root))))

    def _has_nested(self, client: str, rule: Entry) -> bool:
        """Whether it is in a folder of this client's rules, further down in the project."""
        file = source_of(rule).get("record", "")
        is_clients = any(f"/{folder}/" in file for folder in CLIENTS[client].rules)
        return is_clients and says(plain_lines(text_or_empty(self._root / file)), rule)

    def _folders_of(self, rule: Entry) -> list[Path]:
        """The folders that a rule is about, if its paths name nothing but whole folders."""
        names = [re.sub(r"/\*\*(/\*)?$", "", one).strip("/") for one in path_patterns(rule)]
        folders = [self._root / name.replace("\\", "") for name in names]
        return folders if all(map(os.path.isdir, folders)) else []

    def _nested_blocks(self) -> list[Path]:
        ends = tuple(f"/{CLIENTS[name].instructions[0]}" for name in _BY_FOLDER)
        files = (self._root / name for name in listed_files(self._root) if name.endswith(ends))
        return distinct_files(file for file in files if FOLDER_OPENING in text_or_empty(file))


def _is_scoped(rule: Entry) -> bool:
    return any(not pattern.startswith("!") for pattern in path_patterns(rule))


def _loaded_with(file: Path) -> list[Path]:
    return with_includes(file) if file.name in _WITH_INCLUDES else [file]


def _own_lines(files: Iterable[Path]) -> set[str]:
    texts = (without_block(text_or_empty(one)) for file in files for one in _loaded_with(file))
    return plain_lines("\n".join(texts))
