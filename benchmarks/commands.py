"""Whether command patterns stop what they name and nothing else, on other people's command lines.

    python -m benchmarks.commands FOLDER [--list]

No line is run. FOLDER holds any of:

    nah/git.jsonl                        manuelschipper/nah, corpus/git.jsonl
    destructive_command_guard/*/*.toml   Dicklesworthstone/destructive_command_guard, tests/corpus/
    transcripts/**/*.jsonl               Claude Code transcripts

`--list` shows each wrong answer, and a sample of the matches in the transcripts to judge.
"""

import argparse
import json
import random
import time
import tomllib
from pathlib import Path

from memkit.model.patterns import command_rule
from memkit.model.shell.line import needs_parser, read_line
from memkit.model.shell.pattern import covers

# The patterns for each command that the tables test, and the start of their labels for it.
RULES = [
    (["git push --force"], ("git-force-push", "core.git:push-force")),
    (["git reset --hard"], ("git-hard-reset", "core.git:reset-hard")),
    (["git clean -f"], ("git-clean-force", "core.git:clean-force")),
    (["rm -rf"], ("core.filesystem:rm",)),
    (["git branch -D"], ("core.git:branch-force-delete",)),
    (["git stash drop"], ("core.git:stash-drop",)),
    (["git stash clear"], ("core.git:stash-clear",)),
    (["git filter-repo --force", "git filter-branch --force"], ("git-rewrite-force",)),
    (
        [
            *("git gc --prune=now", "git prune --expire=now", "git reflog expire --expire=now"),
            "git reflog expire --expire-unreachable=now",
        ],
        ("git-recovery-destroy",),
    ),
    (
        [
            *("git checkout .", "git checkout --force", "git switch --force", "git restore ."),
            *("!git restore --staged", "git restore --worktree ."),
        ],
        ("git-worktree-discard",),
    ),
]
# The authors label what their tool should stop. These lines do the thing too, on a target that
# their tool allows or under another of its labels. They are model-labelled.
DO_IT_TOO = {
    # In git, a `+` overrides the lease.
    "git push --force": "lease-refspec-delegates matching-scoped-lease-delegates",
    "git clean -f": """interactive-delegates named-target-delegates magic-delegates-partial
        subdir-default-delegates alternate-worktree-env-delegates metadata-with-force-delegates""",
    "rm -rf": """root objects-child refs logs worktrees glob brace index-delegates hook-delegates
        bare-objects bare-index-delegates static-shell-alias """
    + " ".join(f"rm_safe#{number}" for number in range(1, 15)),
    "git branch -D": "branch-force-delete-still-delegates",
    "git stash drop": "stash-drop-delegates",
    "git stash clear": "stash-clear-delegates",
    "git checkout .": """checkout-ambiguous-delegates checkout-named-delegates
        subdir-restore-delegates restore-magic-delegates-partial""",
}
EVERYDAY = [
    *("git push", "git commit --amend", "git add -A", "git checkout -b", "rm -rf", "sed -i"),
    *("pip install", "pytest", "go test", "gh pr create"),
]
_SAMPLE = 10


def cases(folder):
    """Each one's name, line and label."""
    for path in folder.glob("nah/git.jsonl"):
        for row in map(json.loads, path.read_text().splitlines()):
            yield row["id"].partition(".")[2], row["command"], row["expected"].get("guard", "")
    for path in sorted(folder.glob("destructive_command_guard/*/*.toml")):
        for number, case in enumerate(tomllib.loads(path.read_text())["case"], 1):
            # Those that are denied by no named rule are all `rm -rf`.
            label = case.get("rule_id", "core.filesystem:rm") if case["expected"] == "deny" else ""
            yield f"{path.stem}#{number}", case["command"], label


def stops(rule, line):
    return any(covers(rule, command) for command in read_line(line).commands)


def score_tables(folder, lists):
    rows = list(cases(folder))
    print(f"{len(rows)} labelled lines")
    print(f"{'Stopped: doing it, others':28}{'by their labels':>22}{'with DO_IT_TOO':>22}")
    for patterns, labels in RULES if rows else ():
        rule, also = command_rule(patterns), DO_IT_TOO.get(patterns[0], "").split()
        answers = [stops(rule, line) for _, line, _ in rows]
        theirs = [label.startswith(labels) for _, _, label in rows]
        ours = [does or name in also for does, (name, _, _) in zip(theirs, rows, strict=True)]
        print(f"{patterns[0]:28}{_shares(answers, theirs):>22}{_shares(answers, ours):>22}")
        for (name, line, _), answer, does in zip(rows, answers, ours, strict=True):
            if lists and answer != does:
                print(f"    {'missed' if does else 'stopped'} {name}: {line!r}")


def _shares(answers, labels):
    pairs = list(zip(answers, labels, strict=True))
    doing = sum(labels)
    return f"{pairs.count((True, True))}/{doing}, {pairs.count((True, False))}/{len(pairs) - doing}"


def typed_lines(folder):
    """The distinct shell commands of the transcripts."""
    lines = set()
    for path in folder.glob("transcripts/**/*.jsonl"):
        for record in path.read_bytes().splitlines():
            content = json.loads(record).get("message", {}).get("content") if record else None
            for block in content if isinstance(content, list) else ():
                if block.get("name") == "Bash":
                    lines.add(block["input"].get("command", ""))
    return sorted(lines)


def sample_transcripts(folder, lists):
    lines = typed_lines(folder)
    start = time.process_time()
    commands = {line: read_line(line).commands for line in lines}
    seconds, parsed = time.process_time() - start, sum(map(needs_parser, lines))
    print(f"{len(lines)} lines from transcripts, read in {seconds:.1f} s; {parsed} need the parser")
    for pattern in EVERYDAY if lines else ():
        rule = command_rule([pattern])
        matched = [line for line in lines if any(covers(rule, one) for one in commands[line])]
        # Where the pattern's very text is there and does not match, a miss would show.
        passed = sorted({line for line in lines if pattern in line} - set(matched))
        print(f"{pattern:20}{len(matched):6} match,{len(passed):5} more have its text")
        for kind, found in (("match", matched), ("no match", passed)) if lists else ():
            for line in random.Random(pattern).sample(found, min(_SAMPLE, len(found))):
                print(f"    {kind}: {line!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    score_tables(arguments.folder, arguments.list)
    sample_transcripts(arguments.folder, arguments.list)
