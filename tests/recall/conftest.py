import pytest

from memkit.recall.deliver import Conversation
from memkit.view import View
from tests.support.room import make_repository


@pytest.fixture
def shop(store, home, monkeypatch, once, open_store):
    """The store, as Ada has it in the repository `shop`, which is the current folder."""
    once(lambda: make_repository(home / "shop"))
    monkeypatch.chdir(home / "shop")
    return open_store()


class Talk:
    """A conversation over many calls, each with a view of its own, as each hook has."""

    def __init__(self, store):
        self.store = store

    def __getattr__(self, name):
        return getattr(Conversation(View(self.store)), name)


@pytest.fixture
def talk(shop, open_store):
    """Gives an agent's conversation by its name."""
    return lambda name="one": Talk(open_store(actor="agent:scout", client_session=f"scout:{name}"))
