"""Secrets that stand in prose: told by their looks alone, or by what their sentence calls them."""

import re
from collections.abc import Iterator

from memkit.model.guards.secret_values import (
    Span,
    is_noise,
    is_placeholder,
    looks_generated,
    looks_random,
)

# It starts after a space, a quote, a table's bar or an escape in a string.
_WORD = r"""(?:(?<![^\s"'`|])|(?<=\\[nrt]))[^\s"'`\\|]{10,400}+(?![^\s"'`\\|])"""
_KEYS = ("key", "token", "secret")
_PASSWORDS = (
    "password",
    "passwort",
    "passphrase",
    "identified by",
    "requirepass",
    "login",
    "credentials",
)
# Words by which a sentence shows that its random-looking value is no secret.
_HARMLESS = (
    r"\b(?:pub(?:lic|lishable)?|site|host|ssh-\w+|commits?|sha\d*|md5|hash\w*|digest|checksum"
    r"|fingerprint|integrity|signature|nonce|cursor|address|ids?|cid|uuid|trace|page|cache)\b"
)
# Prefixes of ids, hashes and public keys.
_ID_PREFIX = (
    r"(?:(?:srv|mcp)?toolu|tooluse|msg|msgbatch|req|resp|call|rs|fc|ws|chatcmpl|cmpl|gen|run|step"
    r"|thread|asst|file|batch|org|user|proj|prj|team|dpl|evt|session|sess?|trace|span|cs|pi|ch|sub"
    r"|price|pk|phc|sb_publishable|sha\d*|md5|test|tmp)[_.-]"
)


def spans_by_looks(text: str, lower: str) -> Iterator[Span]:
    has_cue = any(cue in lower for cue in (*_KEYS, *_PASSWORDS))
    for match in re.finditer(_WORD, text):
        start, word = match.start(), match[0].rstrip(".,:;!?)*")
        if word[1:].islower() and sum(map(str.isdigit, word)) < 3:
            continue
        if span := _bare_token(text, lower, start, word):
            yield span
        elif has_cue and (kind := _called(_sentence(lower, start, start + len(word)), word)):
            yield start, start + len(word), kind


def _bare_token(text: str, lower: str, start: int, word: str) -> Span | None:
    if len(word) < 26 or "/" in word or sum(map(str.isalnum, word)) < 24:
        return None
    end = start + len(word)
    token = re.search(r"(?:\A|[=(\[*])([\w.-]{26,}+)\Z", word)
    if not token or not _is_token(token[1]):
        return None
    start += token.start(1)
    before, after = lower[max(0, start - 60) : start], text[end : end + 60]
    # One line of many in base 64, as in a certificate.
    if re.search(r"[\w+/]{40}(?:\s+|\\n?)\Z", before) or re.match(r"(?:\s+|\\n)[\w+/]{40}", after):
        return None
    return None if re.search(_HARMLESS, before[-40:].replace("_", " ")) else (start, end, "token")


def _is_token(word: str) -> bool:
    """Most providers put a short prefix before a long random part, and the others go on longer."""
    if word.startswith("LS0tLS1CRUdJT"):  # Armour in base 64; a private key's has its own rule.
        return False
    rest = re.sub(r"\A(?:[a-z][a-z0-9]{1,9}[_.-]|[A-Z]{2,6}[_-]){0,3}", "", word)
    prefix = word.removesuffix(rest)
    if is_noise(rest):
        is_file = re.search(r"\.[a-z]{1,4}\Z", rest)
        is_long = len(rest) >= (24 if prefix else 48) and not is_file
    else:
        # After a hyphen or a dot, hex digits are more often a hash in a file's name.
        has_prefix = prefix.endswith("_") or (prefix and re.search("[g-z]", rest))
        is_long = bool(has_prefix and re.fullmatch(r"[a-z0-9]{32,}(?:_\w+)?", rest))
    return is_long and looks_random(rest) and not re.match(_ID_PREFIX, word)


def _sentence(lower: str, start: int, end: int) -> str:
    """What leads up to a word, and what follows if the word is the subject."""
    sentence = re.split(r"[.!?] |(?<!:)(?:\n|\\n)", lower[max(0, start - 70) : start])[-1]
    if lower.startswith((" is ", "` is "), end):
        sentence += re.split(r"[.,\n]", lower[end : end + 50])[0]
    return sentence.replace("_", " ")


def _called(sentence: str, word: str) -> str | None:
    """The kind of secret that a word is, if its sentence names one and it looks like one."""
    cues = (cue for cue in (*_PASSWORDS, *_KEYS) if cue in sentence)
    name = next((cue for cue in cues if re.search(rf"\b{cue}\b", sentence)), None)
    if not name or re.search(_HARMLESS, sentence) or re.match(_ID_PREFIX, word):
        return None
    if name in _PASSWORDS:
        is_code = "/" in word or re.match(r"[A-Za-z_.-]{4,}[=(\[]", word)
        is_password = is_noise(word) and (word.isalnum() or looks_generated(word))
        return "password" if is_password and not is_code else None
    if len(word) < 20 or not re.fullmatch(r"[\w+/-]+=*", word) or is_placeholder(word):
        return None
    # Hex digits are mostly hashes, and forty of them a commit, so the sentence must be plain.
    is_hex = len(word) != 40 and re.fullmatch(r"[0-9a-f]{32,}", word)
    is_plain = re.search(
        r"(?:api key|access key|token|secret)\b.*(?: is|:| to| \|)\s\W?\Z", sentence
    )
    if is_noise(word) or (is_hex and is_plain):
        return "API key" if name == "key" else name
    return None
