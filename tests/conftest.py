"""Every test runs real git in a sealed room: its own home, no settings, no agent, a fixed clock."""

import gc
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memkit import Store
from tests.support.commands import Runner
from tests.support.room import SHARED, Clock, wait_for_packing

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

_KEPT = ("PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


def pytest_collection_finish():
    """Looking for garbage among modules and tests is slow, most of all in a forked child."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The temporary home folder, which is also the current one."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in set(os.environ) - set(_KEPT):
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "USER": "ada",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "EDITOR": "false",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_TEST_FSYNC": "0",  # Only a power cut would show the difference, and no test has one.
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
        "MEMKIT_NOW": Clock.START,
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def samples() -> Path:
    """Other people's files, which lie beside a developer's checkout and are never committed."""
    if not (SHARED / "samples").is_dir():
        pytest.skip("the samples are not beside this checkout")
    return SHARED / "samples"


@pytest.fixture
def open_store(home):
    """Opens the default store, or another, as some caller, and closes it after the test."""
    with ExitStack() as stack:
        yield lambda path=None, **caller: stack.enter_context(Store.open(path, **caller))
    wait_for_packing(home)


@pytest.fixture(scope="session")
def _new_store(tmp_path_factory):
    """Holds one new store for each test to copy, which is quicker than creating it."""
    return tmp_path_factory.mktemp("new") / "store"


@pytest.fixture
def store(home, open_store, _new_store):
    """The default store, as the person Ada has it."""
    if not _new_store.exists():
        Store.init(_new_store).close()
        shutil.rmtree(_new_store / ".git" / "logs", ignore_errors=True)
        for sample in (_new_store / ".git" / "hooks").glob("*.sample"):
            sample.unlink()
    shutil.copytree(_new_store, home / ".memkit")
    return open_store()


@pytest.fixture
def agent(store, open_store):
    """The same store, as an agent has it."""
    return open_store(actor="agent:scout")


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command line in this process. See `tests.support.commands`."""
    return Runner(capsys, monkeypatch)
