"""Signing commits with SSH keys, and telling who signed one."""

import os
import re
from collections.abc import Mapping

from memkit.git.runner import Git, as_text
from memkit.model.errors import GitError

# An automatic signature satisfies a host. It vouches for nothing, even if its key is an approver's.
_AUTOMATIC = b"Memkit-Signed: automatically\n"


def signed_commits(git: Git, *revisions: str) -> list[str]:
    """The commits that a person signed with SSH, well or not, parents before children."""
    output = git.run("rev-list", "--header", "--topo-order", "--reverse", *revisions, "--")
    records = (record.partition(b"\n\n") for record in output.split(b"\0"))
    return [
        header.partition(b"\n")[0].decode()
        for header, _, indented in records
        if b" -----BEGIN SSH SIGNATURE-----" in header
        and not indented.endswith(b"\n    " + _AUTOMATIC)
    ]


def signer_of(git: Git, commit: str, keys: Mapping[str, str]) -> str | None:
    """The name of the key that signed a commit, if it is one of these."""
    import shutil
    import tempfile

    # Without it every signature would look bad, and be remembered so.
    if not shutil.which("ssh-keygen"):
        raise GitError("signatures cannot be checked without ssh-keygen", hint="install OpenSSH")
    with tempfile.TemporaryDirectory() as folder:
        signers = os.path.join(folder, "signers")
        with open(signers, "w", encoding="utf-8") as file:
            file.writelines(f'{name} namespaces="git" {key}\n' for name, key in keys.items())
        # Whoever can edit the repository's settings must not get to choose the judge.
        settings = {
            "gpg.ssh.allowedSignersFile": signers,
            "gpg.ssh.program": "ssh-keygen",
            "gpg.program": os.devnull,
            "gpg.x509.program": os.devnull,
        }
        options = [part for key, value in settings.items() for part in ("-c", f"{key}={value}")]
        verdict = git.text(*options, "log", "-1", "--format=%G? %GS", commit, "--")
    # A key that is not listed gives `U`. The author's name proves nothing.
    return verdict[2:] if verdict.startswith("G ") and verdict[2:] in keys else None


def sign_commit(git: Git, commit: str) -> str:
    """The same commit, signed by the person with `user.signingkey`."""
    return _signed(git, commit, "")


def sign_automatically(git: Git, commit: str, key: str) -> str:
    """The same commit, signed without a prompt, and marked as one that nobody has looked at."""
    # A passphrase is asked of a program that cannot answer, and never of the terminal.
    env = {"SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": os.devnull}
    try:
        return _signed(git, commit, key, "-c", "gpg.ssh.program=ssh-keygen", env=env)
    except GitError as error:
        raise GitError(
            f"memkit.signingKey could not sign, so nothing was written: {error.message}",
            hint="set it to an SSH key that has no passphrase or is loaded in ssh-agent",
        ) from None


def is_automatic(message: bytes) -> bool:
    return message.endswith(b"\n" + _AUTOMATIC)


def _signed(
    git: Git, commit: str, key: str, *options: str, env: Mapping[str, str] | None = None
) -> str:
    header, _, message = git.run("cat-file", "commit", commit).partition(b"\n\n")
    message = message.removesuffix(_AUTOMATIC)
    if key:
        has_trailers = re.search(rb"\n\n([\w-]+: .*\n)+\Z", message)
        message = message.rstrip(b"\n") + (b"\n" if has_trailers else b"\n\n") + _AUTOMATIC
    people = re.findall(r"(?m)^(author|committer) (.*?) ?<(.*)> (.*)$", as_text(header))
    variables = {
        f"GIT_{role.upper()}_{field}": value
        for role, name, email, date in people
        for field, value in (("NAME", name), ("EMAIL", email), ("DATE", f"@{date}"))
    }
    parents = [f"-p{parent}" for parent in re.findall(r"(?m)^parent (\w+)$", as_text(header))]
    args = ("-c", "gpg.format=ssh", "commit-tree", f"-S{key}", *parents, commit + "^{tree}")
    return (
        git.run(*options, *args, input=message, env={**variables, **(env or {})}).decode().strip()
    )
