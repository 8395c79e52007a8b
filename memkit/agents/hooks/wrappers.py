"""Taking off what a client puts round a prompt: editor context, notices, and our own briefing."""

import re

_NAMES = (
    r"ide_\w+|hook_context|system[-_](?:reminder|notification)|memkit-memory|task-notification"
    r"|(?:environment|session|editor)_context|current_datetime|local-command-\w+|skill-context"
)
_OPENING = rf"\s*<({_NAMES})(?:\s[^>]{{0,1000}})?>"
_SKILL_CALL = r"\A[/$]memkit(?::memkit)?(?:\s+(?:resume|waiting))?(?:\s+|\Z)"
_READ_CHARACTERS = 20_000


def ends_of(text: str) -> str:
    """A long text without its middle, which is pasted matter and would take long to read."""
    if len(text) <= 2 * _READ_CHARACTERS:
        return text
    return f"{text[:_READ_CHARACTERS]} … {text[-_READ_CHARACTERS:]}"


def unwrapped(prompt: str) -> str:
    """What the person typed. A tag in the middle of a line is theirs: they are talking about it."""
    typed = (_outside_tags(prompt) if "</" in prompt else prompt).strip("\r\n")
    return re.sub(_SKILL_CALL, "", typed) if typed.startswith(("/", "$")) else typed


def _outside_tags(prompt: str) -> str:
    kept, at = [], 0
    opening = re.compile(_OPENING)
    while at < len(prompt):
        tag = opening.match(prompt, at)
        if tag and (end := prompt.find(f"</{tag[1]}>", tag.end())) >= 0:
            at = end + len(tag[1]) + len("</>")
            continue
        line = re.compile(r"\s*[^\n]*").match(prompt, at)
        assert line, "the pattern matches the empty string"
        kept.append(line[0])
        at = line.end()
    return "".join(kept)
