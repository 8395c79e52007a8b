"""Project records: what a project is called, and which repositories are it."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from memkit.model.errors import BadFile, InvalidInput
from memkit.model.fields import read_list
from memkit.model.names import GLOBAL, project_name, project_name_from
from memkit.model.text import decode
from memkit.model.yaml.tree import Tree

_LISTS = ("aliases", "remotes", "roots")
# The other addresses that hosts give a repository, and the usual one.
_FORMS = (
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git(/[^/]+)$", r"\1\2\2"),
    (r"^(dev\.azure\.com/.+)/_git/", r"\1/"),
    (r"^(?:www|ssh|altssh)\.", ""),
    (r"^([^/]+)/scm(?=/[^/]+/[^/]+$)", r"\1"),  # Bitbucket Data Center, over HTTPS.
)
# A name from ~/.ssh/config, such as `work` or `github.com-work`.
_ALIAS = r"(?:[^./]+|[^/]*\.[a-z]+[-_][^./]*)/"


class Project(NamedTuple):
    """The record in `projects/<key>.yaml`."""

    key: str
    name: str
    aliases: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return f"projects/{self.key}.yaml"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    def matches(self, other: "Project") -> bool:
        """The same repository: by remote, or by root commit where one of the two has no remote.

        A host may go by any name, so one path on two hosts is one repository if the root commit
        is the same. A shallow clone has none, and there the host must look like an SSH alias.
        """
        has_same_root = not set(self.roots).isdisjoint(other.roots)
        if not (self.remotes and other.remotes):
            return has_same_root
        if not set(self.remotes).isdisjoint(other.remotes):
            return True
        if {_last(remote) for remote in self.remotes}.isdisjoint(map(_last, other.remotes)):
            return False  # Every command asks this of every project.
        is_shallow = not (self.roots and other.roots)
        for pair in product(map(usual_form, self.remotes), map(usual_form, other.remotes)):
            is_alias = is_shallow and any(map(has_alias, pair))
            paths = {remote.partition("/")[2] for remote in pair}
            if pair[0] == pair[1] or (len(paths) == 1 and (has_same_root or is_alias)):
                return True
        return False

    def absorbing(self, other: "Project") -> "Project":
        """This record, answering to the other's names and repositories too."""
        return self._replace(
            aliases=tuple(sorted({*self.aliases, *other.names} - {self.name})),
            remotes=tuple(sorted({*self.remotes, *other.remotes})),
            roots=tuple(sorted({*self.roots, *other.roots})),
        )


class Projects:
    """All records of a store. A project that was only ever named has none."""

    def __init__(self, records: Iterable[Project]) -> None:
        self.records = sorted(records)
        self._by_name = {alias: record for record in self.records for alias in record.aliases}
        self._by_name |= {record.name: record for record in self.records}

    def named(self, name: str) -> Project | None:
        return self._by_name.get(name)

    def canonical(self, name: str) -> str:
        record = self.named(name)
        return record.name if record else name

    def cloned_as(self, folder: str) -> str:
        """The project that a folder of this name would hold, if no more is known of it."""
        name = project_name_from(folder)
        if self.named(name):
            return self.canonical(name)
        hosted = [one.name for one in self.records if folder.lower() in map(_last, one.remotes)]
        return hosted[0] if len(hosted) == 1 else name

    def names_of(self, name: str) -> tuple[str, ...]:
        """Every name that entries of this project may carry."""
        record = self.named(name)
        return record.names if record else (name,)


def normalise_remote(url: str) -> str:
    """`host/owner/repo`, alike for ssh and https, and without credentials."""
    rest = url.strip().replace("\\", "/")
    if hosted := re.fullmatch(r"(?!file:)\w[\w+.-]*://(?:.*@)?([^/:]+)(?::\d*)?(/[^?#]*).*", rest):
        rest = (hosted[1] + hosted[2]).lower()
    elif scp := re.fullmatch(r"(?!file:)(?:[^/]*@)?([^/:]{2,}):/?(.*)", rest):
        rest = f"{scp[1]}/{scp[2]}".lower()
    return rest.removeprefix("file://").rstrip("/").removesuffix(".git").rstrip("/")


def has_alias(remote: str) -> bool:
    """Whether a normalised remote's host looks like an SSH alias."""
    return bool(re.match(_ALIAS, remote))


def usual_form(remote: str) -> str:
    """A normalised remote, alike for each of the addresses that its host has for it."""
    for pattern, usual in _FORMS:
        remote = re.sub(pattern, usual, remote)
    return remote


def _last(remote: str) -> str:
    return remote.rpartition("/")[2]


def parse_project(path: str, data: bytes) -> Project:
    from memkit.model.yaml.read import read_yaml

    try:
        values = read_yaml(decode(data)).values
        aliases, remotes, roots = (read_list(values.get(key) or []) for key in _LISTS)
        name, *aliases = map(project_name, [str(values.get("name", "")), *aliases])
    except BadFile as error:
        raise error.within(path) from None
    except InvalidInput as error:
        raise BadFile(error.message, path=path) from None
    if GLOBAL in (name, *aliases):
        raise BadFile(f"no project can be called {GLOBAL}", path=path)
    key = path.removeprefix("projects/").removesuffix(".yaml")
    return Project(key, name, tuple(aliases), tuple(remotes), tuple(roots))


def render_project(record: Project, existing: bytes | None = None) -> str:
    """A record's text, keeping the comments and unknown keys of the file that it replaces."""
    from memkit.model.yaml.read import read_yaml
    from memkit.model.yaml.write import splice

    values = {"name": record.name} | {key: list(getattr(record, key)) or None for key in _LISTS}
    tree = read_yaml(decode(existing)) if existing else Tree("", {}, {})
    return splice(tree, values, ("name", *_LISTS))
