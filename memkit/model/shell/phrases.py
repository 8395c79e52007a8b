"""The words by which a note would quote a command."""

import re

from memkit.model.shell.command import grammar_of, name_of
from memkit.model.shell.programs import USAGES

# Too common to say what an agent is about to do. A pattern in `commands` can still name them.
_EVERYDAY = {
    *("cat", "head", "tail", "sed", "nl", "less", "bat"),
    *(name for name, usage in USAGES.items() if usage.runs == "wrapper"),
    *("cd", "ls", "pwd", "echo", "printf", "true", "test", "[", "sleep"),
    *("mkdir", "cp", "mv", "rm", "touch", "tee", "wc", "sort", "uniq", "cut", "tr", "awk", "diff"),
    *("grep", "rg", "find", "which", "export", "set", "source", ".", "date", "tree", "eval"),
    *("du", "df", "ps", "stat", "file", "whoami", "uname", "basename", "dirname", "realpath"),
    *("pushd", "popd", "[["),
    *(f"git {verb}" for verb in ("status", "log", "diff", "show", "add", "grep", "rev-parse")),
}
_RUNNERS = (
    *(name for name, usage in USAGES.items() if usage.runs == "shell"),
    *("python", "python3", "node", "ruby", "pwsh", "npx", "uvx", "bunx"),
)
_SUBCOMMAND = r"[a-z][\w:-]*"
_SCRIPT = r"[\w.-]+\.(?:py|sh|ps1|[cm]?[jt]s|rb)"


def telling_phrases(words: list[str]) -> list[str]:
    """What sets a command apart, such as `git worktree add`, from the longest form down."""
    program, *arguments = words or [""]
    if (program in ("rm", "grep") or words[:2] == ["git", "add"]) and len(words) > 2:
        return [" ".join(words[:3])]  # Everyday as they are, their first arguments can do harm.
    if program in _EVERYDAY or not re.search("[A-Za-z]", program):
        return []
    if program in ("curl", "wget"):
        return re.findall(r"https?://([\w-]+\.[\w.-]+)", " ".join(arguments))[:1]
    if program in _RUNNERS:
        ran = next((name_of(word) for word in arguments if not word.startswith("-")), "")
        return [ran] if re.fullmatch(f"{_SCRIPT}|{_SUBCOMMAND}", ran) else []
    if program == "git":
        valued = grammar_of("git").valued
        at = 0
        while at < len(arguments) and arguments[at].startswith("-"):
            at += 2 if arguments[at] in valued else 1
        arguments = arguments[at:]
    phrases = [program]
    for word in arguments[:2]:
        if not re.fullmatch(_SUBCOMMAND, word):
            break
        phrases.append(f"{phrases[-1]} {word}")
    if _EVERYDAY.intersection(phrases):
        return []
    if arguments[:1] in (["run"], ["exec"]) and len(arguments) > 1:
        return phrases[2:] if arguments[1] not in _RUNNERS else telling_phrases(arguments[1:8])
    return phrases[:0:-1] or phrases
