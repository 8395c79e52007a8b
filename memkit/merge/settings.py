"""Merging `memkit.yaml` by key."""

from typing import Any

from memkit.merge.values import merge_maps, merge_nested, spelled
from memkit.merge.versions import Candidates, with_lf, with_merged_line_ends
from memkit.merge.yaml_text import merged_yaml
from memkit.model.text import decode, encode
from memkit.model.yaml_read import read_yaml
from memkit.model.yaml_tree import Tree


def merge_settings(base: bytes, ours: bytes, theirs: bytes) -> Candidates:
    texts = [decode(data) for data in (base, ours, theirs)]
    old, mine, other = (read_yaml(with_lf(text)) for text in texts)
    for_us, clashes = _settled_for(old, mine, other)
    for_them, _ = _settled_for(old, other, mine)
    first, second = (encode(with_merged_line_ends(text, *texts)) for text in (for_us, for_them))
    return Candidates(first, second, clashes) if clashes else Candidates.clean(min(first, second))


def _settled_for(base: Tree, side: Tree, other: Tree) -> tuple[str, list[str]]:
    clashes = []

    def clash(key: str, _: Any, mine: Any, __: Any) -> Any:
        clashes.append(key)
        return mine

    def settle(key: str, old: Any, mine: Any, theirs: Any) -> Any:
        return merge_nested(key, old, mine, theirs, clash)

    values = merge_maps(base.values, side.values, other.values, settle)

    def edits_for(tree: Tree) -> dict[str, Any]:
        wanted = dict.fromkeys(tree.values) | values
        return {k: v for k, v in wanted.items() if spelled(v) != spelled(tree.values.get(k))}

    return merged_yaml(base, side, other, edits_for), clashes
