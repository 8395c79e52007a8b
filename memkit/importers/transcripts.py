"""Recognising agents' transcripts, which hold no memory but are often taken for it."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from memkit.importers.files import opening_of

# Claude Code's keys, which Gemini CLI and Copilot share, the summary line that its files may open
# with, and Codex's kinds of line.
_SIGNS = re.compile(
    r'"(?:parentUuid|leafUuid|sessionId|costUSD|input_tokens)"\s*:'
    r'|"type"\s*:\s*"(?:file-history-snapshot|session_meta|turn_context|event_msg)"'
)
_TRIED = 20


def has_transcript(root: Path, files: Iterable[str]) -> bool:
    names = (name for name in files if name.endswith(".jsonl"))
    return any(_SIGNS.search(opening_of(root / name)) for name in islice(names, _TRIED))
