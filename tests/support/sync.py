"""Machines that share a bare remote."""

from memkit.branches.pending import pending_proposals
from memkit.sync.run import sync_store
from memkit.view import View
from tests.support.room import git


def bare_remote(folder):
    git(folder.parent, "init", "--quiet", "--bare", "--initial-branch=main", folder.name)
    with (folder / "config").open("a") as config:  # One process fewer for each push.
        config.write("[receive]\nautogc = false\n")
    return folder


def sync_all(*stores):
    """Sync each in turn, then all but the last again, after which they must be alike."""
    reports = [sync_store(store) for store in (*stores, *stores[:-1])]
    assert len({git(store.path, "rev-parse", "main") for store in stores}) == 1
    assert len({git(store.path, "for-each-ref", "refs/heads") for store in stores}) == 1
    return reports[: len(stores)]


def titles(store):
    return sorted(entry.title for entry in store.list(all_projects=True))


def waiting(store):
    return pending_proposals(View(store))


def proposed_text(proposal):
    return b"".join(change.new or b"" for change in proposal.changes).decode()


def branches(folder):
    return git(folder, "for-each-ref", "--format=%(refname:short)", "refs/heads/proposal").split()
