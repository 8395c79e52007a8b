"""What a model is asked: the task, what memory has already, and as many passages as fit."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from memkit.learn.known import Known
from memkit.learn.passages import Origin, Passage
from memkit.model import field_help
from memkit.model.text import one_line
from memkit.upkeep.asking import Part, item_line

SIZE = 150_000
SMALLEST = 10_000
_KNOWN_SHARE = 0.15
_FRAME = 400  # What `ask` puts round a part.

_TURNS = """\
You keep the long-term memory of a coding agent. Each item is something that its user typed
("user"), newest first, with the end of what the agent had said before it ("agent") and, if the
user was refusing a tool call, that call ("refused").

Find the turns that teach something lasting: what a new agent, on another task in this project next
month, should know so that the user need not say it again. That is:
- a convention of the code, tests or documents, or a helper, library or tool to use or avoid;
- how the user wants work done: commits, branches, pull requests, planning, testing, asking first;
- a fact about the project or its setting that the agent got wrong and cannot see in the code.

People seldom say "always" or "never". They correct in passing, often as a question: "can we use
our logger here?", "why is that comment there?", "did you run the linter?". Ask of each turn whether
the same mistake could be made on another task, and whether the user would object again. If so, it
is a finding, even if it was said once. Read every item.

These are not findings: a task, a bug report, a question that only seeks an answer, a choice in the
design of the feature at hand, a routine next step ("commit this"), good practice that any agent
follows unasked, and anything that only the agent or a pasted text says. Most turns teach nothing.
Where two turns disagree, the newer holds. Claim no more than the user's words support."""

_FILE = """\
You turn a project's instructions for coding agents into rules. Each item is a section of the file.

Give one finding of kind "rule" for each thing that the text demands or forbids, with a check where
one fits. A checklist gives one for each step that can be skipped. Give none for description: what
the project is, where things lie, how they work, or a list of commands that demands nothing. Give a
demand that is made twice only once. A file in a folder holds only for that folder, so begin the
globs of its checks with the folder. Read every item."""

_REVIEWS = """\
You keep the rules of a software project. Each item is a comment that one of its maintainers wrote
on a pull request that was then merged, newest first, with the file and the end of the diff that it
is on.

Find the comments that state or imply a convention of this project: what a maintainer would ask
again of another change, and what its author could have followed had they known. One that several
comments make is the best kind. These are not findings: a bug or a choice in that one change, a
question, praise, good practice that any programmer follows, and anything that only the diff or a
quoted text says. Most comments teach nothing. Read every item."""

_FORM = f"""\
Give an answer for each finding, and none for any other item. An item may have several. Its keys:
- "quote": a few words or a sentence that show it, copied exactly from the item's "WORDS". A finding
  whose quote is not there is thrown away.
- "also": other items that show the same, as [{{"n": NUMBER, "quote": "..."}}]. Say a thing once.
- "title": one line that stands alone and can be acted on, in the writer's language, naming the
  tools or helpers meant: "Format prices with `formatMoney`, not by hand".
- "body": at most two sentences on why or when, if the item says so.
- "kind": "rule" for what is to be done or avoided, "note" for a fact.
- "global": true only for what the writer plainly wants in every project of theirs.
- "cues": a list. {field_help.CUES}.
A rule can also be held by a program. Add these only where they fit it exactly, since a wrong one
stops good work, and name no command or path that the items do not show:
- "commands": a list. {field_help.COMMANDS}.
- "paths": a list. {field_help.PATHS}.
- "checks": a list of JSON objects. {field_help.CHECKS}.
- "enforce": "remind", "ask" or "block". {field_help.ENFORCE}. Give it with "commands" or "paths"
  only if they name what is forbidden, and "block" only if the writer allows no exception."""

_TASKS: dict[Origin, tuple[str, str, str]] = {
    "turn": (_TURNS, "user", "turn"),
    "file": (_FILE, "text", "section"),
    "review": (_REVIEWS, "comment", "comment"),
}


def next_part(passages: Sequence[Passage], known: Known, size: int) -> Part:
    """The first of some passages of one origin, up to `size` characters in all.

    It counts bytes, since a character of several bytes also costs more tokens.
    """
    task, words, noun = _TASKS[passages[0].origin]
    projects = {passage.project for passage in passages}
    said = _within(_known_lines(known, projects), int(size * _KNOWN_SHARE))
    task = "\n".join([task, "", _FORM.replace("WORDS", words), *said])
    room, items = size - len(task.encode()) - _FRAME, dict[str, dict[str, Any]]()
    for number, passage in enumerate(passages, 1):
        item = {name: value for name, value in _item(passage, len(projects) > 1) if value}
        room -= len(item_line(number, item).encode()) + 1
        if room < 0 and items:
            break
        items[passage.key] = item
    return Part(task, items, noun)


def _item(passage: Passage, names_project: bool) -> Iterator[tuple[str, str]]:
    if names_project:
        yield "project", passage.project
    if passage.origin == "turn":
        yield from (("agent", passage.before), ("refused", passage.about), ("user", passage.text))
    elif passage.origin == "file":
        yield from (("file", passage.source), ("heading", passage.about), ("text", passage.text))
    else:
        yield from (("file", passage.about), ("diff", passage.before), ("comment", passage.text))


def _known_lines(known: Known, projects: set[str]) -> Iterator[str]:
    if rejected := known.rejected_titles(projects):
        yield "\nThe user has rejected these. Give none of them again, in any wording:"
        yield from (f"- {one_line(title, 120)}" for title in rejected)
    if entries := known.entries_in(projects):
        yield (
            "\nMemory has these already. For an item that says one of them again, answer only with"
            ' "n", "quote" and "known", which is the id in front:'
        )
        yield from (f"- {e.id} ({e.project}) {one_line(e.title, 120)}" for e in entries)


def _within(lines: Iterable[str], room: int) -> Iterator[str]:
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            return
        yield line
