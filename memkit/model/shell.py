"""A command line as a shell would split it, without running or expanding anything.

`shlex` knows quotes, but not here-documents, substitutions or line ends. The `before-tool` hook
loads this module for every tool call, so it imports next to nothing.
"""

import os
import re

_TOKEN = r"""(?sx)
    (?P<space>[ \t\r]+|\\\r?\n)
    |(?P<heredoc><<-?(?!<))
    |(?P<opening>[$<>]\(|`)
    |(?P<redirect><<<|&?>>|[<>]&|&>|>\||[<>])
    |(?P<separator>[;&|()\n])
    |\$'(?P<ansi>(?:[^'\\]|\\.)*)'?
    |'(?P<single>[^']*)'?
    |(?P<double>")
    |\\(?P<escaped>.?)
    |(?P<plain>[^ \t\r\n;&|()<>'"`\\$]+|\$)"""
_IN_QUOTES = r"""(?s)(?P<opening>\$\(|`)|(?P<end>")|\\(?P<escaped>["$`\\])|(?P<plain>[^"$`\\]+|.)"""
_DEEPEST = 20
_KEYWORDS = ("!", "{", "}", "if", "then", "elif", "else", "while", "until", "do")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
# Programs that run the rest of their arguments, each with its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g", "-C", "-D", "-h", "-p", "--user", "--group"),
    "doas": ("-u",),
    "env": ("-u", "-C", "--unset", "--chdir"),
    "timeout": ("-k", "-s", "--kill-after", "--signal"),
    "nice": ("-n",),
    "xargs": ("-n", "-I", "-P", "-L", "-d", "-a", "-s"),
    "stdbuf": ("-i", "-o", "-e"),
    "watch": ("-n", "--interval"),
    **dict.fromkeys(("command", "exec", "nohup", "setsid", "time"), ()),
}
_VIEWERS = ("cat", "head", "tail", "sed", "nl", "less", "bat")
_WRITERS = ("tee", "touch", "rm")
# Too common to say what an agent is about to do. A pattern in `commands` can still name them.
_EVERYDAY = {
    *_VIEWERS,
    *_WRAPPERS,
    *("cd", "ls", "pwd", "echo", "printf", "true", "test", "[", "for", "done", "fi", "sleep"),
    *("mkdir", "cp", "mv", "rm", "touch", "tee", "wc", "sort", "uniq", "cut", "tr", "awk", "diff"),
    *("grep", "rg", "find", "which", "export", "set", "source", ".", "date", "tree", "eval"),
    *("du", "df", "ps", "stat", "file", "whoami", "uname", "basename", "dirname", "realpath"),
    *("pushd", "popd", "case", "esac", "[["),
    *(f"git {verb}" for verb in ("status", "log", "diff", "show", "add", "grep", "rev-parse")),
}
_RUNNERS = (*_SHELLS, "python", "python3", "node", "ruby", "pwsh", "npx", "uvx", "bunx")
_SUBCOMMAND = r"[a-z][\w:-]*"
_SCRIPT = r"[\w.-]+\.(?:py|sh|ps1|[cm]?[jt]s|rb)"


