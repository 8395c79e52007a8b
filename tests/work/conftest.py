import pytest

from memkit.sync.clone import clone_store
from memkit.sync.run import sync_store
from tests.support.room import make_repository
from tests.support.sync import bare_remote


@pytest.fixture
def shop(home, store, open_store, once):
    """The store as Ada has it in the checkout of a project called shop."""
    once(lambda: make_repository(home / "shop"))
    return open_store(folder=home / "shop")


@pytest.fixture
def client(shop, open_store):
    """Opens the store as the hooks of an agent client's session do, in shop."""
    return lambda id_="s1", **more: open_store(
        folder=shop.folder, actor="agent:claude-code", client_session=f"claude-code:{id_}", **more
    )


@pytest.fixture
def desktop(home, store, open_store):
    """A second clone of the store."""
    remote = str(bare_remote(home / "remote.git"))
    sync_store(store, remote=remote)
    clone_store(remote, home / "desktop")[0].close()
    return open_store(home / "desktop")
