"""Doing a fixture's work once, and giving later tests the files that came of it.

Most of a test's time goes to starting git, and many tests begin alike.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

from memkit.sync.remote import synced_ref
from tests.support.room import OUTSIDE


class File(NamedTuple):
    mode: int
    content: bytes | None  # None for a folder.


class Recording(NamedTuple):
    """What a piece of work changed in one home. None stands for what it removed."""

    home: Path
    changes: dict[str, File | None]
    result: Any


_recordings: dict[tuple, Recording] = {}


def replay(home, stores, work, *variant):
    """The result of `work`, which may change only files in `home`, and must not move the clock.

    It is run again for another `variant`, time, or set of commits in the home.
    """
    if OUTSIDE.get("MEMKIT_TEST_REPLAY") == "off":  # One pass in CI shows that it hides nothing.
        result = work()
        _put_away(stores)
        return result
    _put_away(stores)
    key = (work.__code__, variant, os.environ["MEMKIT_NOW"], _holdings(home))
    if recording := _recordings.get(key):
        _play(recording, home)
        return recording.result
    before = _read(home)
    result = work()
    _put_away(stores)
    after = _read(home)
    changes = {name: after.get(name) for name in before | after}
    changes = {name: file for name, file in changes.items() if file != before.get(name)}
    _recordings[key] = Recording(home, changes, result)
    return result


def _put_away(stores):
    """A store opens its index again when it needs it. Its notes would reach only the first test."""
    for store in stores:
        store.close()
        store.take_notes()


def _holdings(home):
    objects = (name for folder, _, names in os.walk(home) if "objects" in folder for name in names)
    return frozenset([*os.listdir(home), *objects])


def _read(home):
    return {
        str(path.relative_to(home)): File(
            path.stat().st_mode, None if path.is_dir() else path.read_bytes()
        )
        for path in home.rglob("*")
        if path.suffix != ".sample"
    }


def _play(recording, home):
    places = [(str(h), synced_ref(str(h / "remote.git"))) for h in (recording.home, home)]

    def moved(data):
        for old, new in zip(*places, strict=True):
            data = data.replace(os.fsencode(old), os.fsencode(new))
        return data

    changes = {
        home / os.fsdecode(moved(os.fsencode(name))): file
        for name, file in recording.changes.items()
    }
    for path in sorted(changes, reverse=True):
        if path.exists():
            path.rmdir() if path.is_dir() else path.unlink()
    for path, file in sorted(changes.items()):
        if file and file.content is None:
            path.mkdir(file.mode)
        elif file:
            is_text = b"\0" not in file.content
            path.write_bytes(moved(file.content) if is_text else file.content)
            path.chmod(file.mode)
