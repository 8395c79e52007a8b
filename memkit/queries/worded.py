"""When an entry's text was last set, which a later tag or pin hides."""

from contextlib import suppress

from memkit.git.objects import parse_deltas, read_blobs
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.errors import GitError
from memkit.model.limits import ENTRY_BYTES
from memkit.view import View

_VERSIONS = 20


def as_worded(view: View, entry: Entry) -> Entry:
    """The entry with the `updated` of the first version that had its title and body."""
    if entry.from_team or entry.updated == entry.created:
        return entry
    git, updated = view.repository.git, entry.updated
    options = (f"-{_VERSIONS}", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames")
    since = [f"--since={entry.created}"] if entry.created else []
    with suppress(GitError):
        deltas = parse_deltas(git.run("log", *options, *since, view.commit, "--", entry.path))
        contents = list(read_blobs(git, ((old.id, ENTRY_BYTES) for _, old, _ in deltas if old)))
        for earlier in (try_entry(entry.path, content) for content in contents):
            if not earlier or (earlier.title, earlier.body) != (entry.title, entry.body):
                break
            updated = earlier.updated
    fields = {**entry.fields, "updated": updated}
    return Entry(entry.path, fields, entry.body, entry.text, entry.version)
