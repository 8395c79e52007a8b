"""What a person has joined and muted. It is kept in the personal store, one file for each.

Such files are gated like any that is no entry, and two machines never conflict over them.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from memkit.model.errors import BadFile
from memkit.model.names import project_name_from
from memkit.model.text import decode
from memkit.view.snapshot import Snapshot

JOINED = "teams/joined/"
MUTED = "teams/muted/"


class Joined(NamedTuple):
    """A repository by its `url`, or else the folder of the project that is called `name`."""

    key: str
    name: str
    url: str | None = None

    @property
    def path(self) -> str:
        return f"{JOINED}{self.key}.yaml"


def joined(snapshot: Snapshot) -> list[Joined]:
    versions = snapshot.files(JOINED)
    if not versions:
        return []
    # The index has only their versions, and a read can afford neither git nor YAML.
    index = snapshot.index
    known = json.loads(snapshot.query(lambda _: index.metadata("joined")) or "{}")
    if known.get("versions") != versions:
        found = filter(None, (_parse(path, snapshot.read(path) or b"") for path in versions))
        known = {"versions": versions, "joined": sorted(found, key=lambda one: one.name)}
        index.change(lambda: index.set_metadata("joined", json.dumps(known)))
    return [Joined(*values) for values in known["joined"]]


def joined_problems(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The files that name no team, each with a message."""
    paths = snapshot.files(JOINED).keys() - {one.path for one in joined(snapshot)}
    cause = "its team is not read, since it is not YAML with a name; delete it and join again"
    return [(path, f"{path}: {cause}") for path in sorted(paths) if path.endswith(".yaml")]


def muted_ids(snapshot: Snapshot) -> set[str]:
    return {path.removeprefix(MUTED) for path in snapshot.files(MUTED)}


def _parse(path: str, data: bytes) -> Joined | None:
    from memkit.model.yaml.read import read_yaml

    key = path.removeprefix(JOINED).removesuffix(".yaml")
    with suppress(BadFile):
        values = read_yaml(decode(data)).values
        name, url = values.get("name"), values.get("url")
        if name and key.isalnum():
            return Joined(key, project_name_from(str(name)), str(url) if url else None)
    return None
