"""Checking a commit or a pull request by the rules in force. Neither needs a personal store."""

import shlex
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from memkit.checks.changes import Revision, as_committed, revisions, staged_deltas
from memkit.checks.commits import Judge
from memkit.checks.report import ChangeReport, Removal, Violation
from memkit.checks.rules import rules_with_checks
from memkit.environment import Environment
from memkit.git.locate import Checkout, checkout_around
from memkit.git.objects import Delta, diff_trees
from memkit.git.refs import merge_base, resolve
from memkit.git.runner import Git
from memkit.index.catalog import Filter
from memkit.index.database import Index
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.queries.entries import filter_for
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import PathLike, resolved_folder
from memkit.view.project import project_of_checkout, superproject, usual_name
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source

# In a project's `.git`: the index of its team's folder, for somebody who has not joined it.
_CACHE = "memkit-rules"
_DEEPEN = "run: git fetch --unshallow; with actions/checkout, set fetch-depth: 0"
# Git writes these messages, and replaces them when the commits are squashed.
_PROVISIONAL = ("fixup! ", "squash! ", "amend! ")


def check_staged(
    store: Store | None = None,
    *,
    message: str | None = None,
    files: bool = True,
    folder: PathLike | None = None,
) -> ChangeReport:
    """Judge the next commit: its staged `files`, and its `message` if that is given.

    The rules are the store's, and those in the project's `.memkit/` whether it is joined or not.
    """
    place = _Place(store, folder)
    git = place.git
    judge = Judge(git, place.rules_in_force(), place.superprojects())
    deltas = staged_deltas(git) if files else []
    found = judge.staged(deltas, place.other_origins)
    if message is not None:
        # Git tells its hooks in this way that no editor was opened.
        is_edited = Environment.of_process().get("GIT_EDITOR") != ":"
        message = as_committed(git, message, is_edited=is_edited)
        found = judge.excused(found, message, None)
        if message and not (place.merged() or message.startswith(_PROVISIONAL)):
            found += judge.message(message)
    return _report(place, judge, deltas, found, [])


def check_diff(store: Store | None, base: str, *, folder: PathLike | None = None) -> ChangeReport:
    """Judge what `HEAD` has changed since it left `base`, and the messages of its commits.

    The project's rules are those at the tip of `base`, so a change cannot switch off its own check.
    """
    place = _Place(store, folder)
    git = place.git
    tip, head, fork = place.ends(base)
    theirs = place.rules_at(tip)
    own = {rule.id: rule for rule in place.store_rules() if rule.from_team != place.name}
    judge = Judge(git, (own | {rule.id: rule for rule in theirs}).values(), place.superprojects())
    deltas = diff_trees(git, fork, head)
    found = judge.files(deltas)
    commits = revisions(git, tip, head) if found or judge.reads_messages else []
    if place.shallow_ends().intersection(commit.id for commit in commits):
        cause = "this shallow clone lacks some of the branch's commits"
        if judge.reads_messages:
            raise NotFound(f"{cause}, whose messages must be checked", hint=_DEEPEN)
        place.notes.append(f"{cause}, so their trailers were not read; {_DEEPEN}")
        commits = []
    found = judge.excused_among(found, commits)
    for commit in (commit for commit in commits if not (commit.is_merge or _is_share(git, commit))):
        found += judge.message(commit.message, commit.id)
    changed = {delta.path for delta in deltas}.intersection(one.rule.path for one in found)
    place.notes += [
        f"this changes {path}, which holds as {base} has it" for path in sorted(changed)
    ]
    return _report(place, judge, deltas, found, list(place.removals(deltas, tip)))


def _is_share(git: Git, commit: Revision) -> bool:
    """memkit words the commit of `share`, and may quote a rule's bad examples there."""
    return "\nMemkit-Entry: " in commit.message and all(
        delta.path.startswith(f"{FOLDER}/") for delta in commit.deltas(git)
    )


def _report(
    place: "_Place",
    judge: Judge,
    deltas: list[Delta],
    found: list[Violation],
    removals: list[Removal],
) -> ChangeReport:
    notes = list(dict.fromkeys([*place.notes, *judge.notes]))
    found.sort(key=lambda one: (one.level != "error", one.rule.title, one.path, one.line or 0))
    return ChangeReport(len(deltas), len(judge.rules), found, removals, notes)


