"""Writing merged values back into YAML text, with the comments of both sides."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from memkit.merge.values import merge_sets
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Bare, Span, Tree
from memkit.model.yaml.write import splice

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_Route = tuple[str, ...]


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


class Comment(NamedTuple):
    """A comment in YAML text.

    `route` leads to the key that it follows on a line (`inline`), or else stands above.
    """

    text: str
    start: int
    route: _Route
    inline: bool


def find_comments(tree: Tree) -> list[Comment]:
    if "#" not in tree.text or tree.spans is None:
        return []
    found = []
    at = 0
    before: _Route = ()
    for route, span in [*_walk(tree.spans), ((), Span(len(tree.text), 0))]:
        for match in _COMMENT.finditer(tree.text, at, span.start):
            inline = bool(tree.text[_line_start(tree.text, match.start()) : match.start()].strip())
            found.append(Comment(match[0], match.start(), before if inline else route, inline))
        at, before = span.start if span.children else span.end, route
    return found


def comment_texts(tree: Tree) -> set[str]:
    return {comment.text for comment in find_comments(tree)}


def with_comments(text: str, wanted: set[str], source: Tree) -> str:
    """The YAML with just the wanted comments. Those it lacks go where `source` has them."""
    if "#" not in text and not wanted:
        return text
    tree = read_yaml(text)
    present = find_comments(tree)
    edits = [_removal(text, comment) for comment in present if comment.text not in wanted]
    missing = wanted - {comment.text for comment in present}
    taken = {comment.route for comment in present if comment.inline and comment.text in wanted}
    spans = dict(reversed([*_walk(tree.spans or {})]))
    for comment in find_comments(source):
        if comment.text in missing:
            span = spans.get(comment.route)
            edits.append(_addition(text, comment, span, comment.route not in taken))
            taken |= {comment.route} if comment.inline else set()
    pieces, at = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[at:start], new]
        at = max(at, end)
    return "".join(pieces) + text[at:]


def _walk(spans: dict[str, Span] | list[Span], route: _Route = ()) -> Iterator[tuple[_Route, Span]]:
    """Keys and list items in the order of the text. An item goes by the route of its list."""
    if isinstance(spans, list):
        yield from ((route, span) for span in spans)
        return
    for key, span in spans.items():
        yield (*route, key), span
        yield from _walk(span.children or [], (*route, key))


def _removal(text: str, comment: Comment) -> tuple[int, int, str]:
    start, end = _line_start(text, comment.start), comment.start + len(comment.text)
    if comment.inline:
        return start + len(text[start : comment.start].rstrip()), end, ""
    return start, end + 1, ""


def _addition(text: str, comment: Comment, span: Span | None, room: bool) -> tuple[int, int, str]:
    if span is None:
        return len(text), len(text), comment.text + "\n"
    if comment.inline and room and "\n" not in text[span.start : span.end]:
        end = text.index("\n", span.end)
        return end, end, "  " + comment.text
    start = _line_start(text, span.start)
    return start, start, f"{' ' * (span.start - start)}{comment.text}\n"


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1
