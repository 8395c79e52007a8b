"""An entry taken apart for merging, and what its parts say about how it was changed."""

from typing import Any, NamedTuple

from memkit.merge.comments import comment_texts
from memkit.merge.versions import with_lf
from memkit.model.document import Document, split_document
from memkit.model.entry import Entry
from memkit.model.fields import ORDER, PROVENANCE, SIGHTING, TIMES, field_name
from memkit.model.ids import text_hash
from memkit.model.yaml_read import read_yaml
from memkit.model.yaml_tree import Tree

IDENTITY = ("id", "title", "kind", "project")


class Parts(NamedTuple):
    """`fields` has known fields as read, unknown ones as spelled, and what the path implies."""

    document: Document
    tree: Tree
    fields: dict[str, Any]

    @property
    def lines(self) -> list[str]:
        body = self.document.body
        return body.split("\n") if body else []

    @property
    def keys(self) -> dict[str, str]:
        """How the header spells each field that it has."""
        return {field_name(key): key for key in self.tree.values}

    def without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in names}


NO_PARTS = Parts(Document("", "", "", ""), Tree("", {}, {}), {})


def parts_of(entry: Entry) -> Parts:
    document = split_document(with_lf(entry.text))
    tree = read_yaml(document.header) if document.header else NO_PARTS.tree
    known = {name: value for name, value in entry.fields.items() if name in ORDER}
    unknown = {key: value for key, value in tree.values.items() if field_name(key) not in ORDER}
    return Parts(document, tree, known | unknown)


def has_own_id(entry: Entry) -> bool:
    """False if the id comes from the path."""
    return "id" in parts_of(entry).keys


def is_as_imported(entry: Entry) -> bool:
    source = entry.fields.get("source")
    return isinstance(source, dict) and source.get("hash") == text_hash(entry.fields, entry.body)


def changed_text(base: Parts, side: Parts) -> bool:
    """Whether what it says changed, and not just who wrote it, when, and how often it was seen."""
    kept = (*PROVENANCE, *TIMES, *SIGHTING, "id", "files")
    return (base.lines, base.without(*kept)) != (side.lines, side.without(*kept))


def says_the_same(old: Entry, new: Entry) -> bool:
    return not changed_text(parts_of(old), parts_of(new))


def only_sighted(old: Entry, new: Entry) -> bool:
    """Whether a change is no more than a sighting, or a second person's approval.

    A sighting also renews the hashes in `files`.
    """

    def substance(entry: Entry) -> tuple[object, ...]:
        parts = parts_of(entry)
        fields = parts.without(*SIGHTING, "updated", "files", "approved_by")
        return entry.path, parts.lines, fields, set(entry.files), comment_texts(parts.tree)

    return substance(old) == substance(new)
