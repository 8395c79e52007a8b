"""What a stemmer does not know about English."""

_STOP_WORDS = """
a an the this that these those some any each every all both either other another such no not
i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her
hers herself it its itself they them their theirs themselves
what which who whom whose when where why how
am is are was were be been being have has had having do does did doing done
can could will would shall should might must cannot
isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't couldn't won't
wouldn't shouldn't s d m ll re ve
and or but nor so if then than because as while until though although whether
of in on at to for from by with about into onto over under between through during before after
up down out off again there here also just very too only ever more most much many please
"""

# Left out: forms that are as often another word, such as `left`, `bit`, `rose` and `saw`.
_IRREGULAR = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought,
catch caught, child children, choose chose chosen, come came, deal dealt, draw drew drawn,
drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
fight fought, find found, fly flew flown, foot feet, forbid forbade forbidden,
forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes went gone,
grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept,
know knew known, learn learnt, lose lost, make made, man men, matrix matrices, mean meant,
meet met, override overrode overridden, overwrite overwrote overwritten, pay paid,
person people, rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, run ran, say said,
see seen, seek sought, sell sold, send sent, show shown, sing sang sung, sit sat, sleep slept,
speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, swim swam,
take took taken, teach taught, tell told, think thought, throw threw thrown,
understand understood, vertex vertices, wake woke woken, wear wore worn, win won, woman women,
write wrote written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms
}
