"""Dates as people spell them. Nothing is guessed."""

import pytest

from memkit import InvalidInput
from memkit.model.times import parse_time, stamp


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("2026/06/02", "2026-06-02T00:00:00Z"),
        ("2026:06:02 09:14:07", "2026-06-02T09:14:07Z"),
        ("2026/6/2 9:14", "2026-06-02T09:14:00Z"),
        ("Tues 2nd June 2026, 2:30 pm", "2026-06-02T14:30:00Z"),
        ("Febr 3, 2026 at 14:30 PM", "2026-02-03T14:30:00Z"),
        ("13/04/2026", "2026-04-13T00:00:00Z"),
        ("04/13/2026", "2026-04-13T00:00:00Z"),
        ("04.04.2026", "2026-04-04T00:00:00Z"),
        ("[[2026-06-02]]", "2026-06-02T00:00:00Z"),
        ("2026年6月2日", "2026-06-02T00:00:00Z"),
        ("Tue, 02 Jun 2026 09:14:07 -0500", "2026-06-02T14:14:07Z"),
        ("Tue Jun 02 2026 09:14:07 GMT+0200", "2026-06-02T07:14:07Z"),
    ],
)
def test_a_spelled_date_is_read(text, time):
    assert stamp(parse_time(text)) == time


@pytest.mark.parametrize("text", ["03/04/2026", "3.4.2026 10:00"])
def test_an_unclear_order_is_refused(text):
    with pytest.raises(InvalidInput, match="ambiguous"):
        parse_time(text)


@pytest.mark.parametrize(
    "text",
    ["", "monday", "12", "June 2026", "2 June", "2 June 26", "31 Feb 2026", "2 June 2026 9:00 CST"],
)
def test_no_missing_part_is_filled_in(text):
    with pytest.raises(InvalidInput, match="is not a date"):
        parse_time(text)
