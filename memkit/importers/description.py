"""Telling the sections of an instruction file that only describe from those that demand.

A rule waits for a person, who can reject it, whereas a demand that became a note is seldom told.
So whatever is in doubt counts as a demand, and so does all that is not in English.
"""

import re

from memkit.importers.sections import lines_of, plain_text

_VERBS = """add apply ask assume be begin branch build bump call change check choose cite clean
    comment commit confirm consider consult convert copy create declare define delegate delete
    describe do document edit end exclude explain extract favor favour fetch find fix follow format
    generate give group handle implement import include inspect install invoke keep leave let limit
    load log look maintain make mark match merge mock move name open organize pass pick pin place
    preserve push put read rebase record refer regenerate remove rename replace reply report request
    respond return reuse review run save search set skip sort split start stay stick stop store
    take tell test throw treat try update use validate verify wait work wrap write"""
# Many of them are nouns too, as in `Build tool: make` and `Test files are here`.
_ORDER = re.compile(
    r"(?:(?:please|then|first|also|just) )?(?:(?:always|never|only|no|do not|dont|don['’]t)\b"
    rf"|(?:{'|'.join(_VERBS.split())})\b(?![-:/_.(])(?! (?!CODE)\w+:| \w+ (?:is|are)\b))",
    re.IGNORECASE,
)
_OBLIGATION = re.compile(
    r"\b(?:(?i:must|should|shall|avoid|prefer(?:red)?|ensure|required|mandatory|forbidden|banned"
    r"|prohibited|instead of|belongs? in|needs? to|ha(?:ve|s) to|not allowed|make sure|you"
    r"|we (?:always|never|do not|don['’]t))|NEVER|ALWAYS|NOT|ONLY|IMPORTANT|CRITICAL)\b|[❌✅🚫⚠]"
)
_DEMANDING_HEADING = re.compile(
    r"(?i)\b(?:rules?|conventions?|guid(?:elines?|ance)|style|standards?|checklists?|before|after"
    r"|polic(?:y|ies)|practices|principles|constraints|requirements|reminders?|boundaries|naming"
    r"|gates?|important|preferences)\b"
)
_DESCRIBING_HEADING = re.compile(
    r"(?i)\b(?:overview|architecture|structure|stack|layout|director(?:y|ies)|files|packages?"
    r"|components|commands|scripts|glossary|references?|resources|links|running|variables?)\b"
)
_STATEMENT = re.compile(
    r"(?i)\b(?:the|this|these|are|is an?|with|for|and|contains|provides|uses|lives)\b"
)
# Where an order can start: a sentence, or the clause after a label or a condition.
_CLAUSE = re.compile(r"(?<=[.!?;:]) +| [-–—→] |(?i:^(?:when|if|for|to|in)\b[^,]{0,120}, )")
# What follows a name in code says what that does: `save()` - Create a checkpoint.
_GLOSS = re.compile(
    r"(?m)^CODE(?::| [-–—]) (?!(?i:never|always|do not|don['’]t|use)\b).*?(?:\. |$)"
)


def is_description(heading: str, text: str) -> bool:
    """Whether a section says what there is, and not what to do. `heading` includes its parents."""
    lines = [plain_text(line) for line, is_prose in lines_of(text) if is_prose]
    prose = re.sub(r"`[^`\n]+`", "CODE", "\n".join(lines))
    if _DEMANDING_HEADING.search(heading) or _OBLIGATION.search(f"{heading}\n{prose}"):
        return False
    if re.search(r"(?m)^\[[ x]\]|(?i:\bnever|\balways) (?!\w+s\b|\w+ed\b)", prose):
        return False
    clauses = (
        part
        for line in (heading, *_GLOSS.sub("", prose).split("\n"))
        for part in _CLAUSE.split(line)
    )
    if any(_ORDER.match(part.lstrip("*_|> ")) for part in clauses if " " in part.strip()):
        return False
    has_words = re.search(r"[^\W\d]", prose.replace("CODE", ""))
    return bool(not has_words or _DESCRIBING_HEADING.search(heading) or _STATEMENT.search(prose))
