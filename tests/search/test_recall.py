"""Recall on public data stays above its limits."""

import pytest

from benchmarks import recall
from benchmarks.recall_data import devmembench, locomo


def test_text_search_meets_every_limit(samples, capsys):
    status = recall.main([str(samples), "--text-only"])
    table = capsys.readouterr().out
    assert (status, table.count(", text")) == (0, 3), table


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        pytest.param("sessions", 0.885, marks=pytest.mark.long),
        pytest.param("turns", 0.6, marks=pytest.mark.long),
        ("devmembench", 0.91),
    ],
)
def test_semantic_search_meets_its_limit(samples, model, name, limit):
    if name == "devmembench":
        task = devmembench(samples / name)
    else:
        task = locomo(list(samples.glob("locomo/*.json")), turns=name == "turns")
    assert recall.report(name, task, {"semantic": limit})
