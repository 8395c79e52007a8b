"""The review page as tests have it: a real server in a thread, and a client without a browser."""

import re
import threading
from contextlib import closing, contextmanager
from html import unescape
from html.parser import HTMLParser
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from memkit import Store
from memkit.git.log import read_commits
from memkit.web.server import ReviewServer


@contextmanager
def serving(path, **caller):
    server = ReviewServer(lambda: Store.open(path, **caller))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def last_message(store):
    return read_commits(store.git, "-1", "main")[0].message


def titles(page):
    names = re.findall(r'data-row href="/entry/\w+">(.*?)</a>', page.html)
    return [re.sub("</?mark>", "", name) for name in names]


class Reply(NamedTuple):
    status: int
    headers: dict
    html: str
    path: str

    @property
    def text(self):
        return unescape(self.html)

    def form(self, action):
        """Where the form whose action holds this text goes, and what it would send untouched."""
        parser = _Forms()
        parser.feed(self.html)
        return next((path, fields) for path, fields in parser.forms.items() if action in path)


class Client:
    """Sends what a browser on the page would, unless a test says otherwise.

    Tests write and read paths without the secret `root`.
    """

    def __init__(self, address):
        parts = urlsplit(address)
        self.port = parts.port
        self.origin = f"http://{parts.netloc}"
        self.opening = f"/?{parts.query}"
        self.cookie = None
        self.root = ""

    def enter(self):
        headers = self.request("GET", self.opening).headers
        self.cookie = headers["set-cookie"].partition(";")[0]
        self.root = headers["location"].removesuffix("/")
        return self

    def request(self, method, path, form=None, **headers):
        given = {"Cookie": self.cookie, "Origin": self.origin if form is not None else None}
        given |= {name.replace("_", "-"): value for name, value in headers.items()}
        given["Content-Type"] = "application/x-www-form-urlencoded"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            sent = {name: value for name, value in given.items() if value is not None}
            target = path if path.startswith("/static/") else self.root + path
            connection.request(method, target, form and urlencode(form, doseq=True), sent)
            reply = connection.getresponse()
            received = {name.lower(): value for name, value in reply.getheaders()}
            html = reply.read().decode()
        if self.root and not path.startswith("/static/"):
            tags = "".join(re.findall(r"<(?:a|form|button|link) [^>]*>", html))
            assert set(re.findall(r'="(/[^/"]*)', tags)) <= {self.root, "/static"}
            html = html.replace(self.root, "")
            if "location" in received:
                assert received["location"].startswith(f"{self.root}/")
                received["location"] = received["location"].removeprefix(self.root)
        return Reply(reply.status, received, html, path)

    def get(self, path):
        return self._followed(self.request("GET", path))

    def submit(self, page, action, changes=None, *, to=None):
        """Send a page's form. `to` is the action of another button of it."""
        path, fields = page.form(action)
        sent = {k: v for k, v in (fields | (changes or {})).items() if v is not None}
        return self._followed(self.request("POST", path.replace(action, to or action), sent))

    def _followed(self, reply):
        return self.get(reply.headers["location"]) if reply.status == 303 else reply


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = {}
        self._fields = {}
        self._name = None
        self._in_text_area = False

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        self._name = given.get("name", self._name)
        self._in_text_area = tag == "textarea"
        is_off = given.get("type") in ("checkbox", "radio") and "checked" not in given
        if tag == "form":
            self._fields = self.forms[given["action"]] = {}
        elif tag == "input" and "name" in given and not is_off:
            self._fields.setdefault(self._name, []).append(given.get("value") or "")
        elif tag == "option" and "selected" in given:
            self._fields[self._name] = [given["value"]] if "value" in given else None

    def handle_data(self, data):
        if self._in_text_area:
            text = data.removeprefix("\n").replace("\0", "\ufffd")
            self._fields[self._name] = [re.sub(r"\r\n?|\n", "\r\n", text)]
        elif self._fields.get(self._name, "") is None:
            self._fields[self._name] = [data]

    def handle_endtag(self, tag):
        self._in_text_area = False
