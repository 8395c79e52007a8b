"""The `memkit` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # An agent's hooks run on every prompt, and cannot afford to import the command line.
    if arguments[:1] == ["hook"] and arguments[1:] and not {"-h", "--help"} & set(arguments):
        from memkit.agents.hooks import run_hook

        sys.exit(run_hook(arguments[1:]))
    from memkit.cli.main import run

    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
