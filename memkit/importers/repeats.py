"""Taking one copy of what a project repeats in the files of several clients."""

import re
from pathlib import Path

from memkit.importers.description import is_description
from memkit.importers.headers import trimmed
from memkit.importers.items import SAME_AS, Item, Record, Skip
from memkit.importers.mapping import words_of
from memkit.importers.sections import lines_of

# So short a text, under another heading, may be about something else.
_FEW_WORDS = 8


class Repeats:
    """Give it the instructions and rules of one import in order. The first file's copy stays."""

    def __init__(self) -> None:
        # For each project and scope, the key that first had each line.
        self._said: dict[tuple[Path, tuple[str, ...]], dict[str, str]] = {}

    def without(self, root: Path, item: Item) -> Item:
        """An item without what other files said. Of a drifted copy, new demands are kept."""
        if not isinstance(item, Record) or item.fields.get("kind") == "skill":
            return item
        said = self._said.setdefault((root, tuple(item.fields.get("paths", ()))), {})
        file, is_section, _ = item.key.partition("#")
        title, lines = _plain(item.fields["title"]), _lines(item.body)
        others = {
            line: said[line]
            for line in (title, *lines)
            if said.get(line, file).partition("#")[0] != file
        }
        for line in (title, *lines):
            said.setdefault(line, item.key)
        repeated = [line for line in lines if line in others]
        words = sum(len(line.split()) for line in repeated)
        if not repeated or (title not in others and words < _FEW_WORDS):
            return item
        first = others.get(title) or others[max(repeated, key=len)]
        body = trimmed("\n".join(_new_lines(item.body, others)))
        if not body:
            return Skip(item.key, f"{SAME_AS} {first}")
        if not (is_section and (title in others or 2 * len(repeated) >= len(lines))):
            return item
        changed = "\n".join(
            line for line in body.split("\n") if _plain(line) not in others or "```" in line
        )
        # A new line under "Do not:" is a demand, however it reads by itself.
        changed = "\n".join([*re.findall(r"(?m)^.*:\**$", body), changed])
        if item.fields["kind"] == "note" or is_description("", changed):
            return Skip(item.key, f"another version of {first}, which demands nothing more")
        return item._replace(
            fields=item.fields | {"title": f"{item.fields['title']} (more in {file})"},
            body=body,
            notes=(*item.notes, f"only what {first} does not say"),
        )


def _new_lines(text: str, said: dict[str, str]) -> list[str]:
    """The passages that say something new, without their repeated bullets."""
    kept = []
    for passage in _passages(text):
        if all(_plain(line) in said for line, _ in passage if _says_something(line)):
            continue
        for (line, is_prose), (after, _) in zip(passage, [*passage[1:], ("", True)], strict=True):
            is_whole_bullet = re.match(r"[-*+] ", line) and re.match(r"[-*+] |$", after)
            if not (is_prose and is_whole_bullet and _plain(line) in said and line[-1] != ":"):
                kept.append(line)
    return kept


def _passages(text: str) -> list[list[tuple[str, bool]]]:
    """Each paragraph, with the heading before it and the lists and code that it introduces."""
    passages: list[list[tuple[str, bool]]] = [[]]
    before, last = "", ""
    for line, is_prose in lines_of(text):
        is_paragraph = is_prose and not before and re.match(r"(?![-*+] |\d+\. )[^\s|]", line)
        if is_paragraph and not re.search(r"^#+ |:\**$", last):
            passages.append([])
        passages[-1].append((line, is_prose))
        before, last = line.strip(), line.strip() or last
    return passages


def _lines(text: str) -> list[str]:
    return [_plain(line) for line in text.split("\n") if _says_something(line)]


def _says_something(line: str) -> bool:
    return bool(words_of(line)) and not re.match(r"#+ |\s*```", line)


def _plain(line: str) -> str:
    """A line without the marks in which copies differ."""
    return " ".join(re.sub(r"^\s*[-*+] |\*\*|`", "", line).split()).rstrip(".")
