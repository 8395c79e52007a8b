"""Reading merged pull requests and their comments from GitHub, through `gh`, or from Gitea."""

import json
import re
import subprocess
from base64 import b64encode
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from memkit.git.remotes import LoginFailed, RemoteError
from memkit.git.runner import Git, as_text
from memkit.model.errors import NotFound
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.model.times import parse_time, stamp
from memkit.team.host import web_address
from memkit.view import View

Record = dict[str, Any]
_PAGE = 50
_MOST_PAGES = 100
_SECONDS = 60
_SAVED = "or name a saved file: memkit learn --reviews FILE"


class RateLimited(RemoteError):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} limits how much is asked", hint="run it again later, to go on")


class ReviewHost:
    """A repository on a host. The two kinds differ in little but how they are reached."""

    latest_first: str

    def __init__(self, view: View, page: str, remote: str) -> None:
        self._view, self._remote = view, urlsplit(remote)
        self.name = page
        self._server, *names = page.rsplit("/", 2)
        self._repository = f"repos/{'/'.join(names)}"
        self._host = urlsplit(page).netloc

    def merged_pulls(self, since: str) -> Iterator[Record]:
        for pull in self._list(f"pulls?state=closed&{self.latest_first}"):
            if since and stamp(parse_time(str(pull.get("updated_at")))) < since:
                return
            if pull.get("merged_at") and type(pull.get("number")) is int:
                yield pull

    def comments_on(self, pull: Record) -> Iterator[Record]:
        """Each has an `author_association`, as on GitHub."""
        raise NotImplementedError

    def _get(self, path: str) -> tuple[bytes, bool]:
        """A response's body, and whether another page follows."""
        raise NotImplementedError

    def _list(self, path: str) -> Iterator[Record]:
        for page in range(1, _MOST_PAGES + 1):
            paging = f"{'&' if '?' in path else '?'}per_page={_PAGE}&limit={_PAGE}&page={page}"
            body, has_more = self._get(f"{self._repository}/{path}{paging}")
            try:
                records = json.loads(body) or []
            except ValueError:
                records = None
            if not isinstance(records, list):
                raise RemoteError(
                    f"{self._host} does not answer as GitHub or Gitea does",
                    hint=f"check the remote's address, {_SAVED}",
                )
            yield from (one for one in records if isinstance(one, dict))
            if not (has_more and records):
                return


class _GitHub(ReviewHost):
    latest_first = "sort=updated&direction=desc"

    def comments_on(self, pull: Record) -> Iterator[Record]:
        for path in ("pulls/{}/reviews", "pulls/{}/comments", "issues/{}/comments"):
            yield from self._list(path.format(pull["number"]))

    def _get(self, path: str) -> tuple[bytes, bool]:
        command = ["gh", "api", "--include", f"--hostname={self._host}", path]
        # These would have it colour its output.
        variables = dict(self._view.environment.variables, CLICOLOR_FORCE="0", GH_FORCE_TTY="")
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                env=variables,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RemoteError(
                f"gh could not be run: {error}", hint=f"install it, {_SAVED}"
            ) from None
        said = one_line(redact(as_text(done.stderr)), 300)
        if done.returncode and re.search(r"(?i)rate limit|HTTP 429", said):
            raise RateLimited(self._host)
        if done.returncode:
            raise RemoteError(
                f"gh failed: {said}", hint="see whether it is signed in: gh auth status"
            )
        head, *body = re.split(rb"\r?\n\r?\n", done.stdout, maxsplit=1)
        return b"".join(body), b'rel="next"' in head


class _Gitea(ReviewHost):
    latest_first = "sort=recentupdate"

    def comments_on(self, pull: Record) -> Iterator[Record]:
        reviews = f"pulls/{pull['number']}/reviews"
        comments = list(self._list(f"issues/{pull['number']}/comments"))
        for review in self._list(reviews):
            if review.get("state") != "PENDING":
                comments.append(review)
                if review.get("comments_count") and type(review.get("id")) is int:
                    comments += self._list(f"{reviews}/{review['id']}/comments")
        for comment in comments:
            user = comment.get("user")
            is_maintainer = isinstance(user, dict) and user.get("id") in self._maintainers
            yield comment | {"author_association": "MEMBER" if is_maintainer else "NONE"}

    @cached_property
    def _maintainers(self) -> list[object]:
        """Those who can be assigned work. Only an administrator may ask for a user's rights."""
        return [user["id"] for user in self._list("assignees") if "id" in user]

    @cached_property
    def _authorization(self) -> str | None:
        """Only what is meant for this host: a token that is tied to it, or git's login for it."""
        environment = self._view.environment
        named = environment.get("GITEA_SERVER_URL").rstrip("/")
        if named == self._server and (token := environment.get("GITEA_SERVER_TOKEN")):
            return f"token {token.strip()}"
        user, password = (
            unquote(one or "") for one in (self._remote.username, self._remote.password)
        )
        if not password:
            quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
            asked = f"url={self.name}\n\n".encode()
            said = Git(self._view.folder).attempt("credential", "fill", input=asked, env=quiet)[1]
            login = dict(re.findall(r"(?m)^(\w+)=(.*)", as_text(said)))
            user, password = login.get("username", ""), login.get("password", "")
        return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}" if password else None

    def _get(self, path: str) -> tuple[bytes, bool]:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        request = Request(f"{self._server}/api/v1/{path}")
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        try:
            with urlopen(request, timeout=_SECONDS) as response:
                # Some lists come in pages, and give only their length.
                page = int(path.rpartition("=")[2])
                total = response.headers.get("X-Total-Count", "")
                is_paged = "/reviews?" in path and total.isdigit() and page * _PAGE < int(total)
                return response.read(), is_paged or 'rel="next"' in response.headers.get("Link", "")
        except HTTPError as error:
            error.close()
            if error.code == 429:
                raise RateLimited(self._host) from None
            kind = LoginFailed if error.code in (401, 403) else RemoteError
            raise kind(
                f"{self._host} answered {error.code} for {path.partition('?')[0]}",
                hint=f"if it is a Gitea, set GITEA_SERVER_URL={self._server} and "
                f"GITEA_SERVER_TOKEN; {_SAVED}",
            ) from None
        except (OSError, HTTPException, ValueError) as error:
            raise RemoteError(f"{self._host} cannot be reached: {redact(str(error))}") from None


def host_of(view: View) -> ReviewHost:
    """Where the project's pull requests are. For a fork, that is the repository it came from."""
    git, environment = Git(view.folder), view.environment
    urls = (git.attempt("remote", "get-url", name)[1] for name in ("upstream", "origin"))
    url = as_text(next(filter(None, urls), b"")).strip()
    if not (page := web_address(url)) or page.count("/") < 4:
        raise NotFound("this project has no remote on a host", hint=f"add one as origin, {_SAVED}")
    host = urlsplit(page).hostname or ""
    if "github" in host or host == environment.get("GH_HOST"):
        return _GitHub(view, page, "")
    server = environment.get("GITEA_SERVER_URL").rstrip("/")
    if not url.startswith("http") and urlsplit(server).hostname == host:
        page = "/".join([server, *page.split("/")[-2:]])  # SSH does not tell the port or scheme.
    return _Gitea(view, page, url if url.startswith("http") else "")
