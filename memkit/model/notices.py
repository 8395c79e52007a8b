"""What the library has to say beside a result. Each front end words it its own way."""

from collections.abc import Callable
from typing import Literal, NamedTuple

NoticeCode = Literal[
    "caution",  # The caller may not get what they expect.
    "done",  # Something more was done than was asked for.
    "encoding",
    "more",  # A limit cut the result short.
    "next_step",
    "opt_out",
    "similar",  # Another entry repeats or contradicts this one.
    "skipped",
    "unknown_name",
    "unsaved",
    "waiting",  # A proposal waits for a person.
]


class Advice(NamedTuple):
    """A next step that takes an option: a flag in a shell, an argument over MCP.

    `{}` in the text stands for the option, which is named as in the library.
    """

    text: str
    option: str

    def worded(self, spell: Callable[[str], str] | None = None) -> str:
        flag = "--" + self.option.replace("_", "-")
        return self.text.format(spell(self.option) if spell else flag)


class Notice(NamedTuple):
    code: NoticeCode
    text: str
    advice: str | Advice | None = None

    def worded(self, spell: Callable[[str], str] | None = None) -> str:
        advice = self.advice.worded(spell) if isinstance(self.advice, Advice) else self.advice
        return f"{self.text}; {advice}" if advice else self.text


Notify = Callable[[NoticeCode, str], None]

RAISE_LIMIT = Advice("raise {} to see them", "limit")
ALL_PROJECTS = Advice("add {}", "all_projects")
