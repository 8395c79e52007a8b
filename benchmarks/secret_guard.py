"""How often the secret guard misses a secret, and how often it stops innocent text.

    python -m benchmarks.secret_guard [--tuning] [FOLDER...]

The templates are split in two by a checksum. Change the guard with an eye on `--tuning` alone,
which also lists its errors. Each FOLDER holds real notes, in which any find counts as an alarm.
"""

import argparse
import random
import re
import zlib
from pathlib import Path

from benchmarks.secret_cases import ALPHABETS, AROUND_A_TOKEN, INNOCENT, SECRETS, TOKENS, WORDS
from memkit.model.guards.secrets import find_secrets

_DRAWS = 20


def filled(template, seed):
    chance = random.Random(f"{template} {seed}")

    def draw(match):
        if between := {"w": "-", "W": " "}.get(match[1]):
            return between.join(chance.sample(WORDS, int(match[2])))
        return "".join(chance.choices(ALPHABETS[match[1]], k=int(match[2])))

    return re.sub(r"«(\w)(\d+)»", draw, template).replace("¶", "\n")


def is_missed(case):
    """A secret counts as found if no more than three of its characters would stay."""
    start, end = case.index("⟦"), case.index("⟧") - 1
    found = find_secrets(case.replace("⟦", "").replace("⟧", ""))
    covered = sum(max(0, min(end, one.end) - max(start, one.start)) for one in found)
    return end - start - covered > 3


def half(templates, tuning):
    return [t for t in templates if zlib.crc32(t.encode()) % 2 == tuning]


def report(label, templates, is_wrong, lists):
    wrong = {t: sum(bool(is_wrong(filled(t, n))) for n in range(_DRAWS)) for t in templates}
    rate = sum(wrong.values()) / len(wrong) / _DRAWS
    print(f"{rate:6.1%} {label} ({len(wrong)} templates, {_DRAWS} draws each)")
    for template, count in wrong.items():
        if lists and count:
            print(f"    {count:3} {template}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("folders", nargs="*", type=Path)
    given = parser.parse_args()
    tuning = given.tuning
    tokens = [around.format(t) for t in half(TOKENS, tuning) for around in AROUND_A_TOKEN]
    report("of providers' tokens missed", tokens, is_missed, tuning)
    report("of other secrets missed", half(SECRETS, tuning), is_missed, tuning)
    report("of look-alikes stopped", half(INNOCENT, tuning), find_secrets, tuning)
    for folder in given.folders:
        texts = [f.read_text(errors="replace") for f in sorted(folder.rglob("*")) if f.is_file()]
        alarms = [(text, found) for text in texts if (found := find_secrets(text))]
        size = sum(map(len, texts)) / 1e6
        print(f"{len(alarms)} of {len(texts):,} files ({size:.1f} MB) stopped in {folder}")
        for text, found in alarms if tuning else ():
            for one in found[:3]:
                print(f"    {one.kind}: {text[max(0, one.start - 50) : one.end][:140]!r}")


if __name__ == "__main__":
    main()
