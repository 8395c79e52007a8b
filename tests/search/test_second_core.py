"""Work that is shared with a second process gives what it would have given alone."""

import os
import sys

import pytest

from memkit import Store, import_path
from memkit.index.second_core import shared_map
from memkit.view import View


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


@pytest.mark.parametrize("count", [0, 300, 301, 600, 601, 1000, 2345])
def test_the_results_keep_their_order(count):
    assert list(shared_map(hex, range(count), 0.7)) == list(map(hex, range(count)))


def test_another_process_does_its_share():
    doers = list(shared_map(eval, ["__import__('os').getpid()"] * 1000, 0.5))
    assert len(doers) - doers.count(os.getpid()) == 200


@pytest.mark.parametrize("program", ["/bin/false", "/no/such/python"])
def test_nothing_is_lost_without_a_helper(monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    assert list(shared_map(hex, range(2000), 0.7)) == list(map(hex, range(2000)))


def test_an_error_in_the_helpers_share_is_raised_here():
    with pytest.raises(ValueError, match="seven"):
        list(shared_map(int, [*["1"] * 650, "seven", *["1"] * 500], 0.7))


def test_a_large_import_is_redacted_and_indexed_whole(tmp_path):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
    (notes := tmp_path / "notes").mkdir()
    for number in range(900):
        (notes / f"{number:03}.md").write_text(f"# Note {number}\n\nAbout part{number}x, {token}\n")
    with Store.init(tmp_path / "large", actor="human:ada") as store:
        assert import_path(store, notes).counts["imported"] == 900
        entries = store.list()
        assert len(entries) == 900
        assert not any(token in entry.text for entry in entries)
        assert store.search("part700x")[0].entry.title == "Note 700"
        store.index.discard()
        assert View(store).problems() == []
        assert {e.id: e.text for e in store.list()} == {e.id: e.text for e in entries}
