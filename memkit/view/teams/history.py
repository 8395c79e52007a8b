"""What a source's history says about an entry."""

from contextlib import suppress

from memkit.git.history import GitHistory
from memkit.model.entry import Entry
from memkit.model.errors import GitError
from memkit.view.teams.branch import OfflineGit
from memkit.view.teams.source import Source


def with_sharer(source: Source, entry: Entry) -> Entry:
    """A file that was written by hand names nobody, so it gets the author of its first commit."""
    commit = source.state["commit"]
    # In a shallow clone, every file seems to come from the oldest commit.
    if commit and not (source.common_dir / "shallow").exists():
        with suppress(GitError):
            history = GitHistory(OfflineGit(source.root))
            name = history.log(commit, "--", entry.path, n=1, diff_filter="A", format="%aN").strip()
            fields = {**entry.fields, "shared_by": name.encode(errors="replace").decode() or None}
            return Entry(entry.path, fields, entry.body, entry.text, entry.version, source.name)
    return entry
