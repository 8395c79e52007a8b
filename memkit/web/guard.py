"""Who may use the page. It can approve, and any site in the browser can send it requests.

Browsers send a host's cookies to all its ports. So the pages lie under a secret path, and the
cookie is for that path alone: no other server on this machine can ask for it.
"""

import secrets
from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from memkit.model.errors import Refused

HOST = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no referrer at all, browsers would hide the origin of the page's own forms too.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_AGAIN = "for a new address, run: memkit ui"
_UNKNOWN = "open the address that memkit printed in your terminal"


class UsedAddress(Refused):
    """The token is right, but spent. The browser that spent it knows the way back."""


class Guard:
    """The secrets of one run of the server, and the checks that use them."""

    def __init__(self, port: int) -> None:
        self.csrf = secrets.token_urlsafe(32)
        self._session = secrets.token_urlsafe(32)
        self._token = secrets.token_urlsafe(24)
        self._is_spent = False
        self.address = f"http://{HOST}:{port}/?token={self._token}"
        # Not in the address, which other users can read in the list of processes.
        self.root = f"/{secrets.token_hex(12)}"
        self._cookie = f"memkit-{self.root[1:]}"  # Nor can another server set one of this name.
        # Browsers leave port 80 unsaid.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    def check_host(self, request: Request) -> None:
        """Another name means that some site's domain has been pointed at this machine."""
        if request.headers.get("host") not in self._hosts:
            raise Refused("this page answers only at its own address", hint=_AGAIN)

    def admit(self, request: Request) -> Response:
        """Exchange the token for a cookie, once."""
        if not _same(request.query_params.get("token"), self._token):
            raise Refused("this address is not the latest", hint=_AGAIN)
        if self._is_spent:
            raise UsedAddress("this address has been used already", hint=_AGAIN)
        self._is_spent = True
        response = RedirectResponse("/", 303)
        response.set_cookie(
            self._cookie, self._session, path=f"{self.root}/", httponly=True, samesite="strict"
        )
        return response

    def root_known_to(self, request: Request) -> str:
        """The secret path, for an answer to a request that has it already; else nothing."""
        return self.root if request.scope["path"].startswith(f"{self.root}/") else ""

    def check_path(self, request: Request) -> None:
        if not (self.root_known_to(request) or request.scope["path"].startswith("/static/")):
            raise Refused(_UNKNOWN, hint=_AGAIN)

    def check_visitor(self, request: Request) -> None:
        if not _same(request.cookies.get(self._cookie), self._session):
            raise Refused(_UNKNOWN, hint=_AGAIN)
        own = f"http://{request.headers['host']}"
        origin = request.headers.get("origin", None if request.method == "POST" else own)
        # To a browser, a page from another port of this machine is of the same site.
        if origin != own or request.headers.get("sec-fetch-site") in ("same-site", "cross-site"):
            raise Refused("this request did not come from the review page; nothing was done")

    def check_form(self, form: Mapping[str, str]) -> None:
        if not _same(form.get("csrf"), self.csrf):
            raise Refused(
                "this form is not from the review page as it runs now; nothing was done",
                hint="reload the page and try again",
            )


def _same(given: str | None, secret: str) -> bool:
    return bool(given and given.isascii() and secrets.compare_digest(given, secret))
