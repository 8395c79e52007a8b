"""Build an example store: a fortnight of one person and two agents on three invented projects.

    python -m scripts.example_store /tmp/example
    cd /tmp/example/moon-bakery && memkit ui --store ../store

The story is in example_story.py. Nothing in it is real.
"""

import argparse
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

from memkit import Store
from memkit.model.times import now, stamp
from scripts.example_story import PROJECT_FILES, tell

PERSON = "human:you"
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "You"), ("EMAIL", "you@example.com"))
}


class Stage:
    """The folders, and a clock that runs up to the present."""

    def __init__(self, folder: Path, end: datetime) -> None:
        self.folder = folder
        self._end = end

    def begin_day(self, days_ago: int) -> None:
        """Past days start in the morning, and today early enough to end before the present."""
        day = self._end.astimezone() - timedelta(days=days_ago)
        morning = day.replace(hour=9, minute=days_ago * 17 % 60)
        os.environ["MEMKIT_NOW"] = stamp(morning if days_ago else day - timedelta(hours=1))

    @contextmanager
    def acting(self, project: str, agent: str | None = None) -> Iterator[Store]:
        """The store as the person, or an agent, has it in a project's folder."""
        os.environ["MEMKIT_NOW"] = stamp(now() + timedelta(minutes=7))
        actor = f"agent:{agent}" if agent else PERSON
        with Store.open(self.folder / "store", actor=actor, folder=self.folder / project) as store:
            yield store

    def commit(self, project: str, files: dict[str, str]) -> None:
        root = self.folder / project
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        for arguments in (
            ["init", "--initial-branch=main"],
            ["add", "."],
            ["commit", "--no-verify", "-m", f"Work on {project}"],
        ):
            git = ["git", "-C", str(root), "-c", "commit.gpgsign=false"]
            subprocess.run([*git, *arguments], check=True, capture_output=True)


def build(folder: Path) -> Path:
    """Fill a new folder with the projects and their store, and return the store's path."""
    stage = Stage(folder.resolve(), now())
    with mock.patch.dict(os.environ, _IDENTITY):
        for name in (
            "MEMKIT_PROJECT",
            "MEMKIT_SESSION",
            "CLAUDE_CODE_SESSION_ID",
            "CODEX_THREAD_ID",
        ):
            os.environ.pop(name, None)
        stage.begin_day(14)
        for project, files in PROJECT_FILES.items():
            stage.commit(project, files)
        Store.init(stage.folder / "store", actor=PERSON).close()
        tell(stage)
    return stage.folder / "store"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    folder = parser.parse_args().folder
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        parser.error(f"{folder} is not an empty folder")
    store = build(folder)
    print(f"Look round with:\n  cd {store.parent / 'moon-bakery'}\n  memkit ui --store {store}")


if __name__ == "__main__":
    main()
