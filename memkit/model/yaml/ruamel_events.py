"""Any YAML mapping, read from ruamel's events so that limits apply before anything is built."""

import warnings
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from memkit.model import limits
from memkit.model.errors import BadFile
from memkit.model.yaml.tree import Bare, Span, Tree


def parse(text: str) -> Tree:
    try:
        with warnings.catch_warnings(action="ignore"):
            # A new, pure instance each time: the C loader segfaults on deep nesting, and a shared
            # one carries state between documents and threads.
            return _Builder(text, iter(YAML(typ="base", pure=True).parse(text))).document()
    except MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        if error.problem_mark and error.problem_mark.index < len(text.rstrip()):
            mark = error.problem_mark
        line = text.count("\n", 0, mark.index) + 1 if mark else None
        raise BadFile(f"not valid YAML: {error.problem}", line=line) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise BadFile(f"not valid YAML: {cause}", line=1) from None


class _Builder:
    def __init__(self, text: str, stream: Iterator[Any]) -> None:
        self.text = text
        self.stream = stream
        # Where the last scalar or bracket ended. A block's own end mark lies past its comments.
        self.end = 0

    def document(self) -> Tree:
        next(self.stream)
        if isinstance(next(self.stream), events.StreamEndEvent):
            return Tree(self.text, {}, {})
        root = next(self.stream)
        values, spans = self.node(root, 0)
        if not isinstance(values, dict):
            raise self.error("expected lines of 'key: value'", root)
        next(self.stream)
        if not isinstance(last := next(self.stream), events.StreamEndEvent):
            raise self.error("more than one YAML document", last)
        return Tree(self.text, values, spans)

    def node(self, event: Any, depth: int) -> tuple[Any, Any]:
        if isinstance(event, events.AliasEvent) or event.anchor or event.tag:
            raise self.error(
                "YAML aliases and tags are not allowed; put the value in quotes", event
            )
        if isinstance(event, events.ScalarEvent):
            return self.scalar(event), None
        if depth >= limits.NESTING:
            raise self.error(f"more than {limits.NESTING} levels of nesting", event)
        is_mapping = isinstance(event, events.MappingStartEvent)
        value, children = self.mapping(depth + 1) if is_mapping else self.sequence(depth + 1)
        return value, None if event.flow_style else children

    def scalar(self, event: Any) -> str:
        if event.style or event.value:
            start = event.start_mark.index
            self.end = start + len(self.text[start : event.end_mark.index].rstrip(" \t\r\n"))
        else:
            rest = self.text[self.end :]
            self.end += len(rest) - len(rest.lstrip(" \t\r\n")) + 1  # past the `:` or `-`
        if any("\ud800" <= char <= "\udfff" for char in event.value):
            # JSON spells an emoji as two escapes. One alone raises a ValueError here.
            return str(event.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        return str(event.value) if event.style else Bare(event.value)

    def mapping(self, depth: int) -> tuple[dict[str, Any], dict[str, Span]]:
        values: dict[str, Any] = {}
        spans: dict[str, Span] = {}
        for event in self.items():
            key, _ = self.node(event, depth)
            if not isinstance(key, str) or (key in ("", "<<") and isinstance(key, Bare)):
                raise self.error("a key must be plain text", event)
            if key in values:
                raise self.error(f"the key '{key}' stands twice", event)
            values[str(key)], children = self.node(next(self.stream), depth)
            spans[str(key)] = Span(event.start_mark.index, self.end, children)
        return values, spans

    def sequence(self, depth: int) -> tuple[list[Any], list[Span]]:
        values, spans = [], []
        for event in self.items():
            values.append(self.node(event, depth)[0])
            spans.append(Span(event.start_mark.index, self.end))
        return values, spans

    def items(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event
        if event.end_mark.index > event.start_mark.index:
            self.end = event.end_mark.index

    def error(self, cause: str, event: Any) -> BadFile:
        return BadFile(cause, line=self.text.count("\n", 0, event.start_mark.index) + 1)
