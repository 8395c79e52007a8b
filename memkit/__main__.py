"""The `memkit` command."""

import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    # An agent's hooks run on every prompt, and cannot afford to import the command line.
    if arguments[:1] == ["hook"] and arguments[1:] and not {"-h", "--help"} & set(arguments):
        _hook(arguments[1:])
    from memkit.cli.main import run

    sys.exit(run(arguments))


def _hook(arguments: list[str]) -> None:
    """So short a life needs neither the garbage collector nor the interpreter's tidying up."""
    gc.disable()
    from memkit.agents.hooks import run_hook

    os._exit(run_hook(arguments))


if __name__ == "__main__":
    main()
