"""A project whose repository has a team's folder."""

import subprocess

from tests.support.room import commit_files, git, make_repository


def entry_text(title, body="", **fields):
    header = "".join(f"{name}: {value}\n" for name, value in {"title": title, **fields}.items())
    return f"---\n{header}---\n\n{body}\n"


def make_remote(home, name, files=None):
    """A bare repository, and the checkout through which its `main` is changed."""
    remote = home / "host" / f"{name}.git"
    upstream = make_repository(home / "host" / name, str(remote))
    git(home, "init", "--quiet", "--bare", "--initial-branch=main", str(remote))
    merge(upstream, files or {"src/app.py": "\n"})
    return remote, upstream


def merge(upstream, files):
    """Change the remote's `main`, as a merged pull request does."""
    commit_files(upstream, files)
    git(upstream, "push", "--quiet", "origin", "main")


def clone(remote, folder, *options):
    git(remote, "clone", "--quiet", *options, remote.as_uri(), str(folder))
    return folder


def titles(store, **scope):
    return sorted(entry.title for entry in store.list(**scope))


def squash(upstream, branch):
    """Merge a branch of the remote as a host's squash button does, and leave the branch there."""
    git(upstream, "fetch", "--quiet")
    git(upstream, "merge", "--quiet", "--squash", f"origin/{branch}")
    git(upstream, "commit", "--quiet", "-m", "Squashed")
    git(upstream, "push", "--quiet", "origin", "main")


def every_object(repository):
    """The content of every object, reachable or not, as bytes."""
    command = ["git", "-C", str(repository), "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout
