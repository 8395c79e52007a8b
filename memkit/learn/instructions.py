"""An instruction file, such as AGENTS.md, as passages."""

from collections.abc import Iterator
from pathlib import Path

from memkit.clients import all_clients
from memkit.git.locate import checkout_around
from memkit.importers.sections import says_something, sections_of
from memkit.learn.passages import Passage
from memkit.model.errors import InvalidInput
from memkit.model.generated_text import is_generated, without_block
from memkit.model.guards.secrets import redact
from memkit.model.ids import digest
from memkit.model.limits import ENTRY_BYTES
from memkit.model.notices import Notify
from memkit.model.text import decode_input, unix_lines
from memkit.model.times import stamp

_ENDINGS = (".md", ".mdc", ".markdown", ".txt", "rules")
_LONGEST_SECTION = 4000


def is_instruction_file(path: Path) -> bool:
    return path.name.lower().endswith(_ENDINGS) and not path.is_dir()


def main_instruction_file(folder: Path) -> Path | None:
    """The longest at the top of a checkout. The others often only point to it."""
    if not (checkout := checkout_around(folder)):
        return None
    names = {name for client in all_clients().values() for name in client.instructions}
    files = [file for name in sorted(names) if (file := checkout.root / name).is_file()]
    return max(files, key=lambda file: file.stat().st_size, default=None)


def sections_in(path: Path, project: str, note: Notify) -> Iterator[Passage]:
    """Less what memkit published there. A section keeps its key for as long as it is unchanged."""
    try:
        with path.open("rb") as file:
            data = file.read(ENTRY_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}") from None
    if len(data) > ENTRY_BYTES:
        raise InvalidInput(f"{path} is larger than 1 MiB, which no agent would load")
    text = redact(unix_lines(decode_input(data, path.name, note)))
    checkout = checkout_around(path.parent)
    name = path.relative_to(checkout.root).as_posix() if checkout else path.name
    name = name.encode(errors="replace").decode()
    sections = [] if is_generated(text) else sections_of(without_block(text), (1, 2, 3, 4))
    for heading, body in sections:
        # A heading can be the demand itself.
        for piece in _pieces(body if says_something(body) else heading):
            key = digest("file", project, name, heading, piece)
            yield Passage(key, "file", name, stamp(), piece, about=heading, project=project)


def _pieces(text: str) -> Iterator[str]:
    """Cut between paragraphs where it can be, or else between lines."""
    while len(text) > _LONGEST_SECTION:
        ends = (text.rfind(gap, 1, _LONGEST_SECTION) for gap in ("\n\n", "\n", " "))
        end = next((end for end in ends if end > 0), _LONGEST_SECTION)
        yield text[:end]
        text = text[end:].lstrip("\n")
    if text.strip():
        yield text
