"""Whether a value looks like a secret, or like a name, a placeholder or code."""

import re
from functools import lru_cache

# Start, end and kind.
Span = tuple[int, int, str]

_PLACEHOLDER = (
    r"(?i:example|redacted|placeholder|change[_-]?(?:me|this)|abcdefgh|12345678)"
    r"|(?<![A-Za-z])(?:[Yy]our|YOUR|[Dd]ummy|DUMMY|fake|FAKE)(?![a-z0-9])"
    r"|xxxxx|XXXXX|0{8}|\*\*\*|\.\.\.|…|•|\A[xX*]+\Z"
)
_REFERENCE = (
    r"\A(?:\$[A-Za-z_]+\d*(?![A-Za-z0-9])|\$[A-Z_][A-Z0-9_]*\Z|\$\w{1,8}\$|\$[({]|[<{\[]|%[(s]"
    r"|%\w+%\Z|[~.]{0,2}/[a-z.][\w.-]*/|\w+://|arn:|ENC\[|sha\d+[:-]|pk_(?:live|test)_)|[$#{]\{"
)
_DUMMY = (
    r"(?i)(?:my|your|the|some|a|db|user|test|app|proxy|top|super|url|api|access)?[_-]?"
    r"(?:p(?:a|@|%40)ss(?:w[o0]?r?d|phrase)?|pwd?|secret|token|key|test|foo|bar|baz|abc|xyz|x-oauth-basic"
    r"|admin|root|guest|postgres|dev|port|.{1,2})\d{0,3}|[A-Z]+(?:_[A-Z]+)+"
)

# A passphrase's words are drawn at random. These show a sentence about one, or a name in code.
_TELLING = (
    r"\b(?:the|an?|and|or|not?|none|is|are|be|must|see|ask|same|as|at|by|for|from|in|of|on|per|to"
    r"|via|with|when|only|use[sd]?|needs?|required|optional|generated|stored|encrypted|hashed|random"
    r"|characters|words|pass\w*|secrets?|keys?|tokens?|vault|user|admin|db|auth"
    r"|login|reset|over|into|account|email)\b"
)


@lru_cache(maxsize=8)  # Several tests ask this of one value.
def is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


@lru_cache(maxsize=8)
def is_dummy(value: str) -> bool:
    """Whether a value only shows where a secret goes, or says where to get it."""
    return is_placeholder(value) or bool(
        re.search(_REFERENCE, value) or re.fullmatch(_DUMMY, value)
    )


def is_phrase(value: str) -> bool:
    """Whether a value is a run of words, like a name in code."""
    return bool(re.fullmatch(r"(?:[a-z]{1,14}+\d{0,2}+[_-]){3,}+[a-z]{1,14}", value))


def is_passphrase(value: str) -> bool:
    """Whether a value is unrelated words: four or more, or three with a number."""
    shape = r"(?:[A-Za-z][a-z]{1,11}+\d{0,4}+[ -]){2,23}+(?:[A-Za-z][a-z]{1,11}+)?\d{0,4}"
    if not re.fullmatch(shape, value) or re.search(_TELLING, value.lower()):
        return False
    return len(re.findall(r"[A-Za-z]+|\d+", value)) >= 4 and not is_placeholder(value)


def looks_like_password(value: str) -> bool:
    """For a value that stands where a password does."""
    tests = looks_random, looks_chosen, looks_generated, is_passphrase
    return any(test(value) for test in tests)


def looks_random(value: str) -> bool:
    """Whether letters, capitals and digits take turns faster than they do in names."""
    if not value.isascii() or is_dummy(value):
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


def looks_chosen(value: str) -> bool:
    """Whether a value has the capital, digit and symbol that password rules ask for."""
    needed = (r"[a-z]", r"[A-Z]", r"\d", r"[!@#$%^&*?+]")
    return all(re.search(sort, value) for sort in needed) and not is_dummy(value)


def is_noise(value: str) -> bool:
    """`looks_random`, strict enough for a word that nothing calls a secret: no name passes it."""
    runs = re.findall(r"[A-Z]?[a-z]++|[A-Z]++|\d++", value)
    parts = re.findall(r"[A-Za-z0-9]++", value)
    return (
        value not in (value.lower(), value.upper())
        and (len(runs) - len(parts) + 1) * 3.2 >= sum(map(len, runs))
        and not is_placeholder(value)
    )


def looks_generated(value: str) -> bool:
    """Whether a value is a password manager's: symbols and both cases, and little of any word."""
    if len(value) < 10 or not value.isascii() or value in (value.lower(), value.upper()):
        return False
    if is_placeholder(value) or re.match(r"\$\w{1,8}\$[\w=,]{1,24}\$|ENC\[|sha\d|\w+://", value):
        return False
    words = re.findall(r"[A-Z]?[a-z]{3,}+|[A-Z]{3,}+", value)
    in_words = sum(len(word) for word in words if re.search(r"(?i)[aeiou]", word))
    is_pattern = re.search(r"[aA0]-[zZ9]", value)
    is_mixed = in_words <= 0.5 * len(value) and sum(map(str.isalnum, value)) >= 0.4 * len(value)
    return is_mixed and not is_pattern


def is_login(value: str) -> bool:
    """Whether this is `user:password` in base 64, with a real password."""
    import binascii

    try:
        login = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return False
    user, _, password = login.partition(":")
    if not login.isprintable() or password == user:
        return False
    return not is_dummy(password) if password else looks_random(user)
