"""A job's `done_when` glob, and the files of the project that it matches."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from memkit.git.runner import Git, as_text
from memkit.model.errors import InvalidInput
from memkit.repo.event_log import DONE_WHEN
from memkit.store import Store
from memkit.work.jobs import Job


def checked_glob(glob: str) -> str:
    plain = glob.replace("\\", "/")
    if plain.startswith(("/", "~")) or ".." in plain.split("/"):
        raise InvalidInput(
            f"'{glob}' lies outside the project", hint="write it from the top, as in docs/*.pdf"
        )
    if not (tidy := posixpath.normpath(plain).strip()).strip(".") or tidy[0] in "!#":
        raise InvalidInput(f"'{glob}' names no file", hint="write a pattern such as docs/*.pdf")
    return tidy + ("/" if plain.endswith("/") else "")


def covered(glob: str, paths: Iterable[str]) -> set[str]:
    """Those of the paths that match, as they would an entry's `paths`."""
    from memkit.model.patterns import covered_paths  # Few jobs have a glob, and hooks come here.

    try:
        return set(covered_paths([glob], paths))
    except ValueError:  # What came by sync or by hand may be no glob.
        return set()


def new_match(store: Store, job: Job, root: Path, *, afresh: bool = False) -> str | None:
    """A matching file that was not there at the first look, or at the last one made `afresh`.

    File times would not do: a checkout sets them all.
    """
    found = _matching_files(root, job.done_when or "")
    look = [job.done_when, len(job.restarts), str(root)]
    before = None if afresh else store.event_log.get(DONE_WHEN, job.id)
    if before and before["look"] == look:
        return min(found - {*before["files"]}, default=None)
    store.event_log.put(DONE_WHEN, job.id, {"look": look, "files": sorted(found)})
    return None


def _matching_files(root: Path, glob: str) -> set[str]:
    if "/" in glob and "**" not in glob and glob == glob.strip("/"):
        from glob import iglob

        found = iglob(glob, root_dir=root, include_hidden=True)
        paths = [Path(name).as_posix() for name in found if (root / name).is_file()]
    else:
        # Leaving out what git ignores spares a walk through every dependency.
        listed = Git(root).attempt("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = as_text(listed[1]).split("\0")[:-1]
    return covered(glob, paths)
