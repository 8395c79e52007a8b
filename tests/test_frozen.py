"""What a release stored opens whole. Nothing under tests/frozen/ may be removed or changed."""

import json
import shlex

import memkit
from memkit.view import View
from tests.support.room import CHECKOUT, assert_sound, git

FROZEN = CHECKOUT / "tests" / "frozen"
NOW = "2026-06-16T12:00:00Z"


def restore_frozen_store(folder, name="format-1"):
    """A clone of the frozen store, with its proposal branches."""
    folder.mkdir()
    git(folder, "init", "--initial-branch=unborn")
    git(folder, "fetch", str(FROZEN / f"{name}.bundle"), "refs/heads/*:refs/heads/*")
    git(folder, "switch", "main")
    return folder


def within(expected, found):
    """What was found, without the keys that later versions have added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: within(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(within, expected, found))
    return found


def test_a_format_1_store_opens_whole(home, clock, run, open_store):
    clock.set(NOW)
    path = restore_frozen_store(home / ".memkit")
    for command, expected in json.loads((FROZEN / "format-1.json").read_text()).items():
        assert within(expected, run.json(*command.split())) == expected, command
    store = open_store()
    assert View(store).is_signed
    assert store.edit("Written by hand", tags=["later"]).commit
    run.ok("check")
    assert_sound(path)


def test_a_store_with_patterns_use_a_team_and_a_purge_opens_whole(home, clock, run):
    clock.set(NOW)
    path = restore_frozen_store(home / ".memkit", "format-1-telling")
    answers = json.loads((FROZEN / "format-1-telling.json").read_text("utf-8"))
    for command, expected in answers.items():
        assert within(expected, run.json(*shlex.split(command))) == expected, command
    assert "purged" in run("add", "Call Zebra Catering").err
    run.ok("check")
    assert_sound(path)


def test_a_store_with_checks_and_cues_opens_whole(home, clock, run):
    clock.set(NOW)
    path = restore_frozen_store(home / ".memkit", "format-1-checks")
    answers = json.loads((FROZEN / "format-1-checks.json").read_text("utf-8"))
    for command, expected in answers.items():
        assert within(expected, run.json(*shlex.split(command))) == expected, command
    why = ("why", "--project", "moon-bakery")
    assert run(*why, "--path", "src/oven.py", "--text", "print(heat)").out.startswith("Block")
    assert "Block" not in run(*why, "--path", "src/oven.py", "--text", "breakpoint()").out
    assert "Proof the dough" in run(*why, "--prompt", "the loaves come out flat").out
    run.ok("check")
    assert_sound(path)


def test_every_public_name_is_in_the_manual():
    page = (CHECKOUT / "docs/library.md").read_text()
    assert [name for name in memkit.__all__ if f"`{name}" not in page] == []
