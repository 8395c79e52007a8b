import os
from pathlib import Path

import pytest

from memkit.environment import Environment
from memkit.model.errors import StateError
from memkit.search.semantic import required_model
from tests.support.room import OUTSIDE
from tests.support.searching import Shelf

MODEL = "Xenova/all-MiniLM-L6-v2"
_REACHING_THE_HUB = ("HF_", "SSL_CERT_", "REQUESTS_CA_", "CURL_CA_", "HTTPS_PROXY", "NO_PROXY")


@pytest.fixture
def shelf(tmp_path):
    made = Shelf(tmp_path / "cache")
    yield made
    made.index.close()


@pytest.fixture
def model(monkeypatch):
    """The real model's name, once it is at hand. In CI its absence is a failure."""
    cache = OUTSIDE.get("XDG_CACHE_HOME") or Path(OUTSIDE.get("HOME", os.curdir), ".cache")
    monkeypatch.setenv("HF_HOME", str(Path(cache, "huggingface")))
    monkeypatch.delenv("HF_HUB_OFFLINE")
    for name, value in OUTSIDE.items():
        if name.upper().startswith(_REACHING_THE_HUB):
            monkeypatch.setenv(name, value)
    try:
        from memkit.search.embedding import load_model

        load_model(required_model(MODEL, Environment.of_process(), fetch=True))
    except (ImportError, StateError) as error:
        (pytest.fail if OUTSIDE.get("CI") else pytest.skip)(f"no semantic search: {error}")
    return MODEL


@pytest.fixture
def no_model_server(monkeypatch):
    monkeypatch.setattr("memkit.queries.meaning.ensure_server", lambda view: False)