class _Place:
    """A project's checkout, and the rules that hold there."""

    def __init__(self, store: Store | None, folder: PathLike | None) -> None:
        here = store.folder if store and not folder else resolved_folder(folder)
        checkout = checkout_around(here)
        if checkout is None:
            raise InvalidInput(f"{here} is not in a git repository", hint="run this in a project")
        self.checkout: Checkout = checkout
        # For `git commit -a`, git names another index to its hook.
        is_own = checkout == checkout_around(resolved_folder(None))
        self.git = Git(checkout.root, in_hook=is_own)
        self.view = View(store) if store else None
        self.name = self._name_of(checkout)
        self.notes: list[str] = []

    def store_rules(self) -> list[Entry]:
        """The person's own, and those of the teams that they have joined."""
        view = self.view
        return view.memory.gather(filter_for(view, {}), rules_with_checks) if view else []

    def rules_in_force(self) -> list[Entry]:
        """With the project's as its default branch has them, or failing that `HEAD`."""
        rules = self.store_rules()
        root, _, common_dir = self.checkout
        joined = self.view.memory.sources if self.view else []
        source = next((one for one in joined if one.root == root), None)
        theirs: list[Entry] = []
        # A branch that is older than the folder lacks it, and the cache then tells of it.
        cache = common_dir / _CACHE
        if source is None and ((root / FOLDER).exists() or cache.exists()):
            with suppress(OSError):
                cache.mkdir(exist_ok=True)
            with closing(Index(cache)) as index:
                source = Source(cache, index, self.name, root, common_dir)
                source.refresh()
                found = source.query(lambda db: rules_with_checks(db, Filter()))
            theirs = list(map(source.mark, found))
        if source and not source.state["commit"] and (head := resolve(self.git, "HEAD")):
            theirs = self.rules_at(head)
        left_out = {rule.id for rule in rules} | (self.view.memory.muted if self.view else set())
        return rules + [rule for rule in theirs if rule.id not in left_out]

    def rules_at(self, commit: str) -> list[Entry]:
        from memkit.view.teams.at_commit import rules_at

        rules, faults = rules_at(self.git, self.name, commit)
        self.notes += faults
        return rules

    def superprojects(self) -> dict[str, Path]:
        roots, outer = {}, superproject(self.checkout)
        while outer and self.view:
            roots[self._name_of(outer)] = outer.root
            outer = superproject(outer)
        return roots

    def merged(self) -> list[str]:
        """The commits that are being merged into `HEAD`."""
        with suppress(FileNotFoundError):
            return (self.checkout.git_dir / "MERGE_HEAD").read_text().split()
        # For a merge without conflicts, git runs its hook before it writes that file.
        names = Environment.of_process().variables
        return [name.removeprefix("GITHEAD_") for name in names if name.startswith("GITHEAD_")]

    def other_origins(self) -> list[str]:
        """Beside `HEAD`, where staged work comes from: what is merged, and where it branched."""
        from memkit.view.teams.branch import fork_point

        return [*self.merged(), *filter(None, [fork_point(self.git, self.checkout.git_dir)])]

    def shallow_ends(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        with suppress(FileNotFoundError):
            return set((self.checkout.common_dir / "shallow").read_text().split())
        return set()

    def ends(self, base: str) -> tuple[str, str, str]:
        """The tip of `base`, `HEAD`, and the commit at which they parted."""
        git = self.git
        tip, head = resolve(git, base), resolve(git, "HEAD")
        if head is None:
            git.run("rev-parse", "--git-dir")  # This says so if git distrusts the folder's owner.
            raise NotFound("there is no commit to check", hint="run: memkit check --staged")
        if tip is None:
            raise NotFound(f"'{base}' is no commit of this clone", hint=self._how_to_get(base))
        if fork := merge_base(git, tip, head):
            return tip, head, fork
        if self.shallow_ends():
            raise NotFound(f"this shallow clone lacks where HEAD left {base}", hint=_DEEPEN)
        raise InvalidInput(f"HEAD and {base} have no commit in common")

    def removals(self, deltas: list[Delta], tip: str) -> Iterator[Removal]:
        """The files that have gone, with the entries that the change leaves about them."""
        from memkit.view.teams.at_commit import entries_about

        if gone := {delta.path for delta in deltas if delta.new is None}:
            changed = {delta.path for delta in deltas}
            entries = [
                entry
                for commit, is_changed in ((tip, False), ("HEAD", True))
                for entry in entries_about(self.git, self.name, commit, gone)
                if (entry.path in changed) == is_changed
            ]
            yield from (Removal(one, path) for one in entries for path in one.files if path in gone)

    def _how_to_get(self, base: str) -> str:
        if resolve(self.git, f"origin/{base}"):
            return f"did you mean origin/{base}?"
        if ".." in base or not base.strip():
            return "give only the branch that this will be merged into, such as origin/main"
        name = base.removeprefix("refs/remotes/").removeprefix("origin/")
        if name == base:
            return _DEEPEN if self.shallow_ends() else "give a branch, such as origin/main"
        deepen = "--unshallow " if self.shallow_ends() else ""
        spec = shlex.quote(f"refs/heads/{name}:refs/remotes/origin/{name}")
        return f"run: git fetch {deepen}origin {spec}; with actions/checkout, set fetch-depth: 0"

    def _name_of(self, checkout: Checkout) -> str:
        if self.view:
            return project_of_checkout(checkout, self.view.repository, self.view.projects).name
        from memkit.git.facts import read_facts

        facts = read_facts(Git(checkout.root), shallow=True)
        return facts.named or usual_name(checkout, facts.remotes)
