"""Ids: ten base-32 characters, the first a letter, so that YAML never takes one for a number."""

import os
from collections.abc import Mapping
from typing import Any

_LETTERS = "abcdefghjkmnpqrstvwxyz"
_ALPHABET = "0123456789" + _LETTERS


def new_id() -> str:
    return _spell(os.urandom(10))


def derived_id(*key: str) -> str:
    """The id that every machine gives to the same key."""
    return _spell(_hash(*key))


def digest(*parts: str) -> str:
    """A short content hash."""
    return _hash(*parts)[:8].hex()


def mark_of(commit: str) -> str:
    """Stands for a purged commit. Its id would let a reader ask the host's cache for it."""
    return digest("purged", commit)


def _hash(*parts: str) -> bytes:
    import hashlib

    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).digest()


def _spell(entropy: bytes) -> str:
    number = int.from_bytes(entropy[1:10])
    rest = "".join(_ALPHABET[number >> shift & 31] for shift in range(0, 45, 5))
    return _LETTERS[entropy[0] % len(_LETTERS)] + rest


def text_hash(fields: Mapping[str, Any], body: str) -> str:
    """What an import keeps in `source`, to tell later whether the text was edited."""
    return digest(fields["title"], body)
