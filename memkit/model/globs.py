"""Matching paths to gitignore-style globs.

Importing pathspec takes half as long as a hook, so the commonest globs have a fast path, which is
tested against it.
"""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Python's engine backtracks. With few stars and a short path, it cannot do so for long.
_LONGEST_PATH = 300
_MOST_DOUBLE_STARS = 2


@lru_cache(maxsize=1024)
def matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether the globs cover a path from the project's root."""
    expressions = list(map(_plain_expression, globs))
    if not all(expressions):
        return full_spec(globs).match_file
    match = re.compile("|".join(expressions)).match

    def matches(path: str) -> bool:
        is_odd = path.startswith(("/", "./")) or "//" in path or "\n" in path or "\\" in path
        if is_odd or not 0 < len(path) <= _LONGEST_PATH:
            return full_spec(globs).match_file(path)
        return bool(match(path))

    return matches


@lru_cache(maxsize=1024)
def full_spec(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    # Python's own engine takes exponential time over a glob with many stars, and warns of `[[`.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return GitIgnoreSpec.from_lines(globs, backend="re2")


def _plain_expression(glob: str) -> str:
    """Empty unless the glob is made of names, one of which may have a star, and of `**`."""
    is_folder = glob.endswith(("/", "/**"))
    stem = glob.removesuffix("/**") if glob.endswith("/**") else glob.removesuffix("/")
    parts = stem.removeprefix("/").split("/")
    if "/" not in glob.removesuffix("/"):
        parts.insert(0, "**")
    names = [part for part in parts if part != "**"]
    if (
        parts[-1] == "**"
        or len(parts) - len(names) > _MOST_DOUBLE_STARS
        or "".join(names).count("*") > 1
        or not all(re.fullmatch(r"[\w.*@+-]+", name) and name != "*" for name in names)
    ):
        return ""
    pieces = (
        "(?:[^/]+/)*" if part == "**" else re.escape(part).replace(r"\*", "[^/]*") + "/"
        for part in parts
    )
    return "".join(pieces)[:-1] + ("/" if is_folder else "(?:/|$)")
