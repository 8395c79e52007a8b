"""A team's git host: fetching from it, pushing to it, and asking it for a pull request."""

import re
import subprocess
from contextlib import suppress
from urllib.parse import quote, urlencode, urlsplit

from memkit.git.remotes import Declined, Remote
from memkit.git.transport import without_credentials
from memkit.model.errors import StateError
from memkit.model.files.project import has_alias, normalise_remote, usual_form
from memkit.model.text import one_line

BRANCHES = "memkit/"
_OFFERED_LINK = (
    r"(?m)^remote:\s+"
    r"(https?://[!-~]+/(?:pulls?|pull-requests|merge_requests|compare)[/?][!-~]+)\s*$"
)


class Host(Remote):
    def branches(self, known: str | None) -> tuple[str | None, dict[str, str]]:
        """The default branch's name, and the tips of `known` and of those that `share` makes."""
        wanted = ("HEAD", f"refs/heads/{BRANCHES}*", *([f"refs/heads/{known}"] if known else []))
        output = self._run("ls-remote", "--symref", "--", self.name or self.url, *wanted).output
        default = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", output)
        tips = re.findall(r"(?m)^(\w+)\trefs/heads/(\S+)$", output)
        return default[1] if default else None, {name: tip for tip, name in tips}

    def fetch_branch(self, branch: str) -> None:
        spec = f"+refs/heads/{branch}:refs/remotes/{self.name}/{branch}"
        options = ("--progress", "--no-tags", "--no-prune", "--no-write-fetch-head")
        alone = ("--no-recurse-submodules", "--no-auto-maintenance")
        self._run("fetch", *options, *alone, "--", self.name or self.url, spec)

    def push_branch(self, branch: str, commit: str, old: str | None) -> str | None:
        """Returns the address for a pull request, if the host names one."""
        ref = f"refs/heads/{branch}"
        options = ("--porcelain", "--progress", "--no-follow-tags", "--no-recurse-submodules")
        lease = f"--force-with-lease={ref}:{old or ''}"
        try:
            done = self._run(
                "push", *options, lease, "--", self.name or self.url, f"{commit}:{ref}"
            )
        except Declined as error:
            error.hint = f"the remote must accept your branches under {BRANCHES}; or use --here"
            raise
        link = re.search(_OFFERED_LINK, done.errors.replace("\r", "\n"))
        return link[1] if link and "@" not in link[1] else None


def web_address(url: str) -> str | None:
    """The page of a repository; None for one on a disk."""
    if re.match(r"(?i)https?://", url):
        parts = urlsplit(without_credentials(url))
        return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('.git')}"
    if not re.match(r"(?!file:)[^/\\]{2,}:", url):
        return None
    remote = normalise_remote(url)
    if has_alias(remote):
        remote = f"{_real_host(url)}/{remote.partition('/')[2]}"
    remote = usual_form(remote)
    if remote.startswith("dev.azure.com/"):
        remote = "/_git/".join(remote.rsplit("/", 1))
    return f"https://{remote}"


def _real_host(url: str) -> str:
    """The host that ssh's settings give for an alias. Asking it opens no connection."""
    alias = re.split(r"[:/]", re.sub(r"^(?:[\w+]+://)?(?:[^/@]*@)?", "", url))[0]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            ["ssh", "-G", "--", alias], input=b"", capture_output=True, timeout=10
        )
        if named := re.search(rb"(?m)^hostname ([\w.-]+)\s*$", done.stdout):
            return named[1].decode().lower()
    return alias


def request_address(url: str, base: str, branch: str) -> str | None:
    """Where a pull request is opened. GitHub and Gitea have the same form."""
    page = web_address(url)
    if page is None:
        return None
    host = urlsplit(page).netloc
    if "/_git/" in page:  # Azure DevOps, on any host.
        return f"{page}/pullrequestcreate?{urlencode({'sourceRef': branch, 'targetRef': base})}"
    if host == "bitbucket.org":
        return f"{page}/pull-requests/new?{urlencode({'source': branch, 'dest': base})}"
    if "gitlab" in host:
        ends = {"merge_request[source_branch]": branch, "merge_request[target_branch]": base}
        return f"{page}/-/merge_requests/new?{urlencode(ends)}"
    return f"{page}/compare/{quote(base)}...{quote(branch)}?expand=1"


def open_with_gh(url: str, base: str, branch: str, message: str) -> str:
    """Open a pull request with GitHub's command, and return its address."""
    title, _, body = message.partition("\n\n")
    repository = normalise_remote(web_address(url) or url)
    command = ["gh", "pr", "create", f"--repo={repository}", f"--base={base}"]
    command += [f"--head={branch}", f"--title={title.strip()}", "--body-file=-"]
    hint = "the branch is pushed; open the request at the address above"
    try:
        done = subprocess.run(
            command, input=body, capture_output=True, encoding="utf-8", timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StateError(f"gh could not be run: {error}", hint=hint) from None
    if done.returncode:
        raise StateError(f"gh did not open the request: {one_line(done.stderr, 300)}", hint=hint)
    return done.stdout.strip().rpartition("\n")[2]
