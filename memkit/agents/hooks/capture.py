"""Lines such as `##decision: Keep the queue in Redis` in a prompt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.model.document import prose_lines
from memkit.model.errors import MemkitError
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.store import Store

_MARKED = r"(?i) {0,3}##(decision|pattern|lesson|note):\s*(\S.*)"
# People also open a fence at the end of a sentence. It gets a line, and a word so it closes none.
_LATE_FENCE = r"(?m)^([ \t]*+[^`\n]++)(`{3,}[^`\n]*)$"
_TAG = r"\s*<([A-Za-z][\w:-]*)(?:\s[^>]*)?>"
_TITLE_WIDTH = 120
_MOST = 10


class Capture(NamedTuple):
    kind: str
    text: str


def captures_in(prompt: str) -> list[Capture]:
    """The marked lines outside code fences and tags, which hold what was pasted or passed on."""
    lines = _own_lines(prompt) if "##" in prompt else ()
    found = (re.fullmatch(_MARKED, line) for line in lines)
    return [Capture(match[1].lower(), match[2].strip()) for match in found if match]


def has_only_captures(prompt: str) -> bool:
    """Nothing shows where pasted text begins, so a mark beside other text may be anybody's."""
    return all(re.fullmatch(_MARKED, line) for line in re.split(r"\r?\n", prompt) if line.strip())


def request_in(prompt: str) -> str:
    """What a prompt asks for: not its marked lines, and nothing if the client itself sent it."""
    if "<" in prompt and re.match(_TAG, prompt) and not any(map(str.strip, _own_lines(prompt))):
        return ""
    lines = re.split(r"\r?\n", prompt)
    if "##" in prompt:
        lines = [line for line in lines if not re.fullmatch(_MARKED, line)]
    return "\n".join(lines).strip()


def save_captures(store: Store, captures: list[Capture], doubt: str) -> Iterator[str]:
    """Add each as an entry, and say what became of it. `doubt` is why it is no person's."""
    for kind, text in captures[:_MOST]:
        # Cutting first could leave part of a secret that no scanner knows.
        title = one_line(redact(text), _TITLE_WIDTH)
        is_whole = len(text) <= _TITLE_WIDTH
        try:
            written = store.add(
                text if is_whole else title, "" if is_whole else text, kind=kind, redact=True
            )
        except MemkitError as error:
            yield f"did not save the {kind}: {error.message}"
            continue
        if written.proposal:
            yield f"the {kind} waits for approval in proposal {written.proposal}: {title}"
        else:
            mark = f" (unreviewed: {doubt})" if doubt else ""
            yield f"saved {kind} {written.id}: {title}{mark}"
    if len(captures) > _MOST:
        yield f"saved only the first {_MOST} of {len(captures)} marked lines"


def _own_lines(prompt: str) -> Iterator[str]:
    closing = None
    text = re.sub(_LATE_FENCE, r"\1\n\2 opens", prompt) if "```" in prompt else prompt
    for line in (line.rstrip("\r\n") for line in prose_lines(text)):
        if closing:
            closing = None if closing in line else closing
        elif (tag := re.match(_TAG, line)) and f"</{tag[1]}" not in line:
            closing = f"</{tag[1]}"
        else:
            yield line
