"""Finding the look-alikes among many entries, without comparing all pairs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.search.duplicates.compare import ALIKE, WordSet, compare

_RAREST_WORDS = 12
_HOLDERS_READ = 40
_NEIGHBOURS = 8
_CLOSEST = 4
_LARGEST_GROUP = 20


class Pair(NamedTuple):
    """Two entries that look alike. `conflict` says how they disagree, if they do."""

    one: Entry
    other: Entry
    conflict: str | None


def alike_pairs(entries: Sequence[Entry]) -> list[Pair]:
    """The duplicates and contradictions among entries, in time that grows with their number."""
    pairs = []
    for entry, closest in zip(entries, _closest_earlier(entries), strict=True):
        disagreed_at = None
        for likeness, earlier in closest:
            # Entries made from one form all differ in the same way, and one example will do.
            if likeness != disagreed_at and (match := compare(entries[earlier], entry)):
                pairs.append(Pair(entries[earlier], entry, match.conflict))
                disagreed_at = likeness if match.conflict and likeness < 1 else None
    return pairs


def duplicate_groups(
    entries: Sequence[Entry],
    pairs: Sequence[Pair],
    may_join: Callable[[Entry, Entry], bool] = lambda one, other: True,
) -> list[list[Entry]]:
    """Groups in which every entry repeats the first, and none contradicts another.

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
                if is_free and all(may_join(e, other) for e in group) and _fits(group, other):
                    group.append(other)
                    taken.add(other.id)
        groups += [group] if len(group) > 1 else []
    return groups


def _fits(group: list[Entry], entry: Entry) -> bool:
    matches = [compare(member, entry) for member in group]
    return matches[0] is not None and not any(match and match.conflict for match in matches)


def _closest_earlier(entries: Sequence[Entry]) -> Iterator[list[tuple[float, int]]]:
    """For each entry, likeness and place of the few earlier ones that share its rarest words."""
    word_sets = [WordSet.of(entry) for entry in entries]
    document_frequencies = Counter(chain.from_iterable(word_set.words for word_set in word_sets))
    shared = sorted((count, word) for word, count in document_frequencies.items() if count > 1)
    rank = {word: place for place, (_, word) in enumerate(shared)}
    seen: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, word_set in enumerate(word_sets):
        rarest = sorted(rank[word] for word in word_set.words if word in rank)[:_RAREST_WORDS]
        votes = Counter(chain.from_iterable(seen[key][-_HOLDERS_READ:] for key in rarest))
        near = {earlier for earlier, _ in votes.most_common(_NEIGHBOURS)}
        # Where every word is common, an equal title or text still finds its twin.
        near.update(seen[word_set.title][-_NEIGHBOURS:], seen[word_set][-1:])
        scored = sorted(
            ((word_set.likeness(word_sets[earlier]), earlier) for earlier in near), reverse=True
        )
        yield [(score, earlier) for score, earlier in scored[:_CLOSEST] if score >= ALIKE]
        for key in (*rarest, word_set.title, word_set):
            seen[key].append(number)
