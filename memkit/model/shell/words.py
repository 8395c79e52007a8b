"""A word of sh as its program gets it: without quotes, and with what is known filled in."""

import re
from collections.abc import Callable

from memkit.model.shell.command import Glob

UNKNOWN = "$"
"""Stands for the output of a command, where that cannot be known."""

_BACKTICKS = r"`(?P<backticks>(?:[^`\\]|\\.)*)`?"
_EXPANSIONS = (
    rf"\0(?P<mark>\d+)\0|{_BACKTICKS}|\$(?P<name>[A-Za-z_]\w*|[\d@*])|\$\{{(?P<braced>[^}}]*+)\}}?"
)
_PART = rf"""(?s){_EXPANSIONS}|\\(?P<escaped>\r\n|.)|(?P<quote>\$?")|(?P<plain>[^\0`$\\"']+|.)"""
_SINGLE = r"""(?s)'(?P<single>[^']*)'?|\$'(?P<ansi>(?:[^'\\]|\\.)*)'?"""
_SPECIAL = frozenset("\0`$\\\"'{*?[")
_MOST_ALTERNATIVES = 256


class Nested:
    """What was taken out of a line, each part under a mark that no shell's input can hold."""

    def __init__(self) -> None:
        self.parts: list[tuple[str, str]] = []
        self.unused: set[int] = set()

    def script(self, text: str, is_file: bool = False) -> str:
        """For `$(text)`, or for `<(text)`, which stands for a file."""
        self.unused.add(len(self.parts))
        return self._mark("file" if is_file else "script", text)

    def document(self, text: str, is_quoted: bool) -> str:
        """For a here-document. Unless its delimiter is quoted, what it holds is expanded."""
        return self._mark("text", text) if is_quoted else self._mark("template", self.marked(text))

    def _mark(self, kind: str, text: str) -> str:
        self.parts.append((kind, text))
        return f"\0{len(self.parts) - 1}\0"

    def marked(self, text: str) -> str:
        """With a mark for each `$(…)`, by counting brackets, where the grammar sees only text."""
        outside = re.compile(r"(?s)\\.|\$\(")
        inside = re.compile(r"""(?s)\\.|'[^']*'|"(?:[^"\\]|\\.)*"?|[()]|\Z""")
        parts, at, done = [], 0, 0
        while found := outside.search(text, at):
            at = end = found.end()
            if found[0] == "$(":
                depth = 1
                for token in inside.finditer(text, at):
                    depth += (token[0] == "(") - (token[0] == ")")
                    end, at = token.span()
                    if not depth:
                        break
                parts += [text[done : found.start()], self.script(text[found.end() : end])]
                done = at
        return "".join([*parts, text[done:]])


class Expander:
    """Expands a word as the shell would.

    `value_of` gives a variable's values, or None. `output_of` runs a script.
    """

    def __init__(
        self,
        value_of: Callable[[str], list[str] | None],
        output_of: Callable[[str, bool], str],
    ) -> None:
        self.nested = Nested()
        self.value_of = value_of
        self.output_of = output_of

    def fields(self, word: str) -> list[str]:
        """The words that one becomes."""
        if _SPECIAL.isdisjoint(word):
            return [word]
        fields: list[str] = []
        for alternative in _alternatives(word):
            current: list[str] = []
            is_glob = False
            for text, kind in (*self._parts(alternative), (" ", "split")):
                pieces = re.split(r"\s+", text) if kind == "split" else text.split("\0")
                for number, piece in enumerate(pieces):
                    if number and current:
                        fields.append((Glob if is_glob else str)("".join(current)))
                        current, is_glob = [], False
                    if piece or kind == "quoted":
                        current.append(piece)
                        is_glob |= kind != "quoted" and any(char in piece for char in "*?[")
        return fields

    def text(self, word: str) -> str:
        """A word that is not split, as in an assignment."""
        return "".join(text for text, _ in self._parts(word)).replace("\0", " ")

    def _parts(self, word: str, is_template: bool = False) -> list[tuple[str, str]]:
        """Each is `quoted`, `plain` or to be `split`. A NUL lies between an array's values."""
        parts, at, is_quoted = [], 0, is_template
        single, other = re.compile(_SINGLE), re.compile(_PART)
        while found := (not is_quoted and single.match(word, at)) or other.match(word, at):
            at, kind = found.end(), found.lastgroup or ""
            text = found[kind]
            if kind == "quote" and not is_template:
                parts.append((text[:-1] if is_quoted else "", "quoted"))
                is_quoted = not is_quoted
            elif kind == "escaped":
                kept = found[0] if is_quoted and text not in '"$`\\' else text
                parts += [] if text[-1] == "\n" else [(kept, "quoted")]
            elif kind in ("single", "ansi"):
                parts.append((unescaped(text) if kind == "ansi" else text, "quoted"))
            elif kind in ("plain", "quote"):
                parts.append((text, "quoted" if is_quoted else "plain"))
            else:
                value = self._expansion(kind, text)
                parts.append(
                    (value, "quoted") if is_quoted else (value.replace("\0", " "), "split")
                )
        return parts

    def _expansion(self, kind: str, text: str) -> str:
        if kind == "backticks":
            return self.output_of(re.sub(r"\\([`$\\])", r"\1", text), False)
        if kind == "mark":
            return self.resolve(int(text))
        name, default = text, None
        if kind == "braced" and (found := re.fullmatch(r"(?s)(\w+)(?:\[[@*]]|:?[-=](.*))", text)):
            name, default = found.groups()
        if (values := self.value_of(name)) is not None:
            return "\0".join(values)
        if default is not None:
            return self.text(default.replace("${", "$"))
        return f"${name}" if name.isidentifier() else UNKNOWN

    def resolve(self, number: int) -> str:
        """What a mark stands for."""
        if number >= len(self.nested.parts):
            return UNKNOWN
        self.nested.unused.discard(number)
        kind, text = self.nested.parts[number]
        if kind == "template":
            return "".join(part for part, _ in self._parts(text, is_template=True))
        return text if kind == "text" else self.output_of(text, kind == "file")


def unescaped(text: str) -> str:
    """As `$'…'` and `printf` read `\\n` and `\\x41`."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567" or len(code) > 1:
            number = int(code, 8) if code[0].isdigit() else int(code[1:], 16)
            return chr(number) if 0 < number < 0xD800 else " "
        return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

    return re.sub(r"\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|[ntr\\'\"])", character, text)


def _alternatives(word: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`."""
    if "{" not in word or "," not in word or len(word) > 1000:
        return [word]
    pieces = re.split(r"""(?s)('[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$?\{[^{}'"]*\})""", word)
    words = [""]
    for piece in pieces:
        is_choice = piece[:1] == "{" and piece[-1] == "}" and "," in piece
        choices = piece[1:-1].split(",") if is_choice else [piece]
        words = [start + choice for start in words for choice in choices][:_MOST_ALTERNATIVES]
    return words
