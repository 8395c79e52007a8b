"""The first release, run from this repository's own history."""

import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO

import pytest

from tests.support.room import CHECKOUT

FIRST_RELEASE = "5edc13b"


class Release:
    """Runs that release's command line, with the libraries that are installed now."""

    def __init__(self, folder):
        archive = ["git", "-c", "safe.directory=*", "-C", CHECKOUT, "archive", FIRST_RELEASE]
        done = subprocess.run([*archive, "memkit", "templates", "hooks"], capture_output=True)
        if done.returncode:
            pytest.skip("this checkout lacks the first release's commit")
        with tarfile.open(fileobj=BytesIO(done.stdout)) as files:
            files.extractall(folder, filter="data")
        self._folder = folder

    def __call__(self, *args):
        """What a command prints with `--json`."""
        done = subprocess.run(
            [sys.executable, "-P", "-m", "memkit", "--json", *map(str, args)],
            env=os.environ | {"PYTHONPATH": str(self._folder)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
