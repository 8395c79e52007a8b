"""Building commits without touching a ref, the index or the work tree."""

import io
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from memkit.git.locate import checkout_at
from memkit.git.objects import Blob
from memkit.git.runner import Git, as_bytes, as_text
from memkit.git.signing import is_automatic, sign_automatically
from memkit.model.errors import GitError
from memkit.model.times import now

_SCRATCH = b"refs/memkit/scratch"
Files = Mapping[str, bytes | Blob | None]


class Identity(NamedTuple):
    name: str
    email: str
    committer: tuple[str, str] | None = None  # The author, unless this says otherwise.
    signing_key: str = ""  # Signs every commit, for a host that wants that.

    def lines(self) -> bytes:
        """The author and the committer, as a commit made now has them."""
        time = f"{max(int(now().timestamp()), 0)} +0000"
        name, email = self.committer or (self.name, self.email)
        return as_bytes(
            f"author {self.name} <{self.email}> {time}\ncommitter {name} <{email}> {time}\n"
        )


def read_config(git: Git, pattern: str) -> dict[str, str]:
    """Settings whose lower-case names match a regular expression."""
    output = as_text(git.run("config", "-z", "--get-regexp", pattern, ok=(0, 1)))
    return {
        key: value for key, _, value in (item.partition("\n") for item in output.split("\0")[:-1])
    }


def identity(git: Git) -> Identity:
    """The git user, found in git's own order, or the login name where git has none."""
    config = read_config(git, r"^((user|author|committer)\.(name|email)|memkit\.signingkey)$")
    env = git.environment()

    def value(role: str, field: str, default: str) -> str:
        text = (
            env.get(f"GIT_{role}_{field}".upper())
            or config.get(f"{role}.{field}")
            or config.get(f"user.{field}")
            or (field == "email" and env.get("EMAIL"))
            or default
        )
        return "".join(c for c in text if c not in "<>\n").strip()

    login = env.get("USER") or env.get("USERNAME") or env.get("LOGNAME") or "user"
    name, email = value("author", "name", login), value("author", "email", f"{login}@localhost")
    committer = value("committer", "name", name), value("committer", "email", email)
    return Identity(name, email, committer, config.get("memkit.signingkey", ""))


def build_commit(
    git: Git,
    author: Identity,
    message: str,
    files: Files,
    parents: Sequence[str],
    *,
    start_from: str | None = None,
) -> str:
    """A commit of `files` laid over the tree of `start_from`, by default of the first parent.

    A file is its content, a blob that the repository has, or None to remove it.
    """
    if author.signing_key:
        plain = author._replace(signing_key="")
        commit = build_commit(git, plain, message, files, parents, start_from=start_from)
        return sign_automatically(git, commit, author.signing_key)
    text = as_bytes(message)
    stream = io.BytesIO()  # Joining a list would hold a large import twice.
    stream.write(b"commit %s\nmark :1\n%s" % (_SCRATCH, author.lines()))
    stream.write(b"data %d\n%s\n" % (len(text), text))
    for number, parent in enumerate(parents):
        stream.write(b"%s %s\n" % (b"merge" if number else b"from", parent.encode()))
    if start_from:
        stream.write(b'M 040000 %s ""\n' % git.text("rev-parse", start_from + "^{tree}").encode())
    # Removals first, so that a file can give way to a folder of the same name.
    stream.writelines(b"D %s\n" % _quoted(path) for path, new in files.items() if new is None)
    for path, content in files.items():
        if isinstance(content, Blob):
            stream.write(
                b"M %s %s %s\n" % (content.mode.encode(), content.id.encode(), _quoted(path))
            )
        elif content is not None:
            stream.write(
                b"M 100644 inline %s\ndata %d\n%s\n" % (_quoted(path), len(content), content)
            )
    # The reset leaves no scratch ref, and `--done` refuses a stream that was cut short.
    stream.write(b"\nget-mark :1\nreset %s\n\ndone\n" % _SCRATCH)
    # One pack costs two flushes, where loose objects cost one each and a second process.
    options = ["-c", "fastimport.unpackLimit=0", "-c", "core.ignoreCase=false"]
    # Squeezing harder, or trying each file as a delta of the last, takes 40% longer to save 8%.
    options += ("-c", "pack.compression=1", "fast-import", "--depth=0", "--quiet", "--done")
    # fast-import sets up zlib for each object; glibc would hand the memory back every time.
    env = {} if "MALLOC_TRIM_THRESHOLD_" in os.environ else {"MALLOC_TRIM_THRESHOLD_": "8388608"}
    try:
        return git.run(*options, input=stream.getvalue(), env=env).decode().strip()
    except GitError as error:
        _remove_leftovers(git)
        if "keep file" not in error.message:
            raise
    return git.run(*options, input=stream.getvalue(), env=env).decode().strip()


def _remove_leftovers(git: Git) -> None:
    """A failed fast-import leaves a `.keep` file, on which the same commit then fails too."""
    checkout = checkout_at(git.root)
    common_dir = checkout.common_dir if checkout else git.root
    with suppress(OSError):
        for keep in (common_dir / "objects" / "pack").glob("*.keep"):
            if keep.read_bytes() in (b"", b"fast-import"):
                keep.unlink()
        for report in common_dir.glob("fast_import_crash_*"):
            report.unlink()


def _quoted(path: str) -> bytes:
    escaped = as_bytes(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"%s"' % escaped


def is_signed(git: Git, commit: str) -> bool:
    """Whether a person signed it."""
    header, _, message = git.run("cat-file", "commit", commit).partition(b"\n\n")
    return b"\ngpgsig" in header and not is_automatic(message)
