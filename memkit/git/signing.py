"""Signing commits with SSH keys, and telling who signed one."""

import os
from collections.abc import Mapping

from memkit.git.commits import Identity
from memkit.git.runner import Git, as_bytes
from memkit.model.errors import GitError
from memkit.model.times import now


def signed_commits(git: Git, *revisions: str) -> list[str]:
    """The commits that carry an SSH signature, good or not, parents before children."""
    output = git.run("rev-list", "--header", "--topo-order", "--reverse", *revisions, "--")
    headers = (record.partition(b"\n\n")[0] for record in output.split(b"\0"))
    return [
        h.partition(b"\n")[0].decode() for h in headers if b" -----BEGIN SSH SIGNATURE-----" in h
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


def sign_commit(git: Git, commit: str, author: Identity, message: str) -> str:
    """The same commit, signed with `user.signingkey`."""
    parents = git.text("rev-parse", commit + "^@").split()
    who = {"NAME": author.name, "EMAIL": author.email, "DATE": f"@{int(now().timestamp())} +0000"}
    env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    options = [part for parent in parents for part in ("-p", parent)]
    args = ("-c", "gpg.format=ssh", "commit-tree", "-S", *options, commit + "^{tree}")
    return git.run(*args, input=as_bytes(message), env=env).decode().strip()
