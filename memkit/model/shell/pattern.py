"""Whether a command does what a pattern names."""

from collections.abc import Iterable, Sequence

from memkit.model.shell.command import Command, plain_path

# Where each operand is a deed of its own, an exception for one does not excuse the others.
_EACH_COUNTS = ("packages", "refspecs", "removed", "targets")


class Pattern:
    """A command pattern's words, read as the program that they name would read them."""

    def __init__(self, words: Sequence[str], is_exception: bool = False) -> None:
        self.words = list(words)
        self.is_exception = is_exception
        # The table cannot say how the program would read an option with a wildcard in it.
        self.option_globs = [word for word in words[1:] if word[:1] == "-" and "*" in word]
        self.command = Command([word for word in words if word not in self.option_globs])
        self._readings: dict[str, Command] = {}

    @property
    def key(self) -> tuple[str, str]:
        """A program and a word, either of which may be empty. See `keys_of`."""
        wanted = self.command
        if "*" in wanted.program:
            return "", ""
        words = [*wanted.subcommand]
        if self._is_placed(wanted):
            words += [name for name in wanted.options if name.startswith("--") and name != "--"]
            words += map(plain_path, wanted.operands)
        return wanted.program, next((word for word in reversed(words) if "*" not in word), "")

    @property
    def meaning(self) -> list[object]:
        """What its spellings have in common, as `npm i -D` and `npm install --save-dev`."""
        wanted = self.command
        name = wanted.words[0].lower() if self._is_about_name else wanted.program
        options = [*sorted(wanted.options.items()), *sorted(self.option_globs)]
        operands = list(map(plain_path, wanted.operands))
        inner = Pattern(wanted.rest).meaning if wanted.rest else None
        return [name, wanted.subcommand, options, operands, inner]

    def matches(self, command: Command) -> bool:
        if not command.words or not self._is_program(command):
            return False
        if len(self.words) == 1:
            # Such a rule is usually about how the program is launched.
            return self.is_exception or not command.is_launched
        wanted = self._reading_for(command)
        if command.is_dry and not (wanted.is_dry or self.is_exception):
            return False
        return (
            any(_starts(wanted.subcommand, meaning) for meaning in command.meanings)
            and all(_has_option(command, *option) for option in _options(wanted))
            and all(_has_word(command, glob) for glob in self.option_globs)
            and self._has_operands(wanted, command)
            and self._has_inner(wanted, command)
        )

    def is_run_by(self, command: Command) -> bool:
        """Whether a command does the work that is named, however it is launched."""
        if command.is_dry or not command.options.keys().isdisjoint(("--help", "--version")):
            return command.words == self.command.words
        if len(self.words) == 1:
            return bool(command.words) and self._is_program(command)
        return self.matches(command)

    def _is_program(self, command: Command) -> bool:
        typed, name = self.command.words[0].lower(), command.words[0].lower()
        if "*" in typed:
            return _globs(typed, name) or _globs(typed, command.program)
        if self.command.program != command.program or typed == command.program:
            return self.command.program == command.program
        return not self._is_about_name or name == typed or name.startswith(f"{typed}.")

    @property
    def _is_about_name(self) -> bool:
        """`pip3 install` is about installing, but `python2`, or `pip3` alone, is about the name."""
        typed = self.command.words[0].lower()
        is_versioned = typed[-1:].isdigit() and typed != f"{self.command.program}3"
        return len(self.words) == 1 or is_versioned

    def _reading_for(self, command: Command) -> Command:
        """A pattern such as `git --no-verify` takes the meaning of its options from the command."""
        wanted = self.command
        if self._is_placed(wanted) or not command.grammar.is_known:
            return wanted
        if (key := command.grammar.key) not in self._readings:
            reading = Command([command.program, *wanted.words[1:]])
            is_open = command.subcommand[: len(reading.subcommand)] == reading.subcommand
            is_unknown = not reading.options.keys() <= reading.grammar.names.keys()
            if is_open and is_unknown and not (reading.operands or reading.rest):
                options = wanted.words[1 + len(reading.subcommand) :]
                placed = Command([command.program, *command.subcommand, *options])
                reading = reading if placed.operands or placed.rest else placed
            self._readings[key] = reading
        return self._readings[key]

    @staticmethod
    def _is_placed(wanted: Command) -> bool:
        """Whether it names its program and its subcommand in full."""
        return "*" not in wanted.program and not wanted.grammar.commands

    def _has_operands(self, wanted: Command, command: Command) -> bool:
        # The value of an option that the table does not know can stand anywhere.
        values = {value for values in wanted.options.values() for value in values}
        loose = [word for word in wanted.operands if word in values]
        ordered = [word for word in wanted.operands if word not in values]
        words = command.arguments
        if wanted.grammar.commands or "*" in wanted.program:
            # No subcommand that the table knows is named, so the general rule holds.
            subcommand = command.subcommand[len(wanted.subcommand) :]
            words = [*command.moves, *subcommand, *words, *command.rest]
        if ordered == ["*"]:
            return len(command.words) > 1 + len(wanted.subcommand)
        remaining = iter(words)
        if not all(any(_is(one, word, command) for word in remaining) for one in ordered):
            return False
        if not all(any(_is(one, word, command) for word in words) for one in loose):
            return False
        if self.is_exception and wanted.arguments and command.grammar.operands in _EACH_COUNTS:
            deeds = command.operands[command.grammar.operands == "refspecs" :]
            return all(
                "/../" not in word and any(_is(one, word, command) for one in wanted.arguments)
                for word in deeds
            )
        return True

    def _has_inner(self, wanted: Command, command: Command) -> bool:
        """As `sudo rm -rf` asks of what `sudo` runs."""
        if not wanted.rest:
            return True
        if command.grammar.usage.runs in ("interpreter", "shell"):
            # The pattern may leave out the script, as `python migrate` does.
            words = iter([*command.arguments, *command.rest])
            if all(any(_is(one, word, command) for word in words) for one in wanted.rest):
                return True
        pattern = Pattern(wanted.rest, is_exception=len(wanted.rest) == 1 or self.is_exception)
        inner = command.inner
        while inner and not pattern._is_program(inner):
            inner = inner.inner
        return inner is not None and pattern.matches(inner)


