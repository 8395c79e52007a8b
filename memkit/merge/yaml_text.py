"""Writing merged values back into YAML text, with the comments of both sides."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from memkit.merge.comments import comment_texts, with_comments
from memkit.merge.values import merge_sets
from memkit.model.yaml_tree import Bare, Tree
from memkit.model.yaml_write import splice


def merged_yaml(
    base: Tree,
    ours: Tree,
    theirs: Tree,
    edits_for: Callable[[Tree], dict[str, Any]],
    order: Sequence[str] = (),
) -> str:
    """Edit the text of one side: that which needs no edit, else that which changed.

    `edits_for` gives the keys that a side must change to hold the merged values.
    """
    comments = set(merge_sets(*([*comment_texts(tree)] for tree in (base, ours, theirs))))

    def distance(tree: Tree) -> tuple[bool, bool, bool, str]:
        lacks_comments = comment_texts(tree) != comments
        return bool(edits_for(tree)), lacks_comments, tree.text == base.text, tree.text

    carrier, other = sorted((ours, theirs), key=distance)
    edits = {key: _movable(value) for key, value in edits_for(carrier).items()}
    return with_comments(splice(carrier, edits, order), comments, other)


def _movable(value: Any) -> Any:
    """A bare scalar keeps its spelling only if that reads the same inside brackets."""
    if isinstance(value, dict):
        return {key: _movable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_movable(item) for item in value]
    if isinstance(value, Bare) and not re.fullmatch(r"[\w.+:@/~-]*", value):
        return str(value)
    return value