class SimpleCommand:
    """`words` starts with the program, less its folder. `targets` are redirected to."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.targets: list[str] = []
        self.input = ""


# They stand round the commands of a subshell, whose `cd` ends with it.
_ENTER, _LEAVE = SimpleCommand(), SimpleCommand()


def simple_commands(line: str) -> list[list[str]]:
    """The words of each command that a line would run. A wrapper such as `sudo` gives two."""
    return [command.words for command in _commands(line, 0) if command.words]


def files_in(line: str) -> tuple[list[str], list[str]]:
    """The files that a line plainly reads and writes, from the folder that it starts in."""
    folder, last, outer = "", "", []
    read, written = [], []
    for command in _commands(line, 0):
        program, *arguments = command.words or [""]
        reads, writes = _files_of(program, arguments)
        read += [os.path.join(folder, name) for name in reads]
        written += [os.path.join(folder, name) for name in (*command.targets, *writes)]
        if command is _ENTER:
            outer.append(folder)
        elif command is _LEAVE and outer:
            folder = outer.pop()
        elif program == "popd" or command.words == ["cd", "-"]:
            folder, last = last, folder
        elif program in ("cd", "pushd"):
            folder, last = os.path.join(folder, next(iter(_operands(arguments)), "~")), folder
    return read, written


def _files_of(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    names = _operands(arguments)
    if program == "sed":
        names = _operands(arguments, ("-e", "-f", "--expression", "--file"))
        has_script = any(re.match("-[ef]|--expression|--file", word) for word in arguments)
        names = names if has_script else names[1:]
        is_in_place = any(re.match("-[Enrsuz]*i|--in-place", word) for word in arguments)
        return ([], names) if is_in_place else (names, [])
    if program in ("cp", "mv") and len(names) > 1:
        *sources, target = names
        made = [target]
        if target.endswith(("/", ".")) or len(sources) > 1:
            made = [os.path.join(target, os.path.basename(name)) for name in sources]
        return [], made + (sources if program == "mv" else [])
    return (names if program in _VIEWERS else []), (names if program in _WRITERS else [])


def _operands(arguments: list[str], with_value: tuple[str, ...] = ()) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for before, word in pairs if word[:1] not in "-" and before not in with_value]


def telling_phrases(words: list[str]) -> list[str]:
    """What sets a command apart, such as `git worktree add`, from the longest form down."""
    program, *arguments = words
    if (program in ("rm", "grep") or words[:2] == ["git", "add"]) and len(words) > 2:
        return [" ".join(words[:3])]  # Everyday as they are, their first arguments can do harm.
    if program in _EVERYDAY or not re.search("[A-Za-z]", program):
        return []
    if program in ("curl", "wget"):
        return re.findall(r"https?://([\w-]+\.[\w.-]+)", " ".join(arguments))[:1]
    if program in _RUNNERS:
        ran = next((program_of(word) for word in arguments if not word.startswith("-")), "")
        return [ran] if re.fullmatch(f"{_SCRIPT}|{_SUBCOMMAND}", ran) else []
    if program == "git":
        arguments = _after_options(arguments, ("-C", "-c", "--git-dir", "--work-tree"))
    phrases = [program]
    for word in arguments[:2]:
        if not re.fullmatch(_SUBCOMMAND, word):
            break
        phrases.append(f"{phrases[-1]} {word}")
    if _EVERYDAY.intersection(phrases):
        return []
    if arguments[:1] in (["run"], ["exec"]) and len(arguments) > 1:
        return phrases[2:] if arguments[1] not in _RUNNERS else telling_phrases(arguments[1:])
    return phrases[:0:-1] or phrases


def program_of(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def _commands(line: str, depth: int) -> list[SimpleCommand]:
    scanner = _Scanner(line)
    scanner.scan("", depth)
    return [found for command in scanner.commands for found in _unwrapped(command, depth)]


def _unwrapped(command: SimpleCommand, depth: int) -> list[SimpleCommand]:
    """A command without what leads up to its program, and those that it runs in turn."""
    words = command.words
    start = 0
    while start < len(words) and (words[start] in _KEYWORDS or _is_variable(words[start])):
        start += 1
    command.words = [program_of(word) for word in words[start : start + 1]] + words[start + 1 :]
    if not command.words or depth >= _DEEPEST:
        return [command]
    program, *arguments = command.words
    if program in _WRAPPERS and arguments[:1] not in (["-v"], ["-V"]):
        rest = _after_options(arguments, _WRAPPERS[program])
        return [command, *_run_by(command, rest[1:] if program == "timeout" else rest, depth)]
    if program == "find":
        starts = (n + 1 for n, word in enumerate(arguments) if word in ("-exec", "-execdir"))
        return [command, *_run_by(command, arguments[next(starts, len(arguments)) :], depth)]
    if program == "eval":
        return [command, *_commands(" ".join(arguments), depth + 1)]
    if program in _SHELLS:
        flags = (n for n, word in enumerate(arguments[:-1]) if re.fullmatch("-[a-z]*c[a-z]*", word))
        script = next((arguments[n + 1] for n in flags), command.input)
        return [command, _ENTER, *_commands(script, depth + 1), _LEAVE]
    return [command]


def _run_by(command: SimpleCommand, words: list[str], depth: int) -> list[SimpleCommand]:
    inner = SimpleCommand()
    inner.words, inner.input = words, command.input
    return _unwrapped(inner, depth + 1)


def _is_variable(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _after_options(arguments: list[str], with_value: tuple[str, ...]) -> list[str]:
    at = 0
    while at < len(arguments) and (word := arguments[at]).startswith("-"):
        # In `-iu`, the next word is the value of the last letter; in `-uroot`, the rest is.
        is_first = word[:2] in with_value
        takes_next = word in with_value or (
            word[1:].isalpha() and not is_first and f"-{word[-1]}" in with_value
        )
        at += 2 if takes_next else 1
    return arguments[at:]


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.commands: list[SimpleCommand] = []

    def scan(self, closing: str, depth: int) -> None:
        """Read commands up to the text's end, or to what closes a substitution."""
        command = SimpleCommand()
        word: str | None = None
        redirect = ""
        heredocs: list[tuple[SimpleCommand, str]] = []
        brackets = 0
        while True:
            token = re.compile(_TOKEN).match(self.text, self.at)
            kind, text = (token.lastgroup or "", token[0]) if token else ("separator", "")
            self.at += len(text)
            is_last = not token or (text == closing and not brackets)
            if word is None and text.startswith("#"):
                self.at = self._line_end()
            elif token and kind in ("ansi", "single", "escaped", "plain"):
                word = (word or "") + token[kind]
            elif kind == "double":
                word = (word or "") + self._quoted(depth)
            elif kind == "opening" and not is_last:
                word = (word or "") + self._substitution(text, depth)
            elif not text.startswith("\\"):
                if word is not None:
                    if redirect == "<<<":
                        command.input = word
                    elif redirect.startswith("<<"):
                        heredocs.append((command, word))
                    elif ">" in redirect and not redirect.endswith("&"):
                        command.targets.append(word)
                    elif not redirect and not (kind == "redirect" and word.isdigit()):
                        command.words.append(word)
                    word, redirect = None, ""
                if kind in ("redirect", "heredoc"):
                    redirect = text
                elif kind != "space":
                    self.commands.append(command)
                    command, redirect = SimpleCommand(), ""
                    if text == "(" or (text == ")" and brackets):
                        brackets += 1 if text == "(" else -1
                        self.commands.append(_ENTER if text == "(" else _LEAVE)
                while text == "\n" and heredocs:
                    self._heredoc(*heredocs.pop(0))
            if is_last:
                return

    def _quoted(self, depth: int) -> str:
        parts = []
        while token := re.compile(_IN_QUOTES).match(self.text, self.at):
            self.at = token.end()
            if token.lastgroup == "end":
                break
            is_opening = token.lastgroup == "opening"
            text = token[token.lastgroup or 0]
            parts.append(self._substitution(text, depth) if is_opening else text)
        return "".join(parts)

    def _substitution(self, opening: str, depth: int) -> str:
        if depth < _DEEPEST:
            self.commands.append(_ENTER)
            self.scan("`" if opening == "`" else ")", depth + 1)
            self.commands.append(_LEAVE)
        return "$"

    def _heredoc(self, command: SimpleCommand, delimiter: str) -> None:
        lines = []
        while self.at < len(self.text):
            end = self._line_end()
            line, self.at = self.text[self.at : end], min(end + 1, len(self.text))
            if line.strip() == delimiter:
                break
            lines.append(line)
        command.input = "\n".join(lines)

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end


def command_matches(pattern: list[str], words: list[str]) -> bool:
    """Whether the program is the pattern's first word, and its other words follow in order."""
    arguments = iter(words[1:])
    return _globs(pattern[0], words[0]) and all(
        any(_globs(wanted, word) for word in arguments) for wanted in pattern[1:]
    )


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
