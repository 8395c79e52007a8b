import json

import pytest

from memkit.model.errors import InvalidInput, NotFound, SecretFound
from memkit.work.costs.add import add_cost
from memkit.work.costs.budgets import OverBudget, check_budgets
from memkit.work.costs.report import cost_of, cost_report
from memkit.work.session_changes import end_session, start_session
from tests.support.room import commit_files
from tests.support.secrets import fake_token
from tests.support.sync import sync_all
from tests.support.work import SONNET, configure, subjects


def test_a_sum_is_not_priced_as_one_long_request(store):
    assert add_cost(store, model=SONNET, input=2_000_000, output=100_000)[1].usd == 7.5


def test_a_small_or_partly_unpriced_cost_never_shows_as_free(store):
    assert add_cost(store, model=SONNET, input=100)[1].dollars == "$0.0003"
    assert add_cost(store, turns=3)[1].dollars == "unpriced"
    assert add_cost(store, usd=0)[1].dollars == "$0.00"
    assert cost_report(store, "day").total.dollars == "$0.0003 + unpriced"


@pytest.mark.parametrize("given", [{}, {"input": -1}, {"usd": float("nan")}, {"usd": -2}])
def test_bad_figures_are_refused(store, given):
    with pytest.raises(InvalidInput):
        add_cost(store, **given)
    assert subjects(store) == []


def test_a_note_is_screened_and_a_named_session_must_exist(store, open_store):
    with pytest.raises(SecretFound):
        add_cost(store, usd=1, note=fake_token())
    with pytest.raises(NotFound):
        add_cost(open_store(session="typo"), usd=1)


def test_reports_group_the_same_total_in_every_way(store, open_store, clock):
    blog = open_store(project="blog")
    first = start_session(blog, "First", job="theme").id
    add_cost(blog, usd=1, model="a", note="draft")
    end_session(blog)
    clock.advance(days=30)
    second = start_session(blog, "Second", job="theme").id
    add_cost(blog, usd=2, model="b")
    end_session(blog)
    add_cost(store, usd=4, model="b")

    def grouped(report):
        return [(line.key, line.cost.usd) for line in report.rows]

    assert grouped(cost_report(store, "day")) == [("2026-06-02", 1), ("2026-07-02", 6)]
    assert grouped(cost_report(store, "month", since="7d")) == [("2026-07", 6)]
    assert grouped(cost_report(store, "project")) == [("global", 4), ("blog", 3)]
    assert grouped(cost_report(store, "job")) == [(None, 4), ("theme", 3)]
    assert grouped(cost_report(store, "model")) == [("b", 6), ("a", 1)]
    assert grouped(cost_report(blog, "session")) == [(second, 2), (first, 1)]
    assert grouped(cost_of(store, "theme")) == [(second, 2), (first, 1)]
    assert grouped(cost_of(blog)) == [("b", 2)]
    assert cost_of(store, first).notes == ("2026-06-02, $1.00: draft",)


def test_each_clone_has_its_own_file_for_a_month(store, desktop):
    for clone in (store, desktop, store):
        add_cost(clone, usd=1)
    sync_all(store, desktop, store)
    assert len(list(store.path.glob("costs/2026-06/*.jsonl"))) == 2
    assert cost_report(store, "month").total.usd == 3


def test_a_broken_ledger_file_is_reported_and_stops_nothing(store):
    commit_files(store.path, {"costs/2026-06/other.jsonl": "{broken\n"})
    add_cost(store, usd=1)
    assert cost_report(store, "day").total.usd == 1
    assert any("not counted: costs/2026-06/other.jsonl:1" in n for n in store.take_notes())


@pytest.mark.parametrize(("scope", "span"), [("session", 0), ("day", 1), ("month", 30)])
def test_a_budget_warns_once_and_then_fails_the_check(store, clock, scope, span):
    configure(store, **{f"budgets__{scope}": 0.3})
    for _ in range(2):
        start_session(store, "Spending")
        add_cost(store, usd=0.1)
        add_cost(store, usd=0.2)
        assert (store.take_notes(), check_budgets(store)[0].is_exceeded) == ([], False)
        add_cost(store, usd=1)
        [warning] = store.take_notes()
        assert warning.endswith("has cost $1.30, over its budget of $0.30")
        add_cost(store, usd=1)
        assert store.take_notes() == []
        with pytest.raises(OverBudget):
            check_budgets(store)
        end_session(store)
        clock.advance(days=span, minutes=1)


@pytest.mark.parametrize("priced", [0, 0.1])
def test_unpriced_usage_fails_the_check_until_it_has_a_price(store, priced):
    configure(store, budgets__day=1)
    start_session(store, "Spending")
    add_cost(store, usd=priced, input=1)
    add_cost(store, model="acme-9", input=900_000_000)
    doubt = r"may be over its budget of \$1.00: no price is known for acme-9"
    assert sum("may be over" in note for note in store.take_notes()) == 1
    with pytest.raises(OverBudget, match=doubt):
        check_budgets(store)
    configure(store, prices={"acme-9": {"input": 0, "output": 0}})
    assert "within its budget" in str(check_budgets(store)[0])
    add_cost(store, usd=2)
    assert "has cost" in store.take_notes()[-1]


@pytest.mark.parametrize("odd", [{}, {"usd": "much"}, {"usd": -1}, {"usd": None, "input": -5}])
def test_a_share_that_was_mangled_by_hand_is_not_believed(store, odd):
    counts = {"input": 1, "output": 0, "cache_read": 0, "cache_write": 0, "turns": 0}
    row = {"source": "s", "day": "2026-06-01", "model": "m", "usd": None, **counts}
    row["shares"] = {"other": counts | odd}
    commit_files(store.path, {"costs/2026-06/abcdef.jsonl": json.dumps(row) + "\n"})
    assert [(row.key, row.cost.input) for row in cost_report(store, "session").rows] == [(None, 1)]
