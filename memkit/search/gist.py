"""What an entry says, without what only surrounds that: its title again, dates and templates."""

import re

from memkit.index.words import STOP_WORDS
from memkit.model.entry import Entry
from memkit.model.generated_text import without_evidence

_LONGEST_TITLE = 160
_READ = 4000
# Labels of the particulars that notes open with, and of the part that has their point.
_PARTICULARS = (
    r"(?:last |date )?(?:date|created|updated|modified|validated|extracted|recorded)|authors?"
    r"|source|origin|(?:session|issue|pr|ticket)s?(?: id| analy[sz]ed)?|status|category|tags?|type"
    r"|id|version|score|atomicity(?: score)?|confidence|importance|priority|impact|deciders"
    r"|original (?:prompt|request)|(?:user )?prompt|technical story"
)
_POINTS = (
    r"statement|decision(?: outcome)?|lessons?(?: learned)?|rule"
    r"|(?:key )?(?:learning|insight|takeaway)s?|summary|tl;?dr|solution|fix"
)
_CONDITION = r"(?i)(?:when(?:ever)?|if|before|after|while|use (?:this )?when)\b"
_LINK_LINE = r"\s*(?:[-*+|]|\d+\.).*(?:\]\([^)\s]+\.md[)#]|\[\[)"
_FEWEST_LINKS = 3


def lesson(entry: Entry, most: int = _READ) -> str:
    """What an entry says beyond its title: when it applies, and its text."""
    body = _run_in(_text(entry, most))
    when = _when(entry, body)
    return f"({when}) {body}" if when else body


def gist(entry: Entry) -> str:
    """The lesson with its point first, for a line that will be cut."""
    text = _text(entry, _READ)
    point = re.search(rf"(?im)^(?:#+ +(?:{_POINTS}):? *\n|\W{{0,4}}(?:{_POINTS})\**:\**)\s*", text)
    if point and _adds_to(rest := text[point.end() :], entry.title):
        text = rest
    text = re.sub(r"(?m)^```\w*\n?", "", text)
    while (heading := re.match(r"#+ .*\s*", text)) and text[heading.end() :]:
        text = text[heading.end() :]
    sentence, *others = re.split(r"(?<=[.!\n])\s+|\n", text, maxsplit=1)
    body = _run_in(text if _adds_to(sentence, entry.title) else "".join(others))
    when = _when(entry, body)
    if not _adds_to(when, entry.title):
        return body
    if re.match(_CONDITION, when):
        return f"{body} ({when})".lstrip()
    return f"{when.rstrip('.')}. {body}".rstrip()  # It came in as another tool's description.


def is_index(entry: Entry) -> bool:
    """Whether it is another tool's list of its notes, which says nothing that they do not."""
    if not entry.source or entry.kind == "rule" or entry.pinned:
        return False
    lines = [line for line in entry.body[:_READ].splitlines() if line.strip("|-: ")]
    lines = [line for line in lines if not line.startswith("#")]
    links = sum(
        bool(re.match(_LINK_LINE, line[:400])) for line in lines if "](" in line or "[[" in line
    )
    return links >= _FEWEST_LINKS and 4 * links >= 3 * len(lines)


def without_bold(text: str) -> str:
    return re.sub(r"(?<![\w*/`])\*\*(\w[^*\n]*)\*\*", r"\1", text)


def _when(entry: Entry, body: str) -> str:
    when = (entry.applies_when or "").strip()
    if not when or _plain(when) in _plain(f"{entry.title} {body[: 2 * len(when)]}"):
        return ""
    is_activity = re.match(r"[a-z]+ing\b", when) or (when[0].islower() and not entry.source)
    return f"when {when}" if is_activity and not re.match(_CONDITION, when) else when


def _text(entry: Entry, most: int) -> str:
    """The body, less its title and the particulars that it opens with."""
    body = without_evidence(entry).lstrip()[:most]
    first, _, rest = body.partition("\n")
    if first.startswith("# ") or _plain(first) == _plain(entry.title):
        body = rest if _plain(first) in _plain(entry.title) else f"## {first[2:]}\n{rest}"
    elif len(entry.title) <= _LONGEST_TITLE:  # Import makes a title of the first sentence.
        body = body.removeprefix(f"{entry.title.removesuffix('.')}. ")
    if entry.kind == "rule" or ":" not in body[:300]:
        return body.lstrip()
    labelled = rf"[-*> ]*(?:{_PARTICULARS})\**:.*"
    headed = rf"#+ +(?:{_PARTICULARS}):? *\n\s*[^#\s].*"
    opening = re.match(
        rf"(?i)(#+ .*\n)??((?:\s*(?:{labelled}|{headed}|-{{3,}})\n)+)", body.lstrip()
    )
    return (body.lstrip()[opening.end() :] if opening else body).lstrip() or body


def _run_in(text: str) -> str:
    """Text with its headings run in, less a template's unfilled sections."""
    if "## " in text:
        filled = re.sub(r"(?m)^##+ .*\s*(?=^##+ |\Z)", "", text)
        text = re.sub(r"(?m)^##+ (.+)", r"\1:", filled)
    return without_bold(text).strip()


def _adds_to(text: str, title: str) -> bool:
    """Whether a text's opening has words enough that a title lacks."""
    words = {word[:5] for word in _plain(text[:300]).split() if word not in STOP_WORDS}
    new = words - {word[:5] for word in _plain(title).split()}
    return 4 * len(new) > len(words)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold())).removeprefix("when ")
