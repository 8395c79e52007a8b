import pytest

from memkit.sync.clone import clone_store
from memkit.sync.run import sync_store
from tests.support.sync import bare_remote


@pytest.fixture
def remote(home, once):
    once(lambda: bare_remote(home / "remote.git"))
    return home / "remote.git"


@pytest.fixture
def laptop(store, remote, once):
    """Ada's store, pushed to the remote."""
    once(lambda: sync_store(store, remote=str(remote)))
    return store


@pytest.fixture
def machine(home, remote, open_store):
    """Clones the remote for a person."""

    def clone(name, person):
        clone_store(str(remote), home / name)[0].close()
        return open_store(home / name, actor=f"human:{person}")

    return clone


@pytest.fixture
def desktop(home, laptop, remote, open_store, once):
    once(lambda: clone_store(str(remote), home / "desktop")[0].close())
    return open_store(home / "desktop", actor="human:bob")
