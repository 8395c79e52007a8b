import random

import pytest

from benchmarks.duplicates import DATA, measure
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.search.duplicates import groups
from memkit.search.duplicates.compare import near_duplicates, sameness_key
from memkit.search.duplicates.groups import alike_pairs, duplicate_groups, pairs_on_one_subject
from memkit.view import View
from tests.support.upkeep import add_many

FILES = sorted(DATA.glob("pairs*.txt"))


def entry(title, body="", id_=None):
    return Entry(title, {"id": id_ or title, "title": title}, body, body)


def is_shown_apart(one, other):
    shown = pairs_on_one_subject([one, other], lambda *_: True)
    return len(shown) == 1 and sameness_key(one) != sameness_key(other)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_of_the_labelled_pairs_none_is_merged_wrongly_and_the_alike_are_shown(file):
    counts = measure(file)
    assert counts["contradiction", "merged"] == counts["distinct", "merged"] == 0
    assert counts["contradiction", "silent"] == 0
    assert counts["duplicate", "shown"] >= 9 * counts["duplicate", "silent"]
    assert counts["distinct", "silent"] > counts["distinct", "shown"]


def test_spacing_articles_capitals_and_full_stops_make_no_difference():
    one = entry("Close the pool in teardown", "Else `pytest` hangs.")
    assert sameness_key(one) == sameness_key(
        entry("close pool in teardown.", "Else  pytest\nhangs")
    )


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
        ("Run the linter before the tests", "Run the tests before the linter"),
        ("The cache was slow", "The cache is slow"),
        ("Delete the folder build/.", "Delete the folder build/"),
    ],
)
def test_a_small_difference_that_matters_is_never_a_duplicate(one, other):
    assert is_shown_apart(entry(one), entry(other))


def test_a_contradiction_deep_in_a_long_text_is_seen():
    text = " ".join(f"Step {n} checks part{n}." for n in range(300))
    one, other = (entry("Release", f"{text} {end}") for end in ("Tag it.", "Do not tag it."))
    assert is_shown_apart(one, other)


def test_an_empty_template_makes_no_likeness(store):
    store.add("Tea", kind="failure")
    new = store.add("Coffee", kind="failure").entries[0]
    assert View(store).query(lambda db: near_duplicates(db, new, Filter())) == []


def test_a_new_entry_finds_its_duplicate_but_not_itself_or_its_opposite(store):
    titles = ["Close the pool in teardown", "Never close the pool in teardown", "Tea is at four"]
    same, *_, new = add_many(store, [{"title": t} for t in [*titles, "In teardown, close pools"]])
    assert View(store).query(lambda db: near_duplicates(db, new, Filter())) == [same]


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
    store.add("Harbours", f"{body} more")
    assert store.take_notes() == []
