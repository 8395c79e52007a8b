import pytest

from memkit.recall.deliver import Conversation
from tests.support.room import make_repository


@pytest.fixture
def shop(store, home, monkeypatch, once, open_store):
    """The store, as Ada has it in the repository `shop`, which is the current folder."""
    once(lambda: make_repository(home / "shop"))
    monkeypatch.chdir(home / "shop")
    return open_store()


@pytest.fixture
def talk(shop, open_store):
    """Gives an agent's conversation by its name."""

    def conversation(name="one"):
        store = open_store(actor="agent:scout", client_session=f"scout:{name}")
        return Conversation(store)

    return conversation
