"""How often a prompt or a command brings the right note, and how often it brings one needlessly.

    python -m benchmarks.moments DATA [--half tuning] [--words] [--cues] [--keep FOLDER]

DATA has a folder of real notes for each set, a clone, and PrecisionMemBench's fixtures:

    ai-agents           rjmurillo/ai-agents at 70241a0, .serena/memories
    opensa              AlexSergey/opensa at 578c348, .claude/memory
    clashup             AdielMag/ClashUp at 67f4ddd, .claude/memory
    entire.git          entireio/cli, with the branch entire/checkpoints/v1
    precisionmembench   tenurehq/precisionmembench at aed5c2b, fixtures

The cases in benchmarks/cases are model-labelled, without sight of memkit. The prompts of `entire`
are those that its people typed, and the others were written by a model. The cues are a model's
answers to the request of `consolidate`. Tune on the half `tuning` only. The exit status is 1 if a
limit is missed.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.real_prompts import typed_in, write_notes
from memkit import Entry, Store, batch, get_setting, import_path, recall_for, set_setting

CASES = Path(__file__).parent / "cases"
LARGE = "ai-agents"
MOST_NEEDLESS, MOST_CHARACTERS = 0.15, 400
# With meaning, by whether there are cues: the least that is found, and that is found or named.
LEAST = {False: (0.55, 0.85), True: (0.78, 0.93)}
COLUMNS = ("found", "or named", "needless", "characters", "command found", "command needless")


def store_at(folder: Path, semantic: bool) -> Store:
    Store.init(folder, actor="human:bench").close()
    store = Store.open(folder, actor="human:bench", project="bench")
    set_setting(store, "search.semantic", semantic)
    if semantic:
        store.search("model", semantic=True)
        assert not any("words alone" in note for note in store.take_notes()), "there is no model"
    return store


def read_lines(name: str) -> list[dict]:
    return list(map(json.loads, (CASES / f"{name}.jsonl").read_text().splitlines()))


def file_of(entry: Entry) -> str:
    """An import names a file from the folder in which it found its format."""
    return "/" + entry.source["record"].partition("#")[0]


def fill(store: Store, name: str, data: Path, *, with_cues: bool) -> None:
    notes = data / name
    if name == "entire":
        notes = store.path.parent / "entire-notes"
        write_notes(data / "entire.git", notes)
    import_path(store, notes)
    cues = {one["note"]: one["cues"] for one in read_lines("cues") if one["set"] == name}
    with batch(store, "Cues"):
        for entry in store.list(limit=10_000) if with_cues else ():
            if not entry.cues and (some := cues.get(file_of(entry)[1:])):
                store.edit(entry.id, cues=some)
    if get_setting(store, "search.semantic"):
        store.search("model", semantic=True)


def prompt_of(case: dict, data: Path) -> str:
    return case.get("prompt") or typed_in(data / "entire.git", case["transcript"])[case["record"]]


def measure_set(store: Store, cases: list[dict], data: Path) -> Counter:
    """Each column has a sum under its name, and the number of cases under `(name, "of")`."""
    counts = Counter()
    for case in cases:
        if is_command := "command" in case:
            told = recall_for(store, command=case["command"])
        else:
            told = recall_for(store, prompt=prompt_of(case, data))
        in_full, by_name = (
            any(f"/{note}".endswith(file_of(entry)) for note in case["notes"] for entry in some)
            for some in (told.entries, told.named)
        )
        if case["notes"]:
            scores = {"found": in_full, "or named": in_full or by_name}
        else:
            scores = {"needless": bool(told.entries), "characters": len(told.text)}
        for name, score in scores.items():
            counts["command " * is_command + name] += score
            counts["command " * is_command + name, "of"] += 1
    return counts


def mean(counts: Counter, name: str) -> float:
    return counts[name] / (counts[name, "of"] or 1)


def row(name: str, counts: Counter) -> str:
    cells = (
        f"{mean(counts, column):.0f}"
        if column == "characters"
        else f"{counts[column]}/{counts[column, 'of']} {mean(counts, column):.0%}"
        for column in COLUMNS
    )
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
    parser.add_argument("--words", action="store_true", help="go without meaning")
    parser.add_argument("--cues", action="store_true", help="give the notes their cues")
    parser.add_argument("--keep", type=Path, help="keep the stores here, and so their vectors")
    given = parser.parse_args()
    cases, small = read_lines(given.half), Counter()
    print(" " * 12 + "".join(f"{column:>18}" for column in COLUMNS))
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)) / ("cued" if given.cues else "plain")
        for name in sorted({case["set"] for case in cases}):
            with store_at(folder / name, not given.words) as store:
                fill(store, name, given.data, with_cues=given.cues)
                counts = measure_set(store, [c for c in cases if c["set"] == name], given.data)
            print(row(name, counts), flush=True)
            small.update(counts if name != LARGE else {})
        print(row("small sets", small))
        if given.half == "unseen" and not given.cues:
            fixtures = given.data / "precisionmembench"
            print(precisionmembench(fixtures, Path(scratch), not given.words))
    found, named = (0, 0) if given.words else LEAST[given.cues]
    is_met = (
        mean(small, "found") >= found
        and mean(small, "or named") >= named
        and mean(small, "needless") <= MOST_NEEDLESS
        and mean(small, "characters") < MOST_CHARACTERS
        and mean(small, "command found") >= 0.8
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
