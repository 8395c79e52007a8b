import random
import subprocess

import pytest

from memkit.merge.lines import merge_lines, with_markers
from tests.support.room import git


def lines(text):
    """One line a character, with `_` for a blank one and a backtick for a fence."""
    return [{"_": "", "`": "```"}.get(char, char) for char in text]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("abc", "Abc", "aBc", "ABc"),
        ("ab", "axb", "ayb", "axyb"),
        ("a", "a_x", "a_y", "a_x_y"),
        ("a", "a_x_y", "a_x_z", "a_x_y_z"),
        ("a", "a`x`", "a`y`", "a`x``y`"),
        ("abc", "aBcx", "aBc", "aBcx"),
        ("ab", "aB", "abx", "aBx"),
        ("ab", "aBx", "abx", "aBx"),
        ("ab", "aB", "axb", "axB"),
        ("abc", "ac", "abC", "aC"),
        ("fpffp", "XpffY", "fpZfp", "XpZfY"),
        (None, "xab", "aby", "xaby"),
        (None, "abx", "abxy", "abxy"),
    ],
)
def test_changes_that_do_not_clash_all_hold(base, ours, theirs, merged):
    for first, second in ((ours, theirs), (theirs, ours)):
        result = merge_lines(base and lines(base), lines(first), lines(second))
        assert result == (lines(merged), lines(merged))


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "for_us", "for_them"),
    [
        ("abcd", "aXcD", "aYcd", "aXcD", "aYcD"),
        ("abc", "ac", "aBc", "ac", "aBc"),
        ("abcd", "ad", "abxcd", "ad", "abxcd"),
        ("abc", "aB", "aBC", "aB", "aBC"),
        ("ab", "aBx", "aB", "aBx", "aB"),
        ("abcd", "ad", "ab", "ad", "ab"),
        ("abc", "ABc", "aBC", "ABc", "aBC"),
    ],
)
def test_a_clash_is_resolved_for_each_side(base, ours, theirs, for_us, for_them):
    assert merge_lines(*map(lines, (base, ours, theirs))) == (lines(for_us), lines(for_them))


def test_without_a_base_two_texts_at_one_place_clash():
    ours, theirs = lines("axb"), lines("aybc")
    assert merge_lines(None, ours, theirs) == (lines("axbc"), theirs)
    assert merge_lines(None, ours, theirs, keep_both=True) == (lines("axybc"), lines("axybc"))


def test_lines_that_look_like_markers_or_binary_are_only_text():
    base = ["<<<<<<< ours", "\0", "=======", "\udcff", ">>>>>>> theirs"]
    merged = ["top", *base, "end"]
    assert merge_lines(base, merged[:-1], merged[1:]) == (merged, merged)


def test_markers_ignore_the_persons_conflict_style(home):
    git(home, "config", "--global", "merge.conflictStyle", "diff3")
    assert with_markers("a\nx\n", "a\ny\n") == "a\n<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n"


def edited(base, rng, words):
    text = list(base)
    for _ in range(rng.randrange(1, 4)):
        at = rng.randrange(len(text) + 1)
        text[at : at + rng.randrange(2)] = rng.choices(words, k=rng.randrange(2))
    return text


def test_where_git_merges_cleanly_the_result_is_the_same(home):
    rng = random.Random(3)
    clean = 0
    for _ in range(600):
        words = lines("abc_")[rng.randrange(3) :]
        base = rng.choices(words, k=rng.randrange(1, 14))
        sides = {"ours": edited(base, rng, [*words, "x"]), "base": base}
        sides["theirs"] = edited(base, rng, [*words, "y"])
        for name, side in sides.items():
            (home / name).write_text("".join(f"{line}\n" for line in side))
        done = subprocess.run(["git", "merge-file", "-p", *sides], capture_output=True, text=True)
        if done.returncode == 0:
            clean += 1
            expected = done.stdout.splitlines()
            assert merge_lines(base, sides["ours"], sides["theirs"]) == (expected, expected), sides
    assert clean > 300
