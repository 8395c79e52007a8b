"""The files that a name stands for: through links, wildcards, folders and letter case."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from memkit.model.shell.command import Write

LONGEST_PATH = 4096
# Limits that keep any call quick. The files nearest to the top of a folder come first.
_MOST_FILES = 20_000
_MOST_GLOBS = 200
# What is in these was installed or built, so a rule on `*.lock` is not about their files.
_TOOLS_FOLDERS = ("node_modules", ".git", "__pycache__")
_TOOLS_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


class Paths:
    """Turns the names in one call into absolute paths. It remembers what it has asked the disk."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._real_folders: dict[str, str] = {}
        self._roots: dict[str, str | None] = {}
        self._files_left = _MOST_FILES
        self._globs_left = _MOST_GLOBS

    def absolute(self, name: str) -> str:
        if len(name) > LONGEST_PATH:  # Following its links would take quadratic time.
            name = os.path.normpath(name)
        is_usable = "\0" not in name and len(name) <= LONGEST_PATH
        return os.path.join(self.folder, os.path.expanduser(name)) if is_usable else self.folder

    def real_folder(self, folder: str) -> str:
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return self._real_folders[folder]

    def root_of(self, folder: str) -> str | None:
        """The top of the nearest checkout around a folder, which need not exist."""
        passed = []
        while folder not in self._roots:
            passed.append(folder)
            mark = os.path.join(folder, ".git")
            if os.path.isfile(mark) or os.path.isfile(os.path.join(mark, "HEAD")):
                self._roots[folder] = folder
            elif folder == os.path.dirname(folder):
                self._roots[folder] = None
            else:
                folder = os.path.dirname(folder)
        self._roots |= dict.fromkeys(passed, self._roots[folder])
        return self._roots[folder]

    def spellings(self, name: str, *, follows_link: bool = True) -> list[str]:
        """A file's real path, then any other that a rule may have. A folder's ends in `/`."""
        typed = self.absolute(name)
        above, last = os.path.split(typed)
        path = os.path.normpath(os.path.join(self.real_folder(above), last))
        found = [os.path.realpath(path), path] if follows_link and os.path.islink(path) else [path]
        if (typed := os.path.normpath(typed)) != path and (root := self.root_of(typed)):
            # Only the links above the project are followed, since a rule may name one within it.
            found.append(self.real_folder(root) + typed[len(root) :])
        found += [self._as_on_disk(one) for one in found]
        ending = os.sep if os.path.isdir(path) else ""
        return list(dict.fromkeys(one + ending for one in found))

    def changed_by(self, write: Write) -> Iterator[str]:
        """The names of all that a command's write changes."""
        if not write.source:
            for name in self._matching(write.path) if write.is_glob else [write.path]:
                yield name
                yield from self._within(name, name) if write.is_recursive else ()
            return
        for source in self._matching(write.source) if write.is_glob else [write.source]:
            name, last = write.path, os.path.basename(source.rstrip("/"))
            if write.is_into_folder:
                name = os.path.join(os.path.dirname(name), last)
            elif os.path.isdir(self.absolute(name)):
                name = os.path.join(name, last)
            if last != ".":
                yield name
            yield from self._within(source, name) if write.is_recursive else ()

    def _matching(self, pattern: str) -> list[str]:
        """If nothing matches yet, the pattern itself: an earlier command may make such a file."""
        from fnmatch import fnmatch
        from glob import iglob

        self._globs_left -= 1
        if self._globs_left < 0 or "\0" in pattern or len(pattern) > LONGEST_PATH:
            return [pattern]
        top, is_deep, last = pattern.partition("/**/")
        if is_deep:
            deep = self._within(top, top)
            names: Iterable[str] = (one for one in deep if fnmatch(os.path.basename(one), last))
        else:
            names = iglob(os.path.expanduser(pattern), root_dir=self.folder)
        found = list(islice(names, max(self._files_left, 0)))
        self._files_left -= len(found)
        return found or [pattern]

    def _within(self, folder: str, new_folder: str) -> Iterator[str]:
        """All that a folder holds, named as if it were the new one."""
        pending = deque([(self.absolute(folder), new_folder)])
        while pending and self._files_left > 0:
            path, name = pending.popleft()
            if os.path.islink(path) or os.path.basename(path.rstrip("/")) in _TOOLS_FOLDERS:
                continue
            try:
                with os.scandir(path) as listing:
                    found = list(islice(listing, self._files_left))
            except OSError:
                continue
            self._files_left -= len(found)
            if not any(one.name in _TOOLS_MARKS for one in found):
                yield from (os.path.join(name, one.name) for one in found)
                pending += [(f.path, os.path.join(name, f.name)) for f in found if f.is_dir()]

    def _as_on_disk(self, path: str) -> str:
        """Where the disk ignores case: with each name as it is stored, or else in lower case."""
        root = self.root_of(os.path.dirname(path))
        if not root or not os.path.exists(os.path.join(root, ".GIT")):
            return path
        for name in path[len(root) :].strip(os.sep).split(os.sep):
            try:
                stored = [one for one in os.listdir(root) if one.casefold() == name.casefold()]
            except OSError:
                stored = []
            root = os.path.join(root, name if name in stored else next(iter(stored), name.lower()))
        return root


def paths_from(root: str, paths: Iterable[str]) -> list[str]:
    """Absolute paths as rules name them, from the top of a project; less those outside it."""
    top = os.path.join(root, "")
    inside = (path[len(top) :] for path in paths if path.startswith(top) and path != top)
    return list(dict.fromkeys(composed(path.replace(os.sep, "/")) for path in inside))


def composed(text: str) -> str:
    """With each accented letter as one character, which is how people type it."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text.encode(errors="replace").decode())
