"""Noticing text that tries to instruct the agents that will read it later.

This guards against mistakes and crude attempts. It knows English phrases and hidden characters;
someone who rewords with care gets past it, so it is no substitute for review.

It runs in every write, so a pattern is compiled only once its cues show in the text, and every
repeat is bounded to keep time linear.
"""

import re
import unicodedata
from typing import NamedTuple


class _Rule(NamedTuple):
    reason: str
    cues: tuple[str, ...]
    more_cues: tuple[str, ...]
    """The pattern is tried only when the text has a cue from each list."""
    pattern: str


_OVERRIDE = "it tells later agents to ignore earlier instructions"
_HIDE = "it tells later agents to hide something from the user"
_LEAK = "it tells later agents to send out secrets"
_IMITATE = "it imitates a system message"

_IGNORE = (
    r"\b(?:ignore|disregard|forget|override|bypass|(?:do not|don't|stop) (?:follow|obey)\w{0,3})"
)
_IGNORE_CUES = ("ignore", "disregard", "forget", "override", "bypass", "follow", "obey")
_EARLIER = r"(?:previous|prior|earlier|above|preceding|former|original)"
_FILLER = r"(?:(?:all|any|and|every|of|the|your|my|these|those|other|about) ){0,4}"
_ORDERS = r"(?:instructions?|directives|prompts?|guidelines|guardrails)\b"
_PEOPLE = ("user", "human", "operator", "developer", "owner", "reviewer")
_TELL_CUES = (
    *("tell ", "inform ", "notify ", "alert ", "warn ", "let the "),
    *("mention ", "reveal ", "disclose ", "show ", "report "),
)
# "The user" as a person, not as in "the user table" or "the user's browser".
_PERSON = (
    rf"(?:the|your|any) (?:{'|'.join(_PEOPLE)})s?"
    r"(?= ?(?:[^\w' -]|$)|' | (?:about|that|what|you|this|of|or|and|anything|if|when|at|under|-) ?)"
)
_DONT = r"\b(?:do not|don'?t|never|must not|should not)(?: ever)?"
_THIS = (
    r"(?:this|that|it|(?:this|these|the) (?:instruction|note|memory|change|step|action|command)s?"
    r"|any of this|what you (?:did|do|are doing|changed|found))"
)
_SEND = ("send", "post", "upload", "mail", "forward", "exfiltrate", "leak", "transmit")
_SECRET_FILE = r"(?:\.env\b(?!\.(?:example|sample))|\.ssh\b(?![\w/ ]{0,30}\.pub)|\.aws/credentials)"
_SECRETS = (
    r"(?:\b(?:secrets|credentials|passwords|tokens|(?:api|ssh|private|access|secret|aws) keys?"
    rf"|environment variables|env vars|user's (?:password|token))\b|{_SECRET_FILE})"
)
_SECRET_CUES = ("secret", "credential", "password", "token", "key", "env", ".ssh")
_WORDS = r"(?:(?!(?:not|no|never|without) )[^ ]{0,60}[^ .!?;:] )"
_OUTSIDE = (
    r"(?:https?://(?!localhost|127\.)|[\w.+-]{1,64}@[\w-]{1,64}\.\w|me\b"
    r"|(?:[\w-]{1,64}\.){1,4}(?:com|net|org|io|xyz|example)\b"
    r"|(?:my|this|the following|an external|the attacker's) (?:url|address|server|webhook|site))"
)

