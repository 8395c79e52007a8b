"""Usage from every client, at every tier, and in the person's own days."""

import gzip
import json
import sqlite3
import time
from contextlib import closing

import pytest

from memkit.model.files.ledger import Tokens
from memkit.model.transcript import Command, Prompt, Request
from memkit.transcripts.reading import Position, Transcript
from memkit.view import View
from memkit.work.costs.add import add_cost
from memkit.work.costs.budgets import budgets
from memkit.work.costs.days import days_since
from memkit.work.costs.prices import price_request
from memkit.work.costs.report import cost_of, cost_report
from memkit.work.costs.usage import import_costs, read_usage
from memkit.work.ledger import ledger_rows, put_rows
from tests.support.sync import sync_all
from tests.support.transcripts import CLIENTS, Ran, write_transcript
from tests.support.work import append_lines, claude_line, codex_header, configure, turn

MAIN, HELPER, OTHER = (f"{digit * 8}-0000-0000-0000-{digit * 12}" for digit in "123")
EVENING, MORNING = "2026-05-20T02:00:00Z", "2026-05-20T15:00:00Z"  # In Denver.
NOW = "2026-06-02T09:00:00Z"


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    move_to("UTC")


def imported(store, path, *lines):
    import_costs(store, append_lines(path, *lines))
    return cost_report(store, "model").total


def by_day(store, **options):
    return {row.key: row.cost.input for row in cost_report(store, "day", **options).rows}


def cost_state(input, usd, session="s1", model="acme-9"):
    used = {model: {"inputTokens": input, "costUSD": usd}}
    return {"type": "cost-state", "sessionId": session, "startTime": 1.7e12, "modelUsage": used}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_hook_counts_a_session_with_its_subagent_and_no_other(name, shop, home, open_store):
    store = open_store(folder=shop.folder, actor=f"agent:{name}", client_session=f"{name}:{MAIN}")
    session = turn(store, "Count the stock")
    where = {"folder": shop.folder, "start": session.started}
    path = write_transcript(home, name, MAIN, "Count", Ran("ls"), Ran("pwd"), **where)
    write_transcript(home, name, HELPER, "Help", Ran("ls"), parent=MAIN, **where)
    write_transcript(home, name, OTHER, Ran("ls"), folder="/src/blog")
    read_usage(store, None if name in ("opencode", "copilot") else path)
    assert cost_of(store, session.id).total[:6] == (3000, 150, 600, 0, 3, 0.0075)
    assert cost_report(store, "day").total.turns == 3
    import_costs(shop)
    projects = {row.key: row.cost.turns for row in cost_report(shop, "project").rows}
    assert projects == {"shop": 3, "blog": 1}
    assert import_costs(shop).commit is None


def test_a_whole_chat_of_an_older_gemini_counts(store, home):
    path = write_transcript(home, "gemini", MAIN, Ran("ls"))
    header, *messages = map(json.loads, path.read_text().splitlines())
    path.rename(path.with_suffix(".json")).write_text(json.dumps(header | {"messages": messages}))
    import_costs(store)
    assert cost_report(store, "day").total[:5] == (1000, 50, 200, 0, 1)


def test_copilots_total_counts_what_it_did_not_log(store, home):
    path = write_transcript(home, "copilot", MAIN, Ran("ls"))
    usage = {"inputTokens": 3600, "cacheReadTokens": 600, "outputTokens": 150}
    metrics = {"gpt-4.1": {"usage": usage, "requests": {"count": 3}}}
    data = {"sessionStartTime": 1.7e12, "modelMetrics": metrics}
    end = {"type": "session.shutdown", "timestamp": NOW, "data": data}
    assert imported(store, path, end, end)[:5] == (3000, 150, 600, 0, 3)


def test_the_clients_dollars_price_an_unknown_model_and_cover_compaction(store, home):
    path = home / "s1.jsonl"
    assert imported(store, path, claude_line(input=800, model="acme-9")).dollars == "unpriced"
    total = imported(store, path, cost_state(1000, 2.0, model="acme-9[1m]"))
    assert (total.input, total.dollars) == (1000, "$2.00")
    running = claude_line("m2", input=500, model="acme-9", sessionId="s2")
    assert imported(store, home / "s2.jsonl", running).dollars == "$3.00"
    assert imported(store, home / "s2.jsonl", cost_state(1500, 3.0, "s2")).input == 1500


