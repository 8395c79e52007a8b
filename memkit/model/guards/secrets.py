"""Finding keys, tokens and passwords in text, and taking them out.

This runs in every write, so a pattern is compiled only once its cue shows in the text. To keep
time linear, a repeat is bounded, or possessive with nothing after it that can fail.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    line: int
    start: int
    end: int


_Span = tuple[int, int, str]

# Kind, lower-case cues, pattern. The secret is the group, or else the whole match.
_TOKENS = (
    ("AWS access key", "akia asia", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]_|github_pat_)\w{30,}"),
    ("GitLab token", "glpat- gldt- glrt- glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w+)*"),
    ("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[\w-]{20,}"),
    ("Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}/(\w{20,})"),
    ("Discord webhook", "/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{1,24}/([\w-]{60,})"),
    ("Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}"),
    ("Anthropic key", "sk-ant-", r"sk-ant-[\w-]{32,}"),
    ("OpenRouter key", "sk-or-v1-", r"sk-or-v1-[0-9a-f]{64,}"),
    ("OpenAI key", "sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{32,}|[A-Za-z0-9]{32,})"),
    ("Google API key", "aiza", r"AIza[\w-]{35,}"),
    ("Google OAuth token", "gocspx- ya29.", r"(?:GOCSPX-|ya29\.(?:c\.)?)[\w-]{28,}"),
    ("npm token", "npm_", r"npm_[A-Za-z0-9]{36,}"),
    ("PyPI token", "pypi-age", r"pypi-AgE[\w-]{50,}"),
    ("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{34,}"),
    ("SendGrid key", "sg.", r"SG\.[\w-]{20,24}\.[\w-]{40,}"),
    ("Twilio key", "twilio", r"SK[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("Azure key", "accountkey= sharedaccesskey=", r"(?:Account|SharedAccess)Key=([\w+/]{40,}=*)"),
    ("Azure signature", "sig=", r"(?<=[?&;])sig=([\w%+/]{42,}=?)"),
    ("Docker token", "dckr_", r"dckr_[po]at_[\w-]{24,}"),
    ("DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{64,}"),
    ("Shopify token", "shpat_ shpss_", r"shp(?:at|ss)_[0-9a-f]{32,}"),
    ("Groq key", "gsk_", r"gsk_[A-Za-z0-9]{48,}"),
    ("Linear key", "lin_api_", r"lin_api_[A-Za-z0-9]{40,}"),
    ("Vault token", "hvs.", r"hvs\.[\w-]{24,}"),
    ("age key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{58,}"),
    ("JSON web token", "eyj", r"(?<![_-])eyJ[\w-]{10,}+\.eyJ[\w-]{6,}+\.[\w-]{16,}"),
)
_CUES = tuple((cue, kind, pattern) for kind, cues, pattern in _TOKENS for cue in cues.split())
# Most cues have one of these marks, and most prose lacks them.
_MARKS = "_=/-"
# A word starts here, perhaps after an escape in a quoted string or a URL.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))"

# What parts a key's lines in a file, a string, a quotation, a comment or a numbered listing.
_SPACE = r"\\{1,4}[nrt]|\d{1,6}[\t→:|]|[\s>#*]|-(?!-)"
_GAP = rf"""(?:{_SPACE}|\\{{0,3}}["']|[,+]){{0,80}}+"""
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_ARMOUR = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_PRIVATE_KEY = (
    rf"-----? ?BEGIN {_ARMOUR}"
    rf"(?:{_GAP}(?:(?:Proc-Type|DEK-Info): \S[\w,-]{{0,80}}+"
    rf"|(?:Version|Comment): [^\n\\]{{0,120}}+)){{0,4}}+"
    rf"{_GAP}({_BASE64}{{16,}}+)"
    # Past a closing quote only a full line counts: a key cut short must leave the next field be.
    rf"(?:(?:{_SPACE}){{1,80}}+{_BASE64}{{20,}}+|{_GAP}{_BASE64}{{48,}}+)*+"
    rf"(?:(?:{_GAP}{_BASE64}{{1,47}}+){{0,2}}{_GAP}-----? ?END {_ARMOUR}"
    rf"""|(?:\r?\n|\\n)[ \t]{{0,80}}{_BASE64}{{1,19}}+(?=[\r\n"…]|\.\.\.|\Z))?"""
)
_URL = r"""://([^\s:/?#"'`<>\\]{0,128}+):([^\s/?#"`<>\\]{1,256})@(?=[\w\[$<{])"""
_HEADER = r"(?i)(bearer|basic|authorization[\\\"']{0,3}: [\\\"']{0,3}token) +([\w.~+/-]{12,}+=*)"
_ASSIGNS = (
    r"(?:_(?:base|value|prod|production|live|staging|dev|\d))?"
    r"""(?:[\\"'`*\]]{0,4}[ \t]{0,40}(?:: ?str ?=|=>|:=|[:=])"""
    r"| is:? |(?<=-password) |(?<=-token) )"
)
_ASSIGNMENT = (
    r"(?i)(pass(?:word|wd|phrase)|_pass|_pwd|(?<=;)pwd|secret|token"
    r"|(?:api|access|secret|private|auth|signing|encryption|master|license)[ _-]?key)"
    rf"{_ASSIGNS}"
    r"""[ \t*]{0,40}(?:\\{0,3}["'`]([^\s"'`\\]{8,}+)"""
    r"""|((?:(?!&\w{1,40}=)[^\s"'`\\,;()\[\]{}<>]){8,}+))"""
)
_ASSIGNMENT_CUES = ("passw", "passp", "_pass", "pwd", "secret", "token", "key")
# Tokens and keys that open nothing.
_HARMLESS_NAME = r"(?i)(?:page|next|continuation|sync|cursor|idempotency|public(?:_?key)?)[ _-]?\Z"

_PLACEHOLDER = (
    r"(?i:example|redacted|placeholder|change[_-]?(?:me|this)|abcdefgh|12345678)"
    r"|(?<![A-Za-z])(?:[Yy]our|YOUR|[Dd]ummy|DUMMY|fake|FAKE)(?![a-z0-9])"
    r"|xxxxx|XXXXX|0{8}|\*\*\*|\.\.\.|…|•|\A[xX*]+\Z"
)
_REFERENCE = (
    r"\A(?:\$[A-Za-z_]+\d*(?![A-Za-z0-9])|\$[A-Z_][A-Z0-9_]*\Z|\$\w{1,8}\$|\$[({]|[<{\[]|%[(s]"
    r"|%\w+%\Z|[~.]{0,2}/[a-z.][\w.-]*/|\w+://|arn:|ENC\[|sha\d+[:-]|pk_(?:live|test)_)|[$#{]\{"
)
_STAND_IN = (
    r"(?i)(?:my|your|the|some|a|db|user|test|app|proxy|top|super|url|api|access)?[_-]?"
    r"(?:p(?:a|@|%40)ss(?:w[o0]?r?d|phrase)?|pwd?|secret|token|key|test|foo|bar|baz|abc|xyz|x-oauth-basic"
    r"|admin|root|guest|postgres|dev|port|.{1,2})\d{0,3}|[A-Z]+(?:_[A-Z]+)+"
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def find_secrets(text: str) -> list[Secret]:
    """The secrets in order. `line` counts from 1; `start` and `end` bound the value alone."""
    found: list[Secret] = []
    line, position = 1, 0
    # The sort is stable, so of two names for one value the more exact one wins.
    for start, end, kind in sorted(_spans(text), key=lambda span: span[0]):
        if found and start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(end, found[-1].end))
            continue
        line += text.count("\n", position, start)
        position = start
        found.append(Secret(kind, line, start, end))
    return found


def redact(text: str) -> str:
    """Text with each secret replaced by a word that needs no quoting in YAML, JSON or a URL."""
    # Taking one secret out can uncover another that was joined to it.
    while found := find_secrets(text):
        pieces, position = [], 0
        for secret in found:
            label = secret.kind.lower().replace(" ", "-")
            pieces += [text[position : secret.start], f"REDACTED-{label}"]
            position = secret.end
        text = "".join(pieces) + text[position:]
    return text


def _spans(text: str) -> Iterator[_Span]:
    lower = text.lower()
    if "private key" in lower:
        yield from _private_keys(text)
    cues = _cues_without(frozenset(mark for mark in _MARKS if mark not in text))
    for kind, pattern in {kind: pattern for cue, kind, pattern in cues if cue in lower}.items():
        for match in re.finditer(_START + pattern, text, re.ASCII):
            value = match[match.lastindex or 0]
            if not _is_placeholder(value) and not _is_phrase(value):
                yield *match.span(match.lastindex or 0), kind
    if "@" in text and "://" in text:
        yield from _url_passwords(text)
    if "bearer " in lower or "authorization" in lower:
        yield from _headers(text)
    if any(cue in lower and _may_assign(cue, text, lower) for cue in _ASSIGNMENT_CUES):
        yield from _assignments(text)


@cache
def _cues_without(marks: frozenset[str]) -> list[tuple[str, str, str]]:
    return [row for row in _CUES if marks.isdisjoint(row[0])]


def _may_assign(cue: str, text: str, lower: str) -> bool:
    """Most cues are words in prose, and a search that starts with one is far quicker to say so."""
    # Beyond ASCII, lowering a text is not the same as ignoring its case.
    return not text.isascii() or bool(re.search(rf"{cue}(?:ord|d|hrase)?{_ASSIGNS}", lower))


def _private_keys(text: str) -> Iterator[_Span]:
    for match in re.finditer(_PRIVATE_KEY, text):
        if not re.match(r"(?i)x{8}|your|paste|insert", match[1]):
            yield *match.span(), "private key"


def _url_passwords(text: str) -> Iterator[_Span]:
    for match in re.finditer(_URL, text):
        user, password = match.groups()
        # Several hosts, as in `a:27017,name:word@b`, start with a port and not a password.
        if password != user and not _is_stand_in(password) and not re.match(r"\d+,", password):
            yield *match.span(2), "URL password"


def _headers(text: str) -> Iterator[_Span]:
    for match in re.finditer(_HEADER, text):
        value = match[2].rstrip(".")
        basic = match[1].lower() == "basic"
        if _is_login(value) if basic else len(value) >= 20 and _looks_random(value):
            yield match.start(2), match.start(2) + len(value), "authorization header"


def _assignments(text: str) -> Iterator[_Span]:
    for match in re.finditer(_ASSIGNMENT, text):
        name, quoted, bare = match[1].lower(), match[2], match[3]
        value = quoted or bare.rstrip(".:*")
        if bare and name == "token":  # As a URL's user name, it has the host after its value.
            value = value.partition("@")[0]
        start = match.start(2 if quoted else 3)
        if bare and _is_code(value, text[match.end() : match.end() + 1]):
            continue
        if re.search(_HARMLESS_NAME, text[max(0, match.start() - 16) : match.start()]):
            continue
        if kind := _assigned_kind(name, value):
            yield start, start + len(value), kind


def _assigned_kind(name: str, value: str) -> str | None:
    """What a value is, given its name. Plain tokens are often ids, so they take more proof."""
    if "pass" in name or "pwd" in name:
        return "password" if _looks_random(value) or _looks_chosen(value) else None
    if name == "token":
        is_token = len(value) >= 20 and not re.fullmatch(_UUID, value) and _looks_random(value)
        return "token" if is_token else None
    if len(value) >= 12 and _looks_random(value):
        return "secret" if "secret" in name else "API key"
    return None


def _is_code(value: str, following: str) -> bool:
    """Whether an unquoted value is a call, a look-up, or the name of a variable or type."""
    return bool(re.fullmatch(r"[A-Za-z_][\w.]*", value)) and (
        following in ("(", "[") or bool(re.search(r"Key|Token|Secret|Password|_key\b", value))
    )


def _is_login(value: str) -> bool:
    """Whether this is `user:password` in base 64, with a real password."""
    import binascii

    try:
        login = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return False
    user, _, password = login.partition(":")
    if not login.isprintable() or password == user:
        return False
    return not _is_stand_in(password) if password else _looks_random(user)


def _is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


def _is_stand_in(value: str) -> bool:
    """Whether a value only shows where a secret goes, or says where to get it."""
    return _is_placeholder(value) or bool(
        re.search(_REFERENCE, value) or re.fullmatch(_STAND_IN, value)
    )


def _is_phrase(value: str) -> bool:
    """Whether a value is a run of words, like a name in code."""
    return bool(re.fullmatch(r"(?:[a-z]{1,14}+\d{0,2}+[_-]){3,}+[a-z]{1,14}", value))


def _looks_random(value: str) -> bool:
    """Whether letters, capitals and digits take turns faster than they do in names."""
    if not value.isascii() or _is_stand_in(value):
        return False
    if re.fullmatch(r"(?i)(?=.*\d)(?=.*[a-f])[0-9a-f]{24,}", value):
        return True
    runs = re.findall(r"[A-Z]?[a-z]++|[A-Z]++|\d++", value)
    if len(runs) < 4 or value.isdigit() or not re.search(r"[A-Za-z]", value):
        return False
    # Only a change within a word counts: `a.b_c` has short runs too.
    turns = len(runs) - len(re.findall(r"[A-Za-z0-9]+", value))
    per_turn = 6 if re.search(r"\d[A-Za-z]", value) else 4.5 if len(value) >= 20 else 3.6
    return turns >= 3 and turns * per_turn >= sum(map(len, runs))


def _looks_chosen(value: str) -> bool:
    """Whether a value has the capital, digit and symbol that password rules ask for."""
    needed = (r"[a-z]", r"[A-Z]", r"\d", r"[!@#$%^&*?+]")
    return all(re.search(sort, value) for sort in needed) and not _is_stand_in(value)
