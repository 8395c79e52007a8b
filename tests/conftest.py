"""Every test runs real git in a sealed room: its own home, no settings, no agent, a fixed clock."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.room import SHARED, Clock

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

_KEPT = ("PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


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
