import pytest

from tests.support.agent_client import Sitting
from tests.support.room import make_repository


@pytest.fixture
def project(home, monkeypatch, once):
    """The repository `shop`, as the current folder."""
    folder = home / "shop"
    once(lambda: make_repository(folder))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def shop(store, project, open_store):
    """The store, as Ada has it in that repository."""
    return open_store()


@pytest.fixture
def claude(run, shop, project, monkeypatch):
    """A session of Claude Code there, with a person at its prompt."""
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    return Sitting(run, project)
