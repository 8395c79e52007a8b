"""One command's words, read as its program would read them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from memkit.model.shell.programs import (
    ALSO,
    PROGRAM_NAMES,
    RESOURCES,
    SHORTHANDS,
    USAGES,
    Usage,
)

_EXTENSIONS = (".exe", ".cmd", ".bat", ".ps1")
_LONGEST_CLUSTER = 4  # For an unknown program, `-xzvf` is four options and `-config` is one.


class Glob(str):
    """A word with a wildcard that the shell would expand."""


class Grammar:
    """The table's knowledge of a program or subcommand, with all that it inherits."""

    def __init__(self, key: str) -> None:
        parent = key.rpartition(" ")[0]
        above = grammar_of(parent) if parent in USAGES else None
        usage = USAGES.get(key) or Usage()
        self.key = key
        self.usage = usage
        self.is_known: bool = bool(above) or key in USAGES
        self.style: str = usage.style or (above.style if above else "")
        self.operands: str = usage.operands or (above.operands if above else "")
        self.commands = names_by_spelling(usage.commands)
        # git's own options end at the subcommand, where `-C` and `-c` mean other things.
        is_heir = above and above.key != "git"
        self.names: dict[str, str] = dict(above.names) if above and is_heir else {}
        self.valued: set[str] = set(above.valued) if above and is_heir else set()
        self.means: dict[str, str] = (above.means if above else {}) | usage.means
        self._learn(usage.options)
        self.dry: set[str] = self._learn(usage.dry) | (above.dry if above else set())
        self.folder: set[str] = self._learn(usage.folder)
        self.folder |= above.folder if above and is_heir else set()
        self.output = self._learn(usage.output)
        self.code = self._learn(usage.code)

    def _learn(self, options: str) -> set[str]:
        names = names_by_spelling(options.replace("=", ""))
        self.names |= names
        self.valued -= set(names.values())
        self.valued |= {one[:-1].rpartition("|")[2] for one in options.split() if one[-1] == "="}
        return set(names.values())

    def name_of(self, option: str) -> str:
        if self.style == "words" and option.startswith("--") and option != "--help":
            option = option[1:]
        if self.style == "gnu" and len(option) > 2 and option not in self.names:
            fitting = {name for one, name in self.names.items() if one.startswith(option)}
            return fitting.pop() if len(fitting) == 1 else option
        return self.names.get(option, option)

    def is_cluster(self, word: str) -> bool:
        """Whether a word such as `-rf` is a letter for each option."""
        if word.startswith("--") or self.style == "words" or word in self.names:
            return False
        return self.is_known or (word[1:].isalpha() and len(word) <= 1 + _LONGEST_CLUSTER)


