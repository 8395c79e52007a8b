"""A team's entries as one commit has them, read with no index."""

from collections.abc import Collection, Iterator

from memkit.checks.patterns import REGEX_KINDS, regex
from memkit.git.objects import read_blobs
from memkit.git.runner import Git
from memkit.model.checks import read_check
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.patterns import is_enforced
from memkit.view.teams.files import MOST_BYTES, served_entry, try_team_file
from memkit.view.teams.update import merged_files


def rules_at(git: Git, team: str, commit: str) -> tuple[list[Entry], list[str]]:
    """The rules that have checks, and what keeps others from being checked."""
    rules, faults = [], []
    for path, data in _files_with(git, commit, b"checks"):
        try:
            entry = served_entry(team, path, data, team, is_merged=True)
        except BadFile as error:
            faults.append(f"not checked: {error.message}")
            continue
        rule = Entry(path, entry.fields, entry.body, entry.text, from_team=team)
        if rule.checks and is_enforced(rule):
            rules.append(rule)
            faults += [f"not checked: {path}: {fault}" for fault in _faults(rule)]
    return rules, faults


def entries_about(git: Git, team: str, commit: str, paths: Collection[str]) -> Iterator[Entry]:
    """The live entries that name one of these files."""
    for path, data in _files_with(git, commit, b"files"):
        entry = try_team_file(team, path, data)
        if entry and not entry.archived and any(name in paths for name in entry.files):
            yield Entry(path, entry.fields, entry.body, entry.text, from_team=team)


def _files_with(git: Git, commit: str, key: bytes) -> list[tuple[str, bytes]]:
    """Those that may have a field. Parsing the others would take most of the time."""
    files = {path: blob for path, blob in merged_files(git, commit).items() if blob.is_plain}
    contents = list(read_blobs(git, ((blob.id, MOST_BYTES) for blob in files.values())))
    return [
        (path, data)
        for path, data in zip(files, contents, strict=True)
        if data and key in data.replace(b"\0", b"").lower()  # UTF-16 has NULs.
    ]


def _faults(rule: Entry) -> Iterator[str]:
    for given in rule.checks:
        try:
            if (check := read_check(given)).kind in REGEX_KINDS:
                regex(check.pattern)
            regex(check.unless)
        except InvalidInput as error:
            yield error.message
