"""A rule's checks as values: how they are written, and what each demands in words."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from memkit.model.errors import InvalidInput
from memkit.model.names import nearest

STOP = "stop"
# Each kind of check, with the keys that it must have beside its own, and those that it may have.
KINDS = {
    "forbid": ((), ("unless", "in", "bad", "good")),
    "forbid_code": ((), ("unless", "in", "bad", "good")),
    "require": ((), ("in", "bad", "good")),
    "frozen": ((), ("bad", "good")),
    "also": ((), ("in", "bad", "good")),
    "passed": (("before",), ("in", "bad", "good")),
    "command": (("branch",), ("bad", "good")),
    "message": ((), ("bad", "good")),
    "forbid_message": ((), ("bad", "good")),
}
FORBIDDING_KINDS = ("forbid", "forbid_code")
CONTENT_KINDS = (*FORBIDDING_KINDS, "require")
EXAMPLE = """write it as: {forbid: 'TODO', in: ['src/**'], bad: ['# TODO'], good: ['# Done']}"""

_EACH = "write a check for each"
_ONE_VALUE = {"passed": f"{_EACH}; if any of them will do, write 'a || b'", "unless": "write a|b"}


class Check(NamedTuple):
    """One demand on an agent's or a person's work.

    `pattern` is the regular expression, code pattern or command that its `kind` names. `within`
    has the path patterns of `in` or `frozen`; with none, the check covers every file.
    """

    kind: str
    pattern: str = ""
    within: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    before: str = ""
    branches: tuple[str, ...] = ()
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    unless: str = ""

    @property
    def awaited(self) -> list[str]:
        """For `passed`, the commands of which one must succeed."""
        return [one.strip() for one in self.pattern.split("||")]

    def covers_branch(self, branch: str) -> bool:
        """The last pattern that matches decides. Exceptions alone leave every other branch in."""
        matching = [one for one in self.branches if fnmatchcase(branch, one.removeprefix("!"))]
        if matching:
            return not matching[-1].startswith("!")
        return all(one.startswith("!") for one in self.branches)

    def in_words(self, mark: str = "") -> str:
        """What breaks it, as the end of a sentence that starts with "when".

        `mark` goes around each glob, whose stars Markdown would take for emphasis.
        """
        files, branches = _either(self.within, mark), _either(self.branches, mark)
        where = f" in {files}" if files else ""
        moment = "a turn ends" if self.before == STOP else f"`{self.before}` is run"
        spared = f", unless it or a comment above it matches `{self.unless}`" * bool(self.unless)
        return {
            "forbid": f"a new line{where} matches `{self.pattern}`{spared}",
            "forbid_code": f"new code{where} has the form `{self.pattern}`{spared}",
            "require": f"a new file{where} has nothing that matches `{self.pattern}`",
            "frozen": f"an existing file{where} is changed, moved or removed",
            "also": f"a file{where} changes, and none in {_either(self.also, mark)} does",
            "passed": f"{moment}, and `{self.pattern}` has not passed since the last edit{where}",
            "command": f"`{self.pattern}` is run on the branch {branches}",
            "message": f"a commit's message does not match `{self.pattern}`",
            "forbid_message": f"a commit's message matches `{self.pattern}`",
        }[self.kind]


def check_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


def looks_like_check(given: Mapping[Any, Any]) -> bool:
    """Whether it was meant as one. `{name: lint, command: make}` is a user's own data."""
    fields = {check_key(key): value for key, value in given.items()}
    kinds = {kind for kind in KINDS if isinstance(fields.get(kind), str | list)}
    if "branch" not in fields:
        kinds.discard("command")
    if "in" not in fields and "bad" not in fields:
        kinds.discard("require")
    companions = {"in", "before", "branch", "bad", "good"}
    is_unmistakable = fields.keys() & companions or any("forbid" in kind for kind in kinds)
    return bool(kinds and (is_unmistakable or fields.keys() <= KINDS.keys()))


def valid_checks(given: Iterable[Any]) -> list[Check]:
    """One that came in by sync may not be valid, and then costs only itself."""
    checks = []
    for one in given:
        with suppress(InvalidInput):
            checks.append(read_check(one))
    return checks


def read_check(given: Any) -> Check:
    """The check that a mapping spells. Whether its patterns work is for `checks.examples`."""
    if not isinstance(given, Mapping):
        raise InvalidInput("a check must be a mapping", hint=EXAMPLE)
    fields = {check_key(key): value for key, value in given.items()}
    kinds = [kind for kind in KINDS if kind in fields]
    if len(kinds) != 1:
        guesses = (nearest(key, KINDS) for key in fields)
        guess = next((f" (did you mean {guess}?)" for guess in guesses if guess), "")
        cause = f"has both {kinds[0]} and {kinds[1]}" if kinds else f"names no kind{guess}"
        raise InvalidInput(f"a check {cause}", hint=f"give each check one of: {', '.join(KINDS)}")
    [kind] = kinds
    required, optional = KINDS[kind]
    for key in fields.keys() - {kind, *required, *optional}:
        keys = ", ".join((*required, *optional))
        raise InvalidInput(f"a {kind} check has no key '{key}'", hint=f"it takes: {keys}")
    texts = {key: _texts(key, value) for key, value in fields.items()}
    for key in (kind, *required, *({"unless"} & fields.keys())):
        if not any(text.strip() for text in texts.get(key, ())):
            raise InvalidInput(f"a {kind} check needs a value for '{key}'")
        if len(texts[key]) > 1 and key not in ("frozen", "also", "branch"):
            raise InvalidInput(f"'{key}' takes one value", hint=_ONE_VALUE.get(key, _EACH))
    return Check(
        kind,
        pattern="" if kind in ("frozen", "also") else texts[kind][0],
        within=texts.get("frozen") or texts.get("in", ()),
        also=texts.get("also", ()),
        before=texts.get("before", ("",))[0],
        branches=texts.get("branch", ()),
        bad=texts.get("bad", ()),
        good=texts.get("good", ()),
        unless=texts.get("unless", ("",))[0],
    )


def _texts(key: str, value: Any) -> tuple[str, ...]:
    values = [] if value is None else value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(one, str) for one in values):
        raise InvalidInput(f"'{key}' must be text, or a list of texts", hint="put it in quotes")
    return tuple(values)


def _either(patterns: tuple[str, ...], mark: str) -> str:
    spared = [mark + one[1:] + mark for one in patterns if one.startswith("!")]
    named = " or ".join(mark + one + mark for one in patterns if not one.startswith("!"))
    return f"{named or 'any path'} (except {' and '.join(spared)})" if spared else named
