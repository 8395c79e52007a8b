"""Holding an agent's work to the rules' checks: before a tool call, and as a turn ends."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memkit.calls.commits import branch_at, is_commit, message_of
from memkit.calls.edits import FileEdit
from memkit.calls.paths import paths_from
from memkit.calls.targets import Target, ToolCall, restores_edits
from memkit.checks.changes import edits_of
from memkit.checks.findings import Edit, Finding, Work, covered, findings
from memkit.conversations.changes import Changes
from memkit.git.objects import Blob, Delta, list_tree
from memkit.git.work_in_progress import differing_from
from memkit.model.checks import CONTENT_KINDS, STOP, Check, valid_checks
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, GitError
from memkit.model.patterns import command_rule, is_enforced, mode_of
from memkit.model.shell.command import Command, succeeded
from memkit.model.shell.pattern import covers
from memkit.model.text import decode
from memkit.recall.answers import Breach

_LARGEST_FILE = 8 << 20
_UNREAD = b"\0\0\0\0"  # No pattern takes it for text, and no file is equal to it.


class Checker:
    """The checks of some rules, applied to a client session's work in the checkout at `root`."""

    def __init__(self, rules: Iterable[Entry], root: str, changes: Changes | None) -> None:
        self._root = root
        self._rules: dict[Check, list[Entry]] = defaultdict(list)
        for rule in filter(is_enforced, rules):
            for check in valid_checks(rule.checks):
                self._rules[check].append(rule)
        self._changes = changes

    def before(self, call: ToolCall, target: Target) -> Iterator[Breach]:
        """What the part of a call that acts on this checkout would break."""
        edits = {name: e for p, e in target.edits.items() for name in paths_from(self._root, [p])}
        yield from self._breaches([*self._in_edits(edits), *self._in_frozen_files(edits)])
        for place, command in enumerate(target.commands):
            earlier = target.commands[:place]
            found = [*self._on_wrong_branch(call, command, earlier), *self._unpassed(call, command)]
            yield from self._breaches(found)
            if is_commit(command):
                yield from self._in_commit(message_of(call, command), list(edits))

    def at_end_of_turn(self) -> list[Breach]:
        """What is broken in the files that this turn changed, by whatever means."""
        if not self._changes or not (fresh := self._changes.in_this_turn()):
            return []
        found = [one for one in self._in_files(self._changes.latest) if one.path in fresh]
        found = list(dict.fromkeys([*found, *self._in_earlier_commits(fresh)]))
        found += [one for one in self._lacking(()) if covered(one.check.within, fresh)]
        for check in self._of_kind("passed"):
            if check.before == STOP and (path := self._edited_since_pass(check, fresh)):
                found.append(Finding(check, path))
        return self._breaches(found)

    def _of_kind(self, *kinds: str) -> list[Check]:
        return [check for check in self._rules if check.kind in kinds]

    def _breaches(self, found: Iterable[Finding]) -> list[Breach]:
        return [
            Breach(rule, mode_of(rule) or "remind", [_place(one)])
            for one in found
            for rule in self._rules[one.check]
        ]

    def _in_edits(self, asked: Mapping[str, FileEdit]) -> list[Finding]:
        checks = self._of_kind(*CONTENT_KINDS)
        known = [path for path, one in asked.items() if one.content or one.replacements]
        if not (checks and known):
            return []
        edits = [self._as_edit(path, asked[path]) for path in known]
        edits += [Edit(path, self._read(path), None) for path in asked if asked[path].removes]
        if not (found := findings(checks, Work(edits))) or not self._changes:
            return found
        # Old code that an earlier call took out of one place may be put in at another.
        checks = list({one.check for one in found})
        earlier = self._edits(checks, self._changes.status)
        new = {(one.check, one.text) for one in findings(checks, Work([*earlier, *edits]))}
        return [one for one in found if (one.check, one.text) in new]

    def _as_edit(self, path: str, asked: FileEdit) -> Edit:
        """A replacement that does not fit, as when a client matches loosely, is judged alone."""
        old = self._read(path)
        with suppress(BadFile):
            text = decode(old or b"").replace("\r\n", "\n")
            if (new := asked.applied_to(text)) is not None:
                return Edit(path, old, new.encode())
        olds, news, _ = zip(*asked.replacements or [("", asked.content or "", False)], strict=True)
        return Edit(path, "\n".join(olds).encode(), "\n".join(news).encode())

    def _in_frozen_files(self, asked: Mapping[str, FileEdit]) -> list[Finding]:
        """A file is frozen once its branch is merged, and may always be put back as it was."""
        checks = self._of_kind("frozen")
        paths = list({path for check in checks for path in covered(check.within, asked)})
        if not (paths and self._changes):
            return []
        git = self._changes.git

        def changed_from(commit: str) -> tuple[set[str], list[Finding]]:
            """Which of the files a commit has, and what the edits would do to those."""
            # A command line can hold only so many paths.
            files, edits = list_tree(git, commit, paths if len(paths) < 100 else ()), []
            for path in sorted(files.keys() & paths):
                is_known = asked[path].content is not None or asked[path].replacements
                old = git.run("cat-file", "blob", files[path].id) if is_known else b""
                new = self._as_edit(path, asked[path]).new if is_known else None
                edits.append(Edit(path, old, new))
            return set(files), findings(checks, Work(edits))

        found: list[Finding] = []
        with suppress(GitError):  # There is no commit yet.
            _, found = changed_from("HEAD")
        for commit, is_fork in self._origins() if found else ():
            there, again = changed_from(commit)
            found = [one for one in found if one in again or not (is_fork or one.path in there)]
        return found

    def _origins(self) -> list[tuple[str, bool]]:
        """Beside HEAD, the versions that are others' work, and whether each is the fork point."""
        assert self._changes
        fork = self._changes.fork_point()
        return [(one, one == fork) for one in [*self._changes.incoming, fork] if one]

    def _in_commit(self, message: str | None, written: Sequence[str]) -> list[Breach]:
        from memkit.checks.commits import ALLOW, allowances, without_allowances
        from memkit.checks.report import names_of

        found = (
            self._in_files(self._changes.uncommitted) if self._changes and self._reads_files else []
        )
        found += self._lacking(written)
        if message is None:
            return self._breaches(found)
        stated = without_allowances(message)
        found += findings(self._of_kind("message", "forbid_message"), Work(message=stated))
        named = {one.rule for one in allowances(message)}
        rules = {rule for rules in self._rules.values() for rule in rules}
        waived = {rule for rule in rules if named.intersection(names_of(rule))}
        asking = f"The message's {ALLOW} would let this commit past the rule, in CI too."
        return [
            *(Breach(rule, "ask", [asking]) for rule in waived),
            *(b._replace(mode="ask") if b.rule in waived else b for b in self._breaches(found)),
        ]

    @cached_property
    def _reads_files(self) -> bool:
        return bool(self._of_kind(*CONTENT_KINDS, "frozen"))

    def _in_files(self, olds: Mapping[str, Blob | None]) -> list[Finding]:
        """What the agent's changes to these files break. Each comes with its earlier version."""
        assert self._changes
        checks = self._of_kind(*CONTENT_KINDS, "frozen")
        found = findings(checks, Work(self._edits(checks, olds))) if checks and olds else []
        found = [one for one in found if not self._changes.is_persons(one.path, one.line)]
        for commit, is_fork in self._origins() if found else ():
            paths, git = list({one.path for one in found}), self._changes.git
            there = list_tree(git, commit, paths if len(paths) < 100 else ())
            edits = self._edits(checks, {path: there.get(path) for path in paths})
            again = {one for one in findings(checks, Work(edits)) if one.check.kind != "frozen"}
            if frozen := [one for one in found if one.check.kind == "frozen"]:
                changed = differing_from(git, commit) & set(there if is_fork else paths)
                again |= {one for one in frozen if one.path in changed}
            found = [one for one in found if one in again]
        return found

    def _in_earlier_commits(self, fresh: Collection[str]) -> Iterator[Finding]:
        """What the turn's commits broke before a rebase or the like, if it is still so."""
        assert self._changes
        checks = self._of_kind(*CONTENT_KINDS, "frozen")
        for sides, branch in self._changes.earlier() if checks else ():
            edits = edits_of(self._changes.git, checks, sides)
            each = [findings(checks, Work(one)) for one in edits]
            made = set.intersection(*({one._replace(line=None) for one in side} for side in each))
            paths = {one.path for one in made if one.path in fresh}
            still = self._in_files({path: old for path, old, _ in sides[0] if path in paths})
            yield from (one for one in still if one._replace(line=None) in made)
            if branch:
                left = [one for one in each[0] if one._replace(line=None) in made]
                yield from self._on_branch(branch, left, edits[0])

    def _on_branch(self, branch: str, found: list[Finding], edits: list[Edit]) -> Iterator[Finding]:
        """The agent's own among the findings on a branch that it has left."""
        assert self._changes
        contents = {edit.path: edit.new for edit in edits}
        for one in found:
            if not (
                self._changes.is_persons(one.path, one.line, contents[one.path])
                if one.line
                else self._changes.was_persons(one.path)
            ):
                yield one._replace(path=f"{branch}:{one.path}")

    def _edits(self, checks: list[Check], olds: Mapping[str, Blob | None]) -> list[Edit]:
        assert self._changes
        deltas = [Delta(path, old, None) for path, old in olds.items()]
        [edits] = edits_of(self._changes.git, checks, [deltas])
        scopes = {check.within for check in checks if check.kind in CONTENT_KINDS}
        unread = set(olds)
        for scope in scopes:
            unread.difference_update(covered(scope, unread))
        return [e._replace(new=_UNREAD if e.path in unread else self._read(e.path)) for e in edits]

    def _lacking(self, written: Sequence[str]) -> list[Finding]:
        """The `also` checks that the whole session's work breaks."""
        if not (self._changes and (checks := self._of_kind("also"))):
            return []
        # The person may have made the other change already.
        own, others = [*self._changes.paths, *written], self._changes.status
        checks = [check for check in checks if not covered(check.also, others)]
        return findings(checks, Work([Edit(path, b"", _UNREAD) for path in own]))

    def _on_wrong_branch(
        self, call: ToolCall, command: Command, earlier: list[Command]
    ) -> Iterator[Finding]:
        for check in self._of_kind("command"):
            if self._changes and covers(command_rule([check.pattern]), command):
                branch = branch_at(call, command, earlier, self._changes.checkout)
                if branch and check.covers_branch(branch):
                    yield Finding(check, text=branch)

    def _unpassed(self, call: ToolCall, command: Command) -> Iterator[Finding]:
        for check in self._of_kind("passed"):
            is_held = check.before != STOP and covers(command_rule([check.before]), command)
            if not (is_held and self._changes):
                continue
            path = self._edited_since_pass(check, self._changes.paths)
            sure, wanted = set(succeeded(command.after)), command_rule(check.awaited)
            for earlier in call.line.commands[: call.line.commands.index(command)]:
                if earlier in sure and any(one.is_run_by(earlier) for one in wanted):
                    path = None
                elif restores_edits(earlier):
                    path = next(iter(covered(check.within, self._changes.paths)), path)
                elif earlier.writes:
                    written = call.written_by(earlier, self._root)
                    path = next(iter(covered(check.within, written)), path)
            if path:
                yield Finding(check, path)

    def _edited_since_pass(self, check: Check, paths: Collection[str]) -> str | None:
        assert self._changes
        passed = max(map(self._changes.passed_at, command_rule(check.awaited)), default=0)
        edited = (p for p in covered(check.within, paths) if self._changes.changed_at(p) > passed)
        return next(edited, None)

    def _read(self, path: str) -> bytes | None:
        file = Path(self._root, path)
        with suppress(OSError):
            if not file.is_symlink() and file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                return file.read_bytes()
        return _UNREAD if os.path.lexists(file) else None


def _place(finding: Finding) -> str:
    """Where a check is broken, and what would mend it."""
    check, path, line, text = finding
    return {
        "require": f"{path} is new, so something in it must match `{check.pattern}`.",
        "frozen": f"{path} is frozen. Leave it as it is committed; a new file is fine.",
        "also": f"{path} has changed, so a file in {' or '.join(check.also)} must change too.",
        "passed": f"`{check.pattern}` has not passed since {path} changed. Run it by itself or "
        "with &&: behind a pipe or in the background, its result is not known.",
        "command": f"`{check.pattern}` is not to be run on the branch {text}.",
        "message": f"The commit's message must match `{check.pattern}`.",
        "forbid_message": f"The commit's message may not have: {text}",
    }.get(check.kind, f"{path}:{line}: {text}")
