"""How two texts with many words in common can still say different things.

A rewording moves words about. A look-alike keeps the sentence and changes what matters in it.
"""

import re
from collections.abc import Iterator, Set
from itertools import chain, product

from memkit.index.words import unaccented
from memkit.search.duplicates.lexicon import ALTERNATIVES, EMPTY, SUBJECTS, is_negation, tokens_of

_NEARLY_EQUAL = 0.8
_MOST_CLAUSES = 200
_LONGEST_PHRASE = 4
_OPPOSING_PREFIXES = ("un", "in", "im", "a", "non", "dis", "de")
_CONDITIONS = frozenset(tokens_of("if when unless because otherwise since so until"))
_BEFORE, _AFTER = tokens_of("before after")
_CLAUSE_END = r"[.,;:!?](?:\s+|$)|\n\s*\n|\n\s*[-*] |\s(?:and|but)\s"
_REJECTING = (
    r"(?i)\b(?:instead of|rather than|(?<!r[au]n )(?<!runs )out of(?! date))\b"
    r"|\b((?:prefer|favou?r|cho+se)\w* \w[^.\n]{0,80}?) over\b|\b(prefers? [\w-]+) to\b"
)
_TRIVIAL = frozenset(tokens_of("a an the this that is are it its do must should always use"))
_NUMBER = r"(?<![\w.])[vV]?(\d+(?:[.,]\d+)*)"
_LABEL = r"(?<=[a-z] )[A-HJ-Z](?![\w'+#-])"  # As in "plan B".
_SIGN = r"(?<!\S)(?:[<>!=~]=|[<>]|-[A-Za-z]\b|-(?=\d))"
_PROPER_NAME = r"(?<=[a-z] )[A-Z]\w+"
_NAME = r"(?<![\w-])--\w[\w-]*|\b\w+(?:[_/]\w*|\.[A-Za-z]\w+)+"


class Statement:
    """An entry's text, cut into clauses of tokens."""

    def __init__(self, title: str, prose: str) -> None:
        self.text = unaccented(f"{title}\n\n{prose}")
        plain = re.sub(_REJECTING, r"\1\2, not", self.text)
        self.clauses = [
            tokens for part in re.split(_CLAUSE_END, plain) if (tokens := tokens_of(part))
        ]
        self.title = tokens_of(title)
        self.tokens = {token for clause in self.clauses for token in clause}
        self.words = self.tokens - EMPTY
        self.spellings = set(re.findall(r"\w+", self.text.lower().replace("non-", "non")))
        self.names = {name.lower().rstrip("/") for name in re.findall(_NAME, self.text)}
        self.signs = set(re.findall(_SIGN, self.text))
        self.proper_names = set(tokens_of(" ".join(re.findall(_PROPER_NAME, title))))
        written = {number.replace(",", "") for number in re.findall(_NUMBER, self.text)}
        written.update(re.findall(_LABEL, self.text))
        parts = {*tokens_of(" ".join(re.findall(r"(?<!\S)[^\s\d]*+\d\S*", self.text)))}
        self.numbers = written | {token for token in self.tokens - parts if token.isdigit()}

    def spelled(self, tokens: Set[str]) -> str:
        """The first word of the text that gave one of these tokens."""
        words = re.findall(r"[\w']+", self.text)
        return next((word for word in words if not tokens.isdisjoint(tokens_of(word))), min(tokens))


def conflict_between(one: Statement, other: Statement, likeness: float) -> str | None:
    """How the two disagree, if they seem to."""
    reasons = chain(
        _numbers(one, other),
        _alternatives(one, other),
        _negations(one, other, likeness),
        _negations(other, one, likeness),
        _reversals(one, other),
        _replacements(one, other),
    )
    return next(reasons, None)


def differ_in_subject(one: Statement, other: Statement) -> bool:
    """Whether they are about two of a kind, such as staging and production."""
    mine, theirs = one.tokens - other.tokens, other.tokens - one.tokens
    return any(mine & group and theirs & group for group in SUBJECTS)


def each_adds(one: Statement, other: Statement, likeness: float) -> bool:
    """Whether each names a thing that the other never mentions, in code or in its title."""
    if _own_names(one, other) and _own_names(other, one):
        return True
    mine, theirs = (set(a.title) & a.words - b.words for a, b in ((one, other), (other, one)))
    is_a_name = bool(mine & one.proper_names or theirs & other.proper_names)
    is_telling = (is_a_name and likeness < _NEARLY_EQUAL) or _same_frame(one.title, other.title)
    return bool(mine and theirs) and is_telling


def _own_names(one: Statement, other: Statement) -> bool:
    return any(not set(tokens_of(name)) <= other.tokens for name in one.names)


def _same_frame(one: list[str], other: list[str]) -> bool:
    """Whether two titles run alike, word for word, up to or from the words that they differ in."""
    start = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
    ends = zip(reversed(one), reversed(other), strict=False)
    end = next((n for n, (a, b) in enumerate(ends) if a != b), 0)
    return 2 * (start + end) >= min(len(one), len(other))


