"""Cost by day as stacked bars. Heights are percentages of the chart's."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from memkit.work.costs.report import Charge, Cost, total

_COLOURS = 6
_OTHERS = "all others"


class Segment(NamedTuple):
    series: int
    cost: Cost
    bottom: float
    height: float


class Bar(NamedTuple):
    """One day of the cost chart.

    `costs` has each series, and `segments` only those that have a price to draw.
    """

    day: date
    cost: Cost
    costs: list[Cost]
    segments: list[Segment]


class Chart(NamedTuple):
    """Costs by day.

    `series` are the dearest first. `ticks` and `budget` pair dollars with their height.
    """

    series: list[tuple[str, Cost]]
    bars: list[Bar]
    ticks: list[tuple[float, float]]
    budget: tuple[float, float] | None
    total: Cost


def draw(charges: Sequence[Charge], days: Sequence[date], by: str, budget: float | None) -> Chart:
    """`by` is the field of a charge that colours it: `project` or `model`."""
    groups: dict[str, list[Charge]] = defaultdict(list)
    for charge in charges:
        if str(days[0]) <= charge.day <= str(days[-1]):
            groups[getattr(charge, by)].append(charge)
    ranked = sorted(groups.items(), key=lambda group: (-_sum(group[1]).usd, group[0]))
    if len(ranked) > _COLOURS:
        ranked[_COLOURS - 1 :] = [(_OTHERS, [c for _, own in ranked[_COLOURS - 1 :] for c in own])]
    cells: dict[tuple[str, int], list[Charge]] = defaultdict(list)
    for number, (_, own) in enumerate(ranked):
        for charge in own:
            cells[charge.day, number].append(charge)
    stacks = {day: [_sum(cells[str(day), n]) for n in range(len(ranked))] for day in days}
    ticks = _ticks(max(budget or 0, *(total(stack).usd for stack in stacks.values())))
    scale = 100 / ticks[-1]
    series = [(name, _sum(own)) for name, own in ranked]
    return Chart(
        series,
        [Bar(day, total(stack), stack, _segments(stack, scale)) for day, stack in stacks.items()],
        [(usd, usd * scale) for usd in ticks],
        None if budget is None else (budget, budget * scale),
        total(cost for _, cost in series),
    )


def _sum(charges: Sequence[Charge]) -> Cost:
    return total(charge.cost for charge in charges)


def _segments(stack: Sequence[Cost], scale: float) -> list[Segment]:
    bottoms = accumulate((cost.usd * scale for cost in stack), initial=0.0)
    return [
        Segment(number, cost, bottom, cost.usd * scale)
        for number, (cost, bottom) in enumerate(zip(stack, bottoms, strict=False))
        if cost.usd
    ]


def _ticks(highest: float) -> list[float]:
    """Up to five steps of 1, 2 or 5 times a power of ten, from zero to at least `highest`."""
    highest = max(highest, 0.05)
    power = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= highest)
    return [step * number for number in range(math.ceil(highest / step) + 1)]
