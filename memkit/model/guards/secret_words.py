"""Secrets that stand in prose: told by their looks alone, or by what their sentence calls them."""

import re
from collections.abc import Iterator

from memkit.model.guards.secret_values import (
    Span,
    is_noise,
    is_passphrase,
    is_placeholder,
    looks_chosen,
    looks_generated,
    looks_random,
)

# It starts after a space, a quote, a table's bar or an escape in a string.
_WORD = r"""(?:(?<![^\s"'`|])|(?<=\\[nrt]))[^\s"'`\\|]{10,400}+(?![^\s"'`\\|])"""
_KEYS = ("key", "token", "secret")
_PASSWORDS = (
    *("password", "passwort", "passphrase", "pw", "identified by", "requirepass"),
    *("login", "log in", "log into", "log on", "logged in", "sign in", "sign-in", "signed in"),
    *("credentials", "creds", "user/pass"),
)
# These call a word a password only if it follows a user's name, as in `admin / WORD`.
_USERS = ("account", "admin", "administrator", "root")
# What parts a label from a value on a line of its own: blank lines, a fence, a bullet or a quote.
_BELOW = r"(?:\n(?:[ \t>]*+(?:```|~~~)\w*+)?[ \t\r>*`\"'-]*+){1,4}+\Z"
# The end of a sentence that goes on to give the password itself.
_STATED = r"(?: is|pass\w+:|passphrase|\b(?:changed|set) [\w' ]{1,40} to) [`\"']?\Z"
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
    has_cue = any(cue in lower for cue in (*_KEYS, *_PASSWORDS, *_USERS))
    last: Span | None = None
    for match in re.finditer(_WORD, text):
        start, word = match.start(), match[0].rstrip(".,:;!?)*")
        is_plain = sum(map(str.isdigit, word)) < 3 and word.count("-") < 3 and "!" not in match[0]
        if word[1:].islower() and is_plain:
            continue
        span = _bare_token(text, lower, start, word)
        is_listed = last and start - last[1] <= 6 and len(word) == last[1] - last[0]
        if not span and last and is_listed and (len(word) >= 20 or is_noise(word)):
            span = start, start + len(word), last[2]  # One more like the last, as in a list.
        if not span and has_cue:
            # A last `!` may be the password's or the sentence's, and goes with the password.
            end = start + len(match[0].rstrip(".,:;)*"))
            user = re.match(r"[A-Za-z][\w.@-]{0,63}+[:/](?=[^/]{8})", word)
            start += user.end() if user else 0
            kind = _called(_sentence(lower, start, end), text[start:end])
            span = (start, end, kind) if kind else None
        if span:
            yield (last := span)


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
    if re.fullmatch(r"\w+", token[1]) and (
        re.search(r"[\w+/]{40}(?:\s+|\\n?)\Z", before) or re.match(r"(?:\s+|\\n)[\w+/]{40}", after)
    ):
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
    """What leads up to a word, and what follows if the word is the subject.

    For a word on a line of its own, that is the label above it.
    """
    before, after = lower[max(0, start - 100) : start], lower[end : end + 50]
    gap = re.match(r"[ `\"']*(?:[\r\n]|\Z)", after) and re.search(_BELOW, before)
    if gap and not re.search(r"\w[,;]\w", before):  # The headings of a CSV file are no label.
        before = before[: gap.start()].rstrip(" \r.:*") + ": "
    sentence = re.split(r"[.!?] |(?<!:)(?:\n|\\n)", before[-70:])[-1]
    if after.startswith((" is ", "` is ")):
        sentence += re.split(r"[.,\n]", after)[0]
    return sentence.replace("_", " ")


def _called(sentence: str, word: str) -> str | None:
    """The kind of secret that a word is, if its sentence names one and it looks like one."""
    is_paired = sentence.rstrip(" `\"'").endswith("/") or re.match(r"\w:", sentence[-2:])
    names = (*_PASSWORDS, *_KEYS, *(_USERS if is_paired else ()))
    cues = (cue for cue in names if cue in sentence)
    name = next((cue for cue in cues if re.search(rf"\b{cue}\b", sentence)), None)
    if not name or re.search(_HARMLESS, sentence) or re.match(_ID_PREFIX, word):
        return None
    if name not in _KEYS:
        if "/" in word or re.match(r"[A-Za-z_.-]{4,}[=(\[]", word):  # A path, or code.
            return None
        is_stated = name.startswith("pass") and re.search(_STATED, sentence)
        is_password = (
            (is_noise(word) and (word.isalnum() or looks_generated(word)))
            or (is_stated and is_passphrase(word))
            or ((is_stated or is_paired) and re.search(r"\d\d|!\Z", word) and looks_chosen(word))
        )
        return "password" if is_password else None
    word = word.rstrip("!?")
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
