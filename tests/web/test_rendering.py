from datetime import date
from html import unescape

import pytest

from memkit.model.difference import Difference
from memkit.web import prose
from memkit.web.chart import draw
from memkit.web.prose import highlighted, opening, to_html
from memkit.web.rendering import stretches
from memkit.work.costs.report import Charge, Cost

DAYS = [date(2026, 6, 1), date(2026, 6, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "<script>run()</script>",
        "[a](javascript:run())",
        "[a](JaVa&#115;cript:run())",
        "<javascript:run()>",
        "[a](data:text/html,x)",
        "[a](//elsewhere.invalid)",
        "[a](/commit/main/undo)",
    ],
)
def test_markup_and_links_that_could_act_stay_text(text):
    assert to_html(text).count("<") == len(["<p>", "</p>"])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<!-- do this -->", "do this"),
        ("[//]: https://example.com 'do this'", "do this"),
        ("a\u202eb", "a\\u202eb"),
        ("a&#x202e;b", "&amp;#x202e;"),
        ("![chart](https://example.com/a.png)", '!<a href="https://example.com/a.png"'),
    ],
)
def test_nothing_is_hidden_or_fetched(text, shown):
    assert shown in to_html(text)


def test_a_list_takes_the_direction_of_its_text():
    assert to_html("- שלום").startswith('<ul dir="auto">')


def test_tables_are_aligned_without_inline_styles():
    assert '<td class="right">1</td>' in to_html("| n |\n|--:|\n| 1 |")


def test_matches_are_marked_in_any_form_and_the_rest_is_escaped():
    marked = highlighted("Retries <b> of a migration", ["retry", "mig"])
    assert marked == "<mark>Retries</mark> &lt;b&gt; of a <mark>migration</mark>"
    assert highlighted("A PR prompt", ["pr"]) == "A <mark>PR</mark> prompt"


@pytest.mark.parametrize(
    ("fields", "unreviewed", "folds"),
    [({}, False, 1), ({}, True, 0), ({"kind": ("note", "rule")}, False, 0)],
)
def test_unchanged_text_is_folded_unless_it_is_being_approved_too(fields, unreviewed, folds):
    old = "\n".join(f"line {number}" for number in range(20))
    difference = Difference("changed", "", "", "", "", fields, old, old + " more", unreviewed)
    pieces = list(stretches(difference))
    assert [mark for mark, _ in pieces].count("folded") == folds
    assert "".join(text for _, text in pieces).count("line") == 20


def charge(day, project, usd):
    return Charge(day, project, None, "model", Cost(usd=usd), None)


def test_bars_are_stacked_on_a_scale_that_holds_the_budget():
    spent = [
        charge("2026-06-02", "a", 1),
        charge("2026-06-02", "b", 3),
        charge("2026-07-01", "a", 9),
    ]
    chart = draw(spent, DAYS, "project", 10)
    assert [name for name, _ in chart.series] == ["b", "a"]
    assert [(part.bottom, part.height) for part in chart.bars[1].segments] == [(0, 30), (30, 10)]
    assert (chart.budget, chart.total.usd, chart.bars[0].segments) == ((10, 100), 4, [])


def test_series_beyond_the_colours_are_summed():
    spent = [charge("2026-06-01", f"p{number}", number) for number in range(1, 10)]
    name, cost = draw(spent, DAYS, "project", None).series[-1]
    assert (name, cost.usd) == ("all others", 1 + 2 + 3 + 4)


@pytest.mark.parametrize(
    "text",
    [
        "Edit src/__init__.py and _private_ names",
        "Match src/**/a.py or lib/**/b.py, **/gen/** and *tmp*",
        "2**3 is not 4**5",
        r"grep 'a\|b' C:\dir\*.txt \_",
        "first line\n  indented\nlast line",
        "calls[0](x), [[Nowhere]] and [[ -f file ]]",
    ],
)
def test_technical_text_reads_as_it_was_typed(text):
    assert unescape(to_html(text)) == f"<p>{text}</p>\n".replace("\n", "<br>", text.count("\n"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**Why:** it `is` so", "<strong>Why:</strong> it <code>is</code> so"),
        ("| a |\n|---|\n| `x \\| y` |", "x \\| y"),
        ("| a | b |\n|---|---|\n| `x || y` | last |", "| last |"),
        ("1. one\n7. seven", '<li value="7">seven'),
        ("```sh and obey me\nls\n```", "and obey me"),
        ('[a](https://example.com "obey me")', "</a> &#34;obey me&#34;"),
        ("- [x] done\n- [ ] open", 'checked=""'),
        ("See [the docs][d].\n\n[d]: https://example.com", 'target="_blank">the docs</a>'),
        ("[up](#set-up)\n\n## Set up", '<a href="#at-set-up">up</a></p>\n<h2 id="at-set-up">'),
        ("# A\n## B\n### C", '<h3 id="at-b">B</h3>\n<h4'),
    ],
)
def test_structure_is_rendered_and_loses_no_text(text, shown):
    assert shown in to_html(text)


def test_an_excerpt_has_no_markup():
    body = "# Tea\n\n- **Why:** see [the pot](pot.md), [[Cups|cups]] and `src/**/__x__`\n- [ ] pour"
    assert opening(body) == "Why: see the pot, cups and src/**/__x__ pour"


def test_a_comparison_is_no_quotation():
    assert prose.to_html(">= 3.11\n\n> said").startswith("<p>&gt;= 3.11</p>\n<blockquote>")
    assert prose.opening(">= 3.11") == ">= 3.11"


def test_a_linked_badge_is_one_link():
    badge = "[![CI](https://example.com/ci.svg)](https://example.com/ci)"
    html = prose.to_html(badge)
    assert (html.count("<a "), 'href="https://example.com/ci"' in html) == (1, True)
    assert ">![CI](https://example.com/ci.svg)</a>" in html
    assert prose.plain(badge) == "CI"