def covers(patterns: Sequence[Pattern], command: Command) -> bool:
    """As in `.gitignore`, the last that matches decides. An exception may name what runs it too."""
    for at in reversed(range(len(patterns))):
        if not patterns[at].is_exception and patterns[at].matches(command):
            return not any(_excuses(one, command) for one in patterns[at:] if one.is_exception)
    return False


def keys_of(command: Command) -> Iterable[tuple[str, str]]:
    """The `key` of each pattern that could match it is among these."""
    words = {"", *command.options, *(word for meaning in command.meanings for word in meaning)}
    for argument in set(command.arguments):
        words |= command.spellings(argument)
    return [("", ""), *((command.program, word) for word in words)]


def _excuses(exception: Pattern, command: Command) -> bool:
    if exception.matches(command):
        return True
    outer = command.outer
    while outer and not (outer.inner and exception.matches(outer)):
        outer = outer.outer
    return outer is not None


def _starts(wanted: list[str], subcommand: list[str]) -> bool:
    return len(wanted) <= len(subcommand) and all(map(_globs, wanted, subcommand))


def _options(wanted: Command) -> Iterable[tuple[str, list[str]]]:
    for name, values in wanted.options.items():
        # `--` matters in `git checkout --`, and not in `git checkout -- .`.
        if name != "--" or not (wanted.rest or set(wanted.operands) - {"*"}):
            yield name, [value for value in values if value not in wanted.operands]


def _has_option(command: Command, name: str, values: list[str]) -> bool:
    """One that the pattern repeats must be given as often."""
    given = command.options.get(name)
    is_given = given is not None and len(given) >= len(values)
    return is_given and all(any(_is(one, v, command) for v in given or ()) for one in values)


def _has_word(command: Command, glob: str) -> bool:
    """For an option with a wildcard, in any spelling: `--force*` is found in `-f`."""
    if not glob.startswith("--"):
        return any(_globs(glob, word) for word in command.words[1:])
    options = command.options.items()
    spelled = (f"{name}={value}" for name, values in options for value in values)
    return any(_globs(glob, word) for word in (*command.options, *spelled))


def _is(wanted: str, word: str, command: Command) -> bool:
    if wanted == word:
        return True
    plain = wanted if "*" in wanted else plain_path(wanted)
    return any(_globs(plain, one) for one in command.spellings(word))


def _globs(pattern: str, word: str) -> bool:
    """`*` is the only wildcard. fnmatch would compile an expression for each of many patterns."""
    if "*" not in pattern:
        return pattern == word
    first, *middle, last = pattern.split("*")
    at = len(first)
    for part in middle:
        if (at := word.find(part, at)) < 0:
            return False
        at += len(part)
    return word.startswith(first) and word.endswith(last) and at <= len(word) - len(last)
