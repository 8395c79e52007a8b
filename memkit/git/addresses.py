"""Showing the address of a remote."""

import re


def without_credentials(text: str) -> str:
    """Text in which no URL has a password or a token. The user of an ssh URL is no secret."""
    text = re.sub(r"(?i)\b((?:https?|ftps?)://)\S*@", r"\1", text)
    text = re.sub(r"(://[^\s/:@]*):\S*@", r"\1@", text)
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", text)
