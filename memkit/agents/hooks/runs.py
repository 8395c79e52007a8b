"""When each hook last ran, for `doctor`: the time of an empty file, as every tool call notes it."""

import os

from memkit.agents.hooks.events import Event
from memkit.clients.base import EVENTS

_FOLDER = "hook-runs"


def note_run(local_folder: str, event: Event) -> None:
    folder = f"{local_folder}/{_FOLDER}"
    try:
        if not os.path.isdir(folder):
            os.mkdir(folder)
        open(f"{folder}/{event.client}.{event.name}", "wb").close()
    except OSError:  # There is no store, or it is read-only here.
        return


def last_runs(local_folder: str, client: str) -> dict[str, float]:
    """For each event that has come from a client, its last time in seconds."""
    files = {event: f"{local_folder}/{_FOLDER}/{client}.{event}" for event in EVENTS}
    return {event: os.path.getmtime(file) for event, file in files.items() if os.path.exists(file)}
