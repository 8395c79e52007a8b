"""Who may use the page. It can approve, and any site in the browser can send it requests."""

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


class Guard:
    """The secrets of one run of the server, and the checks that use them."""

    def __init__(self, port: int) -> None:
        self.csrf = secrets.token_urlsafe(32)
        self._session = secrets.token_urlsafe(32)
        self._token: str | None = secrets.token_urlsafe(24)
        self.address = f"http://{HOST}:{port}/?token={self._token}"
        # Browsers keep cookies by host, whatever the port, and leave port 80 unsaid.
        self._cookie = f"memkit-{port}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    def check_host(self, request: Request) -> None:
        """Another name means that some site's domain has been pointed at this machine."""
        if request.headers.get("host") not in self._hosts:
            raise Refused("this page answers only at its own address", hint=_AGAIN)

    def admit(self, request: Request) -> Response:
        """Exchange the token for a cookie, once."""
        response = RedirectResponse("/", 303)
        if _same(request.query_params.get("token"), self._token):
            self._token = None
            response.set_cookie(self._cookie, self._session, httponly=True, samesite="strict")
        elif not self._knows(request):
            raise Refused("this address has been used already, or is not the latest", hint=_AGAIN)
        return response

    def check_visitor(self, request: Request) -> None:
        if not self._knows(request):
            raise Refused("open the address that memkit printed in your terminal", hint=_AGAIN)
        own = f"http://{request.headers['host']}"
        origin = request.headers.get("origin", None if request.method == "POST" else own)
        # A server on another port of this machine is the same site, and would get the cookie sent.
        if origin != own or request.headers.get("sec-fetch-site") in ("same-site", "cross-site"):
            raise Refused("this request did not come from the review page; nothing was done")

    def check_form(self, form: Mapping[str, str]) -> None:
        if not _same(form.get("csrf"), self.csrf):
            raise Refused(
                "this form is not from the review page as it runs now; nothing was done",
                hint="reload the page and try again",
            )

    def _knows(self, request: Request) -> bool:
        return _same(request.cookies.get(self._cookie), self._session)


def _same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and given.isascii() and secrets.compare_digest(given, secret))
