"""Secrets of no known format, told by where they stand: a URL, command, setting or table.

As in `secrets`, a pattern is compiled only once its cue shows, and its repeats are bounded.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from memkit.model.guards.secret_values import (
    Span,
    is_dummy,
    is_login,
    is_noise,
    is_passphrase,
    looks_generated,
    looks_like_password,
    looks_random,
)

_LOCAL = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?![\w.-])"
_URL = r"""://([^\s:/?#"'`<>\\]{0,128}+):([^\s/?#"`<>\\]{1,256})@(?=[\w\[$<{])"""
_DSN = r"\w:([^\s:\"'`\\]{1,256})@tcp\("
_HEADER = r"(?i)(bearer|basic|authorization[\\\"']{0,3}: [\\\"']{0,3}token) +([\w.~+/-]{12,}+=*)"
# A line of PostgreSQL's password file: host, port, database, user and password.
_PGPASS = (
    r"""(?<![^\s"'`])([\w.*-]{1,253}+):(\d{4,5}|\*):[\w*-]{1,63}+:[\w.@*-]{1,63}+"""
    r""":([^\s"'`\\:]{6,256}+)(?!:)"""
)
# Words with spaces between them count only if they fill their quotes, or the rest of the line.
_SPACED_PHRASE = (
    r"""(?:pass ?phrase|(?:recovery|seed) phrase|password(?=[\\"' ]{0,3}[:=] ?\\?["']))"""
    r"""(?: is|[\\"'* ]{0,3}[:=])[\s\\"'`*]{1,12}+((?:[a-z]{2,12}+ ){3,23}+[a-z]{2,12}+)"""
    r"""(?=\.?(?:[\r\n\\"'`]|\Z))"""
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# For the programs that take a password, what stands before it. `login` is that of any program.
_FLAGS = {
    "curl": r" (?:-u ?|--user[ =])[\\\"']{0,2}[^\s:\"']{0,64}:",
    "mysql": " -p",
    "mariadb": " -p",
    "sshpass": " -p ?",
    "login": " -p ",
    "mongo": " -p ",
    "redis-cli": " -a ",
    "sqlcmd": " -P ?",
    "ldap": " -w ",
    "openssl": " pass:",
    "keytool": " -(?:store|key)pass ",
}

_ASSIGNS = (
    r"(?:[_-](?:base|value|prod|production|live|staging|dev|\d))?"
    r"""(?:[\\"'`*\]]{0,4}[ \t]{0,40}(?:: ?str ?=|=>|:=|[:=])"""
    r"| is:? |(?<=-password) |(?<=-token) |(?<=-key) |>|[\"'], (?=[\"'])|\s{1,12}value: )"
)
_PASSWORDS = ("password", "passwd", "passphrase", "pass", "pwd", "_pw", "psk")
_NAMES = (
    *(*_PASSWORDS, "secret", "salt", "token", "key"),
    *("auth", "credentials", "credential", "_pat", "sessionid"),
)
_VALUE = r"""[ \t*]{0,40}(?:\\{0,3}(["'`]))?(?:base64:)?([^\s"'`\\]{8,200}+)"""
_REST_OF_VALUE = r"""[^\s"'`\\,;&<>)\]}]*+"""
_SECRET_KEY = r"(?:api|access|secret|private|auth|signing|encryption|master|license)[ _-]?\Z"
# Tokens and keys that open nothing.
_HARMLESS_NAME = (
    r"(?:page|next|continuation|sync|cursor|idempotency|pub(?:lic|lishable)?(?:_?key)?|site|host"
    r"|cache|partition|sort|primary|foreign|unique|object|row|dedupe?|lock|gpg|pgp|recv)[ _-]?\Z"
)

_HEADING = (
    r"((?:[a-z]{1,16}+[ _-]){0,2}|api)(pass(?:word|wd|phrase)?|pwd?|secret|token|key)(?: \(.*\))?"
)
# What any such heading ends with. Most texts have none, and are not split into rows.
_HEADING_END = r"""(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)[ *`"]*+(?:[|,;\t\r\n(]|\Z)"""
_CELL = r"""[\s"'`]*+([^\s"'`\\]{8,}+)[\s"'`]*+"""


def spans_by_context(text: str, lower: str) -> Iterator[Span]:
    if "@" in text and "://" in text:
        yield from _url_passwords(text)
    if "@tcp(" in text:
        yield from (
            (*m.span(1), "URL password") for m in re.finditer(_DSN, text) if _is_strong(m[1])
        )
    if "bearer " in lower or "authorization" in lower:
        yield from _headers(text)
    for program in _FLAGS if " -" in text else ():
        if program in text:
            yield from _arguments(text, program)
    for name in _NAMES:
        if name in lower:
            yield from _assignments(text, lower, name)
    if text.count(":") >= 4 and re.search(r":(?:\d{4,5}|\*):", text):
        yield from _pgpass_lines(text)
    if "phrase" in lower or "password" in lower:
        found = re.finditer(_SPACED_PHRASE, lower)
        yield from ((*m.span(1), "password") for m in found if is_passphrase(m[1]))
    for bar in "|,;\t" if "\n" in text and re.search(_HEADING_END, lower) else ():
        if bar in text:
            yield from _columns(text, bar)


def _url_passwords(text: str) -> Iterator[Span]:
    for match in re.finditer(_URL, text):
        user, password = match.groups()
        # Several hosts, as in `a:27017,name:word@b`, start with a port and not a password.
        if password == user or is_dummy(password) or re.match(r"\d+,", password):
            continue
        if _is_strong(password) or not re.match(_LOCAL, text[match.end() : match.end() + 32]):
            yield *match.span(2), "URL password"


def _pgpass_lines(text: str) -> Iterator[Span]:
    for match in re.finditer(_PGPASS, text):
        host, port, password = match.groups()
        # Other things have five fields too, so a weak password counts only on a port like 5432.
        is_server = port[1:] == "432" and not re.match(_LOCAL, host) and not is_dummy(password)
        if is_server or _is_strong(password) or is_passphrase(password):
            yield *match.span(3), "password"


def _columns(text: str, bar: str) -> Iterator[Span]:
    """The cells under a heading such as "Password". A table is lines with equally many bars."""
    # The rule under a heading has no letter or digit, and is passed over.
    lines = re.finditer(r"(?m)^[^\w\n]*+\w.*", text)
    for bars, rows in groupby(lines, lambda line: line[0].count(bar)):
        if not bars:
            continue
        cells = [cell.strip(' \t\r*`"') for cell in next(rows)[0].lower().split(bar)]
        headings = [re.fullmatch(_HEADING, cell) for cell in cells]
        if not any(headings) or sum(map(bool, cells)) < 2:
            continue
        for row in rows:
            start = row.start()
            for heading, cell in zip(headings, row[0].split(bar), strict=True):
                if heading and (value := re.fullmatch(_CELL, cell)):
                    before, name = heading.groups()
                    kind = _assigned_kind(before, name, value[1], is_setting=False)
                    if kind and not re.search(_HARMLESS_NAME, before):
                        yield start + value.start(1), start + value.end(1), kind
                start += len(cell) + 1


def _headers(text: str) -> Iterator[Span]:
    for match in re.finditer(_HEADER, text):
        value = match[2].rstrip(".")
        basic = match[1].lower() == "basic"
        if is_login(value) if basic else len(value) >= 20 and looks_random(value):
            yield match.start(2), match.start(2) + len(value), "authorization header"


def _arguments(text: str, program: str) -> Iterator[Span]:
    # It stops at the program's next mention, so that no stretch of text is searched twice.
    same_command = rf"(?:\\\n|(?!\b{program})[^\n|;&`]){{0,300}}?"
    pattern = rf"""\b{program}{same_command}{_FLAGS[program]}[\\"']{{0,2}}([^\s"'`\\]{{4,}}+)"""
    for match in re.finditer(pattern, text):
        value = match[1]
        line = text[match.start() : match.end() + 200].partition("\n")[0]
        is_weak = value.startswith("-") or is_dummy(value) or re.search(_LOCAL, line)
        if not is_weak or _is_strong(value):
            yield *match.span(1), "password"


def _is_strong(value: str) -> bool:
    """Whether a password is too good for a throwaway service on one's own machine."""
    return len(value) >= 12 and (looks_random(value) or looks_generated(value))


def _assignments(text: str, lower: str, name: str) -> Iterator[Span]:
    at = -1
    while (at := lower.find(name, at + 1)) >= 0:
        after = at + len(name)
        # Most such words stand in prose, which is told without a pattern.
        following = lower[after : after + 2]
        if following[:1].isalpha() or (following[:1] == " " and _is_prose(lower, at, after)):
            continue
        sign = re.compile(_ASSIGNS).match(lower, after)
        match = sign and re.compile(_VALUE).match(text, sign.end())
        before = lower[max(0, at - 24) : at]
        if not match or match[2].startswith("REDACTED-") or re.search(_HARMLESS_NAME, before):
            continue
        is_secret = name in ("secret", "salt") or (name == "key" and "secret" in before[-7:])
        value = match[2] if match[1] else _unquoted(match[2], name, is_secret)
        # `DEPLOY_KEY` and `deployKey` are settings, where `key` may be a word in a sentence.
        is_setting = text[at:after].isupper() or (text[at].isupper() and before[-1:].isalpha())
        end = match.start(2) + len(value)
        if kind := _assigned_kind(before, "secret" if is_secret else name, value, is_setting):
            # A long value is judged by its start.
            rest = len(value) > 190 and re.compile(_REST_OF_VALUE).match(text, end)
            end = rest.end() if rest else end
            yield match.start(2), end, kind
        at = max(at, end - len(name) - 1)


def _is_prose(lower: str, start: int, end: int) -> bool:
    rest = lower[end + 1 : end + 4]
    return rest[:1].isalpha() and rest not in ("is ", "is:") and lower[start - 1 : start] != "-"


def _unquoted(rest: str, name: str, is_secret: bool) -> str:
    """The value at the start of a run of characters; empty if that is a call or a look-up."""
    # A generated value has brackets and commas that would end any other.
    whole = re.split(r"[;&,]\w{3,40}=|</\w", rest, maxsplit=1)[0].rstrip(".,:;)]}*")
    if (is_secret or name in _PASSWORDS) and len(whole) < 190 and looks_generated(whole):
        return whole
    value = re.split(r"[,;()\[\]{}<>]|&\w{1,40}=", rest, maxsplit=1)[0].rstrip(".:*")
    if re.match(r"[A-Za-z_][\w.]*+[(\[]", rest):
        return ""
    # As a URL's user name, a token has the host after its value.
    return value.partition("@")[0] if name == "token" else value


def _assigned_kind(before: str, name: str, value: str, is_setting: bool) -> str | None:
    """What a value is, given its name. Plain tokens and keys are often ids, and take more proof."""
    if len(value) < 8 or _is_name(value):
        return None
    is_alone = not re.match(r"[\w;-]", before[-1:])
    if name in _PASSWORDS:
        if name in ("pass", "pwd") and is_alone:  # A test's result, or a folder.
            return "password" if is_noise(value) and "/" not in value else None
        return "password" if looks_like_password(value) else None
    if name == "key" and re.fullmatch(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})", value):
        return None  # A GPG key's fingerprint.
    if name == "secret" and is_alone and not is_setting and re.fullmatch(r"[0-9a-f]{40}", value):
        return None  # A commit.
    if name == "secret" or (name == "key" and re.search(_SECRET_KEY, before)):
        is_secret = len(value) >= 12 and (looks_random(value) or looks_generated(value))
        return ("API key" if name == "key" else "secret") if is_secret else None
    if len(value) < 20 or not looks_random(value):
        return None
    if re.fullmatch(_UUID, value) and (is_alone or not is_setting or name == "sessionid"):
        return None
    if name in ("token", "sessionid"):
        return "token"
    is_plain = re.fullmatch(r"[0-9a-fA-F:-]+x?|[a-z0-9]+", value)
    return "API key" if is_noise(value) or (is_plain and not is_alone) else None


def _is_name(value: str) -> bool:
    """Whether a value is the name of a variable or a type."""
    return bool(
        re.fullmatch(r"[A-Za-z_][\w.]*", value)
        and re.search(r"Key|Token|Secret|Password|_key\b", value)
        and not is_noise(value)
    )