def test_a_total_under_another_name_of_the_model_is_not_added(store, home):
    lines = claude_line(input=800, model="acme-9"), cost_state(800, 2.0, model="eu.acme-9-v1")
    assert imported(store, home / "s1.jsonl", *lines).input == 800


def test_the_next_hook_finds_a_total_that_was_written_after_the_last_one(store, home):
    first = append_lines(home / "s1.jsonl", claude_line(input=800, model="acme-9"))
    read_usage(store, first)
    append_lines(first, cost_state(800, 2.0))
    read_usage(store, append_lines(home / "s2.jsonl", {"type": "mode"}))
    assert cost_report(store, "day").total.dollars == "$2.00"


@pytest.mark.parametrize(
    ("model", "tier", "usd"),
    [
        ("claude-opus-4-6", "standard", 0.75),
        ("claude-opus-4-6", "fast", 4.5),
        ("claude-opus-4-8", "fast", 1.5),
        ("claude-haiku-4-5", "fast", None),
        ("gpt-5", "priority", 0.45),
        ("gpt-5", "flex", 0.1125),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", None, 0.495),
        ("arn:aws:bedrock:::inference-profile/global.anthropic.claude-opus-4-6-v1", None, 0.75),
        ("claude-sonnet-4-5@20250929", None, 0.45),
        ("anthropic/claude-sonnet-4.5", None, 0.45),
        ("azure/gpt-5", None, 0.225),
        ("models/gemini-2.5-pro", None, 0.225),
        ("acme/acme-9", None, None),
    ],
)
def test_tiers_and_other_spellings_are_priced(model, tier, usd):
    assert price_request({}, model, Tokens(100_000, 10_000), NOW, tier) == pytest.approx(usd)


def test_codexs_tier_and_cache_writes_count(store, home):
    configure(store, prices={"gpt-5": {"input": 1}})
    usage = {"input_tokens": 1000, "cached_input_tokens": 400, "cache_write_input_tokens": 200}
    events = [
        {"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}},
        {"type": "token_count", "info": {"total_token_usage": usage, "model": "gpt-5"}},
    ]
    lines = ({"timestamp": NOW, "type": "event_msg", "payload": event} for event in events)
    total = imported(store, home / "r.jsonl", *codex_header("c1"), *lines)
    assert total[:4] == (400, 0, 400, 200)
    assert total.usd == pytest.approx(2 * (400 + 40 + 250) / 1e6)


def raw_zstd(data):
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


@pytest.mark.parametrize(("suffix", "compress"), [(".zst", raw_zstd), (".gz", gzip.compress)])
def test_a_transcript_counts_once_before_and_after_it_is_compressed(store, home, suffix, compress):
    path = write_transcript(home, "codex", MAIN, Ran("ls"), Ran("ls"))
    data = path.read_bytes()
    path.write_bytes(b"".join(data.splitlines(keepends=True)[:3]))
    import_costs(store)
    path.rename(f"{path}{suffix}").write_bytes(compress(data))
    import_costs(store)
    assert cost_report(store, "day").total.turns == 2


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jsonl.zst", b"not zstd", "compression is damaged"),
        ("a.jsonl.gz", gzip.compress(b"{}\n" * 99)[:-9], "compression is damaged"),
        ("a.jsonl", '{"usage": 1}\n'.encode("utf-16"), "UTF-16"),
        ("opencode.db", b"not a database" * 99, "not a database"),
    ],
    ids=["zstd", "cut short", "utf-16", "database"],
)
def test_a_transcript_that_cannot_be_read_is_named_with_the_cause(store, home, name, data, cause):
    append_lines(home / "logs/b.jsonl", claude_line(input=4))
    (home / "logs" / name).write_bytes(data)
    import_costs(store, home / "logs")
    [note] = store.take_notes()
    assert name in note
    assert cause in note
    assert cost_report(store, "day").total.input == 4


