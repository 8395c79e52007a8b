"""Checking a commit and a pull request by 200 checks, and other tools with the same patterns.

The team's folder has 170 regular expressions, 20 code patterns and 10 checks on paths. pygrep is
given the expressions, and semgrep those and the code patterns. One file in four has all the words
of some code pattern, and so has to be parsed.
"""

import json
import time
from contextlib import chdir
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.corpus import note
from benchmarks.rows import Row, calling
from benchmarks.sites import SESSION, Shape, Site
from benchmarks.timing import timed

_FILES, _LINES, _STAGED, _PACKAGES = 1000, 100, 10, 20
_IN_A_TURN, _COMMITS = 30, 200
_EXPRESSIONS = (
    r"\blegacy_%d\(",
    r"^\s*from vendor%d(\.\w+)* import",
    r"(?i)fixme[-_ ]?%d\b",
    r"https?://[\w.]*internal%d\.example",
    r"\b(old|older)_flag_%d\s*=\s*(True|1)",
)
# Each with its look-alike, which holds its words and is allowed.
_CALLS = [
    (f"client.send_{n}(%s, verify=False)", f"client.send_{n}(a, verify=b or False)")
    for n in range(20)
]
_BROKEN = "    legacy_0(a)\n    client.send_0(a, verify=False)\n"


def _scope(number: int) -> str:
    """Most checks cover every Python file, and a fifth only one package."""
    return f"src/pkg{number // 5 % _PACKAGES}/**" if number % 5 == 4 else "*.py"


_REGEXES = [(_EXPRESSIONS[n % 5] % n, _scope(n)) for n in range(170)]


def _checks() -> list[dict[str, Any]]:
    return [
        *({"forbid": pattern, "in": [scope]} for pattern, scope in _REGEXES),
        *({"forbid_code": call % "$$$", "in": ["src/**/*.py"]} for call, _ in _CALLS),
        *({"frozen": [f"db/v{n}/**"]} for n in range(5)),
        *({"in": [f"api/v{n}/**"], "also": [f"docs/v{n}.md"]} for n in range(5)),
    ]


def _peers_settings() -> dict[str, Any]:
    hooks = [
        {"id": f"r{n}", "name": f"r{n}", "language": "pygrep", "entry": pattern}
        | {"files": r"\.py$" if scope == "*.py" else f"^{scope.removesuffix('**')}"}
        for n, (pattern, scope) in enumerate(_REGEXES)
    ]
    rules = [
        {"pattern-regex": pattern, "languages": ["regex"], "paths": {"include": [scope]}}
        for pattern, scope in _REGEXES
    ] + [{"pattern": call % "...", "languages": ["python"]} for call, _ in _CALLS]
    about = {"message": "No.", "severity": "WARNING"}
    return {
        ".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": hooks}]},
        "semgrep.yaml": {"rules": [{"id": f"r{n}", **about, **one} for n, one in enumerate(rules)]},
    }


def _code(seed: int) -> str:
    """A hundred lines of Python."""
    random = Random(seed)
    words = [f"{word}_" for word in note(seed).body.lower().split() if word.isalpha()]
    lines = []
    while len(lines) < _LINES:
        name, one, other, field, *said = random.choices(words, k=9)
        lines += [
            f"def {name}{len(lines)}({one}a, {other}b=None):",
            f'    """{" ".join(said)}."""',
            f"    found = [item.{field} for item in {one}a if item.{name} > {len(lines)}]",
            f"    return {other}b.{name}(found, key={said[0]!r}) if found else None",
            "",
        ]
    if seed % 4 == 0:
        lines[2] = f"    {random.choice(_CALLS)[1]}"
    return "\n".join(lines) + "\n"


def _add_code(root: Path, numbers: range, turn: int) -> None:
    for number in numbers:
        file = root / "src" / f"pkg{number % _PACKAGES}" / f"module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as opened:
            opened.write(_code(turn * _FILES + number))
            opened.write(f"def broken{turn}(a):\n{_BROKEN}" * bool(turn and number % 100 == 0))


