"""Finding keys, tokens and passwords in text, and taking them out.

This runs in every write, so a pattern is compiled only once its cue shows in the text. To keep
time linear, a repeat is bounded, or possessive with nothing after it that can fail.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memkit.model.guards.secret_values import Span, is_phrase, is_placeholder


class Secret(NamedTuple):
    kind: str
    line: int
    start: int
    end: int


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
    ("Mailchimp key", "-us", r"[0-9a-f]{32}-us\d{1,2}(?![A-Za-z0-9])"),
    ("Mailgun key", "key-", r"(?<![_-])key-[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("Postman key", "pmak-", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    ("Pulumi token", "pul-", r"pul-[0-9a-f]{40,}"),
    ("Databricks token", "dapi", r"dapi[0-9a-f]{32}(?:-\d)?"),
    ("NuGet key", "oy2", r"oy2[a-z0-9]{43}"),
    ("WakaTime key", "waka_", r"waka_[0-9a-f-]{36}"),
    ("Telegram token", ":aa", r"\d{8,10}:AA[\w-]{32,}"),
    ("Azure secret", "q~", r"[\w~.]{3}\dQ~[\w~.-]{30,33}[\w~-]"),
    # A private key's armour in base 64, as a kubeconfig or a Kubernetes secret has it.
    ("private key", "ls0tls1crudjti", r"LS0tLS1CRUdJTiB(?!DRVJU|QVUJM|SU0EgUFVC)[\w+/]{80,}=*"),
    ("JSON web token", "eyj", r"(?<![_-])eyJ[\w-]{10,}+\.eyJ[\w-]{6,}+\.[\w-]{16,}"),
)
_CUES = tuple((cue, kind, pattern) for kind, cues, pattern in _TOKENS for cue in cues.split())
_CONTEXT_CUES = (
    *("key", "token", "secret", "pass", "pw", "psk", "salt", "auth", "bearer", "credential"),
    *("_pat", "sessionid", "phrase", "@", " -"),
)
# Most cues have one of these marks, and most prose lacks them.
_MARKS = "_=/-"
# A word starts here, perhaps after an escape in a quoted string or a URL.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20)|(?<=/bot))"

_LABEL = r"redacted-(?:[a-z]{1,16}+-){0,2}?(?:key|token|secret|password)"
# Real texts need two or three. One that needs more goes whole, or time would grow as its square.
_MOST_PASSES = 12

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
    for _ in range(_MOST_PASSES):
        if not (found := find_secrets(text)):
            return text
        pieces, position = [], 0
        for secret in found:
            label = secret.kind.lower().replace(" ", "-")
            pieces += [text[position : secret.start], f"REDACTED-{label}"]
            position = secret.end
        text = "".join(pieces) + text[position:]
    return "REDACTED-text"


def _spans(text: str) -> Iterator[Span]:
    lower = text.replace("İ", "I").lower()  # The one letter that would move the offsets.
    if "redacted-" in lower:  # What `redact` left must not call the next word a key.
        lower = re.sub(_LABEL, lambda label: "#" * len(label[0]), lower)
    if "private key" in lower:
        yield from _private_keys(text)
    cues = _cues_without(frozenset(mark for mark in _MARKS if mark not in text))
    for kind, pattern in {kind: pattern for cue, kind, pattern in cues if cue in lower}.items():
        for match in re.finditer(_START + pattern, text, re.ASCII):
            # An account's number, as in `123456789:…`, is no sign of a placeholder.
            value = re.sub(r"\b\d++[:-]", "", match[match.lastindex or 0])
            if not is_placeholder(value) and not is_phrase(value):
                yield *match.span(match.lastindex or 0), kind
    long_words = [word for word in text.split() if len(word) >= 10]
    has_fields = any(word.count(":") >= 4 for word in long_words)
    if has_fields or any(cue in lower for cue in _CONTEXT_CUES):
        from memkit.model.guards.secret_contexts import spans_by_context

        yield from spans_by_context(text, lower)
    if any(map(_is_unusual, long_words)):
        from memkit.model.guards.secret_words import spans_by_looks

        yield from spans_by_looks(text, lower)


def _is_unusual(word: str) -> bool:
    """A short word of small letters is no secret, and most of prose is such words."""
    return len(word) >= 26 or not word[1:-1].islower() or word.count("-") >= 3 or "!" in word


@cache
def _cues_without(marks: frozenset[str]) -> list[tuple[str, str, str]]:
    return [row for row in _CUES if marks.isdisjoint(row[0])]


def _private_keys(text: str) -> Iterator[Span]:
    for match in re.finditer(_PRIVATE_KEY, text):
        if not re.match(r"(?i)x{8}|your|paste|insert", match[1]):
            yield *match.span(), "private key"
