"""Install the pinned clients from npm: `python -m tests.clients.install`.

They take 2.5 GB, in `$MEMKIT_CLIENTS` or else in the user's cache folder.
"""

import os
import subprocess
from pathlib import Path

PACKAGES = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "copilot": ("@github/copilot", "1.0.102"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "opencode": ("opencode-ai", "1.19.5"),
    "opencode2": ("@opencode/cli", "2.2.5"),
    "pi": ("@earendil-works/pi-coding-agent", "1.11.0"),
}
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_FOLDER = Path(os.environ.get("MEMKIT_CLIENTS") or _CACHE / "memkit-clients").resolve()
NODE = _FOLDER / "node-22"  # pi needs a newer one than Debian has.


def folder_of(client):
    return _FOLDER / f"{client}-{PACKAGES[client][1]}"


def is_installed(client):
    return (folder_of(client) / "installed").exists()


def main():
    if not (NODE / "bin/node").exists():
        options = ["--quiet", "--yes", "--prefix", NODE, "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", *options, "nodejs=22"], check=True)
    for client, (package, version) in PACKAGES.items():
        if not is_installed(client):
            options = ["--no-audit", "--no-fund", "--prefix", folder_of(client)]
            subprocess.run(["npm", "install", *options, f"{package}@{version}"], check=True)
            (folder_of(client) / "installed").touch()


if __name__ == "__main__":
    main()
