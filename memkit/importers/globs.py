"""Clients' globs, as the patterns of .gitignore that `paths` takes."""

import re
from typing import Any, NamedTuple

from memkit.model.errors import BadFile

_EVERYTHING = ("*", "**", "**/*", "**/**", "*.*", "**/*.*")
_CHOICES = re.compile(r"\{([^{}]*)\}")
_ONE_OF = re.compile(r"@\(([^()]*)\)")
# `!(a)`, `+(a|b)` and `{1..3}`. Next.js has folders such as `(shop)`, which are none of these.
_UNMATCHABLE = re.compile(r"[!+?]\(.*\)|\*\(.*\|.*\)|\{\w+\.\.\w+\}")
_MOST_PATTERNS = 200


class Scope(NamedTuple):
    """Another tool's globs as `paths`. `lost` are the globs that `paths` cannot express."""

    paths: list[str]
    lost: list[str]


def globs_in(value: Any) -> list[str]:
    """The globs in a list or in a text with commas, in order, with their braces expanded."""
    if isinstance(value, list):
        return [glob for item in value for glob in globs_in(item)]
    if isinstance(value, dict):
        raise BadFile("expected a list of globs, or a text with commas")
    text = re.sub(r"^\[(.*)\]$", r"\1", str(value or "").strip())
    globs: list[str] = []
    for item in _items(text):
        pending = [_ONE_OF.sub(lambda found: "{" + found[1].replace("|", ",") + "}", item)]
        while pending:
            glob = pending.pop(0)
            if _UNMATCHABLE.search(glob) or not (found := _CHOICES.search(glob)):
                globs.append(glob)
            else:
                before, after = glob[: found.start()], glob[found.end() :]
                pending[:0] = [before + _bare(one) + after for one in found[1].split(",")]
            if len(globs) + len(pending) > _MOST_PATTERNS:
                raise BadFile(f"its globs come to more than {_MOST_PATTERNS} patterns")
    return [_from_top(glob) for glob in globs if glob]


def at_top(glob: str) -> str:
    """For a client to which a glob without a folder means the top folder alone."""
    has_folder = "/" in glob or "**" in glob or glob in _EVERYTHING
    return glob if has_folder else re.sub(r"^!?", r"\g<0>/", glob, count=1)


def scope_of(globs: list[str], folder: str) -> Scope:
    """`folder` is the one that the file speaks for: empty for the top, else with a final slash."""
    folder = re.sub(r"([][*?\\]|^[!#])", r"\\\1", folder)
    lost = [glob for glob in globs if _UNMATCHABLE.search(glob)]
    globs = [glob for glob in globs if glob not in lost]
    exceptions = [glob for glob in globs if glob.startswith("!")]
    # A rule that is told too often does less harm than one that is not told.
    if lost or globs == exceptions or any(glob in _EVERYTHING for glob in globs):
        if not folder:
            return Scope([], [*lost, *exceptions])
        globs = [folder + "**", *exceptions]
    while globs[0].startswith("!"):  # In .gitignore an exception holds against earlier lines.
        globs.append(globs.pop(0))
    globs = [_under(folder, glob) for glob in globs] if folder else globs
    return Scope([*dict.fromkeys(reversed(globs))][::-1], lost)


def _items(text: str) -> list[str]:
    """A text, cut at the commas and line ends outside braces."""
    items, depth = [""], 0
    for char in text:
        depth += (char == "{") - (char == "}")
        if depth < 0:
            break
        if char in ",\n" and not depth:
            items.append("")
        else:
            items[-1] += char
    if depth:
        raise BadFile(f"the braces of '{text}' do not pair up")
    return [_bare(item) for item in items]


def _bare(text: str) -> str:
    return text.strip().strip("'\"")


def _from_top(glob: str) -> str:
    if not (found := re.fullmatch(r"(!?)\./(.*)", glob)):
        return glob
    return at_top(found[1] + found[2])


def _under(folder: str, glob: str) -> str:
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if pattern.startswith(folder):  # People write them from the project's top too.
        return glob
    depth = "" if "/" in pattern.rstrip("/") else "**/"
    return sign + folder + depth + pattern.lstrip("/")