class Command:
    """A program with its arguments, and where a line would run it.

    words       As the program gets them. The first is without its folder and its `.exe`.
    program     Its usual name: `pip` for `pip3.12`.
    subcommand  By the usual names: `["install"]` for `npm i`.
    options     Each by its usual name, with its values. One that is not in the table has the word
                after it, which is among the operands too.
    arguments   The operands and the options' values, in order.
    rest        The command that it is told to run, if it is a wrapper or a runner.
    """

    # The rest is for whoever reads the whole line to fill in.
    folder = ""
    """Where it acts, from the folder that the line starts in; absolute if it starts with / or ~."""
    outer: "Command | None" = None
    """The wrapper, runner or shell that runs it."""
    inner: "Command | None" = None
    """`rest`, as a command."""
    is_launched = False
    """Whether a runner such as `npx` starts it."""
    is_script = False
    """Whether it is the file or the module that an interpreter or a shell is given."""
    is_elsewhere = False
    """Whether it runs in a container or on another machine."""
    after: "Successes" = None
    """What must have succeeded for it to run; see `succeeded`."""
    input: str | None = None
    """The text that is piped into it, if the line has that."""
    reads: Sequence[str] = ()
    writes: "Sequence[Write]" = ()

    def __init__(self, words: Sequence[str]) -> None:
        name = name_of(words[0]) if words else ""
        self.words = [name, *words[1:]] if words else []
        self.program = program_of(name)
        self.subcommand: list[str] = []
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.arguments: list[str] = []
        self.moves: list[str] = []
        self.rest: Sequence[str] = ()
        self.grammar = grammar_of(self.program)
        if name in SHORTHANDS:
            self._enter(SHORTHANDS[name])
        if len(words) > 1:
            self._read(words)

    @property
    def is_dry(self) -> bool:
        """Whether it only says what it would do, or shows its help."""
        if "--help" in self.options:
            return self.grammar.is_known
        return any(self.options[one] != ["none"] for one in self.grammar.dry & self.options.keys())

    @property
    def meanings(self) -> list[list[str]]:
        """Its subcommand, and any other that it amounts to."""
        usage = self.grammar.usage
        is_bare = not self.operands and "--version" not in self.options
        if usage.default and (is_bare or "--" in self.options):
            return [[*self.subcommand, usage.default]]
        option, other = ALSO.get(self.grammar.key, ("", ""))
        return [self.subcommand, [other]] if option in self.options else [self.subcommand]

    def setting(self, name: str) -> str:
        """What `git -c NAME=VALUE` gives it."""
        pairs = (pair.partition("=") for pair in reversed(self.options.get("-c", ())))
        return next((value for key, _, value in pairs if key.lower() == name.lower()), "")

    def values(self, options: set[str]) -> list[str]:
        return [value for name in sorted(options) for value in self.options.get(name, ())]

    def spellings(self, argument: str) -> set[str]:
        """What an argument also says: `main` for `HEAD:main`, `rich` for `rich==14`."""
        found = {argument, plain_path(argument)}
        kind = self.grammar.operands
        if kind == "refspecs":
            found.add(argument.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/"))
        elif argument == ":/" and self.program == "git":
            found.add(".")  # The whole work tree has this folder in it.
        elif kind == "packages":
            found.add(argument[:1] + re.split(r"[@=<>~!\[]", argument[1:], maxsplit=1)[0])
        elif kind == "resources":
            names = names_by_spelling(RESOURCES)
            for part in re.split("[/,]", argument):
                found |= {part, *(one for one in names if names[one] == names.get(part))}
        return found

    def _read(self, words: Sequence[str]) -> None:
        at, has_ended = 1, False
        unsure = ""  # The option just read, if the table does not say whether it takes a value.
        while at < len(words):
            word, usage = words[at], self.grammar.usage
            before, unsure = unsure, ""
            at += 1
            if word == "--" and not has_ended:
                has_ended = True
                self.options["--"] = []
            elif word[:1] == "-" and len(word) > 1 and not has_ended:
                if self.program == "python" and (module := re.match("-[BEIOPSbdiqsu]*m", word)):
                    self.options["-m"] = []
                    self.rest = [*filter(None, [word[module.end() :]]), *words[at:]]
                    return
                at, unsure = self._option(word, words, at)
            elif usage.commands and not (self.operands or has_ended):
                known = self.grammar.commands
                if word in known or "*" in known:
                    self._enter(f"{self.grammar.key} {known.get(word, word)}")
                elif before and at < len(words) and words[at] in known:
                    self.options[before].append(word)
                elif usage.otherwise:
                    self._enter(f"{self.grammar.key} {usage.otherwise}")
                    at -= 1
                elif word[:1] != "+":  # As in `cargo +nightly build`.
                    self._operand(word, before)
            elif usage.runs and self._starts_command(word, has_ended):
                self.rest = words[at - 1 :]
                return
            else:
                self._operand(word, before)

    def _enter(self, key: str) -> None:
        key = SHORTHANDS.get(key, key)
        self.subcommand = key.split(" ")[1:]
        self.grammar = grammar_of(key)
        for name, (values, option) in self.grammar.usage.settings.items():
            if self.setting(name).lower() in values.split():
                self._option(option, (), 0)

    def _starts_command(self, word: str, has_ended: bool) -> bool:
        usage = self.grammar.usage
        if usage.runs == "shell":
            return self.options.keys().isdisjoint(("-c", "-s"))
        if len(self.operands) < usage.skip or not self.grammar.code.isdisjoint(self.options):
            return False
        is_tool = self.program == "mise" and "@" in word and not has_ended
        return not (is_tool or word == "-" or is_assignment(word))

    def _operand(self, word: str, option: str) -> None:
        if option:
            self.options[option].append(word)
        self.operands.append(word)
        self.arguments.append(word)
        if self.grammar.operands == "refspecs" and len(word) > 1 and word[0] in "+:":
            self.options.setdefault("--force" if word[0] == "+" else "--delete", [])

    def _option(self, word: str, words: Sequence[str], at: int) -> tuple[int, str]:
        """Take in a word of options. Gives where to go on, and the last one if it is unknown."""
        grammar = self.grammar
        name = ""
        for name, value in _split(word, grammar):
            if value is None and name in grammar.valued and at < len(words):
                value, at = words[at], at + 1
            if name.startswith("--no-") or (value == "false" and name not in grammar.valued):
                self.options.pop(name.replace("--no-", "--", 1), None)
                if value == "false":
                    return at, ""
            elif name.startswith("--"):
                self.options.pop(f"--no-{name[2:]}", None)
            meant = grammar.means.get(name) or grammar.means.get(f"{name}={value}")
            for one in meant.split() if meant else [name]:
                option, *values = one.split("=")
                self.options.setdefault(option, []).extend(values)
            if value is not None and not meant:
                self.options.setdefault(name, []).append(value)
                (self.moves if name in grammar.folder else self.arguments).append(value)
        is_unsure = name not in grammar.names and name in self.options and "=" not in word
        return at, name if is_unsure else ""


class Write:
    """A file or folder that a command changes. `path` counts from where the line starts.

    is_glob         Whether the shell would expand `path`, or `source` if there is one.
    is_recursive    Whether all that is under `path` is changed too, if it is a folder.
    source          What is copied or moved there. If `path` is a folder, it goes into that.
    is_into_folder  Whether `path` already ends in the source's name, as the line showed a folder.
    """

    def __init__(
        self,
        path: str,
        *,
        removes: bool = False,
        is_glob: bool = False,
        is_recursive: bool = False,
        source: str = "",
        is_into_folder: bool = False,
    ) -> None:
        self.path = path
        self.removes = removes
        self.is_glob = is_glob
        self.is_recursive = is_recursive
        self.source = source
        self.is_into_folder = is_into_folder

    def renamed(self, rename: Callable[[str], str]) -> "Write":
        other = Write("")
        other.__dict__ |= vars(self) | {"path": rename(self.path), "source": rename(self.source)}
        return other


# A linked list, since each command of `a && b && …` shares that of the one before it.
Successes = tuple[Command, "Successes"] | None


def succeeded(successes: Successes) -> Iterator[Command]:
    """The latest first. `succeeded(command.after)` has `lint` for the last of `lint && commit`."""
    while successes:
        command, successes = successes
        yield command


def name_of(word: str) -> str:
    """A program as it is typed, less its folder and the ending that it has on Windows."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith(_EXTENSIONS) and (name[-4:] != ".ps1" or name[:-4] in USAGES):
        return name[:-4]
    return name


def program_of(name: str) -> str:
    """The usual name, in any case and version: `python` for `Python3.12`, `npm` for `npm@10`."""
    name = name.lower()
    if name in USAGES:
        return name
    name = name.partition("@")[0] or name
    bare = name.rstrip("0123456789.").removesuffix("-")
    return PROGRAM_NAMES.get(bare) or (bare if bare in USAGES else name)


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def plain_path(word: str) -> str:
    """`dist` for `./dist/`."""
    return (word.removeprefix("./") or ".").rstrip("/") or word


@lru_cache(maxsize=1000)
def grammar_of(key: str) -> Grammar:
    return Grammar(key)


@cache
def names_by_spelling(listed: str) -> dict[str, str]:
    groups = (group.split("|") for group in listed.split())
    return {spelling: group[-1] for group in groups for spelling in group}


def _split(word: str, grammar: Grammar) -> Iterator[tuple[str, str | None]]:
    """The options in a word, each with the value that the same word gives it."""
    if not grammar.is_cluster(word):
        option, equals, value = word.partition("=")
        yield grammar.name_of(option), value if equals else None
        return
    for at in range(1, len(word)):
        name = grammar.name_of(f"-{word[at]}")
        # What is no letter starts a value, as in `-j4`, unless letters follow, as in `-q4f`.
        if name in grammar.valued or not word[at + 1 : at + 3].lstrip("0123456789")[:1].isalpha():
            yield name, word[at + 1 :].removeprefix("=") or None
            return
        yield name, None
