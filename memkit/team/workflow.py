"""The workflow that checks a project's pull requests: where it goes, and how it gets memkit."""

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from memkit.git.commits import read_config
from memkit.git.locate import checkout_at
from memkit.git.runner import Git
from memkit.git.transport import without_credentials
from memkit.model.errors import GitError, InvalidInput
from memkit.model.notices import Notify
from memkit.model.text import decode
from memkit.repo.files import bundled
from memkit.team.host import web_address
from memkit.view.teams.branch import default_branch

_GITHUB = ".github/workflows"
# Gitea and Forgejo read only the first of these that exists.
_FOLDERS = (".forgejo/workflows", ".gitea/workflows", _GITHUB)
_SOURCE_LINE = r"(?m)^( +MEMKIT_SOURCE: )[^\r\n]*"


def workflow_file(root: Path, source: str | None, note: Notify) -> dict[str, bytes]:
    """The file to write, if any. One that exists keeps all but its `source`, if that is given."""
    path = f"{_folder(root)}/memkit.yml"
    if (root / path).exists():
        text = decode((root / path).read_bytes())
        if "--diff" not in text:
            note("caution", f"{path} does not check the code; delete it, and run this again")
        if source is None:
            return {}
    else:
        text = bundled("templates/team/workflow.yml").read_text("utf-8")
    source = _for_pip(source) if source is not None else installed_from()
    if source is None:
        note(
            "caution",
            "the workflow cannot install memkit yet, since this copy came from no git host; "
            "name one: memkit team init --ci --source URL",
        )
    text, places = re.subn(_SOURCE_LINE, lambda line: line[1] + json.dumps(source or ""), text)
    if not places:
        raise InvalidInput(f"{path} has no MEMKIT_SOURCE", hint="delete it, and run this again")
    return {path: text.encode()}


def installed_from() -> str | None:
    """Where another machine can get this copy of memkit, by what its installer recorded."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError, GitError):
        origin = json.loads(metadata.distribution("git-memkit").read_text("direct_url.json") or "")
        url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
        if not url.startswith("file:"):
            return _git_source(url, commit) if commit else without_credentials(url)
        if checkout := checkout_at(Path(url2pathname(urlsplit(url).path))):
            git = Git(checkout.root)
            # The host lacks what has not been pushed.
            pushed = default_branch(git).commit
            commit = pushed and git.text("merge-base", commit or "HEAD", pushed, ok=(0, 1))
            return _git_source(_remote(checkout.root), commit)
    return None


def _git_source(url: str, commit: str | None) -> str | None:
    """Over HTTPS, since a runner has no ssh key."""
    page = web_address(url)
    return (
        page and f"git+{page}{'' if '/_git/' in page else '.git'}{f'@{commit}' if commit else ''}"
    )


def _for_pip(source: str) -> str:
    """What a person gave: anything that pip takes, or the address that they would clone."""
    source = source.strip()
    if without_credentials(source) != source:
        raise InvalidInput("that address holds a login, which would be committed")
    if not re.fullmatch(r"[!-,.-~][ -~]*", source) or "${{" in source:
        raise InvalidInput(
            "the source must be an address or a requirement", hint="give memkit's git URL"
        )
    if re.match(r"https?://", source) and not source.endswith((".whl", ".tar.gz", ".zip")):
        return f"git+{source}"
    return (re.match(r"ssh://|[\w.-]+@[\w.-]+:", source) and _git_source(source, None)) or source


def _folder(root: Path) -> str:
    if urlsplit(web_address(_remote(root)) or "").hostname == "github.com":
        return _GITHUB
    return next((name for name in _FOLDERS if (root / name).is_dir()), _GITHUB)


def _remote(root: Path) -> str:
    urls = read_config(Git(root), r"^remote\..*\.url$")
    return urls.get("remote.origin.url") or next(iter(urls.values()), "")
