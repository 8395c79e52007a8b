"""How long memkit's operations take, and how much memory, beside other tools that are installed.

    python -m benchmarks.speed --stores 10000 history --rows search add

Each time is a median, and is given as a ratio to F, the median time of
`python -c "import click, json, sqlite3"`, which is run in turns with it.
The exit status is 1 if a row is over its limit or could not be measured.
"""

import argparse
import os
import platform
import shutil
import sqlite3
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.checks import CHECK_PEER_ROWS, CHECK_ROWS
from benchmarks.peers import PEER_ROWS
from benchmarks.rows import OPTIONAL_ROWS, ROWS, Row
from benchmarks.sites import Shape, Site, site_in
from benchmarks.timing import Failed, Timing, floor, timed

_NAMED_SHAPES = {
    "history": Shape(10_000, 20_000),
    "approvers": Shape(10_000, approvers=True),
    "teams": Shape(10_000, teams=True),
    "inbox": Shape(1000, proposals=250),
}
_FLOORS_AROUND = 3
_PATIENCE_SECONDS = 25
_SLOW_SECONDS = 5
_LINE = "{:<22}{:>5}{:>11}{:>7}{:>10}{:>7}{:>6}{:>7}  {}"


def measure(row: Row, site: Site, runs: int) -> tuple[list[Timing], float]:
    """A row's runs, and F. A slow row gets fewer, and its first is not spent on warming up."""
    site.warm_cache()
    floors = [floor() for _ in range(_FLOORS_AROUND)]
    first = row.run(site)
    deadline = time.monotonic() + _PATIENCE_SECONDS - first.seconds
    timings = [first] if first.seconds > _SLOW_SECONDS else []
    while not timings or (len(timings) < runs and time.monotonic() < deadline):
        floors.append(floor())
        timings.append(row.run(site))
    floors += [floor() for _ in range(_FLOORS_AROUND)]
    return timings, median(floors)


def report(row: Row, site: Site, runs: int) -> bool:
    """Print a row, and say whether it holds."""
    if not shutil.which(row.program):
        print(f"{row.name:<22}{row.program} is not installed")
        return row.program != "memkit"
    try:
        timings, unit = measure(row, site, runs)
    except Failed as error:
        print(f"{row.name:<22}FAILED: {error}", flush=True)
        return False
    seconds = median(one.seconds for one in timings)
    peak = max(one.megabytes or 0 for one in timings)
    size = sum(site.shape.entries > entries for entries in (10_000, 100_000))
    limit, most = (next(iter(bounds[size:]), None) for bounds in (row.limits, row.megabytes))
    limit = row.limit_with_teams if site.shape.teams else limit
    over = [
        name
        for name, value, bound in (("time", seconds / unit, limit), ("memory", peak, most))
        if bound and value > bound
    ]
    verdict = f"OVER in {' and '.join(over)}" if over else "holds" if limit else ""
    times = f"{seconds * 1000:,.1f}", f"{unit * 1000:.1f}", f"{seconds / unit:,.2f}", limit or ""
    memory = round(peak) or "", most or ""
    print(_LINE.format(row.name, len(timings), *times, *memory, verdict).rstrip(), flush=True)
    return not over


def shape_named(name: str) -> Shape:
    if name not in _NAMED_SHAPES and not (name.isdecimal() and int(name)):
        raise argparse.ArgumentTypeError(f"give a number of entries, or {', '.join(_NAMED_SHAPES)}")
    return _NAMED_SHAPES.get(name) or Shape(int(name))


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [row.name for row in (*ROWS, *CHECK_ROWS, *CHECK_PEER_ROWS, *PEER_ROWS)]
    optional = [row.name for row in OPTIONAL_ROWS]
    parser.add_argument(
        "--stores",
        nargs="+",
        type=shape_named,
        default=[Shape(1000), Shape(10_000), Shape(100_000), *_NAMED_SHAPES.values()],
        metavar="STORE",
        help="numbers of entries, history, approvers, teams or inbox (1000 10000 100000 and those)",
    )
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=names + optional,
        default=names,
        metavar="ROW",
        help=f"{', '.join(names)}; and only if named: {', '.join(optional)}",
    )
    parser.add_argument("--runs", type=int, default=21, help="at most so many of each row (21)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build and reuse stores here")
    options = parser.parse_args(arguments)
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    return options


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    git = " ".join(timed(["git", "--version"]).output.split()[:3:2])
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores; "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {git}"
    )
    held = True
    for shape in options.stores:
        rows = [*ROWS, *OPTIONAL_ROWS, *CHECK_ROWS, *CHECK_PEER_ROWS]
        rows += () if any(shape[1:]) else PEER_ROWS
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            site_in(options.keep or Path(scratch), shape) as site,
        ):
            print(f"\n{shape} (load {os.getloadavg()[0]:.1f})")
            print(_LINE.format("", "runs", "ms", "F, ms", "ratio", "limit", "MB", "limit", ""))
            for row in rows:
                if row.name in options.rows and row.for_store(shape):
                    held &= report(row, site, options.runs)
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
