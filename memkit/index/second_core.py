"""Sharing a long `map` with a second process.

`multiprocessing` would either fork a process that has threads, or import the caller's script again.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar

_A = TypeVar("_A")
_B = TypeVar("_B")

# Fewer items are done before a second Python has started.
_ALONE = 300
_ROUND = 400
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def shared_map(function: Callable[[_A], _B], items: Iterable[_A], share: float) -> Iterator[_B]:
    """As `map`, with that `share` of the items done in another process.

    The function must be a module's own, and have no effects. What the helper fails on is done here.
    """
    items = iter(items)
    yield from map(function, islice(items, _ALONE))
    if (os.cpu_count() or 1) > 1 and (own := list(islice(items, _ALONE))):
        yield from _with_helper(function, own, items, round(_ROUND * share))
    yield from map(function, items)


def _with_helper(
    function: Callable[[_A], _B], own: list[_A], items: Iterator[_A], given_size: int
) -> Iterator[_B]:
    import pickle
    from subprocess import DEVNULL, PIPE, Popen

    try:
        command = [sys.executable, "-P", "-c", _SERVE, *map(str, sys.path)]
        helper = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        yield from map(function, own)
        return
    assert helper.stdin
    assert helper.stdout
    try:
        answered = list(map(function, own))  # Meanwhile, the helper starts.
        own = []
        while given := list(islice(items, given_size)):
            with suppress(OSError):
                pickle.dump((function, given), helper.stdin)
                helper.stdin.flush()
            yield from answered
            yield from map(function, own)
            own = list(islice(items, _ROUND - given_size))
            try:
                answered = pickle.load(helper.stdout)
            except (EOFError, pickle.UnpicklingError):
                answered, own = [], given + own
                break
        yield from answered
        yield from map(function, own)
    finally:
        helper.kill()
        helper.communicate()


def serve() -> None:
    """Answer each round, until the input ends."""
    import gc
    import pickle

    gc.set_threshold(50_000)
    with suppress(EOFError):
        while True:
            function, given = pickle.load(sys.stdin.buffer)
            pickle.dump(list(map(function, given)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
