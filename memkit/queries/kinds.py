"""The kinds that a store knows, and the body that each starts with."""

from memkit.model.errors import InvalidInput
from memkit.model.names import INSTRUCTIONS, KNOWLEDGE, did_you_mean, kind_name
from memkit.model.text import decode, unix_lines
from memkit.repo.files import bundled
from memkit.view import View

_OWN_COMMANDS = {"job": "job start", "session": "session start", "proposal": "propose"}


def memory_kinds(view: View) -> list[str]:
    """The built-in kinds of memory, and those that the store's templates add."""
    own = (path.removeprefix("templates/").removesuffix(".md") for path in view.files("templates/"))
    return [k for k in dict.fromkeys([*KNOWLEDGE, *INSTRUCTIONS, *own]) if k not in _OWN_COMMANDS]


def memory_kind(view: View, text: str) -> str:
    kind = kind_name(text)
    if kind in _OWN_COMMANDS:
        raise InvalidInput(
            f"a {kind} is a record, not memory", hint=f"use: memkit {_OWN_COMMANDS[kind]}"
        )
    known = memory_kinds(view)
    if kind not in known and kind.removesuffix("s") not in known:
        guess = did_you_mean(kind, known)
        raise InvalidInput(
            f"unknown kind '{text}'{guess}",
            hint=f"use one of {', '.join(known)}; or add templates/{kind}.md to the store",
        )
    return kind if kind in known else kind[:-1]


def template(view: View, kind: str) -> str:
    """The store's own template for a kind, else memkit's."""
    data = view.read(f"templates/{kind}.md")
    if data is None:
        file = bundled(f"templates/kinds/{kind}.md")
        data = file.read_bytes() if file.is_file() else b""
    return unix_lines(decode(data)).rstrip("\n")
