"""The patterns in `commands`, `paths` and `checks`: which are valid, and what they mean."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from unicodedata import normalize

from memkit.model.checks import STOP, Check, read_check, valid_checks
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.fields import ENFORCE_MODES
from memkit.model.globs import full_spec, matcher
from memkit.model.shell.command import Command, name_of, program_of
from memkit.model.shell.pattern import Pattern, covers
from memkit.model.shell.programs import USAGES

_LONGEST = 500
_MOST_SPELLINGS = 2
_MOST_ALTERNATIVES = 64
# Web frameworks name files and folders `[slug]`, `[...slug]` and `[[...slug]]`.
_BRACKETED_NAME = r"(?:^|(?<=[/!]))\[+[^][/\\]+\]+"
_NOT_ONE_COMMAND = r"^\^|\\[bdsw]|[;&|()<>\n`]|\w\.[*+]-| \.[*+] --|^\w+\.[*+]\w+(?: |$)|\w\$$"
_QUOTED = r"""'[^']*'|"[^"]*\""""
# As a word processor or a web page has them.
_TYPESET = str.maketrans("“”„‘’\xa0\u202f", '"""\'\'  ', "\u200b\ufeff")
_SENTENCE = r"(?i)(?:never|always|avoid|don'?t|do not|no|use) "
# Patterns that match most of these stop an agent from working at all.
_EVERYDAY_COMMANDS = """ls -la, cat README.md, git status, grep -rn name src, make test, npm test,
    python main.py, mkdir -p docs, echo done, find . -name x, sed -n 1p a, cd src, pwd, go build,
    head -5 notes.txt, wc -l a.c, cargo check, curl localhost, cp a b, diff a b"""
_EVERYDAY_PATHS = """README.md LICENSE Makefile package.json .gitignore src/main.py src/app/index.ts
    docs/guide.md tests/test_api.py lib/util.rb cmd/run.go web/style.css db/1.sql ci/build.yml"""
# What people write for a moment, where a command or `stop` is needed.
_MOMENTS = r"(?i)commit(ting)?|push(ing)?|pre-push|merge|pr|end|done|finish(ing)?|stop"
_EFFECTS = {
    "remind": "Stops the agent once in a conversation, to remind it, when {}",
    "ask": "Asks you, or stops the agent if nobody can answer, when {}",
    "block": "Stops the agent whenever {}",
}


def command_patterns(entry: Entry) -> list[str]:
    """Those that are valid, as they were meant. One that came in by sync may not be."""
    return _valid_commands(entry.commands)


def command_rule(patterns: Iterable[str]) -> list[Pattern]:
    """The valid ones, ready for `covers`."""
    rule = [_pattern(one) for one in _valid_commands(patterns)]
    # An exception that is written first would except nothing.
    first = next((at for at, pattern in enumerate(rule) if not pattern.is_exception), 0)
    return rule[first:] + rule[:first]


def path_patterns(entry: Entry) -> list[str]:
    """Those that are valid, as they were meant."""
    return [one for typed in entry.paths for one in _meant_paths(typed) if not _path_fault(one)]


@lru_cache(maxsize=1024)
def scope_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """The valid ones of a check's path patterns, as they were meant. These may take every file."""
    meant = (one for typed in patterns for one in _meant_paths(typed))
    return tuple(one for one in meant if _is_every_file(one) or not _path_fault(one))


def path_matches(patterns: Sequence[str], path: str) -> bool:
    """Whether gitignore-style patterns cover a path from the project's root."""
    return any(covered_paths(patterns, [path]))


def covered_paths(patterns: Sequence[str], paths: Iterable[str]) -> Iterator[str]:
    if readings := [reading for pattern in patterns for reading in _readings(pattern)]:
        yield from filter(matcher(tuple(readings)), paths)


def check_path_pattern(pattern: str) -> None:
    for fault in _path_faults([pattern]):
        raise fault


