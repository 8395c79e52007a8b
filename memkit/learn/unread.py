"""Whether there is something to learn, cheaply enough for `status`."""

import sqlite3
from contextlib import closing, suppress

from memkit.transcripts.places import find_transcripts
from memkit.view.handle import StoreHandle

CACHE = "learn.sqlite"
# Fewer seldom hold anything that recurs, and would only nag.
WORTH_MENTIONING = 10


def unread_transcripts(store: StoreHandle) -> int:
    """How many of the clients' transcripts `learn` has never read."""
    unread = {bytes(path) for path in find_transcripts(store.environment, store.folder, None)}
    address = f"{(store.local.folder / CACHE).as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, 0, uri=True)) as db:
        unread -= {path for (path,) in db.execute("SELECT path FROM files")}
    return len(unread)
