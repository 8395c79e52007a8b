"""Finding what a purge replaced, by comparing a clone's old commits with their copies.

A notice names only the placeholders, so that it tells a reader nothing of the texts.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, chain, pairwise, product
from pathlib import Path
from typing import NamedTuple

from memkit.git.log import read_commits
from memkit.git.objects import list_tree
from memkit.git.runner import Git, as_text
from memkit.model.guards.phrases import (
    CUT_END,
    PLACEHOLDER,
    Fingerprint,
    Phrase,
    Span,
    unescaped,
    words_of,
)
from memkit.model.ids import mark_of
from memkit.purge.texts import is_too_short
from memkit.repo.local_state import PURGE
from memkit.rewrite import machine
from memkit.rewrite.history import REPLACES, CommitGraph
from memkit.rewrite.scrub import COMMIT_ID, readings
from memkit.store import Store
from memkit.sync.purges import PurgeNotice, read_notices
from memkit.write.secret_guard import REFUSED_TEXTS


class Recovered(NamedTuple):
    """The purged texts that this clone could work out.

    `unknown` are the placeholders whose text this clone cannot tell.
    """

    phrases: list[Phrase]
    unknown: list[str]


class _Replaced(NamedTuple):
    """What stood where a placeholder now stands, so many `times` with only symbols between."""

    placeholder: str
    times: int
    text: str


def marks_in(git: Git, tips: Sequence[str]) -> dict[str, str]:
    """The commits of a new history, by their own marks and those of all that they replace."""
    commits = read_commits(git, *tips)
    # History that came back and was purged again has two copies, and the elder is on `main`.
    commits.sort(key=lambda commit: len(commit.message.values(REPLACES)))
    replaced = {mark: c.id for c in commits for mark in c.message.values(REPLACES)}
    return {mark_of(commit.id): commit.id for commit in commits} | replaced


def copies_of(history: CommitGraph, marks: Mapping[str, str]) -> dict[str, str]:
    return {id_: copy for id_ in history.commits if (copy := marks.get(mark_of(id_)))}


def fingerprints(store: Store, mains: Iterable[str]) -> list[Fingerprint]:
    """Those of refused texts, of memkit 1's notices, and of a purge that was cut short here."""
    texts = store.local.read(PURGE).get("texts", "").split()
    for main in mains:
        texts += (text for one in read_notices(store.git, main).values() for text in one.texts)
        markers = list_tree(store.git, main, [REFUSED_TEXTS])
        texts += (path.removeprefix(REFUSED_TEXTS) for path in markers)
    return list(filter(None, map(Fingerprint.parse, dict.fromkeys(texts))))


def recover(
    store: Store,
    history: CommitGraph,
    known: Mapping[str, str],
    notices: Collection[PurgeNotice],
    main: str,
) -> Recovered:
    """The texts of these notices, which `main` has. `known` gives the old commits' copies."""
    earlier = {one for n in notices for one in map(Fingerprint.parse, n.texts) if one}
    words = {word for n in notices for word in n.words if re.fullmatch(PLACEHOLDER, word)}
    words |= {one.placeholder for one in earlier}
    hashed = {
        one.placeholder: one for one in fingerprints(store, [main]) if one.placeholder in words
    }
    phrases = _by_hash(store, history, known, list(hashed.values()))
    for phrase in phrases:
        # memkit 1 replaced a text inside words too, and a file must get the name that it gave.
        phrase.anywhere |= phrase.fingerprint in earlier
    wanted = sorted(words - hashed.keys())
    pairs = _compared(history, known, words) if wanted else ()
    replaced = {one for old, new in pairs for one in _replaced_in(old, new, words)}
    found = {word: _phrase([x for x in replaced if x.placeholder == word]) for word in wanted}
    phrases += (phrase.replaced_by(word) for word, phrase in found.items() if phrase)
    # A text that was purged twice has two placeholders, and this clone's files took the first.
    # A published hash is always of the last, and a purge that began here is of the first.
    begun = {one.placeholder for one in fingerprints(store, [])}
    phrases.sort(key=lambda phrase: phrase.placeholder in begun)
    distinct = {phrase.letters: phrase for phrase in phrases}.values()
    return Recovered(list(distinct), [word for word, phrase in found.items() if not phrase])


def is_parted_otherwise(phrase: Phrase, texts: Iterable[str]) -> bool:
    """Whether a text has `Acme Corp`, say, where the old history showed only `AcmeCorp`."""
    loose = Phrase(phrase.letters, (1,) * len(phrase.letters), phrase.fingerprint.salt)
    return any(loose.is_in(phrase.removed_from(text)) for text in texts)


def texts_of_commits(history: CommitGraph, ids: Sequence[str]) -> Iterator[str]:
    for id_ in ids:
        commit = history.commits[id_]
        paths = (as_text(change.filename) for change in commit.file_changes)
        subject = as_text(commit.message).partition("\nMemkit-Op: ")[0]
        yield "\n\n".join([subject, history.people(id_), *paths])
    # Listed first, so that git's reader has ended when the caller stops early.
    for start in range(0, len(ids), 200):
        for _, _, data in list(history.files(ids[start : start + 200])):
            yield from readings(data)


def texts_of_files(store: Store, files: Iterable[Path]) -> Iterator[str]:
    for file in files:
        if not machine.is_cache(file):
            yield file.relative_to(store.path).as_posix()
            yield from readings(machine.content(file))


