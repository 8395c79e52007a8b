"""The `memkit` command."""

import atexit
import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    # A short command cannot afford to look for garbage among modules, or to take them apart.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # First, so that it runs after every other handler.
    statuses.append(_run(sys.argv[1:]))
    sys.exit(statuses[0])


def _leave(statuses: list[int]) -> None:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except (AttributeError, OSError, ValueError):  # Python's own exit deals with a closed stream.
        return
    if statuses:
        os._exit(statuses[0])


def _run(arguments: list[str]) -> int:
    # An agent's hooks run on every prompt, and cannot afford to import the command line.
    if len(arguments) > 1 and arguments[0] == "hook" and not {"-h", "--help"} & set(arguments):
        from memkit.agents.hooks.main import run_hook

        return run_hook(arguments[1:])
    from memkit.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    main()
