"""Real SSH keys for approvers."""

import shutil
import subprocess

import pytest

from tests.support.room import git


def make_key(folder, name):
    """A new private key's path; the public half is beside it, in NAME.pub."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("it needs ssh-keygen")
    path = folder / name
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True
    )
    return path


def use_key(store_path, key):
    git(store_path, "config", "user.signingkey", str(key))
