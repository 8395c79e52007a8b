import json
import tracemalloc

import pytest

from memkit.model.errors import NotFound
from memkit.view import View
from memkit.work.costs.report import cost_of, cost_report
from memkit.work.costs.usage import import_costs, read_usage
from memkit.work.session_changes import end_session, start_session
from tests.support.room import make_repository
from tests.support.sync import sync_all
from tests.support.work import append_lines, claude_line, codex_header, codex_total, configure

LATER = "2026-06-02T10:00:00Z"
LATEST = "2026-06-02T11:00:00Z"


@pytest.fixture
def imported(store, home):
    """Adds lines to a transcript, imports the folder, and gives the total."""

    def run(*lines, name="a"):
        append_lines(home / "logs" / f"{name}.jsonl", *lines)
        import_costs(store, home / "logs")
        return cost_report(store, "model").total

    return run


def by(store, what):
    return {line.key: line.cost for line in cost_report(store, what).rows}


def test_lines_with_one_message_id_count_once(imported):
    total = imported(*[claude_line(input=50)] * 3)
    assert (total.input, total.turns) == (50, 1)


def test_the_largest_line_of_a_message_counts_even_in_a_later_import(imported):
    imported(claude_line(output=2), claude_line(output=2))
    assert imported(claude_line(output=340)).output == 340


def test_a_missing_request_id_is_a_key_and_a_missing_message_id_is_not(imported):
    assert imported(*[claude_line(input=5, requestId=None)] * 2).input == 5
    assert imported(*[claude_line(None, input=100)] * 2).input == 205


@pytest.mark.parametrize("order", [1, -1])
def test_a_sidechain_copy_does_not_count(imported, order):
    lines = [claude_line(input=10), claude_line(input=99, requestId="r2", isSidechain=True)]
    assert imported(*lines[::order]).input == 10


def test_a_message_copied_into_a_later_session_stays_with_the_first(store, imported, home):
    copy = claude_line(input=10, sessionId="fork")
    own = claude_line("m2", input=1, sessionId="fork", timestamp=LATER)
    append_lines(home / "logs/a.jsonl", copy, own)
    assert imported(claude_line(input=10), name="b").input == 11
    [ledger] = store.path.glob("costs/*/*")
    rows = map(json.loads, ledger.read_text().splitlines())
    assert {r["source"]: r["input"] for r in rows} == {"claude-code:s1": 10, "claude-code:fork": 1}


def test_one_hour_cache_writes_cost_twice_the_input(store, imported):
    configure(store, prices={"acme-1": {"input": 4}})
    split = {"cache_creation": {"ephemeral_1h_input_tokens": 1_000_000}}
    total = imported(claude_line(model="acme-1", usage=split | {"cache_creation_input_tokens": 7}))
    assert (total.cache_write, total.usd) == (1_000_000, 8)


def test_bundled_prices_are_applied_to_each_request(imported):
    usage = {"cache_read_input_tokens": 50_000, "cache_creation": {"ephemeral_1h_input_tokens": 10}}
    lines = (claude_line(f"m{n}", input=100_000, output=1000, usage=usage) for n in range(3))
    assert imported(*lines).usd == pytest.approx(3 * (0.3 + 0.015 + 0.015 + 0.00006))


def test_fast_mode_costs_more(store, imported):
    lines = [
        claude_line(day, input=1000, model="claude-opus-4-8", usage=usage, timestamp=day)
        for day, usage in (("2026-09-01", {}), ("2026-09-02", {"speed": "fast"}))
    ]
    imported(*lines)
    standard, fast = (cost.usd for cost in by(store, "day").values())
    assert fast > standard > 0


def test_an_advisor_is_priced_as_its_own_model(store, imported):
    configure(store, prices={"small": {"input": 1}, "large": {"input": 10}})
    steps = [
        {"type": "message", "input_tokens": 10},
        {"type": "advisor_message", "model": "large", "input_tokens": 9000},
    ]
    imported(*[claude_line(input=10, model="small", usage={"iterations": steps})] * 2)
    costs = {model: (cost.input, cost.usd) for model, cost in by(store, "model").items()}
    assert costs == {"large": (9000, 0.09), "small": (10, 0.00001)}


def test_an_unknown_model_is_unpriced_until_it_is_given_a_price(store, imported):
    total = imported(claude_line(input=1_000_000, model="acme-9"))
    assert (total.input, total.dollars, total.to_json()["usd"]) == (1_000_000, "unpriced", None)
    configure(store, prices={"acme-9": {"input": 3}})
    assert cost_report(store, "day").total.dollars == "$3.00"
    imported()
    configure(store, prices={"acme-9": {"input": 2}})
    assert imported().dollars == "$2.00"


def test_codex_totals_are_running_totals(imported):
    imported(*codex_header("c1"), codex_total(500), codex_total(500))
    total = imported(codex_total(800))
    assert (total.input, total.turns, total.unpriced) == (800, 2, ())


def test_codex_reasoning_and_cache_are_parts_not_extras(imported):
    total = imported(*codex_header("c1"), codex_total(1000, 200, cached=400, reasoning=80))
    assert (total.input, total.cache_read, total.output) == (600, 400, 200)


