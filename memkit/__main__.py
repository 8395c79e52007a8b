"""The `memkit` command."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    # Looking for garbage among modules, as they load and at exit, takes a fifth of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = _run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    # An agent's hooks run on every prompt, and cannot afford to import the command line.
    if len(arguments) > 1 and arguments[0] == "hook" and not {"-h", "--help"} & set(arguments):
        from memkit.agents.hooks.main import run_hook

        return run_hook(arguments[1:])
    from memkit.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    main()
