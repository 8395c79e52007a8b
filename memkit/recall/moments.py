"""What bears on a moment of an agent's work: a prompt, a command, a file or a failure."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from memkit.calls.edits import FileEdit
from memkit.calls.paths import paths_from
from memkit.calls.targets import Target, ToolCall
from memkit.index import catalog, triggers
from memkit.index.told import Told
from memkit.model.entry import Entry
from memkit.model.shell.command import Command
from memkit.queries.entries import filter_for
from memkit.recall.by_job import jobs_named, where_it_stands
from memkit.recall.match import MOST, Match
from memkit.recall.select import by_worth
from memkit.recall.telling import Telling, tell
from memkit.store import Store
from memkit.view import View


class Recalled(NamedTuple):
    """What an agent is told at a moment: no `text` if nothing bears on it.

    It has the `entries` in full, and only the titles of those that are `named`.
    """

    text: str
    entries: list[Entry]
    named: Sequence[Entry] = ()

    def to_json(self) -> dict[str, Any]:
        ids = {name: [entry.id for entry in getattr(self, name)] for name in ("entries", "named")}
        return {"text": self.text, **ids}


class Matcher:
    """Looks for matches in the memory of the caller's project. Take one for each task."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.where = filter_for(view, {})
        self.project, self.root = view.project.name, str(view.project.root or view.folder)

    def of_rules(self) -> "Matcher":
        """One that sees only approved rules, so that no other entry can cost a verdict."""
        matcher = Matcher(self.view)
        matcher.where = self.where._replace(kinds=["rule"], unreviewed=False)
        return matcher

    def for_text(self, text: str, moment: str, *, may_wait: bool = False) -> list[Match]:
        """For a prompt or an error. Unless it `may_wait`, no model is loaded for it."""
        from memkit.recall.by_text import text_matches

        return text_matches(self.view, self.where, text, moment, may_wait=may_wait)

    def for_patterns(self, commands: list[Command]) -> list[Match]:
        """The entries whose `commands` match one of these."""
        found = self.find(partial(triggers.for_commands, commands=commands)) if commands else []
        return [Match(entry, "command", "one of its commands matches") for entry in by_worth(found)]

    def for_quotes(self, commands: list[Command]) -> list[Match]:
        if not (words := [command.words for command in commands if command.words]):
            return []
        from memkit.recall.by_command import command_matches

        return command_matches(self.view.memory, self.where, words)

    def for_files(self, files: Sequence[str]) -> list[Match]:
        """Entries about the very file come before those with a pattern for it."""
        from memkit.model.patterns import covered_paths, path_patterns

        exact, covered = [], []
        paths = paths_from(self.root, files)
        places = {path: place for place, path in enumerate(paths)}
        found = self.find(partial(triggers.for_paths, paths=paths)) if paths else []
        for entry in by_worth(found):
            about = [path for path in entry.files if path in places]
            exact += [Match(entry, "file", f"it is about {path}", path=path) for path in about]
            patterns = path_patterns(entry)
            pieces = triggers.fixed_pieces(patterns)
            near = (path for piece in pieces for path in paths if piece in path)
            if (path := next(covered_paths(patterns, near), None)) and path not in about:
                covered.append(Match(entry, "file", f"its paths cover {path}", path=path))
        for matches in (exact, covered):
            matches.sort(key=lambda match: places[match.path])
        # A folder's many skills are on offer there. No one of them is about this file.
        if len({match.entry for match in covered if match.entry.kind == "skill"}) > MOST:
            covered = [_among_many(m) if m.entry.kind == "skill" else m for m in covered]
        return exact + covered

    def for_target(self, target: Target) -> list[Match]:
        about_files = self.for_files([*target.written, *target.read])
        commands = target.commands
        return [*self.for_patterns(commands), *about_files, *self.for_quotes(commands)]

    def by_target(self, call: ToolCall) -> list[tuple["Matcher", Target]]:
        """Each part of a call, with a matcher for the project that it acts on."""
        own, *others = call.targets
        return [(self, own), *((Matcher(self.view.in_checkout(one.root)), one) for one in others)]

    def tell(
        self,
        matches: list[Match],
        prompt: str = "",
        told: Callable[[], list[Told]] = list,
        client: str | None = "",
    ) -> Telling:
        """What a context is told of these matches, and of a job that the `prompt` names."""
        telling = Telling()
        if any(match.is_sure or match.is_near for match in matches):
            telling = tell(self.view, self.where, matches, told(), client)
        for job in jobs_named(self.view, self.where.projects, prompt) if prompt else ():
            if not any(row.entry == job.id and row.how != "named" for row in told()):
                text = "\n".join(filter(None, [telling.text, where_it_stands(self.view, job)]))
                return telling._replace(text=text, job=job)
        return telling

    def find(
        self, rows: Callable[[sqlite3.Connection, triggers.Condition], list[int]]
    ) -> list[Entry]:
        """The entries in the rows that a function picks from each index."""
        return self.view.memory.gather(
            self.where, lambda db, where: catalog.load(db, rows(db, where.sql())).values()
        )


def recall_for(
    store: Store,
    *,
    prompt: str | None = None,
    command: str | None = None,
    path: str | None = None,
    error: str | None = None,
) -> Recalled:
    """What an agent would be told at these moments, in a new context. Nothing is recorded."""
    matcher = Matcher(View(store))
    telling = matcher.tell(matches_for(matcher, prompt, command, path, error), prompt or "")
    shown, named = ([match.entry for match in some] for some in (telling.shown, telling.named))
    return Recalled(telling.text, shown, named)


def matches_for(
    matcher: Matcher, prompt: str | None, command: str | None, path: str | None, error: str | None
) -> list[Match]:
    call = call_in(matcher.view, command or "", written=[path] if path else [])
    matches = [match for own, target in matcher.by_target(call) for match in own.for_target(target)]
    for moment, text in (("failure", error), ("prompt", prompt)):
        matches += matcher.for_text(text, moment, may_wait=True) if text else []
    return matches


def call_in(
    view: View,
    command: str = "",
    read: Sequence[str] = (),
    written: Sequence[str] | Mapping[str, str] = (),
) -> ToolCall:
    """A tool call in the caller's folder. `written` may give each file's new text."""
    texts = written if isinstance(written, Mapping) else {}
    edits = [FileEdit(path, texts.get(path)) for path in written]
    return ToolCall(str(view.folder), command, read, edits, variables=view.environment.variables)


def _among_many(match: Match) -> Match:
    return match._replace(is_sure=False, reason=f"{match.reason}, but so do those of many skills")