def faults(entry: Entry) -> Iterator[InvalidInput]:
    """All that keeps an entry's trigger from doing what it says, short of running its checks."""
    yield from _command_faults(entry.commands)
    yield from _path_faults(entry.paths)
    for name, patterns in (("commands", command_patterns(entry)), ("paths", path_patterns(entry))):
        if patterns and all(pattern.startswith("!") for pattern in patterns):
            yield InvalidInput(
                f"{name} has only exceptions, so it matches nothing",
                hint="put the pattern that they are exceptions to before them",
            )
        if entry.enforce and entry.fields.get(name) and not getattr(entry, name):
            yield InvalidInput(f"{name} must be a list of texts", hint="put each pattern in quotes")
    if excess := _excess(entry):
        yield InvalidInput(
            f"together, the patterns would match nearly every {excess}",
            hint="name the programs or the folders that the rule is about",
        )
    mode, has_patterns = entry.fields.get("enforce"), entry.commands or entry.paths or entry.checks
    if mode and not entry.enforce and is_meant_to_stop(entry):
        yield InvalidInput(f"enforce: '{mode}' is not one of {', '.join(ENFORCE_MODES)}")
    if mode_of(entry) and entry.kind != "rule":
        yield InvalidInput(
            f"only a rule {'has checks' if entry.checks else 'is enforced'}, "
            f"and this is a {entry.kind}",
            hint="make its kind rule",
        )
    if entry.enforce and not has_patterns:
        yield from _unread_checks(entry.fields.get("checks"))
        yield InvalidInput(
            "a rule that is enforced needs a command, a path or a check",
            hint="give it commands, paths or checks, such as: git push --force",
        )


def _unread_checks(value: object) -> Iterator[InvalidInput]:
    """Why a field of this name was taken for the user's own."""
    try:
        for given in value if isinstance(value, list) else filter(None, [value]):
            read_check(given)
    except InvalidInput as fault:
        yield fault


def check_faults(check: Check) -> Iterator[InvalidInput]:
    """What is wrong with the paths, commands and branches that a check names."""
    is_narrow = check.kind == "frozen"
    yield from _path_faults(one for one in check.within if is_narrow or not _is_every_file(one))
    yield from _path_faults(check.also)
    if check.before != STOP and re.fullmatch(_MOMENTS, check.before.strip()):
        yield InvalidInput(
            f"before: '{check.before}' is no command",
            hint=f"give one such as `git commit`, or `{STOP}` for the end of a turn",
        )
    if check.kind in ("passed", "command"):
        own = check.awaited if check.kind == "passed" else [check.pattern]
        commands = [*own, *([check.before] if check.before not in ("", STOP) else [])]
        if check.kind == "passed" and (
            "&&" in check.pattern or _listed(check.pattern, _starts_command)[1:]
        ):
            yield InvalidInput(
                f"passed: '{check.pattern}' must be one command",
                hint="write a check for each; if any of them will do, write 'a || b'",
            )
        yield from _command_faults(commands)
        for one in (one for one in commands if one.lstrip().startswith("!")):
            yield InvalidInput(f"'{one}' is only an exception, so it matches nothing")
    for branch in (one for one in check.branches if re.search(r"[\s,|^$~:\\(){}]", one)):
        yield InvalidInput(
            f"the branch pattern '{branch}' must be one name, with * for any part of it",
            hint="write several as a list: [main, 'release/*']",
        )


def is_meant_to_stop(entry: Entry) -> bool:
    """Without this, a file from elsewhere may use `paths` and `commands` for its own ends."""
    is_misspelled = entry.kind == "rule" and bool(entry.commands or entry.paths or entry.checks)
    return bool(mode_of(entry) or (entry.fields.get("enforce") and is_misspelled))


def mode_of(entry: Entry) -> str | None:
    """What happens when a rule is broken. A check reminds, unless the rule says otherwise."""
    return entry.enforce or ("remind" if entry.checks else None)


def is_enforced(entry: Entry) -> bool:
    if not mode_of(entry) or entry.kind != "rule" or entry.unreviewed or entry.archived:
        return False
    return not (entry.from_team and _excess(entry))


def what_it_stops(entry: Entry) -> str | None:
    """A sentence on what a rule does once it is approved; None if it enforces nothing."""
    mode = mode_of(entry)
    if entry.kind != "rule" or not mode or (entry.from_team and _excess(entry)):
        return None
    cases = [check.in_words() for check in valid_checks(entry.checks)]
    if entry.enforce and (calls := _calls(entry)):
        cases.insert(0, f"it {', or '.join(calls)}")
    return _EFFECTS[mode].format("; or when ".join(cases)) if cases else None


def effect_of(entry: Entry, *, waits: bool) -> str | None:
    """What whoever writes a rule is told, so that one without effect does not pass unnoticed."""
    if entry.kind != "rule" or entry.archived:
        return None
    lacks = "enforce" if entry.commands or entry.paths else "checks, or enforced commands or paths"
    effect = what_it_stops(entry) or f"It is told to agents, and stops nothing: that takes {lacks}"
    return f"Once approved: {effect}" if waits else effect


def _calls(entry: Entry) -> list[str]:
    rule, paths = command_rule(entry.commands), path_patterns(entry)
    acts = []
    if running := [_running(pattern, rule) for pattern in rule if not pattern.is_exception]:
        spared = [_shown(pattern.words) for pattern in rule if pattern.is_exception]
        acts.append(f"runs {' or '.join(running)}{_but_for(spared)}")
    if covered := [pattern for pattern in paths if not pattern.startswith("!")]:
        spared = [pattern[1:] for pattern in paths if pattern.startswith("!")]
        acts.append(f"writes to {' or '.join(covered)}{_but_for(spared)}")
    return acts


