"""Reading history and writing a clean copy of it, with git-filter-repo's parser and writer.

Its own command would move the refs, one by one, and would run git with the caller's settings.
This moves none, so that a purge that stops half-way leaves the old store whole.
"""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from typing import IO, Any

from git_filter_repo import Blob, Commit, FastExportParser, FileChange

from memkit.git.commits import identity
from memkit.git.objects import read_blobs
from memkit.git.runner import Git, as_bytes, as_text, failure
from memkit.git.signing import is_automatic, sign_automatically
from memkit.model.commit_message import parse_message
from memkit.model.ids import mark_of
from memkit.model.layout import area_of
from memkit.rewrite.scrub import COMMIT_ID, Scrubber

# On each rewritten commit, so that another clone can tell which of its own it replaces.
REPLACES = "Memkit-Replaces"
_SCRATCH = b"refs/memkit/scratch"
_SUBMODULE = b"160000"
_PEOPLE = ("author_name", "author_email", "committer_name", "committer_email")
_WHOLE = 1 << 62


class CommitGraph:
    """The commits that lead to `tips`, by id and parents first. Files are read on demand."""

    def __init__(self, git: Git, tips: Collection[str]) -> None:
        self.git = git
        self.commits: dict[str, Commit] = {}
        self._ids: dict[int, bytes] = {}
        options = ["--show-original-ids", "--reencode=yes", "--stdin"]
        # The parser takes a SHA-256 id for a mark, so there each blob must pass through it.
        options += ["--no-data"] if all(len(tip) == 40 for tip in tips) else []
        parser = FastExportParser(blob_callback=self._take, commit_callback=self._take_commit)
        with git.stream("fast-export", *options, input="\n".join(tips).encode() + b"\n") as stream:
            parser.run(stream, io.BytesIO())

    def parents(self, id_: str) -> list[str]:
        return [parent.decode() for parent in self.commits[id_].parents]

    def people(self, id_: str) -> str:
        return "\n\n".join(as_text(getattr(self.commits[id_], name)) for name in _PEOPLE)

    def paths(self) -> set[str]:
        return {as_text(c.filename) for one in self.commits.values() for c in one.file_changes}

    def written(self, id_: str) -> dict[str, bytes]:
        """The blob id of each file that a commit writes, by path."""
        return {
            as_text(change.filename): change.blob_id
            for change in self.commits[id_].file_changes
            if change.type == b"M" and change.mode != _SUBMODULE
        }

    def contents(self, blobs: Iterable[bytes]) -> Iterator[bytes]:
        wanted = [(blob.decode(), _WHOLE) for blob in blobs]
        return (data or b"" for data in read_blobs(self.git, wanted))

    def files(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes, bytes]]:
        """Path, blob id and content of each version of a file that these commits write."""
        written = dict.fromkeys(file for id_ in ids for file in self.written(id_).items())
        contents = self.contents(blob for _, blob in written)
        for (path, blob), data in zip(written, contents, strict=True):
            yield path, blob, data

    def _take(self, element: Any) -> None:
        self._ids[element.id] = element.original_id
        element.dumped = 1

    def _take_commit(self, commit: Commit, _: object) -> None:
        self._take(commit)
        commit.parents = [self._ids[parent] for parent in commit.parents]
        for change in commit.file_changes:
            change.blob_id = self._ids.get(change.blob_id, change.blob_id)
        self.commits[commit.original_id.decode()] = commit


def rewrite(
    history: CommitGraph,
    scrubber: Scrubber,
    known: Mapping[str, str],
    unsign: Collection[str] = (),
    *,
    private: bool = False,
) -> dict[str, str]:
    """For each commit, the id of its clean copy, which is its own if nothing had to change.

    The commits in `known` have a copy already. Those in `unsign` are copied for their signature.
    `private` is for commits that no other clone has: a copy does not say what it replaces, and
    keeps an automatic signature.
    """
    scrubber.keep_apart(history.paths())
    options = ("-c", "core.ignoreCase=false", "fast-import", "--quiet", "--done")
    with history.git.start(*options, "--date-format=raw-permissive") as child:
        assert child.stdin
        assert child.stdout
        writer = _Writer(history, scrubber, known, private, child.stdin, child.stdout)
        try:
            writer.write(unsign)
        except BrokenPipeError:
            pass  # git has ended, and says why.
        except BaseException:
            child.terminate()
            raise
        errors = child.communicate()[1]
    if child.returncode:
        raise failure(options, errors)
    return writer.copies


