"""The words on which it turns whether two entries say the same."""

from memkit.index.words import STOP_WORDS, terms_of

# In each group, any word stands for the first.
_SYNONYMS = """
need require necessary mandatory rely depend, fail break broken crash, error exception,
remove delete drop erase, change edit modify update, create make build, store keep save persist,
contain hold, answer reply response, fix resolve solve, start begin launch, run execute,
check verify validate, increase raise bump, decrease reduce lower, big large huge, small tiny,
short brief terse concise, fast quick, old stale outdated, prefer favour favor, choose pick,
database db, directory folder dir, configuration config, repository repo, documentation docs,
development dev, production prod, environment env, authentication auth, application app,
dependency dep, parameter param argument arg, postgres postgresql,
javascript js, typescript ts, clear reset flush, reach access, reject refuse, send deliver,
allow permit, second sec, minute min, hour hr, millisecond ms, manual manually hand,
2 two twice, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 12 twelve
"""
# In each group, the words exclude each other.
_ALTERNATIVES = """
enable disable, true false, allow forbid deny block reject, accept reject, need optional,
include exclude, least most, minimum maximum, increase decrease, add remove, first last,
public private, ascending descending, sync async, fast slow, big small, short long,
above below, always sometimes rarely, client server, manual automatic automatically,
uppercase lowercase, millisecond second minute hour day week month year, kb mb gb tb,
hourly daily nightly weekly monthly, monday tuesday wednesday thursday friday saturday sunday,
succeed fail, pass fail, open close, old new
"""
# In each group, the words name different things, of which different things can be true.
_SUBJECTS = """
staging production development, linux windows macos, ios android, frontend backend, read write,
import export, upload download, encrypt decrypt, unit integration e2e, chrome firefox safari
"""
_NEGATIONS = """
not no never none nothing neither nor cannot without avoid forbid prohibit ban disallow skip stop
dont doesnt isnt cant wont nicht kein keine nie niemals pas jamais nunca nao non
"""
# These are their own stems. Cutting them up would cost every write the pattern for all scripts.
_NEGATIONS_IN_OTHER_SCRIPTS = {"не", "нет", "不", "没"}
_FILLERS = """
use always otherwise get go one thing way still instead rather per via once first yet now like live
"""


def _groups(text: str) -> list[list[str]]:
    return [terms_of(group).split() for group in text.split(",")]


_SAME = {word: words[0] for words in _groups(_SYNONYMS) for word in words}


def tokens_of(text: str) -> list[str]:
    """A text's stems in order, with one spelling for words that mean the same."""
    return [_SAME.get(term, term) for term in terms_of(text).split()]


ALTERNATIVES = [frozenset(tokens_of(group)) for group in _ALTERNATIVES.split(",")]
SUBJECTS = [frozenset(tokens_of(group)) for group in _SUBJECTS.split(",")]
NEGATIONS = frozenset(tokens_of(_NEGATIONS)) | _NEGATIONS_IN_OTHER_SCRIPTS
EMPTY = frozenset(tokens_of(" ".join(STOP_WORDS) + _FILLERS)) | NEGATIONS


def is_negation(token: str) -> bool:
    return token in NEGATIONS or token.endswith("'t")
