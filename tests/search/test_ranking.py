"""Which entry comes first, and what a hit says about itself."""

import pytest

from memkit.index import fulltext
from memkit.index.catalog import Filter, load
from memkit.search import shortlist

FILLER = "Plain words fill this line and mean nothing at all. "


def test_the_title_counts_most_then_labels_then_the_body(shelf):
    shelf.add("Quota", FILLER)
    shelf.add("Tagged", FILLER, tags=["quota"])
    shelf.add("Mentioned", FILLER + "quota")
    assert shelf.find("quota") == ["Quota", "Tagged", "Mentioned"]


def test_words_in_one_passage_beat_the_same_words_far_apart(shelf):
    shelf.add("Apart", f"kafka {FILLER * 30} rebalance {FILLER * 31}")
    shelf.add("Together", f"{FILLER * 30} kafka {FILLER} rebalance {FILLER * 30}")
    assert shelf.find("kafka rebalance") == ["Together", "Apart"]


def test_stop_words_still_tell_two_wordings_apart(shelf):
    shelf.add("Start", "run compose up")
    shelf.add("Stop", "run compose down")
    assert shelf.find("compose up")[0] == "Start"
    assert shelf.find("compose down")[0] == "Stop"


def test_rarity_is_judged_within_the_projects_searched(shelf):
    for _ in range(3):
        shelf.add("Basket")
    shelf.add("Draft")
    for _ in range(20):
        shelf.add("Draft", project="blog")
    assert shelf.find("basket draft", Filter(projects=["shop"]))[0] == "Draft"
    assert shelf.find("basket draft")[0] == "Basket"


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ({}, {"unreviewed": True}),
        ({"sightings": {"laptop": 2}}, {}),
        ({"created": "2026-05-02"}, {"created": "2026-05-01"}),
        ({"created": "2020-01-01"}, {}),
    ],
)
def test_among_equals_reviewed_frequent_and_recent_come_first(shelf, better, worse):
    for place in range(70):
        shelf.add("Quota", id=f"q{place}", **(better if place == 35 else worse))
    first, second = shelf.hits("quota", limit=2)
    assert first.entry.id == "q35"
    assert first.score > second.score


def test_standing_does_not_outweigh_a_better_match(shelf):
    shelf.add("Disk quota", unreviewed=True, created="2020-01-01")
    shelf.add("Quota", sightings={"laptop": 500}, created="2026-06-02")
    assert shelf.find("disk quota") == ["Disk quota", "Quota"]


def test_a_hit_explains_its_score(shelf):
    shelf.add("Disk quota", "Raise it.", created="2026-06-01")
    shelf.add("Disk")
    whole, partly = shelf.hits("the disk quota")
    assert sum(whole.why["parts"].values()) == pytest.approx(whole.score, abs=1e-5)
    assert whole.why["terms"]["quota"] > whole.why["terms"]["disk"]
    assert whole.matched == 1
    assert 0 < partly.matched < 0.5
    assert shelf.hits("quota zebra")[0].matched == 0.5
    assert whole.to_json() == whole.entry.to_json() | {"score": whole.score, "snippet": "Raise it."}


def test_filters_hold(shelf):
    shelf.add("Quota here", tags=["ops"])
    shelf.add("Quota there", project="blog")
    shelf.add("Quota once", archived="2026-01-01")
    shelf.add("Quota job", kind="job", path="work/shop/job/quota.md")
    assert shelf.find("quota", Filter(projects=["shop"])) == ["Quota here"]
    assert shelf.find("quota", Filter(tags=["#OPS"])) == ["Quota here"]
    assert shelf.find("quota", Filter(excluded_projects=["shop"])) == ["Quota there"]
    assert shelf.find("quota", Filter(archived=True)) == ["Quota once"]
    assert shelf.find("quota", Filter(areas=["work"])) == ["Quota job"]
    assert shelf.find("quota", Filter(projects=["nowhere"])) == []


class TestCommonWords:
    """More entries match than the first pass will rank."""

    @pytest.fixture(autouse=True)
    def crowd(self, shelf, monkeypatch):
        monkeypatch.setattr(shortlist, "_RANKED_ROWS", 20)
        monkeypatch.setattr(shortlist, "_COMMON_ROWS", 35)
        shelf.add("Build", FILLER)
        shelf.add("All three", "build cache server", tags=["old"])
        shelf.add("Rare", "zeppelin")
        for n in range(150):
            shelf.add(f"Crowd {n}", FILLER * (n % 7) + ("build", "cache", "server")[n % 3])

    def test_the_oldest_entry_still_wins_on_merit(self, shelf):
        assert shelf.find("build")[0] == "Build"
        assert shelf.find("server cache build")[0] == "All three"
        assert shelf.find("zeppelin build")[0] == "Rare"
        assert shelf.find("cache", Filter(tags=["old"])) == ["All three"]
        assert shelf.find("cache", Filter(kinds=["rule"])) == []
        assert shelf.find("server cache build", Filter(kinds=["note"]))[0] == "All three"

    def test_pages_add_up_to_the_whole_list(self, shelf):
        query = "server cache build"
        whole = shelf.hits(query, limit=10**9)
        pages = [shelf.hits(query, limit=7, offset=offset) for offset in range(0, 160, 7)]
        assert [hit for page in pages for hit in page] == whole
        assert len({hit.entry.id for hit in whole}) == 152
        assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("retry budget", "Retries share one budget."),
        ("cafe", "Meet at the Café."),
        ("user", "Call getUserById."),
        ("設定", "本番環境の設定手順"),
    ],
)
def test_the_snippet_shows_the_best_stretch(shelf, query, sentence):
    shelf.add("Long", f"A budget. {FILLER * 20}\n{sentence}\n{FILLER * 20}")
    snippet = shelf.hits(query)[0].snippet
    assert sentence in snippet
    assert snippet[0] == snippet[-1] == "…"
    assert len(snippet) <= 202


def test_the_snippet_is_one_harmless_line_without_the_title(shelf):
    shelf.add("Colours", "# Colours\n\nred\n\x1b[31m text")
    assert shelf.hits("colours")[0].snippet == "red \\x1b[31m text"


def test_candidates_share_the_rarest_words(shelf):
    text = "vacuum the ledger table nightly"
    shelf.add("Twin", text)
    shelf.add("Cousin", "the ledger table")
    shelf.add("Elsewhere", text, project="blog")
    shelf.add("Stranger", "lunch")
    db, where = shelf.index.db, Filter(projects=["shop"])
    found = list(load(db, fulltext.candidates(db, text, where, 5)).values())
    assert [entry.title for entry in found] == ["Twin", "Cousin"]
    assert list(load(db, fulltext.candidates(db, found[0], where, 1)).values()) == found[:1]
    assert fulltext.candidates(db, "\0?", where, 5) == []
