"""Whether a team source holds a text. Its history is the team's, so a purge only says so."""

from collections.abc import Iterator

from memkit.git.objects import read_blobs
from memkit.git.runner import Git
from memkit.model.limits import ENTRY_BYTES
from memkit.purge.places import Place, excerpt_of
from memkit.rewrite.machine import content, files_under
from memkit.rewrite.scrub import Scrubber
from memkit.store import Store
from memkit.view import View
from memkit.view.teams.joined import joined
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source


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
