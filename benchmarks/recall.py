"""Recall@5 of memkit's search, through the library, on two public data sets.

    python -m benchmarks.recall DATA

DATA is a folder with `locomo/*.json` and `devmembench/{sessions,questions}.json`. Recall@5 is the
share of a question's evidence entries among the first five hits, averaged over the questions.
The exit status is 1 if a row falls short of its limit or could not be measured.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.recall_data import TITLE, Task, devmembench, locomo
from memkit import Store


class Unavailable(Exception):
    """Search fell back to words, so a figure would not be that of semantic search."""


def fill(store: Store, task: Task) -> dict[str, str]:
    """Import a task's entries, and return the data set's key for each id."""
    keys = {}
    with store.transaction("import", "Import") as tx:
        for key, project, created, body in task.items:
            fields = {"title": TITLE, "project": project, "created": created, "updated": created}
            keys[tx.create(fields, body).id] = key
    return keys


def recall(store: Store, task: Task, keys: dict[str, str], *, semantic: bool) -> float:
    shares = []
    for text, project, evidence in task.questions:
        hits = store.search(text, project=project, limit=5, semantic=semantic)
        for note in store.take_notes():
            if note.startswith("searched by words alone"):
                raise Unavailable(note)
        shares.append(len(evidence & {keys[hit.entry.id] for hit in hits}) / len(evidence))
    return fmean(shares)


def report(name: str, task: Task, limits: dict[str, float]) -> bool:
    """Print a task's rows, and say whether all met their limits."""
    remember = True
    with tempfile.TemporaryDirectory() as folder, Store.init(folder, actor="human:bench") as store:
        keys = fill(store, task)
        for mode, limit in limits.items():
            row = f"{name + ', ' + mode:<24}{len(task.items):>8}{len(task.questions):>11}{limit:>7}"
            try:
                value = recall(store, task, keys, semantic=mode == "semantic")
            except Unavailable as error:
                print(f"{row}  not measured: {error}")
                remember = False
                continue
            print(f"{row}{value:>10.3f}{'' if value >= limit else '  below the limit'}", flush=True)
            remember &= value >= limit
    return remember


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--text-only", action="store_true", help="leave out the semantic rows")
    options = parser.parse_args(arguments)
    conversations = sorted(options.data.glob("locomo/*.json"))
    if not conversations or not (options.data / "devmembench").is_dir():
        parser.error(f"{options.data} needs locomo/*.json and devmembench/")
    print(f"{'':<24}{'entries':>8}{'questions':>11}{'limit':>7}{'recall@5':>10}")
    remember = [
        report(name, task, {"text": text} | ({} if options.text_only else {"semantic": semantic}))
        for name, task, text, semantic in (
            ("Sessions", locomo(conversations, turns=False), 0.86, 0.885),
            ("Turns", locomo(conversations, turns=True), 0.55, 0.6),
            ("DevMemBench", devmembench(options.data / "devmembench"), 0.91, 0.91),
        )
    ]
    return 0 if all(remember) else 1


if __name__ == "__main__":
    sys.exit(main())
