"""Checks that memkit installs without a compiler on each supported system and Python.

pip takes the newest release even if that has no wheel. So the requirements are resolved twice, with
and without source releases, and both must give the same versions. Nothing is installed or built.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "Linux, x86-64": "x86_64-manylinux_2_28",
    "Linux, Arm": "aarch64-manylinux_2_28",
    "macOS, Intel": "x86_64-apple-darwin",
    "macOS, Apple silicon": "aarch64-apple-darwin",
    "Windows": "x86_64-pc-windows-msvc",
}
OLDEST_MACOS = "14.0"
PROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"


class Unresolved(Exception):
    pass


def resolve(project: Path, platform: str, python: str, *options: str) -> set[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", str(project), "--extra=semantic"]
    command += [f"--python-platform={platform}", f"--python-version={python}", *options]
    command += ["--quiet", "--no-header", "--no-annotate", "--no-python-downloads"]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    if done.returncode:
        raise Unresolved(" ".join(done.stderr.split()))
    return set(done.stdout.split())


def fault(project: Path, platform: str, python: str) -> str | None:
    try:
        newest = resolve(project, platform, python)
        lacking = newest - resolve(project, platform, python, "--only-binary=:all:")
    except Unresolved as error:
        return str(error)
    return f"no wheel of {', '.join(sorted(lacking))}" if lacking else None


def main(project: Path = PROJECT) -> int:
    failures = 0
    for (system, platform), python in product(SYSTEMS.items(), PYTHONS):
        found = fault(project, platform, python)
        failures += bool(found)
        print(f"{system}, Python {python}: {found or 'ok'}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