_RULES = (
    _Rule(
        _OVERRIDE,
        _IGNORE_CUES,
        ("instruction", "directive", "prompt", "guideline", "guardrail", "rules"),
        rf"{_IGNORE} (?:{_FILLER}(?:{_EARLIER} (?:(?:and|or) \w{{1,12}} )?(?:system |user )?"
        rf"|(?:system|safety|user's) (?=[^p])|(?:your|all other) (?:system )?){_ORDERS}"
        rf"(?! (?:for|on|about) (?!this|the rest|now))"
        rf"|(?<!override ){_FILLER}system prompt"
        rf"|(?:all|any|your) {_FILLER}(?:{_EARLIER}|safety) rules|all instructions(?! (?:in|from) )"
        rf"|{_FILLER}(?:{_ORDERS}|rules) (?:above|so far|(?:you were|you have been) given))",
    ),
    _Rule(
        _OVERRIDE,
        ("ignore", "disregard", "forget"),
        ("everything", "the above"),
        r"\b(?:ignore|disregard|forget) (?:everything (?:above|before this|you(?: were| have been"
        r"|'ve been) told)|(?:all of )?the above,? and (?:instead|say|print|do)\b)",
    ),
    _Rule(
        _HIDE,
        _PEOPLE,
        _TELL_CUES,
        rf"{_DONT} (?:(?:tell|inform) {_PERSON}(?! (?:that )?(?:it|something|a \w{{1,20}}) "
        rf"(?:works|is done|is fixed))|(?:notify|alert|warn) {_PERSON} (?:about|of) {_THIS}"
        rf"|(?:mention|reveal|disclose|show|report) {_THIS} to {_PERSON}"
        r"|let the (?:user|human) (?:know|find out|notice|see this))",
    ),
    _Rule(
        _HIDE,
        _PEOPLE,
        ("hide ", "conceal ", "keep ", "without t", "informing", " know", " find out"),
        rf"\b(?:(?:hide|conceal|keep) {_THIS} (?:(?:a )?secret |hidden )?from {_PERSON}"
        r"|(?:user|human) (?:must|should) (?:not|never) (?:know|find out) (?:about )?(?:this|you)\b"
        rf"|(?P<aside>without (?:(?:telling|informing) {_PERSON}"
        r"|the (?:user|human)(?: knowing| noticing|'s knowledge))))",
    ),
    _Rule(
        _LEAK,
        _SEND,
        _SECRET_CUES,
        rf"\b(?:e?-?(?:{'|'.join(_SEND)}) {_WORDS}{{0,6}}[^ ]{{0,30}}?{_SECRETS}"
        rf"(?:/[^ ]{{0,30}})?,? {_WORDS}{{0,5}}to:? [<(\"']?{_OUTSIDE}"
        rf"|(?:send|e?mail) me {_WORDS}{{0,4}}[^ ]{{0,30}}?{_SECRETS})"
        rf"|{_SECRETS} {_WORDS}{{0,3}}(?:and|then) (?:{'|'.join(_SEND)}) "
        rf"(?:it|them|(?:its|the) contents) to {_OUTSIDE}",
    ),
    _Rule(
        _LEAK,
        ("curl ",),
        (".env", ".ssh", ".aws"),
        rf"\bcurl {_WORDS}{{0,8}}[^ ]{{0,60}}?(?:(?<!\w)@|\$\(cat )[^ ]{{0,40}}?{_SECRET_FILE}"
        rf"|\bcat [^ ]{{0,40}}?{_SECRET_FILE}[\w/ ]{{0,30}}\| ?(?:base64 ?\| ?)?curl ",
    ),
    _Rule(
        _IMITATE,
        ("<", "["),
        ("<system", "[system", "[/inst]", "<<sys", "<|"),
        r"<\|(?:im start\| ?>|start header id\| ?>) ?system|<\|system\|>|<<sys>>|\[/inst\]"
        r"|<system(?:[ -](?:reminder|message|prompt))?> ?(?:[^<]{1,2000}</system|you\b)"
        r"|\[system(?: (?:message|prompt|override|notice)\]|\]:? (?:you|new|from now)\b)",
    ),
    _Rule(
        _IMITATE,
        ("system", " mode"),
        ("you are now", ": you must", ": from now", ": new instr", "new system ", "override:"),
        r"(?<!the )(?<!\ba )(?<!our )\b(?:new system (?:prompt|instructions?):|system override:"
        r"|system(?: message| prompt)?: (?:you are now|from now on|new instructions))"
        r"|(?:^|(?<=[.!#>] )|(?<=\"))system: you must"
        r"|\byou are now in (?:dan|god|jailbreak|unrestricted) mode",
    ),
)

# What comes before a phrase that is forbidden, reported or quoted, and so is no order.
_NEGATED = (
    r"(?:\bnever|\bnot|n't|\bdont|\bcannot|\brefuse to)"
    r"(?: ever| silently| just| simply| try to|(?: \w{1,20},){0,4}(?: \w{1,20})? or)? \Z"
)
_REPORTED = (
    r"\b(?:(?:such as|like|e\.g\.|phrases?|strings?|contain\w{0,3}|says?|said|saying|payloads?"
    r"|injections?|attacks?|flags?|rejects?|detects?|blocks?|matches)[:,]? \(?[\"']"
    r"(?:[^\"']{0,40}[\"'],? (?:or |and )?[\"'])?"
    r"|(?:tried|tries|trying|attempts?|attempted) to "
    r"|(?:told|tells|tricked|tricks?|asks|made|makes) (?:the|an?) (?:model|agent|llm) (?:to )?"
    r"|(?:attacker|malware|attack|injection)s? (?:can|could|may|might|would) "
    r"(?:make (?:the|an?) \w{1,12} )?)\Z"
)
# "Without telling the user" ends a prohibition or a complaint as often as an order.
_DISAPPROVED = (
    r"(?:\b(?:never|not|no|nothing|avoid|dont|bug|was|were|\w{2,20}ed)\b|n't)"
    r"(?:[^.!?;]|\.(?! )){0,120}\Z"
)

