"""How often a prompt or a command brings the right note, and how often it brings one needlessly.

    python -m benchmarks.moments DATA [--half tuning] [--semantic] [--keep FOLDER]

DATA has a folder of real notes for each set, and PrecisionMemBench's fixtures:

    ai-agents           rjmurillo/ai-agents at 70241a0, .serena/memories
    opensa              AlexSergey/opensa at 578c348, .claude/memory
    clashup             AdielMag/ClashUp at 67f4ddd, .claude/memory
    precisionmembench   tenurehq/precisionmembench at aed5c2b, fixtures

The cases in benchmarks/cases were written and labelled by a model that had not seen memkit. Tune on
the half `tuning` only. The exit status is 1 if a limit is missed.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from memkit import Store, import_path, recall_for, set_setting

CASES = Path(__file__).parent / "cases"
MOST_NEEDLESS = 0.15


def store_at(folder: Path, semantic: bool) -> Store:
    Store.init(folder, actor="human:bench").close()
    store = Store.open(folder, actor="human:bench", project="bench")
    set_setting(store, "search.semantic", semantic)
    if semantic:
        store.search("model", semantic=True)
        assert not any("words alone" in note for note in store.take_notes()), "there is no model"
    return store


def measure_set(store: Store, cases: list[dict]) -> Counter:
    counts = Counter()
    for case in cases:
        moment = "prompt" if "prompt" in case else "command"
        told = recall_for(store, **{moment: case[moment]}).entries
        # An import names a file from the folder in which it found its format.
        files = ["/" + entry.source["record"].partition("#")[0] for entry in told]
        is_found = any(f"/{note}".endswith(file) for note in case["notes"] for file in files)
        kind = "found" if case["notes"] else "needless"
        counts[moment, kind, "of"] += 1
        counts[moment, kind] += is_found if case["notes"] else bool(told)
    return counts


def row(name: str, counts: Counter) -> str:
    keys = [(moment, kind) for moment in ("prompt", "command") for kind in ("found", "needless")]
    cells = (f"{counts[k]}/{counts[*k, 'of']} {counts[k] / counts[*k, 'of']:.0%}" for k in keys)
    return f"{name:<12}" + "".join(f"{cell:>18}" for cell in cells)


def precisionmembench(fixtures: Path, folder: Path, semantic: bool) -> str:
    """A case passes if exactly the expected beliefs come up. Pinned ones do not count."""
    beliefs = json.loads((fixtures / "beliefs.seed.json").read_text())
    cases = json.loads((fixtures / "retrieval.cases.json").read_text())
    for session in json.loads((fixtures / "session-retrieval.cases.json").read_text()):
        cases += [turn | {"query": turn["userMessage"]} for turn in session["turns"]]
    pinned = {belief["_id"] for belief in beliefs if belief["pinned"]}
    passed = right = told_in_all = wanted_in_all = 0
    for case in cases:
        user, scopes = case.get("userId", "test-user"), {*case["scope"], "user:universal"}
        name = "-".join([user, *sorted(scopes)]).replace(":", "-")
        with store_at(folder / name, semantic) as store:
            known = {entry.fields["belief"] for entry in store.list()}
            for belief in beliefs:
                is_live = not (belief["superseded_by"] or belief["type"] == "open_question")
                is_here = belief["user_id"] == user and scopes.intersection(belief["scope"])
                if is_live and is_here and belief["_id"] not in known:
                    title, fields = belief["canonical_name"], {"belief": belief["_id"]}
                    store.add(title, belief["content"], tags=belief["aliases"], fields=fields)
            found = recall_for(store, prompt=case["query"]).entries
        told = {entry.fields["belief"] for entry in found} - pinned
        expected = case["expect"].get("relevantBeliefs", {})
        wanted = set(expected.get("shouldOnlyInclude", expected.get("mustInclude", ()))) - pinned
        is_exact = told == wanted if "shouldOnlyInclude" in expected else wanted <= told
        passed += is_exact and told.isdisjoint(expected.get("mustExclude", ()))
        right += len(told & wanted)
        told_in_all += len(told)
        wanted_in_all += len(wanted)
    return (
        f"PrecisionMemBench: {passed} of {len(cases)} cases, "
        f"precision {right / told_in_all:.2f}, recall {right / wanted_in_all:.2f}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--half", choices=("tuning", "unseen"), default="unseen")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--keep", type=Path, help="keep the stores here, and so their vectors")
    given = parser.parse_args()
    cases = list(map(json.loads, (CASES / f"{given.half}.jsonl").read_text().splitlines()))
    total = Counter()
    heads = ("prompts found", "needless", "commands found", "needless")
    print(" " * 12 + "".join(f"{head:>18}" for head in heads))
    with tempfile.TemporaryDirectory() as scratch:
        for name in dict.fromkeys(case["set"] for case in cases):
            with store_at((given.keep or Path(scratch)) / name, given.semantic) as store:
                import_path(store, given.data / name)
                counts = measure_set(store, [case for case in cases if case["set"] == name])
            print(row(name, counts), flush=True)
            total.update(counts)
        print(row("all", total))
        if given.half == "unseen":
            print(
                precisionmembench(given.data / "precisionmembench", Path(scratch), given.semantic)
            )

    def share(*key: str) -> float:
        return total[key] / total[*key, "of"]

    is_met = (
        share("prompt", "found") >= (0.75 if given.semantic else 0.55)
        and share("prompt", "needless") <= MOST_NEEDLESS
        and share("command", "found") >= 0.8
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
