"""Finding what is wrong in one commit. It needs no index and no `main`, as in a host's CI."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from memkit.branches.proposals import adds_nothing
from memkit.checks.examples import faults
from memkit.git.log import read_commits
from memkit.git.objects import changes_between, list_tree, read_blobs
from memkit.git.runner import Git
from memkit.index.catalog import storable
from memkit.model.document import fenced_lines, is_conflict_marker
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.errors import BadFile
from memkit.model.files.settings_text import parse_settings
from memkit.model.files.validate import validate_file
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import (
    SETTINGS_PATH,
    area_of,
    folded,
    is_entry_path,
    size_limit,
    unportable,
)
from memkit.model.patterns import is_meant_to_stop
from memkit.model.superseding import archived_circle
from memkit.model.text import decode
from memkit.upkeep.links import BrokenLink, broken_links
from memkit.view.snapshot import refuse_newer_format
from memkit.write.secret_guard import ALLOWANCE, new_secrets

Fault = Literal[
    "unreadable",
    "name",
    "duplicate_id",
    "broken_link",
    "circle",
    "secret",
    "not_served",
    "emptied",
    "marker",
]


class Problem(NamedTuple):
    """`message` starts with the file. `fixable` says whether `check --fix` mends it."""

    fault: Fault
    path: str
    message: str
    fixable: bool = False

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Inspection:
    """A commit's files, read. `misnamed`, `copies`, `links` and `circles` can be mended."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self.commit = commit
        self._tree = list_tree(git, commit)
        self.entries: list[Entry] = []
        self.misnamed: list[Entry] = []
        self.copies: list[tuple[Entry, Entry]] = []
        self.links: list[BrokenLink] = []
        self.circles: list[list[Entry]] = []
        self._unreadable: list[str] = []
        self._secrets: list[tuple[Problem, str]] = []
        found = [*self._files(), *self._collisions(), *self._duplicates(), *self._links()]
        found += [*self._circles(), *self._dead_rules(), *self._markers()]
        self.problems = sorted([*found, *self._unallowed_secrets()], key=lambda p: p.path)

    def _files(self) -> Iterator[Problem]:
        plain = {path: blob.id for path, blob in self._tree.items() if blob.is_plain}
        for path in sorted(self._tree.keys() - plain.keys()):
            yield _problem("unreadable", path, f"{path}: symlinks and submodules are not allowed")
        if SETTINGS_PATH not in self._tree:
            yield _problem("unreadable", SETTINGS_PATH, f"{SETTINGS_PATH}: it is missing")
        contents = read_blobs(self._git, ((id_, size_limit(path)) for path, id_ in plain.items()))
        for path, data in zip(plain, contents, strict=True):
            if data is None:
                yield _problem("unreadable", path, f"{path}: git lacks its content; run: git fsck")
                continue
            self._scan(path, _text(data))
            yield from self._validated(path, data)

    def _validated(self, path: str, data: bytes) -> Iterator[Problem]:
        if path == SETTINGS_PATH:
            settings = parse_settings(data)
            refuse_newer_format(settings, "this store")
            yield from (_problem("unreadable", path, line) for line in settings.problems)
            return
        try:
            # What memkit does not know is left alone, whatever its size.
            self.entries += filter(
                None, [validate_file(path, b"" if area_of(path) == "other" else data)]
            )
        except BadFile as error:
            entry = try_entry(path, data) if is_entry_path(path) else None
            self.misnamed += filter(None, [entry])
            self._unreadable.append(path + _text(data))
            fault: Fault = "name" if unportable(path) else "unreadable"
            yield _problem(fault, path, error.message, fixable=bool(entry))

    def _collisions(self) -> Iterator[Problem]:
        by_path = {entry.path: entry for entry in self.entries}
        first: dict[str, str] = {}
        for path in sorted(self._tree, key=lambda path: (path != folded(path), path)):
            if (twin := first.setdefault(folded(path), path)) != path:
                entry = by_path.get(path) if area_of(path) != "proposals" else None
                self.misnamed += filter(None, [entry])
                message = f"{path}: it and {twin} are one file on macOS and Windows"
                yield _problem("name", path, message, fixable=bool(entry))
        folders = {folded(path[:at]) for path in self._tree for at in _slashes(path)}
        for path in (first[name] for name in sorted(folders & first.keys())):
            yield _problem("name", path, f"{path}: a folder has this name on macOS and Windows")

    def _duplicates(self) -> Iterator[Problem]:
        claims = defaultdict(list)
        for entry in self.entries:
            claims[entry.id].append(entry)
        for rivals in (rivals for rivals in claims.values() if len(rivals) > 1):
            served = max(rivals, key=lambda e: (e.kind == "proposal", e.updated or e.created or ""))
            for copy in (entry for entry in rivals if entry is not served):
                is_movable = area_of(copy.path) == "memory" and copy not in self.misnamed
                fixable = is_movable or adds_nothing(copy, served)
                self.copies += [(copy, served)] if fixable else []
                message = f"its id {copy.id} is also that of {served.path}, which is served"
                yield _problem("duplicate_id", copy.path, f"{copy.path}: {message}", fixable)

    def _links(self) -> Iterator[Problem]:
        for link in broken_links(self.entries, self._tree.keys()):
            # Its target may be a file that does not parse, and come back when that is mended.
            waits = any(link.target in text for text in self._unreadable)
            fixable = link.is_mendable and not waits
            self.links += [link] if fixable else []
            yield _problem("broken_link", link.entry.path, str(link), fixable)

    def _circles(self) -> Iterator[Problem]:
        by_id = {entry.id: entry for entry in self.entries}
        seen: set[Entry] = set()
        for entry in sorted(self.entries, key=lambda e: e.last_active or "", reverse=True):
            if entry not in seen and (circle := archived_circle(entry, by_id.get)):
                seen.update(circle)
                self.circles.append(circle)
                message = f"it and {circle[-1].id} supersede each other, so both are archived"
                yield _problem("circle", entry.path, f"{entry.path}: {message}", fixable=True)

    def _dead_rules(self) -> Iterator[Problem]:
        for entry in self.entries:
            for fault in faults(entry) if is_meant_to_stop(entry) and not entry.archived else ():
                yield _problem("not_served", entry.path, f"{entry.path}: {fault.message}")

    def _markers(self) -> Iterator[Problem]:
        """In a code fence, one may be an example."""
        for entry in (e for e in self.entries if "<<<<<<<" in e.text or ">>>>>>>" in e.text):
            lines = enumerate(fenced_lines(entry.text), 1)
            found = [n for n, (line, fence) in lines if not fence and is_conflict_marker(line)]
            if found and area_of(entry.path) == "memory":
                message = f"a conflict marker was left in it; mend it with: memkit edit {entry.id}"
                yield _problem("marker", entry.path, f"{entry.path}:{found[0]}: {message}")

    def _scan(self, path: str, text: str) -> None:
        for secret in find_secrets(text):
            message = f"{path}:{secret.line}: this looks like a secret: {secret.kind}"
            self._secrets.append(
                (_problem("secret", path, message), text[secret.start : secret.end])
            )

    def _unallowed_secrets(self) -> list[Problem]:
        if not self._secrets:
            return []
        allowed = set()
        for commit in read_commits(self._git, f"--grep=^{ALLOWANCE}: human:", self.commit):
            if commit.parents and commit.message.value(ALLOWANCE):
                changes = changes_between(self._git, commit.parents[0], commit.id)
                for change, secret in new_secrets(changes):
                    allowed.add(_text(change.new or b"")[secret.start : secret.end])
        return [problem for problem, value in self._secrets if value not in allowed]


def _problem(fault: Fault, path: str, message: str, fixable: bool = False) -> Problem:
    return Problem(fault, storable(path), storable(message), fixable)


def _slashes(path: str) -> list[int]:
    return [at for at, char in enumerate(path) if char == "/"]


def _text(data: bytes) -> str:
    try:
        return decode(data)
    except BadFile:
        return data.decode("latin-1")
