import pytest

from tests.support.room import make_repository
from tests.support.transcripts import write_transcript


@pytest.fixture
def shop(home, store, open_store):
    return open_store(folder=make_repository(home / "shop"))


@pytest.fixture
def talk(home, shop):
    """Leaves the transcript of one more session, an hour after the last."""
    hours = iter(range(24))

    def write(*steps, client="claude-code", folder=shop.folder, **more):
        hour = next(hours)
        more = {"start": f"2026-06-01T{hour:02}:00:00Z", "folder": folder} | more
        return write_transcript(home, client, f"{hour:08}-session", *steps, **more)

    return write
