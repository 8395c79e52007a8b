import random

import pytest

from benchmarks.duplicates import DATA, measure, read_pairs, verdict
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.search.duplicates import groups
from memkit.search.duplicates.compare import near_duplicates
from memkit.search.duplicates.groups import alike_pairs, duplicate_groups
from tests.support.upkeep import add_many

FILES = sorted(DATA.glob("pairs*.txt"))


def entry(title, body="", id_=None):
    return Entry(title, {"id": id_ or title, "title": title}, body, body)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_the_labelled_pairs_are_told_apart(file):
    figures = measure(file)
    assert figures["precision"] >= 0.95
    assert figures["recall"] >= 0.8
    assert figures["contradictions merged"] == 0


def test_the_verdict_is_the_same_from_either_side():
    pairs = [pair for file in FILES for pair in read_pairs(file)]
    assert len(pairs) >= 100
    assert [verdict(a, b) for _, a, b in pairs] == [verdict(b, a) for _, a, b in pairs]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Plan A fails on retry", "Plan B fails on retry"),
        ("Set the offset to -1 on replay", "Set the offset to 1 on replay"),
        ("The parser needs libxml >= 2.9", "The parser needs libxml < 2.9"),
        ("Serve the feed with python3.11 workers", "Serve the feed with python3.12 workers"),
        ("Den Cache beim Start leeren", "Den Cache beim Start nicht leeren"),
        ("部署之前要清空缓存目录", "部署之前不要清空缓存目录"),
        ("Keep the model files in Git LFS", "Keep the model files out of Git LFS"),
        ("You can’t share the client", "You can share the client"),
        ("Run the installer with --no-cache", "Run the installer with --cache"),
        ("Clone the repo with git clone -b", "Clone the repo with git clone -B"),
    ],
)
def test_a_small_difference_that_matters_is_never_a_duplicate(one, other):
    assert verdict(entry(one), entry(other)) == "contradiction"


def test_a_contradiction_deep_in_a_long_text_is_seen():
    text = " ".join(f"Step {n} checks part{n}." for n in range(300))
    one, other = (entry("Release", f"{text} {end}") for end in ("Tag it.", "Do not tag it."))
    assert verdict(one, other) == "contradiction"


def test_an_empty_template_makes_no_likeness(store):
    store.add("Tea", kind="failure")
    new = store.add("Coffee", kind="failure").entries[0]
    assert store.snapshot().query(lambda db: near_duplicates(db, new, Filter())) == []


def test_a_new_entry_finds_its_duplicate_but_not_itself_or_its_opposite(store):
    titles = ["Close the pool in teardown", "Never close the pool in teardown", "Tea is at four"]
    same, *_, new = add_many(store, [{"title": t} for t in [*titles, "In teardown, close pools"]])
    assert store.snapshot().query(lambda db: near_duplicates(db, new, Filter())) == [same]


def test_twins_are_found_in_a_crowd_with_few_comparisons(monkeypatch):
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfghklmnprtvz", k=6)) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, 3001)]
    texts = [chance.choices(words, weights, k=40) for _ in range(1000)]
    entries = [entry(" ".join(t[:4]), " ".join(t[4:]), str(n)) for n, t in enumerate(texts)]
    entries += [
        entry(" ".join(t[4:8]), " ".join(t[:36]), f"twin {n}") for n, t in enumerate(texts[:50])
    ]
    scored, likeness = [], groups.WordSet.likeness
    monkeypatch.setattr(groups.WordSet, "likeness", lambda *a: scored.append(1) or likeness(*a))
    found = {(one.id, other.id) for one, other, _ in alike_pairs(entries)}
    assert found == {(str(n), f"twin {n}") for n in range(50)}
    assert len(scored) < 20 * len(entries)


def test_a_vague_entry_does_not_join_two_that_disagree():
    entries = [
        entry(f"Retry failed uploads to the archive {n}") for n in ("", "3 times", "5 times")
    ]
    (group,) = duplicate_groups(entries, alike_pairs(entries))
    assert len(group) == 2


def test_a_write_does_not_compare_huge_bodies(store):
    body = " ".join(f"w{number}" for number in range(22_000))
    store.add("Ports", body)
    store.add("Ports too", f"{body} more")
    assert store.take_notes() == []
