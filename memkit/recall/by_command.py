"""The entries whose text quotes a command that an agent is about to run."""

import re
import sqlite3
from collections.abc import Iterator
from functools import partial

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.index.words import STOP_WORDS, terms_of
from memkit.model.document import fenced_lines
from memkit.model.entry import Entry
from memkit.model.shell.phrases import telling_phrases
from memkit.recall.match import MOST, Match
from memkit.view.combined import Combined

_CANDIDATES = 20
_MOST_COMMANDS = 6
_MOST_ARGUMENTS = 20
_SCANNED = 50_000


def command_matches(memory: Combined, where: Filter, commands: list[list[str]]) -> list[Match]:
    """Only the best few are sure, or each `git commit` would bring three more."""
    # A message or a script in quotes says nothing about the command.
    plain = [word for words in commands for word in words[1:] if 2 < len(word) < 80]
    arguments = list(dict.fromkeys(word for word in plain if " " not in word))[:_MOST_ARGUMENTS]
    scored: dict[Entry, tuple[float, Match]] = {}
    for words in [words for words in commands if telling_phrases(words)][:_MOST_COMMANDS]:
        for score, match in _quoting(memory, where, words, arguments):
            if score > scored.get(match.entry, (0,))[0]:
                scored[match.entry] = score, match
    ranked = [match for _, match in sorted(scored.values(), key=lambda pair: -pair[0])]
    outranked = "; others are more about it"
    return ranked[:MOST] + [
        match._replace(is_sure=False, reason=match.reason + outranked) for match in ranked[MOST:]
    ]


def _quoting(
    memory: Combined, where: Filter, words: list[str], arguments: list[str]
) -> Iterator[tuple[float, Match]]:
    phrases = telling_phrases(words)
    flags = {word.partition("=")[0] for word in words if re.match(r"--\w", word)}
    candidates = memory.gather(where, partial(_mentioning, phrases, arguments))
    quoting = {entry: found for entry in candidates if (found := _quotes(entry, phrases[-1]))}
    subject = set(terms_of(" ".join([*words[1:3], *arguments])).split()) - STOP_WORDS
    for place, (entry, quotes) in enumerate(quoting.items()):
        phrase = next(one for one in phrases if one == phrases[-1] or _quotes(entry, one))
        same_flags = sorted(flags.intersection(re.findall(r"--[\w-]+", " ".join(quotes))))
        is_subject = not subject.isdisjoint(terms_of(entry.title).split())
        signs = (phrase != phrases[-1]) + len(same_flags) + is_subject
        # Where many entries quote a command in passing, that alone says little.
        if signs or len(quoting) <= 2 * MOST:
            reason = f"it quotes {' '.join([phrase, *same_flags])}"
            match = Match(entry, "command", reason, words=[phrase.lower(), *same_flags])
            yield 1 + signs / 2 + 3 / (2 + place), match


def _mentioning(
    phrases: list[str], arguments: list[str], db: sqlite3.Connection, where: Filter
) -> list[Entry]:
    """Those with the shortest phrase, the ones that share most with the rest of the line first."""
    terms = [terms for text in (*phrases, *arguments) if (terms := terms_of(text))]
    expression = f"{fulltext.any_of([terms_of(phrases[-1])])} AND {fulltext.any_of(terms)}"
    recent = set(fulltext.newest(db, expression, where, 500))
    rows = fulltext.best(db, expression, where, _CANDIDATES, among=recent) if recent else []
    return list(catalog.load(db, rows).values())


def _quotes(entry: Entry, phrase: str) -> list[str]:
    """The code spans and fenced lines that have a phrase. A script or a host needs no marks."""
    text = f"{entry.title}\n{entry.body[:_SCANNED]}".replace('"', "").replace("'", "")
    if phrase not in text:
        return []
    whole = rf"(?<![\w.-]){re.escape(phrase)}(?![\w-])"
    is_name = "." in phrase and " " not in phrase
    quotes = []
    for line, fence in fenced_lines(text):
        if phrase in line:
            spans = [line] if fence or is_name else line.split("`")[1::2]
            quotes += [span for span in spans if re.search(whole, span)]
    return quotes
