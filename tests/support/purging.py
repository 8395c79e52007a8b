"""Searching a clone or a remote for a text, with none of memkit's own code."""

import re
import subprocess

from memkit.purge.follow import apply_purge
from memkit.sync.purges import PurgeWaiting
from memkit.sync.run import sync_store
from tests.support.room import wait_for_packing


def _output(folder, *args, input=None):
    command = ["git", "-C", str(folder), *args]
    return subprocess.run(command, input=input, capture_output=True, check=True).stdout


def _bytes_of(file):
    """In the index a path follows a title, so a random `purged-gfac` would spell `acme` with it."""
    return re.sub(rb"(purged-\w{4})(?=memory/)", rb"\1 ", file.read_bytes())


def traces(folder, pattern="acme"):
    """The files of a clone, and its objects whether reachable or not, that hold the pattern."""
    wait_for_packing(folder)
    wanted = re.compile(pattern.encode(), re.IGNORECASE)
    found = [
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if wanted.search(str(path.relative_to(folder)).encode())
        or (path.is_file() and wanted.search(_bytes_of(path)))
    ]
    objects = _output(folder, "cat-file", "--batch-all-objects", "--batch")
    return found + wanted.findall(objects)


def reachable_traces(folder, pattern="acme"):
    ids = _output(folder, "rev-list", "--all", "--objects", "--no-object-names")
    data = _output(folder, "cat-file", "--batch", input=ids) + _output(folder, "for-each-ref")
    return re.findall(pattern.encode(), data, re.IGNORECASE)


def sync_agreeing(store, *texts):
    """Sync as a person does who says yes to a purge, and names these texts."""
    try:
        return sync_store(store)
    except PurgeWaiting:
        assert not apply_purge(store, texts=texts or None).left
        return sync_store(store)
