"""What rules stopped in a period, and which of them did not hold."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from memkit.checks.commits import ALLOW, allowances
from memkit.checks.report import names_of
from memkit.checks.rules import rules_with_checks
from memkit.conversations.told import told_since
from memkit.git.runner import Git
from memkit.index.catalog import Filter
from memkit.model.errors import GitError
from memkit.model.names import GLOBAL
from memkit.model.text import counted
from memkit.queries.entries import filter_for
from memkit.view import View

_OFTEN = 3


class Stopped(NamedTuple):
    """The `calls` that a rule stopped on this machine, and how many were `repeated` all the same.

    `allowed` are the commits of the current project that name it in a trailer.
    """

    id: str
    title: str
    calls: int
    repeated: int
    allowed: int

    @property
    def doubt(self) -> str | None:
        """Why it may be wrong or too mild, if it was often overridden."""
        if self.allowed >= _OFTEN:
            return f"{counted(self.allowed, 'commit')} overrode it"
        if self.repeated >= _OFTEN and self.repeated * 2 >= self.calls:
            return f"agents went ahead after {self.repeated:,} of its reminders"
        return None


def stopped_since(view: View, start: str, where: Filter) -> list[Stopped]:
    """The rule that stopped most comes first."""
    calls, repeats = (
        Counter(row.entry for row in told_since(view.store, how, start))
        for how in ("enforced", "repeated")
    )
    allowed = _allowed(view, start)
    found = []
    for id_, _ in (calls + allowed).most_common():
        entry, counts = view.memory.get(id_), (calls[id_], repeats[id_], allowed[id_])
        if entry is None and not where.projects:
            found.append(Stopped(id_, "(gone, or of another project's team)", *counts))
        elif entry and (entry.project == GLOBAL or where.covers("memory", entry.project)):
            found.append(Stopped(id_, entry.title, *counts))
    return found


def _allowed(view: View, start: str) -> Counter[str]:
    root = view.project.root
    rules = view.memory.gather(filter_for(view, {}), rules_with_checks) if root else []
    ids = {name: rule.id for rule in rules for name in names_of(rule)}
    counts: Counter[str] = Counter()
    with suppress(GitError):  # There may be no commit yet.
        which = ("-i", f"--grep=^{ALLOW}:", f"--since={start}", "HEAD", "--")
        log = Git(root).text("log", "-z", "--format=%B", *which) if root and ids else ""
        for message in log.split("\0"):
            counts.update({ids[one.rule] for one in allowances(message) if one.rule in ids})
    return counts