def _running(pattern: Pattern, rule: list[Pattern]) -> str:
    from memkit.model.shell.spellings import spellings

    others = " and ".join(map(_shown, spellings(pattern, rule)[:_MOST_SPELLINGS]))
    remarks = [f"also as {others}"] if others else []
    if len(pattern.words) == 1:
        remarks.append("not through a runner such as `uv run`")
    return _shown(pattern.words) + (f" ({'; '.join(remarks)})" if remarks else "")


def _shown(words: list[str]) -> str:
    return f"`{' '.join(shlex.quote(word) if ' ' in word else word for word in words)}`"


def _but_for(spared: list[str]) -> str:
    return f", but for {' or '.join(spared)}" if spared else ""


def _valid_commands(patterns: Iterable[str]) -> list[str]:
    meant = (one for typed in patterns for one in _meant_commands(typed))
    return list(dict.fromkeys(one for one in meant if not _command_fault(one)))


def _pattern(text: str) -> Pattern:
    words = shlex.split(text.removeprefix("!"))
    if "-" in words[0]:
        from memkit.model.shell.powershell import usual_words

        words = usual_words(words)
    return Pattern(words, is_exception=text.startswith("!"))


def _meant_commands(typed: str) -> list[str]:
    """The patterns in what was pasted from a page, a terminal or a client's permissions."""
    if len(typed) > _LONGEST:
        return [typed]
    text = re.sub(r"(?<!\S)[–—](?=\w(\w)?)", lambda dash: "--" if dash[1] else "-", typed)
    meant: list[str] = []
    for part in _listed(text.translate(_TYPESET), _starts_command):
        sign, part = ("!", part[1:].strip()) if part.startswith("!") else ("", part)
        part = re.sub(r"^(?:Bash|Shell|PowerShell)\((.*)\)$", r"\1", _unquoted(part))
        part = re.sub(r"^[$%>] +| +(?:\.\.\.|…)$", "", part)
        # To Claude Code `npm install:*` is a prefix; to npm, `test:*` is a family of scripts.
        prefix = [part[:-2].strip()] if part.endswith(":*") else []
        is_family = not prefix or (" " in prefix[0] and _may_name_task(prefix[0]))
        meant += [sign + one for one in (*prefix, *[part] * is_family)]
    return meant


def _may_name_task(prefix: str) -> bool:
    """Whether its last word is neither an option nor a subcommand that the table knows."""
    *before, last = prefix.split()
    return not last.startswith("-") and last not in Command(before).grammar.commands


def _starts_command(text: str, is_spaced: bool) -> bool:
    """`a, b` is two patterns, and `kubectl get pods,jobs` is one."""
    return is_spaced or (" " in text and program_of(text.split()[0]) in USAGES)


def _meant_paths(typed: str) -> list[str]:
    typed = normalize("NFC", typed)  # As paths are, since a Mac may store a name in another form.
    if len(typed) > _LONGEST or not re.search(r"[,{`'\"“‘]|^!?\./", typed):
        return [typed]
    # A comma or an apostrophe may be part of a name.
    is_list = all(re.search(r"[*/]", part) for part in typed.split(","))
    text = typed.translate(_TYPESET) if typed[0] in "“‘" else typed
    meant: list[str] = []
    for part in _listed(text, lambda _, is_spaced: is_spaced or is_list):
        pending = [re.sub(r"^(!?)\./", r"\1/", _unquoted(part))]
        while pending and len(meant) + len(pending) <= _MOST_ALTERNATIVES:
            one = pending.pop(0)
            if choice := re.search(r"(?<!\\)\{([^{}]*,[^{}]*)\}", one):
                before, after = one[: choice.start()], one[choice.end() :]
                pending += [before + each.strip() + after for each in choice[1].split(",")]
            else:
                meant.append(one)
        if pending:
            return [typed]
    # `Smith, Ada/**` may be one folder.
    is_name = len(meant) > 1 and not all(re.search(r"[*/.]", one) for one in meant)
    return [*meant, typed] if is_name and "{" not in typed else meant


def _listed(text: str, is_item: Callable[[str, bool], bool]) -> list[str]:
    """Split at the commas, outside quotes and braces, after which another item starts."""
    items, start = [], 0
    for found in re.finditer(rf"{_QUOTED}|\{{[^}}]*\}}|\\.|(,)", text):
        rest = text[found.end() :]
        if found[1] and is_item(rest, not rest[:1].strip()):
            items.append(text[start : found.start()])
            start = found.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip()] or [text]


