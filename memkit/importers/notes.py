"""A Markdown file as one record, which is what most formats come down to."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from memkit.importers.files import each_file, has_transcript, is_markdown, read_text
from memkit.importers.headers import split_note
from memkit.importers.items import Item, Record, Skip, Source
from memkit.importers.mapping import Foreign, date_in
from memkit.model import limits
from memkit.model.document import FENCED_HEADER, has_fenced_header, prose_lines
from memkit.model.generated_text import GENERATED, is_generated

_CODE_SPAN = re.compile(r"`[^`\n]+`")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]+)[^\[\]\n]{0,300}\]\]")
_FILE_LINK = re.compile(r"\]\(<?([^()<>:#\n]{1,300}\.md)[#>)]", re.IGNORECASE)
_CRITICAL = re.compile(r"\W{0,8}(?:CRITICAL\b(?!-\w)|Critical\W{0,3}[:—])")
# Models often wrap a whole file in a fence.
_HEADING = re.compile(
    r"(?:```(?:markdown|md)\n+|<!--.*-->\n+)*#[^\S\n]+(\S.*)|(\S.*+)\n=+ *(?:\n|$)"
)


class Note(NamedTuple):
    key: str
    header: Foreign
    body: str

    @property
    def stem(self) -> str:
        name = self.key.rpartition("/")[2]
        return name.rpartition(".")[0] or name

    @property
    def heading(self) -> str | None:
        """The top-level heading that it opens with. A later one only names a section."""
        found = _HEADING.match(self.body)
        return re.sub(r" #+$", "", (found[1] or found[2]).strip()) if found else None

    def record(self, *links: str) -> Record:
        """The note with all that its header, its heading and its name tell."""
        header = self.header.take_usual()
        header.default("title", self.heading)
        header.default("title", self.stem.strip() or self.key)
        header.default("created", date_in(self.stem))
        openings = (header.fields.get("title"), header.fields.get("applies_when"), self.body)
        if str(header.get("priority")).lower() == "critical" or any(map(is_critical, openings)):
            header.default("severity", "critical")
        if has_fenced_header(self.body):
            header.notes.append(FENCED_HEADER)
        return header.record(self.key, self.body, related=[*links, *links_in(self.body)])


def is_critical(text: str | None) -> bool:
    """Whether a text opens with the mark CRITICAL, as opposed to a word of its first sentence."""
    return bool(text and _CRITICAL.match(text))


def each_note(source: Source, convert: Callable[[Note], Item]) -> Iterator[Item]:
    def read(key: str, path: str) -> Iterator[Item]:
        if source.is_whole and not is_markdown(key):
            yield not_markdown(key, path)
        else:  # A file that was named is read, whatever its name ends in.
            yield note_item(key, path, convert)

    return each_file(source, read)


def not_markdown(key: str, path: str) -> Skip:
    if key.endswith(".jsonl") and has_transcript(Path(), [path]):
        return Skip(key, "a transcript; memkit cost import records what it cost")
    return Skip(key, "not Markdown")


def note_item(key: str, path: str, convert: Callable[[Note], Item]) -> Item:
    # Room for UTF-16: the limit on an entry is applied to what is stored.
    header, body = split_note(read_text(path, 2 * limits.ENTRY_BYTES))
    if GENERATED in body and is_generated(body):
        return Skip(key, "memkit generated it")
    return convert(Note(key, Foreign(header), body)) if header or body else Skip(key, "empty")


def _without_code(body: str) -> str:
    return _CODE_SPAN.sub(" ", "".join(prose_lines(body))) if "`" in body or "~~~" in body else body


def add_inline_tags(note: Note) -> None:
    """Count each `#tag` in the text, for the tools in which that is how one tags."""
    inline = re.findall(r"(?<!\S)#(\d*[^\W\d][\w/-]*)", _without_code(note.body))
    fields = note.header.take_usual().fields
    fields["tags"] = list(dict.fromkeys([*(fields.get("tags") or ()), *inline])) or None


def links_in(body: str) -> list[str]:
    """The notes that a text links to, as it names them."""
    if "[[" not in body and "](" not in body:
        return []
    prose = _without_code(body)
    return [*_WIKI_LINK.findall(prose), *map(unquote, _FILE_LINK.findall(prose))]
