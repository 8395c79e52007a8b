"""Every test runs real git in a sealed room: its own home, no settings, no agent, a fixed clock.

There is no terminal either, so the room names the person. See the fixture `unnamed`.
"""

import gc
import os
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memkit import Store
from memkit.view import View
from tests.support.commands import Runner
from tests.support.replay import replay
from tests.support.room import SHARED, Clock, wait_for_packing

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
# For CI, which gives a seed of its own.
settings.register_profile(
    "exploring", settings.get_profile("seeded"), derandomize=False, print_blob=True
)
settings.load_profile(os.environ.get("MEMKIT_TEST_PROFILE", "seeded"))

_KEPT = ("PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests often wait for the disk or a server."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) + 1, 12)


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
        "HF_HUB_OFFLINE": "1",
        "MEMKIT_NOW": Clock.START,
        "MEMKIT_ACTOR": "human:ada",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def unnamed(home, monkeypatch):
    """Call this to stop saying who calls, so that only a terminal shows a person."""
    return partial(monkeypatch.delenv, "MEMKIT_ACTOR")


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
def _opened(home):
    stores = []
    yield stores
    for store in stores:
        store.close()
    wait_for_packing(home)


@pytest.fixture
def open_store(_opened):
    """Opens the default store, or another, as some caller, and closes it after the test."""

    def open_store(path=None, **caller):
        _opened.append(Store.open(path, **caller))
        return _opened[-1]

    return open_store


@pytest.fixture
def once(home, _opened):
    """Does work that many tests begin with. See `tests.support.replay`."""
    return partial(replay, home, _opened)


@pytest.fixture
def store(open_store, once):
    """The default store, as the person Ada has it."""

    def create():
        with Store.init() as store:
            View(store)

    once(create)
    return open_store()


@pytest.fixture
def agent(store, open_store):
    """The same store, as an agent has it."""
    return open_store(actor="agent:scout")


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command line in this process. See `tests.support.commands`."""
    return Runner(capsys, monkeypatch)