def _unquoted(text: str) -> str:
    return re.sub(r"""^([`'"])((?:(?!\1).)+)\1$""", r"\2", text)


def _excess(entry: Entry) -> str | None:
    """`command` or `file`, if the patterns together match nearly every one."""
    if entry.fields.keys().isdisjoint(("commands", "paths")):
        return None
    rule, paths = command_rule(entry.commands), path_patterns(entry)
    everyday = [Command(one.split()) for one in _EVERYDAY_COMMANDS.split(",")] if rule else []
    wild = [one for one in rule if one.is_exception or "*" in one.words[0]]
    # Whoever names many programs one by one knows what they stop.
    for patterns, share in ((wild, 1 / 6), (rule, 3 / 4)):
        if sum(covers(patterns, command) for command in everyday) > share * len(everyday):
            return "command"
    files = _EVERYDAY_PATHS.split()
    if entry.enforce and len(list(covered_paths(paths, files))) > len(files) * 3 / 4:
        return "file"
    return None


def _command_faults(patterns: Iterable[str]) -> Iterator[InvalidInput]:
    for pattern in (one for typed in patterns for one in _meant_commands(typed)):
        if fault := _command_fault(pattern):
            yield InvalidInput(
                f"the command pattern '{pattern}' {fault}",
                hint="give a program and some of its words, such as: git push --force",
            )


def _command_fault(pattern: str) -> str | None:
    if len(pattern) > _LONGEST:
        return f"is longer than {_LONGEST} characters"
    pattern = pattern.removeprefix("!")
    bare = re.sub(_QUOTED, "", pattern)
    if re.search(r"<[\w -]+>", bare):
        return "has a placeholder; leave it out, or write * for any word"
    if re.search(_NOT_ONE_COMMAND, bare):
        return (
            "must be the words of one command, not a regular expression or a pipeline; "
            "put a word in quotes if it has marks such as ( or ;"
        )
    if re.search(r"\s!\w", bare):
        return "has an exception within it; write that as a pattern of its own, such as '!rm -i'"
    if re.match(_SENTENCE, pattern):
        return "must be the command itself, not a sentence about it"
    try:
        words = shlex.split(pattern)
    except ValueError:
        return "has a quote that is not closed"
    if not "".join([*map(name_of, words[:1]), *words[1:]]).strip("*.-"):
        return "would match every command"
    if name_of(words[0])[:1] in "-!#$" or re.search(r"[=\s]", words[0]):
        return "must start with a program's name"
    return None


def _path_faults(patterns: Iterable[str]) -> Iterator[InvalidInput]:
    for pattern in (one for typed in patterns for one in _meant_paths(typed)):
        if fault := _path_fault(pattern):
            yield InvalidInput(
                f"the path pattern '{pattern}' {fault}",
                hint="write it as in .gitignore, from the project's root: gen/** or *.sql",
            )


def _readings(pattern: str) -> list[str]:
    """The globs that a path pattern stands for. Brackets that open a name may be part of it."""
    if "[" not in pattern and "\\" not in pattern and pattern.rstrip() != "!":
        return [pattern]
    named = re.sub(_BRACKETED_NAME, lambda name: re.sub(r"[][]", r"\\\g<0>", name[0]), pattern)
    return list(filter(_is_glob, dict.fromkeys([pattern, named])))


def _is_glob(pattern: str) -> bool:
    import re2

    try:
        full_spec((pattern,))
    except (ValueError, re.error, re2.error):
        return False
    return True


def _is_every_file(pattern: str) -> bool:
    return pattern in ("*", "**", "**/*", "*.*", "**/*.*")


def _path_fault(pattern: str) -> str | None:
    if len(pattern) > _LONGEST:
        return f"is longer than {_LONGEST} characters"
    parts = pattern.removeprefix("!").strip("/").split("/")
    if not re.search(r"[^*?./]", pattern.removeprefix("!")) and pattern not in (".*", "**/.*"):
        return "would match every file"
    if "." in parts or ".." in parts or re.match(r"[~#^]|[A-Za-z]:[/\\]", pattern):
        return "must start at the project's root, without ../ or ~"
    if re.search(r"\{.*,.*\}", pattern):
        return f"has more than {_MOST_ALTERNATIVES} alternatives in braces"
    if re.search(r"\\(\w|$)|\n", pattern):
        return "must be on one line, with / between folders"
    if pattern.count("[") != pattern.count("]"):
        return "has a bracket that is not closed"
    if not _readings(pattern):
        return r"is no valid glob; write \[ and \] for brackets that are part of a name"
    return None