def _by_hash(
    store: Store, history: CommitGraph, known: Mapping[str, str], wanted: list[Fingerprint]
) -> list[Phrase]:
    """Search all text that the clone has and the new history lacks, the likeliest first."""
    if not wanted:
        return []
    unsaved = [store.path / path for path in machine.unsaved_files(store)]
    found: list[Phrase] = []
    for text in chain(
        texts_of_commits(history, [id_ for id_ in history.commits if known.get(id_) != id_]),
        [store.git.text("for-each-ref", "--format=%(refname)")],
        texts_of_files(store, chain(unsaved, machine.files_under(store.local.folder))),
    ):
        found += filter(None, (fingerprint.phrase_in(text) for fingerprint in wanted))
        if not (wanted := [one for one in wanted if one not in (p.fingerprint for p in found)]):
            break
    return found


def _compared(
    history: CommitGraph, known: Mapping[str, str], words: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each old message, person, path and file that differs from its copy, with that copy."""
    copies = {id_: copy for id_, copy in known.items() if copy != id_}
    if not copies:
        return
    new = CommitGraph(history.git, set(copies.values()))
    blobs: set[tuple[bytes, bytes]] = set()

    def updated(text: str) -> str:
        return re.sub(COMMIT_ID, lambda id_: copies.get(id_[0], id_[0]), text)

    for id_, copy in copies.items():
        said = (as_text(one.message) for one in (history.commits[id_], new.commits[copy]))
        before, after = (text.partition(f"\n{REPLACES}: ")[0].rstrip() for text in said)
        yield updated(before), after
        yield history.people(id_), new.people(copy)
        were, are = history.written(id_), new.written(copy)
        gone, renamed = were.keys() - are.keys(), []
        for path in are.keys() - were.keys():
            kept = _split(path, words)[0]
            if len(fitting := [old for old in gone if _gaps(old, kept)]) == 1:
                renamed.append((fitting[0], path))
        yield from renamed
        same = ((path, path) for path in were.keys() & are.keys())
        blobs.update((were[a], are[b]) for a, b in chain(renamed, same) if were[a] != are[b])
    contents = history.contents([blob for pair in blobs for blob in pair])
    for old_data, new_data in zip(contents, contents, strict=True):
        for before, after in product(readings(old_data), readings(new_data)):
            yield updated(before), after


def _replaced_in(old: str, new: str, words: Collection[str]) -> Iterator[_Replaced]:
    """What the placeholders of `new` replaced, where there is only one way to read it."""
    if not any(word in new for word in words):
        return
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for tag, *ends in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "replace":
            continue
        was = "".join(before[ends[0] : ends[1]])
        kept, runs = _split("".join(after[ends[2] : ends[3]]), words)
        early = _gaps(was, kept)
        late = _gaps(was[::-1], [piece[::-1] for piece in reversed(kept)])
        for run, (start, end), mirrored in zip(runs, early, reversed(late), strict=False):
            is_sure = (len(was) - end, len(was) - start) == mirrored
            text = was[start:end]
            is_cut = re.match(CUT_END, was[end : end + 12])
            if is_sure and not is_cut and run[1] not in text:
                yield _Replaced(run[1], run[0].count(run[1]), text)


def _split(text: str, words: Collection[str]) -> tuple[list[str], list[re.Match[str]]]:
    """The text around each run of one placeholder, and those runs."""
    runs = list(re.finditer(rf"({'|'.join(sorted(words))})(?:(?:\\[nrt]|\W)+\1)*", text))
    edges = [0, *(edge for run in runs for edge in run.span()), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)], runs


def _gaps(text: str, kept: Sequence[str]) -> list[Span]:
    """What lies between these pieces, each taken as early as it can be; none if they do not fit."""
    if len(kept) < 2 or not (text.startswith(kept[0]) and text.endswith(kept[-1])):
        return []
    gaps, start, last = [], len(kept[0]), len(text) - len(kept[-1])
    for piece in kept[1:-1]:
        if (end := text.find(piece, start + 1, last)) < 0:
            return []
        gaps.append((start, end))
        start = end + len(piece)
    return [*gaps, (start, last)] if start < last else []


def _phrase(replaced: Sequence[_Replaced]) -> Phrase | None:
    """The one text of which all these are spellings, parted wherever any of them is."""
    # A run is a text that a line's end or a colon parts, or is that text several times.
    alone = [one for one in replaced if one.times == 1]
    spellings = [words_of(unescaped(one.text)) for one in alone] or list(map(_once, replaced))
    letters = max(map("".join, spellings), key=len, default="")
    forms = (letters, letters.encode("ascii", "ignore").decode())  # The latter is a slug's.
    if is_too_short(letters) or any("".join(words) not in forms for words in spellings):
        return None
    whole = (words for words in spellings if "".join(words) == letters)
    ends = sorted({end for words in whole for end in accumulate(map(len, words), initial=0)})
    return Phrase.of(" ".join(letters[start:end] for start, end in pairwise(ends)))


def _once(run: _Replaced) -> list[str]:
    words = words_of(unescaped(run.text))
    sizes = (size for size in range(1, len(words)) if words == words[:size] * (len(words) // size))
    return words[: next(sizes, None)]
