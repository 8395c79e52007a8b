"""Moving refs. Only `repo` and `sync` may import this."""

from collections.abc import Iterable

from memkit.git.refs import (
    RefMove,
)
from memkit.git.runner import Git, as_bytes


def move_refs(git: Git, moves: Iterable[RefMove], note: str = "memkit") -> None:
    """Move all of the refs or, if one has not its old value, none."""
    orders = ["start\0"]
    for ref, old, new in moves:
        absent = "0" * len(old or new or "")
        orders.append(f"update {ref}\0{new or absent}\0{old or absent}\0")
    orders.append("commit\0")  # Input that is cut short is then aborted, not applied.
    git.run("update-ref", "-m", note, "-z", "--stdin", input=as_bytes("".join(orders)))