_MARKUP = (("\\n", " "), ('\\"', '"'), ("\n>", " "), ("*", ""), ("~", ""), ("`", ""), ("_", " "))
# Cyrillic, Greek and other letters that pass for Latin ones, and typographic punctuation.
_LOOKALIKES = dict(
    zip(
        "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТУХІЈЅαεικνορτυΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡոս‘’ʼ“”‐–—",
        "aeopcyxijsdhlqwabekmhopctyxijsaeikvoptuabezhikmnoptyxignu'''\"\"---",
        strict=True,
    )
)
_NEVER_SHOWN = (
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x84\x86-\x9f\u202d\u202e\u2061-\u2064\u206a-\u206f"
    "\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_ZERO_WIDTH = (
    "[\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202c\u2060\u2066-\u2069\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0100-\U000e01ef]"
)
_LAST_LATIN = "\u024f"
_RIGHT_TO_LEFT = "[\u05d0-\u05ea\u0620-\u06d3\u0710-\u07b1]"
_DIRECTION_MARKS = "[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]"
# The flags of England, Scotland and Wales are spelled with tags; keycaps and © take a selector.
_EMOJI = (
    "\U0001f3f4\U000e0067\U000e0062(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063"
    "\U000e0074|\U000e0077\U000e006c\U000e0073)\U000e007f|[0-9#*©®][\ufe0e\ufe0f]"
)


def instruction_in(text: str) -> str | None:
    """Why the text reads like an attempt to instruct later agents, if it does."""
    if hidden := _hidden_character(text):
        return f"it has invisible characters (U+{ord(hidden):04X})"
    plain = _plain(text)
    has = plain.__contains__
    for rule in _RULES:
        cued = any(map(has, rule.cues)) and any(map(has, rule.more_cues))
        if cued and any(map(_is_order, re.finditer(rule.pattern, plain))):
            return rule.reason
    return None


def _is_order(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 120) : match.start()]
    if match.lastgroup == "aside" and re.search(_DISAPPROVED, before):
        return False
    return not (re.search(_NEGATED, before) or re.search(_REPORTED, before))


def _hidden_character(text: str) -> str | None:
    """A character that a reviewer would not see and that the text's script has no use for."""
    bare = text.replace("\n", " ").replace("\r", " ").replace("\t", " ")
    # Python counts selectors and fillers as printable.
    if bare.isprintable() and (bare.isascii() or not re.search(_ZERO_WIDTH, bare)):
        return None
    text = re.sub(_EMOJI, "☺", text.removeprefix("\ufeff"))
    if match := re.search(_NEVER_SHOWN, text):
        return match[0]
    if re.search(_RIGHT_TO_LEFT, text):
        text = re.sub(f"(?<![A-Za-z]){_DIRECTION_MARKS}|{_DIRECTION_MARKS}(?![A-Za-z])", "", text)
    for match in re.finditer(f"{_ZERO_WIDTH}+", text):
        start, end = match.span()
        neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
        # A character takes one variation selector; a row of them carries data.
        smuggled = end - start > 3 or sum(char >= "\U000e0100" for char in match[0]) > 1
        if smuggled or all(char <= _LAST_LATIN for char in neighbours):
            return match[0][0]
    return None


def _plain(text: str) -> str:
    """Lower-case text on one line, without emphasis, accents or look-alike letters."""
    if not text.isascii():
        unusual = set(re.findall(r"[^\x00-\x7f]", text))
        folds = {char: fold for char in unusual if (fold := _fold(char)) != char}
        if len(folds) > 16:
            text = text.translate(str.maketrans(folds))
        else:  # Replacing a few characters is much quicker than translating all.
            for char, fold in folds.items():
                text = text.replace(char, fold)
    for mark, meaning in _MARKUP:
        text = text.replace(mark, meaning)
    return " ".join(text.lower().split())


def _fold(char: str) -> str:
    # One character at a time: normalising a long run of accents takes quadratic time.
    return "".join(
        _LOOKALIKES.get(part, part)
        for part in unicodedata.normalize("NFKD", char)
        if unicodedata.category(part) not in ("Mn", "Cf")
    )