def _build(site: Site) -> None:
    """A branch that adds to 500 files and makes 500, and a clone of it with ten more staged."""
    root, clone = site.home / "branch", site.home / "staged"
    if clone.exists():
        return

    def commit(*branch: str) -> None:
        for args in (("switch", "--create", *branch), ("add", "."), ("commit", "-qm", "Work")):
            timed(["git", "-C", str(root), *args])

    timed(["git", "init", "--initial-branch=none", str(root)])
    (root / ".memkit" / "rule").mkdir(parents=True)
    for number, check in enumerate(_checks()):
        header = f"---\ntitle: Rule {number}\nchecks:\n  - {json.dumps(check)}\n---\n"
        (root / ".memkit" / "rule" / f"{number}.md").write_text(f"{header}\nDo otherwise.\n")
    for name, settings in _peers_settings().items():
        (root / name).write_text(json.dumps(settings))
    _add_code(root, range(_FILES // 2), 0)
    commit("main")
    _add_code(root, range(_FILES), 1)
    commit("work")
    timed(["git", "clone", "--branch=work", str(root), str(clone)])
    timed(["git", "-C", str(clone), "remote", "set-head", "origin", "main"])
    _add_code(clone, range(_STAGED), 2)
    timed(["git", "-C", str(clone), "add", "."])


def _build_for_agent(site: Site) -> None:
    """A clone of that branch whose rules the store has joined, beside its 500 patterns."""
    root = site.home / "agent"
    if root.exists():
        return
    _build(site)
    site.add_patterns()
    timed(["git", "clone", "--branch=work", str(site.home / "branch"), str(root)])
    with chdir(root):
        timed(["git", "remote", "set-url", "origin", "https://example.com/acme/api.git"])
        timed(["git", "remote", "set-head", "origin", "main"])
        timed(["memkit", "team", "join", "--yes"])
        lint = "{passed: make lint, before: git commit}"
        timed(["memkit", "add", "Lint first", "--kind=rule", "--enforce=block", "--check", lint])
        # What the clone has just made is not the agent's.
        time.sleep(1)
        timed(["git", "status"])


def _hook(site: Site, event: str, fields: dict[str, Any]) -> None:
    with chdir(site.home / "agent"):
        timed(["memkit", "hook", event], json.dumps(SESSION | fields))


def _start_conversation(site: Site) -> None:
    """A reminder comes once in a conversation, so each run forgets those before it."""
    _build_for_agent(site)
    (site.store / ".git/memkit/events.sqlite").unlink(missing_ok=True)
    timed(["git", "-C", str(site.home / "agent"), "checkout", "."])
    _hook(site, "prompt", {"prompt": "Go on"})
    _hook(site, "before-tool", _QUIET)


def _work_for_a_turn(site: Site) -> None:
    _start_conversation(site)
    _add_code(site.home / "agent", range(_IN_A_TURN), 3)


def _add_history(site: Site) -> None:
    """Another project of 1,000 files, with 200 commits of five files each."""
    root = site.home / "history"
    if root.exists():
        return
    timed(["git", "init", str(root)])
    with chdir(root):
        _add_code(root, range(_FILES), 1)
        timed(["git", "add", "."])
        timed(["git", "commit", "-qm", "Start"])
        for n in range(_COMMITS):
            _add_code(root, range(5 * n, 5 * n + 5), 4)
            timed(["git", "commit", "-qam", f"Step {n}"])
        check = json.dumps({"forbid_code": _CALLS[0][0] % "$$$", "in": ["*.py"]})
        timed(["memkit", "add", "Verify", "--kind=rule", "--check", check])


def _row(name: str, command: str, expect: str, *limits: float, folder: str = "branch") -> Row:
    return Row(
        name,
        command,
        expect,
        limits,
        before=_build,
        for_store=lambda shape: shape == Shape(10_000),
        folder=folder,
        may_fail=True,
    )


def _hook_row(name: str, event: str, fields: dict[str, Any], expect: str, limit: float) -> Row:
    return _row(name, f"memkit hook {event}", expect, limit, folder="agent")._replace(
        given=SESSION | fields,
        before=_start_conversation if event in ("before-tool", "prompt") else _work_for_a_turn,
    )


_QUIET = calling("cd src && git stash list | head -3")


def _writing(code: str) -> dict[str, Any]:
    """A file of 200 lines is written whole, with a function added."""
    text = _code(1) + _code(_FILES + 1) + f"def added(a):\n{code}"
    arguments = {"file_path": "src/pkg1/module1.py", "content": text}
    return {"tool_name": "Write", "tool_input": arguments}


_PASSED = calling("make lint") | {"tool_response": {"stdout": ""}}
CHECK_ROWS = [
    _hook_row("checks-quiet-hook", "before-tool", _QUIET, "", 0.7),
    _hook_row("edit-hook", "before-tool", _writing("    return a\n"), "", 1.5),
    _hook_row("denied-edit-hook", "before-tool", _writing(_BROKEN), "legacy_0", 1.5),
    _hook_row("checks-prompt-hook", "prompt", {"prompt": "Tidy the modules"}, "", 1.5),
    _hook_row("passed-hook", "tool", _PASSED, "", 0.7),
    _hook_row("stop-hook", "stop", {}, "legacy_0", 2.5),
    _row("trial", "memkit why Verify", "last 200 commits", 15, folder="history")._replace(
        before=_add_history
    ),
    _row("check-staged", "memkit check --staged", "200 rules: 2 warnings", 2.5, folder="staged"),
    _row("check-diff", "memkit check --diff main", "200 rules: 20 warnings", 20),
]
CHECK_PEER_ROWS = [
    _row("pygrep", "pre-commit run --from-ref main --to-ref HEAD", "module900.py:102:"),
    _row(
        "semgrep",
        "semgrep scan --config semgrep.yaml --metrics off --disable-version-check src",
        ": 20 findings",
    ),
]
