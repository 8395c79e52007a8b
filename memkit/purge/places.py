"""Where a text stands: by kind before a purge, and in every object and file after it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memkit.git.objects import list_tree, read_blobs
from memkit.git.runner import Git
from memkit.model.entry_text import try_entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.files.validate import validate_file
from memkit.model.layout import area_of, is_entry_path
from memkit.model.limits import ENTRY_BYTES
from memkit.rewrite.history import CommitGraph
from memkit.rewrite.machine import (
    content,
    databases_elsewhere,
    files_under,
    is_cache,
    unsaved_files,
)
from memkit.rewrite.scrub import Scrubber, readings
from memkit.store import Store
from memkit.view import View
from memkit.view.teams.joined import joined
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source

_AROUND = 24


class Place(NamedTuple):
    """Where a text stands.

    `kind` is an entry's kind, or such as `file name` or `commit message`.
    """

    kind: str
    name: str
    excerpt: str = ""


def places_in_history(history: CommitGraph, scrubber: Scrubber, main: str) -> Iterator[Place]:
    """Raises if a file would no longer be read without the text."""
    current = {path: blob.id.encode() for path, blob in list_tree(history.git, main).items()}
    for path, blob, data in history.files(reversed(history.commits)):
        if (excerpt := _studied(scrubber, data)) is None:
            continue
        _refuse_damage(scrubber, path, data)
        entry = try_entry(path, data) if is_entry_path(path) else None
        kind = entry.kind if entry else "file" if area_of(path) != "costs" else "ledger"
        if current.get(path) != blob:
            kind = "old or proposed version"
        yield Place(kind, entry.id if entry else path, excerpt)
    yield from (
        Place("file name", path) for path in sorted(history.paths()) if scrubber.study(path)
    )
    for id_, commit in reversed(history.commits.items()):
        if (excerpt := _studied(scrubber, commit.message)) is not None:
            yield Place("commit message", id_[:8], excerpt)
        if scrubber.study(people := history.people(id_)):
            yield Place("commit author", " ".join(dict.fromkeys(people.split("\n\n"))))


def _refuse_damage(scrubber: Scrubber, path: str, data: bytes) -> None:
    try:
        validate_file(path, data, data)
    except BadFile:
        return
    try:
        validate_file(scrubber.name(path), scrubber.file(path, data), data)
    except BadFile as error:
        raise InvalidInput(
            f"without that text, {path} could not be read: {error.cause}; nothing changed",
            hint="give a longer text, with the words around it",
        ) from None


def places_on_machine(store: Store, scrubber: Scrubber) -> Iterator[Place]:
    refs = store.git.text("for-each-ref", "--format=%(refname)").split()
    names = (re.sub(r"refs/(heads|remotes/origin)/", "", ref) for ref in refs)
    yield from (Place("branch name", name) for name in names if scrubber.study(name))
    yield from _files(
        "unsaved edit", store, scrubber, [store.path / p for p in unsaved_files(store)]
    )
    yield from _files("local file", store, scrubber, _git_files(store))


def places_left(store: Store, scrubber: Scrubber) -> list[Place]:
    """A search of every object, reachable or not, and of every file, which trusts no other step."""
    files = [*files_under(store.path), *_git_files(store)]
    return [*places_in_objects(store.git, scrubber), *_files("file", store, scrubber, files)]


def places_in_objects(git: Git, scrubber: Scrubber) -> Iterator[Place]:
    searched: set[bytes] = set()
    with git.stream("cat-file", "--batch-all-objects", "--batch", "--unordered") as stream:
        while header := stream.readline():
            id_, type_, size = header.decode().split()
            data = stream.read(int(size) + 1)[:-1]
            if type_ == "tree":
                names = set(re.findall(rb"(?s)\d+ ([^\0]+)\0.{%d}" % (len(id_) // 2), data))
                data = b"\n\n".join(names - searched)
                searched |= names
            if (excerpt := _studied(scrubber, data)) is not None:
                yield Place("git object", id_[:12], excerpt)


def _git_files(store: Store) -> list[Path]:
    git_dir = store.repository.common_dir
    # Objects are searched unpacked, and a team's index holds what its source does.
    apart = (git_dir / "objects", store.local.folder / "teams")
    return [
        file
        for file in (*files_under(git_dir), *databases_elsewhere(store))
        if not any(map(file.is_relative_to, apart)) and file.suffix != ".sample"
    ]


def _files(kind: str, store: Store, scrubber: Scrubber, files: list[Path]) -> Iterator[Place]:
    for file in files:
        is_inside = file.is_relative_to(store.path)
        name = file.relative_to(store.path).as_posix() if is_inside else file.name
        # An index drops the start that a word shares with the one before, so `gross` can be `ross`.
        if is_cache(file) and scrubber.studied_words()[1]:
            continue
        data = content(file)
        # A database or an index is not worth decoding, and its excerpt would be noise.
        if b"\0\0\0\0" in data:
            excerpt = "" if any(map(scrubber.finds, _legible(data))) else None
        else:
            excerpt = _studied(scrubber, data)
        if excerpt is not None or scrubber.study(name):
            yield Place(kind, name, excerpt or "")


def _legible(data: bytes) -> Iterator[str]:
    """In pieces, since a search takes twenty times the room. No text goes on past a zero byte."""
    for piece in re.finditer(rb"(?s).{1,1000000}[^\0]*", data):
        yield re.sub(rb"[\0-\x08\x0e-\x1f]+", b"\n\n", piece[0]).decode(errors="ignore")


def _studied(scrubber: Scrubber, data: bytes) -> str | None:
    return excerpt_of(scrubber, data) if any(map(scrubber.study, readings(data))) else None


def excerpt_of(scrubber: Scrubber, data: bytes) -> str | None:
    """The first find, with some of its line; None if there is none."""
    for text in readings(data):
        for start, end in (span for phrase in scrubber.phrases for span in phrase.spans(text)):
            before = text[max(0, start - _AROUND) : start].rpartition("\n")[2]
            after = text[end : end + _AROUND].partition("\n")[0]
            return " ".join((before + text[start:end] + after).split())
    return None


def places_in_teams(store: Store, scrubber: Scrubber) -> Iterator[Place]:
    view = View(store)
    at_hand = view.memory.sources
    for source in at_hand:
        excerpts = ((path, excerpt_of(scrubber, data)) for path, data in _versions(source))
        found = {path: text for path, text in excerpts if text or scrubber.finds(path)}
        for path, excerpt in found.items():
            yield Place(f"team source {source.name}", path, excerpt or "")
    searched = {name for one in at_hand for name in view.projects.names_of(one.name)}
    for one in joined(view):
        if one.name not in searched:
            yield Place("team source not searched", one.name, "try --dry-run in its checkout")


def _versions(source: Source) -> Iterator[tuple[str, bytes]]:
    """Its files as every commit and the work tree have them."""
    git = Git(source.root)
    lines = git.text("rev-list", "--all", "--full-history", "--objects", "--", FOLDER, ok=(0, 128))
    paths = {id_: path for id_, _, path in (x.partition(" ") for x in lines.split("\n")) if path}
    blobs = read_blobs(git, [(id_, ENTRY_BYTES) for id_ in paths])
    for path, data in zip(paths.values(), blobs, strict=True):
        if data is not None:
            yield path, data
    for file in files_under(source.root / FOLDER):
        yield file.relative_to(source.root).as_posix(), content(file)
