"""What a query can hold."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit.index.catalog import Filter
from memkit.model.entry_text import parse_entry
from memkit.search.query import search_among


@pytest.mark.parametrize(
    ("query", "body"),
    [
        ("env: prod", "the env is prod"),
        ('say "hi', "say hi first"),
        ("cache OR", "warm the cache"),
        ("won't", "it won’t start"),
        ("NEAR(", "keep it near"),
        ("title:cache -x ^y {z}", "warm the cache"),
        ("cache\0\ud800", "warm the cache"),
        ("redis timeout zebra", "redis timeout"),
        ("Which port does staging use?", "staging port is 8443"),
        ("retrying", "it retries twice"),
        ("who wrote it", "Writing is slow"),
        ("user id", "call getUserById"),
        ("getuserbyid", "call getUserById"),
        ("getUserById", "call get_user_by_id"),
        ("http server", "subclass HTTPServer"),
        ("github", "hosted on GitHub"),
        ("GitHub", "hosted on github"),
        ("sha 256", "a sha256 digest"),
        ("cafe zurich", "Café in Zürich"),
        ("Straße", "STRASSE"),
        ("lodz", "Łódź"),
        ("re\u0301sume\u0301", "résumé"),
        ("ｒｅｄｉｓ", "redis"),
        ("сервер", "Сервер упал"),
        ("हिन्दी", "यह हिन्दी है"),
        ("設定", "本番環境の設定手順"),
        ("猫", "黒い猫がいる"),
        ("redis", "先重启Redis服务"),
        ("数据库", "请先备份数据库再升级"),
        ("설정을", "서버 설정은 여기에"),
        ("ฐานข้อมูล", "สำรองฐานข้อมูลก่อน"),
        ("🚀", "shipped 🚀"),
        ("ku*", "runs on kubernetes"),
        ("configura*", "the configuration"),
        ("file name", "check the filename"),
        ("log in", "the login page"),
        ("healthcheck", "a health check"),
        ("postgres", "we use PostgreSQL"),
    ],
)
def test_a_query_finds_its_entry_and_no_other(shelf, query, body):
    shelf.add("Wanted", body)
    shelf.add("Unrelated", "lunch at noon, 予定")
    assert shelf.find(query) == ["Wanted"]


@pytest.mark.parametrize("query", ["", " ", "*", '"', '""', "\0", "\ud800", "()", "-", "'", "@s1"])
def test_a_query_without_a_known_word_finds_nothing(shelf, query):
    shelf.add("Anything", "at all")
    assert shelf.find(query) == []


def test_any_text_is_a_valid_query(shelf):
    shelf.add("Pool", "close the pool, in C++ 設定 " * 20, created="2026-05-01")
    pieces = ["pool", '"', "*", " ", "-", "may ", "2026-", "05", "٣", "C++", "設", "\0", "\udc80"]

    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=4), max_size=12).map("".join))
    def check(text):
        assert shelf.find(text + " close") == ["Pool"]
        assert shelf.find(text) in ([], ["Pool"])

    check()


def test_any_word_that_is_stored_is_found_and_can_be_removed(shelf):
    @given(st.text(st.characters(categories=["Lu", "Ll", "Lo", "Nd"]), min_size=1, max_size=6))
    def check(word):
        path = shelf.add("Title", f"before {word} after")
        assert shelf.find(word) == ["Title"]
        shelf.remove(path)

    check()
    assert shelf.index.db.execute("SELECT * FROM terms").fetchall() == []


def test_a_huge_prompt_is_read_at_both_ends(shelf):
    shelf.add("Start", "quota")
    shelf.add("End", "mutex")
    noise = " ".join(f'"w{n}.x" y{n}*' for n in range(10_000))
    assert sorted(shelf.find(f"quota {noise} mutex")) == ["End", "Start"]


@pytest.mark.parametrize(
    ("literal", "decoy"),
    [
        ("pre-commit", "pre commit"),
        ("src/app", "src/apps"),
        ("src/app.py", "src/app/py"),
        ("3.12.4", "3.12.4.1"),
        ("3.12.4", "4.12.3"),
        ("C++", "C"),
        ("C#", "C++"),
        (".env", "env"),
        ("--force", "force"),
        ("max_age", "max age"),
    ],
)
def test_the_entry_with_exactly_that_code_comes_first(shelf, literal, decoy):
    shelf.add("Exact", "Some other words. " * 40 + f"Mind {literal}.")
    for _ in range(40):
        shelf.add(decoy, f"{decoy} and {decoy}", tags=[decoy])
    assert shelf.find(literal)[0] == "Exact"
    assert shelf.find(f"what about `{literal}`?")[0] == "Exact"


def test_stop_words_alone_find_the_entry_that_says_them(shelf):
    shelf.add("Hamlet", "He asks: to be or not to be, that is the question.")
    shelf.add("To be", "not to be, or to be, or not")
    hit = shelf.hits("to be or not to be")[0]
    assert (hit.entry.title, hit.matched) == ("Hamlet", 0)


def test_a_quoted_phrase_alone_finds_only_its_holders(shelf):
    shelf.add("Holder", "drain the Connection\npool first")
    shelf.add("Pool connection", "a pool for each connection")
    assert shelf.find('"connection pool"') == ["Holder"]
    assert shelf.find('each "connection pool"') == ["Holder", "Pool connection"]
    assert shelf.notes == []
    assert shelf.find('"drain pool"') == ["Holder", "Pool connection"]
    assert shelf.notes == ["no entry has that exact phrase; these have some of its words"]


@pytest.mark.parametrize("typo", ["migartion", "migraton", "migrattion", "migretion", "imgration"])
def test_a_slip_is_corrected_and_said(shelf, typo):
    shelf.add("Run the migration")
    (hit,) = shelf.hits(typo)
    assert hit.why["corrections"] == {typo: "migration"}
    assert hit.matched == 0.5
    assert shelf.notes == [f"no entry has '{typo}'; searched for 'migration'"]


def test_no_correction_of_short_words_or_other_projects_words_or_into_stop_words(shelf):
    shelf.add("Cart rather than batch")
    shelf.add("Botch", project="blog")
    assert shelf.find("card botch thanks", Filter(projects=["shop"])) == []


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("outage in March", "2026-03-14"),
        ("outage in May 2025", "2025-05-20"),
        ("outage on the 3rd of May, 2026", "2026-05-03"),
        ("outage on May 27", "2026-05-27"),
        ("outage 2026-05-03", "2026-05-03"),
        ("outage 2026-03", "2026-03-14"),
        ("outage in 2025", "2025-05-20"),
        ("outage last year", "2025-05-20"),
        ("outage last week", "2026-05-27"),
        ("outage last month", "2026-05-27"),
        ("outage yesterday", "2026-06-01"),
        ("an outage may happen", "2026-06-02"),
    ],
)
def test_a_date_prefers_what_was_written_then(shelf, query, first):
    for day in ("2025-05-20", "2026-03-14", "2026-05-03", "2026-05-27", "2026-06-01", "2026-06-02"):
        shelf.add("Outage", created=day)
    assert shelf.hits(query)[0].entry.created[:10] == first


@pytest.mark.parametrize("query", ["billing", "deploying", "ledger.py", "nickname", "k7m2p9q4rs"])
def test_fields_are_searched_too(shelf, query):
    fields = {"tags": ["billing"], "applies_when": "you deploy", "aliases": ["nickname", 3]}
    shelf.add("Wanted", id="k7m2p9q4rs", files={"src/ledger.py": "abc"}, **fields)
    assert shelf.find(query) == ["Wanted"]


def test_entries_outside_the_index_are_searched_alike():
    texts = ["# Lint first\nAlways.", "# Test first\nLinting comes later.", "# Lunch"]
    entries = [parse_entry("proposals/2026-06/same.md", text) for text in texts]
    assert [hit.entry for hit in search_among(entries, "lints", limit=5)] == entries[:2]
    assert len(search_among(entries, "lints", limit=1)) == 1
    assert search_among([], "lints", limit=5) == []


def test_searching_imports_nothing_heavy():
    code = "import sys, memkit.search.query; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"ruamel", "numpy", "subprocess", "dataclasses", "hashlib"} & set(loaded)
