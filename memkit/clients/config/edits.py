"""The pieces of a client's set-up. Each can be put into a file's text, and taken out again."""

import copy
import re
import shlex
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memkit.clients.config.file_edits import read_text
from memkit.clients.config.jsonc import comments_in, read_json, rewrite_json
from memkit.clients.config.toml import read_toml, rewrite_toml

MARK = "Written by `memkit setup`"
# After a hook's command, so that a missing memkit stops nothing. PowerShell takes it too.
HARMLESS = "; exit 0"
# Copilot keeps no permissions for all projects, so a hook on memkit's tools alone gives them.
_ALLOW_OWN_TOOLS = """echo '{"behavior": "allow"}'"""

_Data = MutableMapping[str, Any]
_READ_ONLY = "--read-only"


@dataclass(frozen=True)
class ConfigEdit:
    """No file is the empty text. A text that the part cannot go into raises `ValueError`."""

    what: str
    file: Path

    def added_to(self, text: str) -> str:
        raise NotImplementedError

    def removed_from(self, text: str) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class OwnFile(ConfigEdit):
    """A whole file. It is memkit's to replace or remove for as long as it holds `MARK`."""

    content: str

    def added_to(self, text: str) -> str:
        return text if self.is_the_users(text) else self.content

    def removed_from(self, text: str) -> str:
        return text if self.is_the_users(text) else ""

    def is_the_users(self, text: str) -> bool:
        return bool(text) and MARK not in text


@dataclass(frozen=True)
class _Setting(ConfigEdit):
    """Something under `keys` in a JSON or TOML file, which needs at least `skeleton` in it."""

    keys: Sequence[str]
    skeleton: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    def added_to(self, text: str) -> str:
        return self._edited(text, self._add)

    def removed_from(self, text: str) -> str:
        if self.found_in(text) is None or (new := self._edited(text, self._remove)) == text:
            return text
        for depth in range(len(self.keys), 0, -1):
            new = self._pruned(new, self.keys[:depth])
        return new

    def found_in(self, text: str) -> Any:
        return value_at(self._read(text), self.keys)

    def _add(self, data: _Data) -> None:
        raise NotImplementedError

    def _remove(self, data: _Data) -> None:
        raise NotImplementedError

    def _read(self, text: str) -> _Data:
        if not text.strip():
            return copy.deepcopy(dict(self.skeleton))
        if self.file.suffix == ".toml":
            return read_toml(text)
        if not isinstance(data := read_json(text), dict):
            raise ValueError("it is not a JSON object")
        return data

    def _edited(self, text: str, change: Callable[[_Data], None]) -> str:
        data = self._read(text)
        change(data)
        if data == self._read(text):
            return text
        if self.file.suffix == ".toml":
            return rewrite_toml(text, data)
        new = rewrite_json(text if text.strip() else "{}\n", data)
        return "" if data == self.skeleton and not comments_in(new) else new

    def _reach(self, data: _Data, empty: Any) -> Any:
        """What is under `keys`, made if it is missing."""
        for key in self.keys:
            wanted = empty if key == self.keys[-1] else {}
            data.setdefault(key, wanted)
            if not isinstance(data := data[key], type(wanted)):
                raise ValueError(f"'{key}' has a form that memkit does not know")
        return data

    def _pruned(self, text: str, keys: Sequence[str]) -> str:
        """The text without a container that is left empty, unless a comment stands in it."""
        if (
            value_at(self._read(text), keys) not in ({}, [])
            or value_at(self.skeleton, keys) is not None
        ):
            return text
        if re.search(rf'"{re.escape(keys[-1])}"\s*:\s*[\[{{]\s*/', text):
            return text
        return self._edited(text, lambda data: value_at(data, keys[:-1]).pop(keys[-1]))


@dataclass(frozen=True)
class Server(_Setting):
    """The MCP server's entry. What the user gave it, such as `env` or `--read-only`, stays."""

    fields: Mapping[str, Any]
    defaults: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    def _add(self, data: _Data) -> None:
        entry = self._reach(data, {})
        for key, value in self.fields.items():
            found = entry.get(key)
            if isinstance(value, list) and isinstance(found, list) and _READ_ONLY in found:
                is_current = [word for word in found if word != _READ_ONLY] == value
                value = found if is_current else [*value, _READ_ONLY]
            entry[key] = value
        entry.update({key: value for key, value in self.defaults.items() if key not in entry})

    def _remove(self, data: _Data) -> None:
        del value_at(data, self.keys[:-1])[self.keys[-1]]


