"""Precision and recall of duplicate detection on the model-labelled pairs.

python benchmarks/duplicates.py [--misses]
"""

import sys
from collections import Counter
from pathlib import Path

from memkit.model.entry import Entry
from memkit.search.duplicates.compare import compare

DATA = Path(__file__).resolve().parents[1] / "tests" / "search" / "data"


def read_pairs(file):
    """Each label with its two entries."""
    for block in file.read_text("utf-8").strip().split("\n\n")[1:]:
        label, *lines = block.split("\n")
        parts = (line.partition(" |") for line in lines)
        yield label, *(Entry("", {"title": title}, body.strip(), "") for title, _, body in parts)


def verdict(one, other):
    match = compare(one, other)
    return "distinct" if match is None else "contradiction" if match.conflict else "duplicate"


def measure(file):
    counts = Counter((label, verdict(one, other)) for label, one, other in read_pairs(file))
    labelled = Counter(label for label, _ in counts.elements())
    found = Counter(given for _, given in counts.elements())
    return {
        "pairs": counts.total(),
        "precision": counts["duplicate", "duplicate"] / found["duplicate"],
        "recall": counts["duplicate", "duplicate"] / labelled["duplicate"],
        "contradictions merged": counts["contradiction", "duplicate"],
        "contradictions shown": counts["contradiction", "contradiction"]
        / labelled["contradiction"],
        "false alarms": found["contradiction"] - counts["contradiction", "contradiction"],
    }


def main():
    for file in sorted(DATA.glob("pairs*.txt")):
        print(
            file.name, *(f"{name} {value:.3g}" for name, value in measure(file).items()), sep="; "
        )
        for label, one, other in read_pairs(file) if "--misses" in sys.argv else ():
            if (given := verdict(one, other)) != label:
                print(f"  {label} as {given}: {one.title} / {other.title}: {compare(one, other)}")


if __name__ == "__main__":
    main()
