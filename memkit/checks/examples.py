"""Proving that a check works before it is stored: its patterns compile, and its examples hold."""

import re
from collections.abc import Callable

from memkit.checks.findings import Edit, Work, covers, findings, occurrences
from memkit.checks.patterns import LANGUAGES, fixed_parts, regex
from memkit.model.checks import Check
from memkit.model.errors import InvalidInput
from memkit.model.text import one_line

# A model's pattern is trusted only once it has been seen to catch one text and spare another.
_NEED_EXAMPLES = ("forbid", "forbid_code", "message", "forbid_message")


def prove(check: Check, *, needs_examples: bool = False) -> None:
    """Raise `InvalidInput` for a check that could not work, or that fails its own examples."""
    if check.kind in ("forbid", "message", "forbid_message"):
        regex(check.pattern)
    if check.kind == "forbid" and re.search(r"\n|(?<!\\)\\n(?![^\[]*\])", check.pattern):
        raise InvalidInput(
            f"'{check.pattern}' holds a line end, but forbid looks at one line at a time",
            hint="use forbid_code for code that spans lines",
        )
    if check.kind == "forbid_code" and not fixed_parts(check.pattern):
        raise InvalidInput(f"the code pattern '{check.pattern}' would match all code")
    if needs_examples and check.kind in _NEED_EXAMPLES and not (check.bad and check.good):
        raise InvalidInput(
            f"a {check.kind} check needs examples",
            hint="give `bad` one that it must catch, and `good` a similar one that it must not",
        )
    # A code pattern has to work in one of the languages that its files can be in.
    faults = [_fault(check, is_broken) for is_broken in _judges(check)]
    if all(faults):
        raise InvalidInput(faults[0], hint="mend the pattern or the example")


def _fault(check: Check, is_broken: Callable[[str], bool]) -> str:
    for name, examples in (("bad", check.bad), ("good", check.good)):
        for example in examples:
            if is_broken(example) != (name == "bad"):
                does = "lets through" if name == "bad" else "stops"
                return f"the {check.kind} check {does} its {name} example: {one_line(example, 200)}"
    return ""


def _judges(check: Check) -> list[Callable[[str], bool]]:
    """Ways to say whether an example breaks the check. For `frozen` and `also` it names files."""
    if check.kind in ("forbid", "forbid_code"):
        return [
            lambda text, name=name: bool(occurrences(check, name, text.encode(errors="replace")))  # type: ignore[misc]
            for name in (_file_names(check) if check.kind == "forbid_code" else ["example"])
        ]

    def is_broken(text: str) -> bool:
        edits = [Edit(path, b"", b"\n") for path in text.replace(",", " ").split()]
        return bool(findings([check], Work(edits, text)))

    return [is_broken]


def _file_names(check: Check) -> list[str]:
    """A file's name for each language that the check can meet."""
    named = [one for one in check.within if not one.startswith("!")]
    endings = [re.search(r"\.([^./]+)$", one) for one in named]
    suffixes = list(LANGUAGES)
    if named and all(endings):
        suffixes = [
            s for s in suffixes if any(e and covers([f"*.{e[1]}"], f"a.{s}") for e in endings)
        ]
    if not suffixes:
        raise InvalidInput(
            f"forbid_code cannot parse {', '.join(named)}", hint="use forbid for such files"
        )
    return list({LANGUAGES[suffix]: f"example.{suffix}" for suffix in suffixes}.values())
