"""What an editing tool or a patch is asked to do to a file."""

import re
from collections.abc import Iterator, Mapping, Sequence

_PATH_KEYS = ("file_path", "notebook_path", "target_notebook", "filePath", "path")
_CONTENT_KEYS = ("content", "contents", "file_text")
_OLD_KEYS = ("old_string", "oldString", "old_str", "oldText")
_NEW_KEYS = ("new_string", "newString", "new_str", "newText", "new_source", "code", "newCode")
_EVERY_KEYS = ("replace_all", "replaceAll", "allow_multiple")
_PATCHED_FILE = r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.+?)\s*$"

# A text, what takes its place, and whether that happens at each of its occurrences.
Replacement = tuple[str, str, bool]


class FileEdit:
    """A change to one file: a whole new `content`, some `replacements`, or its removal.

    With none of these, the file is written, but what it will hold is not known.
    """

    def __init__(
        self,
        path: str,
        content: str | None = None,
        replacements: Sequence[Replacement] = (),
        *,
        removes: bool = False,
    ) -> None:
        self.path = path
        self.content = content
        self.replacements = replacements
        self.removes = removes

    def applied_to(self, text: str) -> str | None:
        """The file's new text; None unless each replacement fits it exactly."""
        if self.content is not None or not self.replacements:
            return self.content
        for old, new, is_repeated in self.replacements:
            if old not in text or (text and not old):
                return None
            text = text.replace(old, new, -1 if is_repeated else 1)
        return text


def path_in(arguments: object) -> str:
    """The file that a tool's arguments name."""
    return text_in(arguments, *_PATH_KEYS)


def edit_in(arguments: Mapping[str, object], *, removes: bool = False) -> FileEdit:
    """The edit that a tool's arguments ask for. The clients differ only in their names for them."""
    content = (key for key in _CONTENT_KEYS if isinstance(arguments.get(key), str))
    if key := next(content, None):
        return FileEdit(path_in(arguments), text_in(arguments, key))
    listed = arguments.get("edits")
    replacements = [
        (text_in(one, *_OLD_KEYS), text_in(one, *_NEW_KEYS), any(map(one.get, _EVERY_KEYS)))
        for one in (listed if isinstance(listed, list) else [arguments])
        if isinstance(one, dict) and one.get("cell_type") != "markdown"
    ]
    known = [one for one in replacements if one[0] or one[1]]
    return FileEdit(path_in(arguments), replacements=known, removes=removes)


def edits_in_list(replacements: Sequence[object]) -> list[FileEdit]:
    """The edits of a tool that replaces text in several files at once."""
    paths = dict.fromkeys(filter(None, map(path_in, replacements)))
    return [
        edit_in({"path": path, "edits": [one for one in replacements if path_in(one) == path]})
        for path in paths
    ]


def edits_in_patch(patch: str) -> Iterator[FileEdit]:
    """The edits of a patch in the form of Codex's `apply_patch`. A move is two."""
    _, *parts = re.split(_PATCHED_FILE, patch.replace("\r\n", "\n"))
    for action, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        hunks = [_replacement(hunk) for hunk in re.split(r"(?m)^@@.*", body)]
        changes = [hunk for hunk in hunks if hunk[0] != hunk[1]]
        if action == "Add":
            yield FileEdit(path, "".join(new + "\n" for _, new, _ in changes))
        elif moved := re.search(r"(?m)^\*\*\* Move to: (.+?)\s*$", body):
            yield FileEdit(path, removes=True)
            yield FileEdit(moved[1], replacements=changes)
        else:
            yield FileEdit(path, replacements=changes, removes=action == "Delete")


def text_in(fields: object, *keys: str) -> str:
    """The first of these fields that holds text."""
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    found = next((value for value in values if value and isinstance(value, str)), "")
    return found.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def _replacement(hunk: str) -> Replacement:
    lines = hunk.partition("\n*** End")[0].strip("\n").split("\n")
    old, new = (
        "\n".join(line[1:] for line in lines if line[:1] in ("", " ", sign)) for sign in "-+"
    )
    return old, new, False