class _Writer:
    def __init__(
        self,
        history: CommitGraph,
        scrubber: Scrubber,
        known: Mapping[str, str],
        private: bool,
        stream: IO[bytes],
        answers: IO[bytes],
    ) -> None:
        self.copies = dict(known)
        self._history = history
        self._scrubber = scrubber
        self._private = private
        self._signing_key = identity(history.git).signing_key if private else ""
        self._stream = stream
        self._answers = answers
        # Until it ends, fast-import knows a commit that it wrote by its mark alone.
        self._marks: dict[bytes, int] = {}
        self._cleaned: dict[tuple[str, bytes], int] = {}
        # Records of proposals name commits, so they can be written only after those.
        self._records: dict[tuple[str, bytes], bytes] = {}

    def write(self, unsign: Collection[str]) -> None:
        waiting = [id_ for id_ in self._history.commits if id_ not in self.copies]
        for path, blob, data in self._history.files(waiting):
            if area_of(path) == "proposals":
                self._records[path, blob] = data
            elif (clean := self._scrubber.file(path, data)) != data:
                self._cleaned[path, blob] = self._blob(clean)
        order = TopologicalSorter({id_: self._named_by(id_) for id_ in waiting})
        for id_ in order.static_order():
            if id_ in self._history.commits and id_ not in self.copies:
                self.copies[id_] = self._copy(id_, id_ in unsign)
        self._stream.write(b"reset %s\n\ndone\n" % _SCRATCH)

    def _named_by(self, id_: str) -> list[str]:
        commit = self._history.commits[id_]
        records = (self._records.get((as_text(c.filename), c.blob_id)) for c in commit.file_changes)
        text = as_text(b"\n".join([commit.message, *filter(None, records)]))
        return [*self._history.parents(id_), *re.findall(COMMIT_ID, text)]

    def _copy(self, id_: str, unsign: bool) -> str:
        old, scrubber = self._history.commits[id_], self._scrubber
        parents = [self.copies[parent].encode() for parent in self._history.parents(id_)]
        message = scrubber.data(old.message, self.copies)
        people = [scrubber.data(getattr(old, name)) for name in _PEOPLE]
        changes = [self._change(change) for change in old.file_changes]
        before = (old.parents, old.message, [getattr(old, name) for name in _PEOPLE])
        if (parents, message, people) == before and changes == old.file_changes and not unsign:
            return id_
        dated = (*people[:2], old.author_date, *people[2:], old.committer_date)
        marks = [self._marks.get(parent, parent) for parent in parents]
        message = message if self._private else _with_trailer(message, id_)
        copy = Commit(_SCRATCH, *dated, message, changes, marks)
        copy.dump(self._stream)
        signs = self._signing_key and is_automatic(message)
        if signs:  # Another git can read the commit only once it is in a finished pack.
            self._stream.write(b"reset %s\n\ncheckpoint\n" % _SCRATCH)
        self._stream.write(b"get-mark :%d\n" % copy.id)
        self._stream.flush()
        if not (answer := self._answers.readline().strip()):
            raise BrokenPipeError
        if signs:
            return sign_automatically(self._history.git, answer.decode(), self._signing_key)
        self._marks[answer] = copy.id
        return answer.decode()

    def _change(self, change: FileChange) -> FileChange:
        path = as_text(change.filename)
        name = as_bytes(self._scrubber.name(path))
        blob = self._cleaned.get((path, change.blob_id), change.blob_id)
        record = self._records.get((path, change.blob_id))
        if record and (clean := self._scrubber.file(path, record, self.copies)) != record:
            blob = self._blob(clean)
        is_same = (name, blob) == (change.filename, change.blob_id)
        return change if is_same else FileChange(change.type, name, blob, change.mode)

    def _blob(self, data: bytes) -> int:
        blob = Blob(data)
        blob.dump(self._stream)
        return int(blob.id)


def _with_trailer(message: bytes, replaced: str) -> bytes:
    trailers = parse_message(as_text(message)).trailers
    gap = b"\n" if trailers and trailers[0][0] != "Reason" else b"\n\n"
    return (message.rstrip() or b"-") + gap + f"{REPLACES}: {mark_of(replaced)}\n".encode()