def test_a_codex_total_that_starts_again_still_counts(imported):
    assert imported(*codex_header("c1"), *map(codex_total, (100, 300, 100))).input == 400


@pytest.mark.parametrize("replayed_at", [None, LATER, "2026-06-02T10:00:03Z"])
def test_a_codex_fork_adds_only_its_own(imported, home, replayed_at):
    parent = [*codex_header("p"), codex_total(300), codex_total(700), codex_total(705, time=LATEST)]
    append_lines(home / "logs/z.jsonl", *parent)
    replay = [*codex_header("p"), *(codex_total(n, time=replayed_at) for n in (300, 700))]
    fork = [*codex_header("f", LATER, forked_from_id="p"), *replay, codex_total(790, time=LATEST)]
    assert imported(*fork).input == 795


@pytest.mark.parametrize("replay", [[], [codex_total(700, time=LATER)]])
def test_a_codex_fork_whose_parent_is_gone_adds_only_its_own(imported, replay):
    own = codex_total(790, time=LATEST, last=90)
    assert imported(*codex_header("f", LATER, forked_from_id="p"), *replay, own).input == 90


def test_a_half_written_line_counts_next_time(store, imported):
    line = json.dumps(claude_line("m2", input=7)) + "\n"
    assert imported(claude_line(input=1), line[:-20]).input == 1
    assert store.take_notes() == []
    assert imported(line[-20:]).input == 8


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_other_line_ends_count_the_same(store, imported, end):
    lines = (json.dumps(claude_line(f"m{n}", input=n)) + end for n in (1, 2))
    assert imported(*lines).input == 3
    assert store.take_notes() == []


def test_bad_lines_are_skipped_and_said(store, imported):
    bad = ['{"usage": \n', '["usage"]\n', claude_line(input=-1), claude_line(input=1, timestamp=3)]
    synthetic = claude_line("m3", input=9, model="<synthetic>")
    assert imported(*bad, synthetic, claude_line("m2", input=4)).input == 4
    assert "skipped 4 unreadable lines in" in store.take_notes()[0]


def test_importing_twice_or_on_two_machines_counts_once(store, desktop, home):
    path = append_lines(home / "t.jsonl", claude_line(input=10))
    import_costs(store, path)
    assert import_costs(store, path).commit is None
    import_costs(desktop, append_lines(path, claude_line("m2", input=5)))
    sync_all(store, desktop, store)
    assert cost_report(store, "day").total.input == cost_report(desktop, "day").total.input == 15
    assert import_costs(store, path).commit is None


def test_a_lost_tally_or_rewritten_transcript_neither_doubles_nor_shrinks(store, imported, home):
    imported(claude_line(input=10), claude_line("m2", input=5))
    (home / "logs/a.jsonl").unlink()
    assert imported(claude_line("m3", input=1), claude_line(input=10)).input == 16
    (tally,) = store.local.folder.glob("usage*.sqlite")
    tally.write_text("damaged" * 100)
    assert imported().input == 16


def test_the_clients_folders_are_found_and_no_text_is_kept(store, home):
    shop = make_repository(home / "shop")
    append_lines(home / ".claude/projects/x/s1.jsonl", claude_line(input=1, cwd=str(shop)))
    append_lines(home / ".claude/projects/x/s1/subagents/a.jsonl", claude_line("m2", input=2))
    for folder in ("sessions/2026", "archived_sessions"):
        header = codex_header("c1", cwd="C:\\src\\Blog")
        append_lines(home / ".codex" / folder / "r.jsonl", *header, codex_total(40))
    import_costs(store)
    assert {name: c.input for name, c in by(store, "project").items()} == {"shop": 3, "blog": 40}
    assert View(store).projects.named("shop")
    files = (file for file in store.path.rglob("*") if file.is_file())
    assert not any(b"words of the reply" in file.read_bytes() for file in files)
    with pytest.raises(NotFound):
        import_costs(store, "nowhere")


def test_usage_falls_to_the_session_that_was_open_in_its_project(shop, home, clock):
    id_ = start_session(shop, "Without hooks").id
    during = claude_line(input=10, cwd=str(shop.folder))
    end_session(shop)
    clock.advance(hours=1)
    import_costs(shop, append_lines(home / "t.jsonl", during, claude_line("m2", input=5)))
    assert (cost_of(shop, id_).total.input, by(shop, "session")[None].input) == (10, 5)


def test_memory_does_not_grow_with_the_transcript(store, home):
    configure(store, prices={"m": {"input": 1}})
    lines = (claude_line(f"m{n}", input=1, model="m", text="x" * 2000) for n in range(2500))
    path = append_lines(home / "t.jsonl", *lines)
    tracemalloc.start()
    read = read_usage(store, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (read.requests, peak < path.stat().st_size / 5) == (2500, True)


def test_totals_of_real_transcripts_agree_with_ccusage(store, samples):
    folders = sorted(path for path in (samples / "claude-transcripts").iterdir() if path.is_dir())
    for folder in folders:
        if folder.name != "claude-code-log":
            import_costs(store, folder)
    assert cost_report(store, "day").total[:4] == (733, 311, 110, 15_203)
    import_costs(store, samples / "claude-transcripts")
    assert cost_report(store, "day").total[:4] == (733 + 238, 311 + 480, 110, 15_203)
