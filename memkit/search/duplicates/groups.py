"""Finding the look-alikes among many entries, without comparing all pairs."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.search.duplicates.compare import ALIKE, WordSet, compare, own_text
from memkit.search.duplicates.wording import limits_in

_RAREST_WORDS = 12
_HOLDERS_READ = 40
_NEIGHBOURS = 8
_CLOSEST = 4
_LARGEST_GROUP = 20
_FEW_WORDS = 25
_ONE_SUBJECT = 0.42
_ONE_SUBJECT_WITH_LIMITS = 0.1
# As if there were so many more entries, or in a small project every shared word would be common.
_UNSEEN_ENTRIES = 50


class Pair(NamedTuple):
    """Two entries that look alike. `conflict` is a sign that they disagree."""

    one: Entry
    other: Entry
    conflict: str | None


def alike_pairs(entries: Sequence[Entry]) -> list[Pair]:
    """The entries with most words in common, in time that grows with their number."""
    word_sets = [WordSet.of(entry) for entry in entries]
    pairs = []
    for entry, own, near in zip(entries, word_sets, _near_earlier(word_sets), strict=True):
        scored = sorted(((own.likeness(word_sets[n]), n) for n in near), reverse=True)
        disagreed_at = None
        for likeness, earlier in (pair for pair in scored[:_CLOSEST] if pair[0] >= ALIKE):
            # Entries made from one form all differ in the same way, and one example will do.
            if likeness != disagreed_at and (match := compare(entries[earlier], entry)):
                pairs.append(Pair(entries[earlier], entry, match.conflict))
                disagreed_at = likeness if match.conflict and likeness < 1 else None
    return pairs


def pairs_on_one_subject(
    entries: Sequence[Entry], is_open: Callable[[Entry, Entry], bool]
) -> list[Pair]:
    """Each entry with the earlier one that it most likely repeats or corrects, if there is one.

    Such a pair may share few words, so rare words and those of a title count for more. Pairs for
    which `is_open` is false are passed over.
    """
    word_sets = [WordSet.of(entry) for entry in entries]
    closeness = Closeness(word_sets)
    found: dict[tuple[int, int], str | None] = {}
    for later, near in enumerate(_near_earlier(word_sets)):
        scored = sorted(((closeness(earlier, later), earlier) for earlier in near), reverse=True)
        close = (earlier for score, earlier in scored if score >= _ONE_SUBJECT)
        earlier = next((n for n in close if is_open(entries[later], entries[n])), None)
        if earlier is not None:
            one, other = entries[later], entries[earlier]
            # Longer texts differ in some number or negation as a matter of course.
            is_short = max(len(word_sets[n].words) for n in (later, earlier)) <= _FEW_WORDS
            match = compare(one, other) if is_short else None
            found[later, earlier] = match.conflict if match else None
    for later, earlier, conflict in _rival_limits(entries):
        is_close = closeness(earlier, later) >= _ONE_SUBJECT_WITH_LIMITS
        if is_close and is_open(entries[later], entries[earlier]):
            found[later, earlier] = conflict
    return [Pair(entries[one], entries[other], why) for (one, other), why in found.items()]


def duplicate_groups(entries: Sequence[Entry], pairs: Sequence[Pair]) -> list[list[Entry]]:
    """Groups in which every entry looks like the first, with no sign that any two disagree.

    An entry that comes earlier in `entries` leads its group.
    """
    neighbours = defaultdict(list)
    for one, other, conflict in pairs:
        if not conflict:
            neighbours[one.id].append(other)
            neighbours[other.id].append(one)
    groups, taken = [], set()
    for first in (entry for entry in entries if entry.id in neighbours and entry.id not in taken):
        group = [first]
        taken.add(first.id)
        for member in group:
            for other in neighbours[member.id]:
                is_free = other.id not in taken and len(group) < _LARGEST_GROUP
                if is_free and _fits(group, other):
                    group.append(other)
                    taken.add(other.id)
        groups += [group] if len(group) > 1 else []
    return groups


def _fits(group: list[Entry], entry: Entry) -> bool:
    matches = [compare(member, entry) for member in group]
    return matches[0] is not None and not any(match and match.conflict for match in matches)


class Closeness:
    """The cosine of two entries' TF-IDF vectors. Numbers are left out: corrections change them."""

    def __init__(self, word_sets: Sequence[WordSet]) -> None:
        counts = Counter(chain.from_iterable(word_set.words for word_set in word_sets))
        total = len(word_sets) + _UNSEEN_ENTRIES
        self._weights = {
            word: 0 if word[0].isdigit() else math.log(total / count) ** 2
            for word, count in counts.items()
        }
        self._word_sets = word_sets
        self._lengths = [math.sqrt(self._product(own, own)) or 1 for own in word_sets]

    def __call__(self, one: int, other: int) -> float:
        product = self._product(self._word_sets[one], self._word_sets[other])
        return product / (self._lengths[one] * self._lengths[other])

    def _product(self, one: WordSet, other: WordSet) -> float:
        return sum(
            self._weights[word] * (1 + (word in one.title)) * (1 + (word in other.title))
            for word in set(one.words).intersection(other.words)
        )


def _rival_limits(entries: Sequence[Entry]) -> Iterator[tuple[int, int, str]]:
    """The places of entries that set another limit on a thing than the last to set one."""
    setters = defaultdict(list)
    for place, entry in enumerate(entries):
        for counted, numbers in limits_in(own_text(entry)).items():
            setters[counted].append((place, numbers))
    for found in setters.values():
        for (earlier, old), (later, new) in pairwise(found):
            if old.isdisjoint(new):
                yield later, earlier, f"a limit of {min(new)} against {min(old)}"


def _near_earlier(word_sets: Sequence[WordSet]) -> Iterator[set[int]]:
    """For each entry, the places of the few earlier ones that share its rarest words."""
    document_frequencies = Counter(chain.from_iterable(word_set.words for word_set in word_sets))
    shared = sorted((count, word) for word, count in document_frequencies.items() if count > 1)
    rank = {word: place for place, (_, word) in enumerate(shared)}
    seen: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, word_set in enumerate(word_sets):
        rarest = sorted(rank[word] for word in word_set.words if word in rank)[:_RAREST_WORDS]
        votes = Counter(chain.from_iterable(seen[key][-_HOLDERS_READ:] for key in rarest))
        near = {earlier for earlier, _ in votes.most_common(_NEIGHBOURS)}
        # Where every word is common, an equal title or text still finds its duplicate.
        near.update(seen[word_set.title][-_NEIGHBOURS:], seen[word_set][-1:])
        yield near
        for key in (*rarest, word_set.title, word_set):
            seen[key].append(number)
