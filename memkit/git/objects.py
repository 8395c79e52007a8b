"""Reading files and differences out of commits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memkit.git.runner import Git, as_bytes, as_text
from memkit.model.change import FileChange
from memkit.model.errors import GitError
from memkit.model.layout import size_limit

PLAIN, EXECUTABLE = "100644", "100755"


class Blob(NamedTuple):
    mode: str
    id: str

    @property
    def is_plain(self) -> bool:
        """Neither a symlink nor a submodule."""
        return self.mode in (PLAIN, EXECUTABLE)


class Delta(NamedTuple):
    """A path that differs between two trees; a side is None where it has no such file."""

    path: str
    old: Blob | None
    new: Blob | None


def diff_trees(git: Git, old: str | None, new: str, paths: Sequence[str] = ()) -> list[Delta]:
    """What differs between two commits or trees. With no `old`, every file is new."""
    if old is None:
        return [Delta(path, None, blob) for path, blob in list_tree(git, new, paths).items()]
    output = git.run("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new, "--", *paths)
    return parse_deltas(output)


def parse_deltas(output: bytes) -> list[Delta]:
    """What a diff prints with `--raw -z --no-renames`."""
    parts = as_text(output).split("\0")
    return [parse_delta(raw, path) for raw, path in zip(parts[::2], parts[1::2], strict=False)]


def parse_delta(raw: str, path: str) -> Delta:
    old_mode, new_mode, old_id, new_id, _ = raw.lstrip("\n:").split(" ")
    old, new = Blob(old_mode, old_id), Blob(new_mode, new_id)
    return Delta(path, old if int(old_mode) else None, new if int(new_mode) else None)


def list_tree(git: Git, tree: str, paths: Sequence[str] = ()) -> dict[str, Blob]:
    files = {}
    for line in as_text(git.run("ls-tree", "-r", "-z", tree, "--", *paths)).split("\0")[:-1]:
        about, _, path = line.partition("\t")
        mode, _, id_ = about.split(" ")
        files[path] = Blob(mode, id_)
    return files


def read_blobs(git: Git, wanted: Iterable[tuple[str, int]]) -> Iterator[bytes | None]:
    """Contents for (object name, size limit) pairs, in order; None for what is not a file.

    A larger file is cut to one byte past its limit: enough to refuse it, in bounded memory.
    """
    requests = list(wanted)
    if not requests:
        return
    names = as_bytes("".join(name + "\0" for name, _ in requests))
    with git.stream("cat-file", "--batch", "--buffer", "-z", input=names) as output:
        for name, limit in requests:
            header = output.readline()
            if not header:
                return
            if "\n" in name and as_bytes(name).startswith(header):  # Echoed, so it is missing.
                header = b"".join(output.readline() for _ in range(name.count("\n")))
            if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
                yield None
                continue
            _, type_, size = header.split()
            data = output.read(min(int(size), limit + 1))
            left = int(size) - len(data) + 1
            while left and (skipped := len(output.read(min(left, 1 << 20)))):
                left -= skipped
            yield data if type_ == b"blob" else None


def read_files(git: Git, commit: str, paths: Sequence[str]) -> dict[str, bytes | None]:
    wanted = ((f"{commit}:{path}", size_limit(path)) for path in paths)
    return dict(zip(paths, read_blobs(git, wanted), strict=True))


def read_file(git: Git, commit: str, path: str) -> bytes | None:
    return read_files(git, commit, [path])[path]


def read_deltas(git: Git, deltas: Sequence[Delta]) -> list[FileChange]:
    """The contents on both sides. A symlink or submodule counts as no file."""
    wanted = {
        blob.id: size_limit(delta.path)
        for delta in deltas
        for blob in (delta.old, delta.new)
        if blob and blob.is_plain
    }
    contents = dict(zip(wanted, read_blobs(git, wanted.items()), strict=True))
    if None in contents.values():
        raise GitError("the repository lacks a file that a commit names", hint="run: git fsck")

    def content(blob: Blob | None) -> bytes | None:
        return contents[blob.id] if blob and blob.is_plain else None

    return [FileChange(path, content(old), content(new)) for path, old, new in deltas]


def changes_between(git: Git, old: str | None, new: str) -> list[FileChange]:
    changes = read_deltas(git, diff_trees(git, old, new))
    return [change for change in changes if change.old != change.new]


def blob_id(data: bytes, like: str) -> str:
    """The id that git gives to content, in the hash function of the id `like`."""
    import hashlib

    algorithm = hashlib.sha1 if len(like) == 40 else hashlib.sha256
    return algorithm(b"blob %d\0%s" % (len(data), data)).hexdigest()