def _numbers(one: Statement, other: Statement) -> Iterator[str]:
    mine, theirs = one.numbers - other.numbers, other.numbers - one.numbers
    if mine and theirs:
        yield f"{min(mine)} against {min(theirs)}"
    signs = one.signs ^ other.signs
    if signs and (one.words ^ other.words).issubset(tokens_of(" ".join(signs))):
        yield f"only one has '{min(signs)}'"


def _alternatives(one: Statement, other: Statement) -> Iterator[str]:
    for mine, theirs in ((set(one.title), set(other.title)), (one.tokens, other.tokens)):
        for group in ALTERNATIVES:
            if (first := group & mine - theirs) and (second := group & theirs - mine):
                yield _against(one, first, other, second)
    for plain, prefixed in ((one, other), (other, one)):
        for word in sorted(prefixed.spellings - plain.spellings):
            for root in {word.removeprefix(prefix) for prefix in _OPPOSING_PREFIXES}:
                if len(root) > 3 and root in plain.spellings:
                    yield f"'{root}' against '{word}'"


def _against(one: Statement, mine: Set[str], other: Statement, theirs: Set[str]) -> str:
    return f"'{one.spelled(mine)}' against '{other.spelled(theirs)}'"


def _negations(one: Statement, other: Statement, likeness: float) -> Iterator[str]:
    """What the first denies and the second does not."""
    denied_too = {token for clause in other.clauses for token in _denied(clause)}
    for clause in one.clauses:
        denied = [token for token in _denied(clause) if token in other.words]
        # Reasons and conditions are often put the other way round in a rewording.
        is_aside = bool(_CONDITIONS.intersection(clause[: _negated_at(clause)]))
        if denied and denied[0] not in denied_too and (likeness >= _NEARLY_EQUAL or not is_aside):
            yield f"only one negates '{one.spelled({denied[0]})}'"
    denials = _claims(one, negated=True) - _claims(other, negated=True)
    for words in sorted(denials & _claims(other, negated=False), key=sorted):
        yield f"only one negates '{one.spelled(words)}'"
    if _negation_count(one) > _negation_count(other) and one.words == other.words:
        yield "only one has a negation"


def _claims(statement: Statement, *, negated: bool) -> set[frozenset[str]]:
    """The words of each clause that has a negation, or of each that has none."""
    clauses = (c for c in statement.clauses if any(map(is_negation, c)) == negated)
    return {frozenset(clause) - EMPTY for clause in clauses} - {frozenset()}


def _negated_at(clause: list[str]) -> int | None:
    return next((at for at, token in enumerate(clause) if is_negation(token)), None)


def _denied(clause: list[str]) -> list[str]:
    """The words that a clause's negation bears on, nearest first."""
    at = _negated_at(clause)
    return [] if at is None else clause[at + 1 :] + clause[:at][::-1]


def _negation_count(statement: Statement) -> int:
    return sum(is_negation(token) for clause in statement.clauses for token in clause)


def _reversals(one: Statement, other: Statement) -> Iterator[str]:
    orders = list(_orders(other))
    for early, late in _orders(one):
        for first, then in orders:
            if len(early & then) + len(late & first) > len(early & first) + len(late & then):
                yield "the order is reversed"
    for mine, theirs in zip(one.clauses, other.clauses, strict=False):
        if swapped := _swapped(mine, theirs):
            yield f"'{one.spelled({swapped[0]})}' and '{one.spelled({swapped[1]})}' change places"


def _swapped(one: list[str], other: list[str]) -> tuple[str, str] | None:
    """The first words of two phrases that trade places round a part that stays."""
    if one == other or sorted(one) != sorted(other):
        return None
    changed = [at for at, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
    mine, theirs = (clause[changed[0] : changed[-1] + 1] for clause in (one, other))
    for first, last in product(range(1, _LONGEST_PHRASE + 1), repeat=2):
        start, middle, end = mine[:first], mine[first:-last], mine[-last:]
        if middle and middle != ["or"] and end + middle + start == theirs:
            return start[0], end[0]
    return None


def _orders(statement: Statement) -> Iterator[tuple[set[str], set[str]]]:
    """What comes early and what late, for each `before` and `after`."""
    for clause in statement.clauses[:_MOST_CLAUSES]:
        for word in {_BEFORE, _AFTER}.intersection(clause):
            at = clause.index(word)
            left, right = set(clause[:at]) - EMPTY, set(clause[at + 1 :]) - EMPTY
            yield (left, right) if word == _BEFORE else (right, left)


def _replacements(one: Statement, other: Statement) -> Iterator[str]:
    """A word or two put in the place of others, where all the rest is the same."""
    if len(one.clauses) != len(other.clauses):
        return
    changed = [(a, b) for a, b in zip(one.clauses, other.clauses, strict=True) if a != b]
    mine = {token for a, b in changed for token in set(a) - set(b)}
    theirs = {token for a, b in changed for token in set(b) - set(a)}
    if not (0 < len(mine) <= 2 and 0 < len(theirs) <= 2):
        return
    kept = [
        ([t for t in a if t not in mine], [t for t in b if t not in theirs]) for a, b in changed
    ]
    mine, theirs = ({t for t in side - _TRIVIAL if not is_negation(t)} for side in (mine, theirs))
    if mine and theirs and all(a == b for a, b in kept):
        yield _against(one, mine, other, theirs)
