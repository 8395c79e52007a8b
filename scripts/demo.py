"""Play a fortnight with memkit, and leave an example store to look round in.

    python -m scripts.demo build/demo

All of it happens inside that folder. Your own home, store and git settings are not used.
"""

import argparse
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from memkit.model.times import now
from scripts.demo_machine import Machine
from scripts.demo_story import Story

MARKER = ".memkit-demo"


def is_replaceable(folder: Path) -> bool:
    """Only what is new, empty or an earlier demo may be played in."""
    if not folder.is_dir():
        return not folder.exists()
    return (folder / MARKER).is_file() or not any(folder.iterdir())


def clear(folder: Path) -> None:
    if (folder / MARKER).is_file():
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("The next demo replaces this folder, and all that is in it.\n")


def invitation(machine: Machine) -> str:
    """Commands to paste. Each names the store, so that none reaches the user's own."""
    program = Path(sys.executable).with_name("memkit")
    memkit = [str(program)] if program.exists() else [sys.executable, "-m", "memkit"]
    commands = (
        ["cd", str(machine.folder)],
        [*memkit, "--store", "../.memkit", "review"],
        [*memkit, "--store", "../.memkit", "search", "why whole cents?"],
        [*memkit, "--store", "../.memkit", "ui"],
        ["git", "-C", "../.memkit", "log", "memory/"],
    )
    lines = "\n".join(f"  {shlex.join(command)}" for command in commands)
    return f"\nWren has left some reviewing to you. Look round with:\n\n{lines}"


def main(arguments: Sequence[str] | None = None) -> Story:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="a new or empty folder, or an earlier demo")
    folder = parser.parse_args(arguments).folder.resolve()
    if not is_replaceable(folder):
        parser.error(f"{folder} was not made by this demo; name a new or empty folder")
    clear(folder)
    print("A fortnight with memkit. Wren and the shop are invented; the commands are real.")
    story = Story(folder, now(), lambda line: print(line.replace(str(folder), folder.name)))
    story.play()
    print(invitation(story.laptop))
    return story


if __name__ == "__main__":
    main()
