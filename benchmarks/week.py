"""Whether a week's review of 200 real notes shows the contradictions that are planted among them.

    python -m benchmarks.week DATA [--half tuning] [--words]

DATA is that of `benchmarks.moments`. Each round adds three notes that contradict a real one, two of
them in other words, and three that contradict nothing. A model wrote them, without sight of memkit.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.moments import CASES, file_of
from memkit import Store, import_path, set_setting
from memkit.upkeep.week import this_week
from memkit.view import View

_NOTES = 200


def real_notes(data: Path, half: str) -> list[Path]:
    large = sorted((data / "ai-agents").rglob("*.md"))
    large = [f for f in large if "index" not in f.name.lower() and f.name != "README.md"]
    Random(5).shuffle(large)
    small = [file for name in ("opensa", "clashup") for file in (data / name).rglob("*.md")]
    small = [file for file in small if file.name != "MEMORY.md"]
    return large[:_NOTES] if half == "tuning" else [*small, *large[_NOTES:]][:_NOTES]


def one_round(path: Path, cases: list[dict]) -> Counter:
    with Store.open(path, actor="agent:bench", project="bench") as store:
        planted = {store.add(case["title"], case["body"]).id: case for case in cases}
        concerns = this_week(View(store)).concerns
    counts = Counter(decisions=len(concerns))
    for entry, _, rival in concerns:
        if case := planted.get(entry.id):
            is_right = rival.source and file_of(rival) == f"/{case['old']}"
            counts[case["kind"], "shown"] += 1
            counts[case["kind"], "paired"] += bool(is_right)
    counts["all three"] = counts["plain", "paired"] + counts["reworded", "paired"] == 3
    return counts + Counter(case["kind"] for case in cases)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--half", choices=("tuning", "unseen"), default="unseen")
    parser.add_argument("--words", action="store_true", help="go without meaning")
    given = parser.parse_args()
    cases = list(map(json.loads, (CASES / "planted.jsonl").read_text().splitlines()))
    plain, reworded, harmless = (
        [case for case in cases if (case["half"], case["kind"]) == (given.half, kind)]
        for kind in ("plain", "reworded", "harmless")
    )
    total = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        notes, base = Path(scratch, "notes"), Path(scratch, "base")
        notes.mkdir()
        for file in real_notes(given.data, given.half):
            shutil.copy(file, notes)
        with Store.init(base, actor="human:bench") as store:
            set_setting(store, "search.semantic", not given.words)
        with Store.open(base, actor="agent:bench", project="bench") as store:
            import_path(store, notes)
        for n, first in enumerate(plain):
            copy = shutil.copytree(base, Path(scratch, str(n)))
            total += one_round(copy, [first, *reworded[2 * n :][:2], *harmless[3 * n :][:3]])
    for kind in ("plain", "reworded", "harmless"):
        shown, paired = total[kind, "shown"], total[kind, "paired"]
        print(f"{kind}: of {total[kind]}, {shown} shown, {paired} with the note that was meant")
    print(f"of {len(plain)} rounds, {total['all three']} had all three")
    print(f"{total['decisions'] / len(plain):.1f} decisions a round")


if __name__ == "__main__":
    main()
