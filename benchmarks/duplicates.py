"""What `consolidate` merges and shows, of the model-labelled pairs.

python benchmarks/duplicates.py [--misses]
"""

import sys
from collections import Counter
from pathlib import Path

from memkit.model.entry import Entry
from memkit.search.duplicates.compare import sameness_key
from memkit.search.duplicates.groups import pairs_on_one_subject

DATA = Path(__file__).resolve().parents[1] / "tests" / "search" / "data"
LABELS = ("duplicate", "contradiction", "distinct")


def read_pairs(file):
    """Each label with its two entries."""
    for block in file.read_text("utf-8").strip().split("\n\n")[1:]:
        label, *lines = block.split("\n")
        parts = (line.partition(" |") for line in lines)
        yield label, *(Entry("", {"title": title}, body.strip(), "") for title, _, body in parts)


def outcomes(file):
    """Each pair with `merged`, `shown` or `silent`, when all of the file are one project."""
    pairs = list(read_pairs(file))
    number = {id(entry): n for n, (_, *two) in enumerate(pairs) for entry in two}
    entries = [entry for _, *two in pairs for entry in two]
    found = pairs_on_one_subject(entries, lambda a, b: number[id(a)] == number[id(b)])
    shown = {number[id(pair.one)] for pair in found}
    for n, (label, one, other) in enumerate(pairs):
        is_merged = sameness_key(one) == sameness_key(other)
        yield label, "merged" if is_merged else "shown" if n in shown else "silent", one, other


def measure(file):
    return Counter((label, outcome) for label, outcome, *_ in outcomes(file))


def main():
    for file in sorted(DATA.glob("pairs*.txt")):
        counts = measure(file)
        print(file.name)
        for label in LABELS:
            figures = (f"{counts[label, way]} {way}" for way in ("merged", "shown", "silent"))
            print(f"  {label}: {', '.join(figures)}")
        for label, outcome, one, other in outcomes(file) if "--misses" in sys.argv else ():
            if (outcome == "silent") != (label == "distinct"):
                print(f"    {label}, {outcome}: {one.title} / {other.title}")


if __name__ == "__main__":
    main()