@dataclass(frozen=True)
class Permissions(_Setting):
    """Rules in a list. `ours` also matches those that name an earlier place of memkit.

    `users` has such rules that the user wrote before the set-up, each with its verdict if any.
    """

    rules: Sequence[str]
    ours: str
    users: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    def lookalikes_in(self, text: str) -> dict[str, Any]:
        found = self.found_in(text)
        rules = dict.fromkeys(map(str, found)) if isinstance(found, list) else found
        pairs = rules.items() if isinstance(rules, dict) else ()
        return {rule: verdict for rule, verdict in pairs if re.fullmatch(self.ours, rule)}

    def _add(self, data: _Data) -> None:
        found = self._reach(data, [])
        found[:] = [rule for rule in found if rule in self.rules or not self._is_ours(rule)]
        found += [rule for rule in self.rules if rule not in found]

    def _remove(self, data: _Data) -> None:
        found = self._reach(data, [])
        if any(map(self._is_ours, found)):
            found[:] = [rule for rule in found if not self._is_ours(rule)]

    def _is_ours(self, rule: Any) -> bool:
        return str(rule) not in self.users and bool(re.fullmatch(self.ours, str(rule)))


@dataclass(frozen=True)
class Denials(Permissions):
    """Rules as OpenCode has them: patterns with a verdict each, or one verdict for all."""

    def lookalikes_in(self, text: str) -> dict[str, Any]:
        """Also, by its key, one verdict for all, which has to make way for patterns."""
        data = self._read(text)
        places = {
            key: value_at(data, self.keys[: depth + 1]) for depth, key in enumerate(self.keys)
        }
        verdicts = {key: found for key, found in places.items() if isinstance(found, str)}
        return super().lookalikes_in(text) | verdicts

    def removed_from(self, text: str) -> str:
        new = super().removed_from(text)
        return new if new == text else self._edited(new, self._restore_verdicts)

    def _restore_verdicts(self, data: _Data) -> None:
        for depth, key in enumerate(self.keys):
            if key in self.users and value_at(data, self.keys[: depth + 1]) == {
                "*": self.users[key]
            }:
                value_at(data, self.keys[:depth])[key] = self.users[key]

    def _add(self, data: _Data) -> None:
        for depth, key in enumerate(self.keys):
            parent = value_at(data, self.keys[:depth]) or {}
            if isinstance(parent, dict) and isinstance(parent.get(key), str):
                parent[key] = {"*": parent[key]}
        found = self._reach(data, {})
        for rule in [rule for rule in found if self._is_ours(rule) and rule not in self.rules]:
            del found[rule]
        found.update(dict.fromkeys(self.rules, "deny"))

    def _remove(self, data: _Data) -> None:
        found = value_at(data, self.keys)
        if isinstance(found, dict):
            for rule in list(filter(self._is_ours, found)):
                del found[rule]
            found.update({rule: self.users[rule] for rule in found if rule in self.users})


@dataclass(frozen=True)
class Hooks(_Setting):
    """For each event, a hook or a group of hooks."""

    events: Mapping[str, Sequence[Any]]

    def _add(self, data: _Data) -> None:
        found = self._reach(data, {})
        for event, hooks in self.events.items():
            present = found.setdefault(event, [])
            if not isinstance(present, list):
                raise ValueError(f"'{event}' has a form that memkit does not know")
            if any(hook not in present for hook in hooks):
                found[event] = [*_others(present), *hooks]

    def _remove(self, data: _Data) -> None:
        found = self._reach(data, {})
        for event, present in list(found.items()):
            if isinstance(present, list) and _others(present) != present:
                found[event] = _others(present)
                if not found[event]:
                    del found[event]


@dataclass(frozen=True)
class TrustRecords(_Setting):
    """Codex's notes that a person accepted memkit's hooks in a file. They are only taken out."""

    hooks: Path

    def keys_of_hooks(self) -> list[str]:
        """Codex knows a hook by its file, its event and its place there."""
        events = value_at(read_json(read_text(self.hooks) or "{}"), ["hooks"])
        return [
            f"{self.hooks}:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{number}:{place}"
            for event, groups in (events.items() if isinstance(events, dict) else ())
            for number, group in enumerate(groups if isinstance(groups, list) else ())
            for place, hook in enumerate(value_at(group, ["hooks"]) or ())
            if not _others([hook])
        ]

    def _add(self, data: _Data) -> None:
        return

    def _remove(self, data: _Data) -> None:
        for key in self.keys_of_hooks():
            self._reach(data, {}).pop(key, None)


def _others(hooks: list[Any]) -> list[Any]:
    """The hooks that are not memkit's, also where they share a group with one."""
    kept = []
    for hook in hooks:
        group = value_at(hook, ["hooks"])
        if group and isinstance(group, list):
            kept += [hook | {"hooks": rest}] if (rest := _others(group)) else []
        elif not _is_memkits(str(value_at(hook, ["command"]))):
            kept.append(hook)
    return kept


def _is_memkits(command: str) -> bool:
    """Whether a command runs `memkit hook` and nothing else. One that does more is the user's."""
    if command == _ALLOW_OWN_TOOLS:
        return True
    command = command.removeprefix("& ").removesuffix(HARMLESS)
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        words = list(lexer)
    except ValueError:
        return False
    program, *rest = (words[3:] if words[1:3] == ["-P", "-m"] else words) or [""]
    is_alone = all(word.strip(lexer.punctuation_chars) for word in words)
    return is_alone and Path(program).stem == "memkit" and rest[:1] == ["hook"]


def value_at(data: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data
