"""Following a command line as a shell would, to list the commands that it may run."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from time import thread_time

from memkit.model.shell import tokens as sh
from memkit.model.shell.command import Command, Successes, is_assignment, name_of, program_of
from memkit.model.shell.files import START, files_of, found_by, path_in, written
from memkit.model.shell.programs import USAGES
from memkit.model.shell.words import UNKNOWN, Expander, unescaped

# Limits that keep any line quick. Past one, less is followed and more is taken for a command.
_DEEPEST = 16
_MOST_CHARACTERS = 300_000
_SCRIPT_COST = 50
_PARSER_SECONDS = 0.4
_MOST_FOLDERS = 32
_DECLARING = ("export", "local", "declare", "typeset", "readonly")
_OPENING = ("(", "{", "if", "while", "until", "for", "select", "case")
_CLOSING = (")", "}", "fi", "done", "esac")
_KEYWORDS = {*_OPENING, *_CLOSING, "!", "then", "elif", "else", "do", "function", "coproc"}
_EXECUTING = ("-exec", "-execdir", "-ok", "-okdir")
_OTHER_SHELLS = ("pwsh", "cmd")


class Line:
    """A parsed command line.

    `commands` are in the order in which they would start, each wrapper before what it runs. One
    that only redirects has no words. `passed` is what succeeded if the whole line did. `files` has
    the text that it writes to a path, where the line itself holds that.
    """

    def __init__(self, commands: list[Command], passed: Successes, files: dict[str, str]) -> None:
        self.files = files
        self.commands = commands
        self.passed = passed

    @property
    def read(self) -> list[str]:
        return list(dict.fromkeys(path for command in self.commands for path in command.reads))

    @property
    def written(self) -> list[str]:
        return list(dict.fromkeys(one.path for command in self.commands for one in command.writes))


class PowerShell(str):
    """A command line that PowerShell runs. Any other is taken for sh."""


@lru_cache(maxsize=4, typed=True)
def read_line(text: str) -> Line:
    """What a line may do. Every branch of it is taken."""
    shell = _Shell()
    place = _Place("powershell" if isinstance(text, PowerShell) else "sh")
    passed = shell.run(text.replace("\0", ""), place, None).done
    return Line(shell.commands, passed, shell.files)


def needs_parser(text: str) -> bool:
    """Whether `read_line` would load tree-sitter, which takes longer than most hooks may."""
    return not (isinstance(text, PowerShell) or sh.is_flat(text))


def programs_named(text: str) -> set[str] | None:
    """All the programs that a line of sh may run, and more, found without the parser.

    None if the line could put a name together, as from a variable or with `printf`.
    """
    is_built = r"""(?x) \$' | \$\{ | \{[^{}\s]*, | \\[0-7xnrtu] | \b(?:xargs|printf)\b
        | [\w.-]['"]*+[$`] | [)`]['"\\]*+[\w$] | \$\w++['"\\]++\w"""
    if re.search(is_built, text):
        return None
    # A backslash joins two lines, but not at the end of a comment.
    texts = {text, re.sub(r"\\\r?\n|\0", "", text)}
    readings = (re.sub(r"""['"\\]""", filler, one) for one in texts for filler in ("", " "))
    words = {word for one in readings for word in re.split(r"[\s;&|()<>`=!]+", one)}
    # In a line that the parser cannot read, a name may end at a comment's sign.
    words |= {part for word in words for part in word.split("#")}
    # An option's value can be joined to it, as in `python -mpip`.
    words |= {word[n:] for word in words if word[:1] == "-" for n in range(2, min(len(word), 9))}
    programs = {program_of(name_of(word)) for word in words}
    return programs if programs.isdisjoint(_OTHER_SHELLS) else None


class _Place:
    """The state of one shell. A subshell has a copy."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.folder = ""
        self.folders: tuple[str, ...] = ()
        self.variables: dict[str, list[str]] = {}
        self.settings: frozenset[str] = frozenset()
        self.outer: Command | None = None
        self.depth = 0

    def copy(self) -> "_Place":
        place = _Place(self.dialect)
        # Variables stay shared, since copying them for each of many subshells would be slow.
        place.__dict__ |= self.__dict__
        return place


class _Block:
    """Commands in brackets or between keywords, and what is known to have succeeded among them.

    `base` has by the start of a statement, `given` has if the next command runs, and `done` has if
    the last one's status is 0.
    """

    def __init__(self, opening: str, place: _Place, given: Successes, text: str | None) -> None:
        self.opening = opening
        self.place = place
        self.entry = self.base = self.given = self.done = given
        self.unless: Successes = None  # What succeeded if the command after `||` does not run.
        self.exits = False
        self.is_doubtful = False  # After `||` or `!`, success says nothing of the command.
        self.is_list = False
        self.is_open = False  # After `&&` or `|`, the end of a line ends nothing.
        self.folder = place.folder
        self.input = self.piped = text
        self.output: str | None = None
        self.loop: tuple[str, list[str]] | None = None

    def finish(self, done: Successes) -> None:
        self.done = self.base if self.is_doubtful else done
        self.is_open = False

    def join(self, operator: str) -> None:
        if self.is_open and operator == "\n":
            return
        if operator in ("|", "|&"):
            self.piped, self.output = self.output, None
            self.given = self.done if "pipefail" in self.place.settings else self.given
            self.place.folder = self.folder
        elif operator in ("&&", "||"):
            self.unless, self.is_doubtful, self.is_list = self.done, operator == "||", True
            self.given = self.base if self.is_doubtful else self.done
            self.piped, self.folder = self.input, self.place.folder
        else:
            if operator == "&":
                self.done, self.place.folder = self.base, self.folder
            elif "errexit" in self.place.settings and not self.is_list:
                self.base = self.done
            self.given, self.is_doubtful, self.is_list = self.base, False, False
            self.piped, self.folder = self.input, self.place.folder
        self.is_open = operator in ("|", "|&", "&&", "||")


class _Shell:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.expander = Expander(self._value_of, self._output_of)
        self.block = _Block("", _Place("sh"), None, None)
        self.files: dict[str, str] = {}
        self.loops: dict[str, list[str]] = {}
        self.room = _MOST_CHARACTERS
        self.deadline = 0.0
        self.skimmed: set[tuple[str, str]] = set()

    def run(self, text: str, place: _Place, given: Successes, piped: str | None = None) -> _Block:
        outer, self.block = self.block, _Block("", place, given, piped)
        top = self.block
        self.room -= len(text)
        place.depth += 1
        if place.depth > _DEEPEST or (place.depth > 1 and self.room < 0):
            self._skim(text)
        elif place.dialect == "powershell":
            from memkit.model.shell import powershell

            self._follow(powershell.tokens(text, self.expander.nested))
        elif sh.is_flat(text):
            self._follow(sh.tokens(text))
        else:
            self._parse(text)
        place.depth -= 1
        self.block = outer
        return top

    def _parse(self, text: str) -> None:
        from memkit.model.shell.nesting import flattened

        nested, start = self.expander.nested, self.block.place.copy()
        first = len(nested.parts)
        self.deadline = self.deadline or thread_time() + _PARSER_SECONDS
        flat, is_understood = flattened(text, nested, self.deadline)
        last = len(nested.parts)
        self._follow(sh.tokens(flat))
        for number in range(first, last):
            if number in nested.unused:  # As in `${a#$(b)}`, whose value is not worked out.
                self.expander.resolve(number)
        if not is_understood:
            self.block.done = self.block.entry
            self.block = _Block("", start, self.block.entry, None)
            self._skim(text)

    def _skim(self, text: str) -> None:
        """Take for a command whatever could be one."""
        place = self.block.place
        depth, place.depth = place.depth, _DEEPEST + 1
        self._follow(sh.tokens(sh.without_nesting(text)))
        self.block.done, place.depth = self.block.entry, depth

    def _follow(self, tokens: Iterable[sh.Token]) -> None:
        blocks = [self.block]
        words: list[str] = []
        redirects: list[tuple[str, str]] = []
        redirect = header = ""
        for kind, text in (*tokens, ("operator", "\n")):
            if kind == "redirect":
                redirect = text.lstrip("0123456789")
            elif kind == "word" and redirect:
                redirects.append((redirect, text))
                redirect = ""
            elif kind == "word" and header == "function":
                header = ""
            elif kind == "word" and (
                header or text not in _KEYWORDS or words not in ([], ["time"])
            ):
                words.append(text)
            elif kind == "word":
                self._keyword(text, blocks)
                words, header = [], text if text in ("for", "select", "case", "function") else ""
            else:
                if header:
                    self._header(header, words)
                elif (words and not (text[0] == "(" and text[-1] == ")")) or redirects:
                    self._statement(words, redirects)
                words, redirects, redirect, header = [], [], "", ""
                if text in ("(", ")"):
                    self._keyword(text, blocks)
                else:
                    self.block.join(text)
        self.block = blocks[0]

    def _keyword(self, word: str, blocks: list[_Block]) -> None:
        block = self.block
        if word in _OPENING:
            place = block.place.copy() if word == "(" else block.place
            blocks.append(_Block(word, place, block.given, block.piped))
        elif word in _CLOSING and len(blocks) > 1:
            blocks.pop()
            if block.loop:
                self.loops.pop(block.loop[0], None)
            blocks[-1].finish(block.done if block.opening in ("(", "{") else block.entry)
            blocks[-1].output = block.output
            if block.opening == "{" and block.exits:
                self._exit(blocks[-1])
        elif word == "then":
            block.base = block.given = block.done
        elif word in ("elif", "else"):
            block.base = block.given = block.entry
        elif word == "!":
            block.is_doubtful, block.is_list, block.unless = True, True, block.base
        self.block = blocks[-1]

    def _exit(self, block: _Block) -> None:
        """What follows `lint || exit 1` runs only if `lint` succeeded."""
        if block.is_doubtful:
            block.base = block.done = block.unless
        else:
            block.exits = True

    def _header(self, keyword: str, words: list[str]) -> None:
        values = [field for word in words for field in self.expander.fields(word)]
        if keyword == "for" and values[1:2] == ["in"] and values[2:]:
            self.block.loop = values[0], values[2:]
            self.loops[values[0]] = values[2:]

    def _statement(self, words: list[str], redirects: list[tuple[str, str]]) -> None:
        """A command in a loop is followed once for each value of the innermost variable in it."""
        text = " ".join([*words, *(word for _, word in redirects)]) if self.loops else ""
        names = [name for name in re.findall(r"\$\{?(\w+)", text) if name in self.loops]
        variables = self.block.place.variables
        variables |= {name: self.loops[name][:1] for name in names}
        self._simple(words, redirects)
        for name in dict.fromkeys(names):
            for value in self.loops.get(name, [])[1:]:
                self.room -= 10 * len(text)
                if self.room < 0:
                    return
                variables[name] = [value]
                self._simple(words, redirects)

    def _simple(self, typed: list[str], redirects: list[tuple[str, str]]) -> None:
        block, expander = self.block, self.expander
        place = block.place
        start = next((n for n, word in enumerate(typed) if not is_assignment(word)), len(typed))
        is_declaration = start < len(typed) and typed[start] in _DECLARING
        words: list[str] = []
        for word in typed[start:]:
            is_assigned = is_declaration and is_assignment(word)
            words += [self._assign(word)] if is_assigned else expander.fields(word)
        for word in typed[:start]:
            self._assign(word)
        piped, targets = block.piped, []
        for redirect, word in redirects:
            if redirect == "<<<":
                piped = expander.text(word)
            elif redirect == "<":
                piped = self.files.get(path_in(place.folder, expander.text(word)))
            elif ">" in redirect and not (redirect == ">&" and word.strip("-").isdigit()):
                targets += expander.fields(word)
        if words in ([], [UNKNOWN]) and not targets:
            block.done = block.base if words else block.done
            return
        folder, block.output = place.folder, None
        command, done = self._start(words, place, block.given, piped)
        if words:
            block.finish(done)
        if targets and not (place.outer and place.outer.is_elsewhere):
            command.writes = [*(written(folder, name) for name in targets), *command.writes]
        if block.output is not None and command.writes:
            self.files |= {posixpath.normpath(one.path): block.output for one in command.writes}

    def _assign(self, word: str) -> str:
        name, _, value = word.partition("=")
        if value.startswith("("):
            typed = (text for kind, text in sh.tokens(value[1:-1]) if kind == "word")
            values = [field for one in typed for field in self.expander.fields(one)]
        else:
            values = [self.expander.text(value)]
        variables = self.block.place.variables
        if name.endswith("+") and (old := self._value_of(name := name[:-1])):
            values = [*old, *values] if value.startswith("(") else [old[0] + values[0]]
        variables[name] = values
        return f"{name}={' '.join(values)}"

    def _value_of(self, name: str) -> list[str] | None:
        place = self.block.place
        if (values := place.variables.get(name)) is None:
            return {"HOME": ["~"], "PWD": [path_in(START, place.folder).rstrip("/")]}.get(name)
        size = len(values) + sum(map(len, values[:100]))
        self.room -= size
        return values if self.room > 0 or size < 20 else None

    def _output_of(self, script: str, is_file: bool) -> str:
        self.room -= _SCRIPT_COST
        if self.room < 0:
            if (key := (script, self.block.place.folder)) in self.skimmed:
                return UNKNOWN
            self.skimmed.add(key)
        output = self.run(script, self.block.place.copy(), self.block.given).output
        if is_file:
            self.files[name := f"/dev/fd/{len(self.files)}"] = output or ""
            return name
        return UNKNOWN if output is None else output.rstrip("\n")

    def _start(
        self, words: Sequence[str], place: _Place, given: Successes, piped: str | None
    ) -> tuple[Command, Successes]:
        """Add a command and all that it runs. Gives it, and what succeeded if it does."""
        if place.depth > _DEEPEST:
            words = _past_wrappers(words)
        command = Command(words)
        command.folder, command.after, command.outer = place.folder, given, place.outer
        command.input = piped
        for name in command.moves:
            command.folder = _moved(command.folder, name)
        if outer := place.outer:
            runs = outer.grammar.usage.runs
            command.is_elsewhere = outer.is_elsewhere or runs == "elsewhere"
            command.is_script = runs in ("interpreter", "shell") and words is outer.rest
            command.is_launched = outer.is_launched or runs in ("runner", "elsewhere")
        self.commands.append(command)
        done: Successes = (command, given)
        if not words or (command.options and command.is_dry):
            return command, done
        if command.grammar.is_known and not command.is_elsewhere:
            command.reads, command.writes = files_of(command)
        self._act(command, place, piped)
        if place.depth <= _DEEPEST:
            done = self._delegate(command, words[0], place, done, piped)
        return command, done

    def _act(self, command: Command, place: _Place, piped: str | None) -> None:
        """What a command does to the shell, and what it prints."""
        program, operands, block = command.program, command.operands, self.block
        if program == "popd" or (program == "cd" and operands == ["-"]):
            *others, last = place.folders or (place.folder,)
            place.folders = (*others, place.folder) if program == "cd" else tuple(others)
            place.folder = last
        elif program in ("cd", "pushd"):
            place.folders = (*place.folders[-_MOST_FOLDERS:], place.folder)
            place.folder = _moved(place.folder, operands[0] if operands else "~")
        elif program == "set":
            words = command.words
            named = {"errexit", "pipefail"} & {*words, "errexit" * ("-e" in command.options)}
            is_off = any(word[:1] == "+" for word in words)
            place.settings = frozenset() if is_off else place.settings | named
        elif program in ("exit", "return"):
            self._exit(block)
        elif program == "echo":
            words = command.words[1:]
            options = [word for word in words[:2] if re.fullmatch("-[neE]+", word)]
            block.output = unescaped(" ".join(words[len(options) :])) + "\n"
        elif program == "printf" and len(command.words) > 1:
            block.output = _printed(command.words[1], command.words[2:])
        elif program == "tee" or (program == "cat" and not command.reads):
            block.output = piped
        elif program == "cat":
            block.output = self.files.get(posixpath.normpath(command.reads[0]))
        elif program == "which" and operands:
            block.output = operands[0]
        elif program == "pwd" or "--show-toplevel" in command.options:
            block.output = path_in(START, command.folder).rstrip("/")

    def _delegate(
        self, command: Command, typed: str, place: _Place, done: Successes, piped: str | None
    ) -> Successes:
        """Follow what a command runs in its turn."""
        program, operands, runs = command.program, command.operands, command.grammar.usage.runs
        script, dialect, rest = None, "sh", command.rest
        inside = place if program in ("eval", "source", ".", "builtin", "command") else None
        if program == "eval":
            script, dialect = " ".join(command.words[1:]) or piped, place.dialect
        elif program in _OTHER_SHELLS:
            script, dialect = _windows_script(command.words) or piped, "powershell"
        elif program in ("source", ".") and operands:
            script = self._file(command, operands[0], piped)
            rest = command.words[1:]
        elif runs == "shell" and "-c" in command.options and operands:
            script = operands[0]
            passed = command.words[command.words.index(script, 1) + 1 :]
            place.variables |= {str(n): [word] for n, word in enumerate(passed[:10])}
            place.variables["@"] = place.variables["*"] = passed[1:]
        elif runs == "shell":
            script = self._file(command, rest[0] if rest else "-", piped)
        elif runs != "interpreter" and (code := command.values(command.grammar.code)):
            script = " ".join([*code, *operands[command.grammar.usage.skip :]] if runs else code)
        elif program in ("watch", "ssh") or command.grammar.key == "git submodule foreach":
            script, rest = " ".join(rest) or piped, ()
        elif "/" in typed and self.files and not command.is_script:
            text = self._file(command, typed, None)
            script = None if re.match(r"#!(?!.*sh\b)", text or "") else text
        elif program == "git" and operands and (alias := command.setting(f"alias.{operands[0]}")):
            passed = command.words[command.words.index(operands[0], 1) + 1 :]
            if alias.startswith("!"):
                script = " ".join([alias[1:], *passed])
            else:
                rest = ["git", *alias.split(), *passed]
        elif command.grammar.key == "yarn workspace" and rest:
            rest = ["yarn", *rest]
        if script is None and not rest and program != "find":
            return done
        if inside is None:
            inside = place.copy()
            inside.outer, inside.folder, inside.dialect = command, command.folder, dialect
            inside.settings = frozenset(["errexit"] if "-e" in command.options else [])
        if script is not None:
            block = self.run(script, inside, command.after, None if script is piped else piped)
            self.block.output = block.output
            done = (command, block.done)
        inside.depth += 1
        for words in self._commands_of(command, rest, piped):
            command.inner, inner = self._start(words, inside, command.after, piped)
            done = done if program in ("find", "xargs") or script else (command, inner)
        inside.depth -= 1
        return done

    def _commands_of(
        self, command: Command, rest: Sequence[str], piped: str | None
    ) -> list[Sequence[str]]:
        if command.program == "find":
            return _executed(command)
        if command.program == "xargs" and rest and piped and self.room > 0:
            marks = command.values({"-I", "--replace"}) or ["{}"] * ("--replace" in command.options)
            if not (marks and marks[0]):
                self.room -= len(piped)
                return [[*rest, *piped.split()]]
            size = sum(len(word) + word.count(marks[0]) * len(piped) for word in rest)
            lines = piped.splitlines()[: self.room // (size + 1)]
            self.room -= size * len(lines)
            return [[word.replace(marks[0], line) for word in rest] for line in lines] or [rest]
        return [rest] if rest else []

    def _file(self, command: Command, name: str, piped: str | None) -> str | None:
        """A script's text, if the line itself has it."""
        if name in ("-", "/dev/stdin"):
            return piped
        return self.files.get(posixpath.normpath(path_in(command.folder, name)))


def _moved(folder: str, name: str) -> str:
    new = posixpath.normpath(path_in(folder, name) or ".")
    is_real = new.count("/") < _MOST_FOLDERS and len(new) < 1000
    return folder if not is_real else "" if new == "." else new


def _past_wrappers(words: Sequence[str]) -> Sequence[str]:
    """The words from the first program that does not merely run another."""
    for at, word in enumerate(words):
        usage = USAGES.get(word)
        if not (word == "eval" or word[:1] == "-" or is_assignment(word) or (usage and usage.runs)):
            return words[at:]
    return words


def _executed(find: Command) -> list[Sequence[str]]:
    commands: list[list[str]] = []
    is_inside, found = False, found_by(find)
    for word in find.words:
        if not is_inside and word in _EXECUTING:
            commands.append([])
        elif is_inside and word not in (";", "+"):
            commands[-1] += found[:4] if word == "{}" else [word]
        is_inside = word not in (";", "+") if is_inside else word in _EXECUTING
    return [words for words in commands if words]


def _windows_script(words: list[str]) -> str:
    """What follows `pwsh -Command` or `cmd /c`."""
    for at, word in enumerate(words):
        option = word.lower()
        if option in ("/c", "/k", "//c") or (len(option) > 1 and "-command".startswith(option)):
            return " ".join(words[at + 1 :]).removeprefix("-")
    return ""


def _printed(template: str, values: list[str]) -> str:
    pieces = re.split("%[sb]", unescaped(template))
    each = len(pieces) - 1
    if not each or len(template) * len(values) > _MOST_CHARACTERS:
        return "\n".join([*pieces, *values])
    values = [*values, *[""] * (-len(values) % each)]
    ends = (pieces[-1] * (n % each == each - 1) for n in range(len(values)))
    return "".join(
        pieces[n % each] + value + end
        for n, (value, end) in enumerate(zip(values, ends, strict=True))
    )