def test_mixed_line_ends_and_a_byte_order_mark_change_nothing(store, home):
    lines = [json.dumps(claude_line(f"m{n}", input=n)) for n in (1, 2, 4)]
    (home / "a.jsonl").write_bytes("\ufeff{}\r{}\r\r\n{}\n".format(*lines).encode())
    assert imported(store, home / "a.jsonl").input == 7
    assert store.take_notes() == []


def test_days_are_the_readers_and_two_zones_count_a_row_once(store, desktop, home, zone):
    lines = claude_line(input=1, timestamp=EVENING), claude_line("m2", input=2, timestamp=MORNING)
    zone("MST7MDT,M3.2.0,M11.1.0")
    imported(store, home / "a.jsonl", *lines)
    zone("JST-9")
    import_costs(desktop, home / "a.jsonl")
    sync_all(store, desktop, store)
    assert by_day(store) == {"2026-05-20": 1, "2026-05-21": 2}
    assert by_day(store, since="2026-05-21") == {"2026-05-21": 2}
    zone("MST7MDT,M3.2.0,M11.1.0")
    assert by_day(desktop) == {"2026-05-19": 1, "2026-05-20": 2}


@pytest.mark.parametrize("times", [None, {"02:00": [9, 0, 0, 0, 1, 0]}, {"25:00": []}, "soon"])
def test_a_row_without_sound_times_stays_on_its_day_until_it_is_read(store, home, zone, times):
    zone("MST7")
    row = {"source": "claude-code:s1", "day": EVENING[:10], "model": "acme-9", "input": 5}
    with store.transaction("cost", "As the first release wrote it") as tx:
        put_rows(tx, [row | {"turns": 1} | ({"times": times} if times else {})])
    assert by_day(store) == {"2026-05-20": 5}
    if not times:
        imported(store, home / "a.jsonl", claude_line(input=5, model="acme-9", timestamp=EVENING))
        assert by_day(store) == {"2026-05-19": 5}
        assert len(ledger_rows(View(store))) == 1


def test_a_days_budget_and_a_span_follow_the_zone(store, zone, monkeypatch):
    zone("MST7")
    configure(store, budgets__day=1, budgets__month=9)
    for moment, usd in (("2026-07-01T06:00:00Z", 2), ("2026-06-30T20:00:00Z", 3)):
        monkeypatch.setenv("MEMKIT_NOW", moment)
        add_cost(store, usd=usd)
    assert [(b.key, b.spent.usd) for b in budgets(store)] == [("2026-06-30", 5), ("2026-06", 5)]
    assert [day.day for day in days_since("3d")] == [28, 29, 30]


def events_of(path):
    """What a transcript tells, and the warnings."""
    notes = []
    usage, actions = (
        Transcript(path, Position(), lambda _, text: notes.append(text)) for _ in "12"
    )
    return [*usage.usage(), *actions.actions()], notes


def replace_in(path, old, new):
    if path.suffix != ".db":
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return
    with closing(sqlite3.connect(path)) as db, db:
        query = "UPDATE message SET data = replace(data, ?1, ?2) WHERE instr(data, ?1)"
        assert db.execute(query, (old, new)).rowcount


@pytest.mark.parametrize(
    ("name", "key", "word"),
    [
        ("claude-code", "type", "user"),
        ("copilot", "toolName", "bash"),
        ("opencode", "role", "user"),
        ("opencode", "role", "assistant"),
    ],
)
def test_a_keyword_in_other_letters_means_the_same(home, name, key, word):
    path = write_transcript(home, name, MAIN, "Count", Ran("ls"))
    clean = events_of(path)
    assert {Request, Prompt, Command} <= set(map(type, clean[0]))
    replace_in(path, f'"{key}": "{word}"', f'"{key}": " {word.title()}."')
    assert events_of(path) == clean


def test_a_time_in_seconds_is_reported_and_not_dated_1970(home):
    path = write_transcript(home, "opencode", MAIN, Ran("ls"))
    replace_in(path, "000}", "}")
    events, notes = events_of(path)
    assert [event.time[:4] for event in events] == ["2026"]
    assert notes == [f"skipped 1 unreadable line in {path}"]
