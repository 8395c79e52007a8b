"""Which checks some imagined work would break, for `why`."""

import os
from collections.abc import Iterator
from pathlib import Path

from memkit.checks.examples import is_broken_by_line
from memkit.checks.findings import Edit, Work, findings
from memkit.checks.rules import rules_with_checks
from memkit.git.locate import checkout_at
from memkit.git.refs import current_branch
from memkit.git.runner import Git
from memkit.model.checks import STOP, Check, valid_checks
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.text import one_line, some_of
from memkit.recall.moments import Matcher
from memkit.repo.files import text_or_empty


def work_of(
    matcher: Matcher, path: str | None, text: str | None, diff: str | None, message: str | None
) -> Work:
    """`text` is added at the end of the file at `path`. Only a diff is taken for a whole change."""
    root = Path(os.path.realpath(matcher.root))

    def read(name: str) -> str:
        file = Path(os.path.realpath(root / name.replace("\0", "")))
        return text_or_empty(file) if file.is_relative_to(root) and file.is_file() else ""

    def locate(name: str) -> str:
        """A diff may count from the current folder, or have a prefix of its own."""
        places = (root / name, matcher.view.folder / name, root / name.partition("/")[2])
        files = (Path(os.path.realpath(one)) for one in places if os.path.isfile(one))
        return next((f.relative_to(root).as_posix() for f in files if f.is_relative_to(root)), name)

    edits = []
    if text is not None and not path:
        raise InvalidInput("a text needs the file that it goes into", hint="add --path FILE")
    file = Path(os.path.realpath(matcher.view.folder / os.path.expanduser(path or "")))
    if path and file.is_relative_to(root):
        name = file.relative_to(root).as_posix()
        # A notebook's code is tried alone, since it cannot be added to the end of its JSON.
        old = "" if name.endswith(".ipynb") else read(name)
        new = old + "\n" * (old[-1:] not in "\n") + (text or "\0")
        before = old.encode(errors="replace") if file.exists() else None
        edits.append(Edit(name, before, new.encode(errors="replace")))
    if diff is not None:
        from memkit.checks.unified_diff import edits_in_diff

        edits += edits_in_diff(diff, read, locate)
    return Work(edits, message, is_whole=diff is not None)


def broken_checks(matcher: Matcher, work: Work, command: str) -> Iterator[tuple[Entry, str]]:
    """Each rule that would be broken, and how. The command is taken to follow an edit."""
    for rule in matcher.view.memory.gather(matcher.where, rules_with_checks):
        checks = valid_checks(rule.checks)
        places: dict[Check, list[str]] = {}
        for check, path, line, text in findings(checks, work):
            place = ": ".join(
                filter(None, [f"{path}:{line}" if line else path, one_line(text, 80)])
            )
            places.setdefault(check, []).append(place)
        reasons = [f"{check.in_words()} ({some_of(where)})" for check, where in places.items()]
        reasons += [one.in_words() for one in checks if command and _stops(matcher, one, command)]
        if reasons:
            yield rule, "; ".join(reasons)


def _stops(matcher: Matcher, check: Check, command: str) -> bool:
    if check.kind == "passed":
        return check.before != STOP and is_broken_by_line(check, command)
    checkout = check.kind == "command" and checkout_at(Path(matcher.root))
    if not (checkout and is_broken_by_line(check, command)):
        return False
    branch = current_branch(Git(checkout.root), checkout.git_dir) or ""
    return bool(branch) and check.covers_branch(branch.removeprefix("refs/heads/"))
