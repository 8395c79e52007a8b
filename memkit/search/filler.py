"""The words that people say about anything at all, and so tell nothing of a prompt's subject."""

import re

from memkit.index.words import STOP_WORDS, fold

_ENGLISH = """
thanks thank thx ok okay hm hmm hmmm umm oh ah yes yep yeah yup nope sure fine good great nice cool
perfect sorry well maybe probably really actually basically exactly still already yet now later
today anyway instead else etc let lets think thought guess wonder know mean want wanted need needs
like look looks looking see try go going ahead get got give take make tell say said continue proceed
carry keep sec stuff thing things something anything everything nothing bit way kind sort one ones
two three first second third last next previous same rest others option question idea ideas
possible sense right wrong better worth us
"""
# These may be rare in a store, but any piece of work is asked for with them.
_EVERYDAY = """
add back bug call case change check code create current end existing explain file find fix function
happen implement issue line logic method move name new problem read remove run set show start update
use without work write
"""
# Any lesson may be worded with these.
_ADVICE = "always avoid needs never note notes prefer requires used uses using via vs"
EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
_NO_TOPIC = frozenset(f"{_ENGLISH} {_EVERYDAY} {_ADVICE}".split()) | STOP_WORDS
# Written as `fold` leaves them. A list counts only in a text that is in its language.
_OTHERS = (
    # Spanish
    """el la los las un una unos unas de del al en con sin por para y o u pero sino que como cuando
    donde porque si no ni ya hay es son era fue ser esta estan este esto estos ese esa eso se le lo
    les me mi te tu su sus nos yo solo muy mas menos tambien todo todos toda cada antes despues
    ahora otro otra puede puedes debe tiene tienes hacer haz sobre entre hasta desde favor gracias
    vale""",
    # Portuguese
    """o os a as um uma de do da dos das em no na nos nas ao aos por pelo pela para com sem e ou mas
    que como quando onde porque se nao ja ha sao foi ser esta estao este isto isso esse essa eu voce
    meu seu sua so apenas muito mais tambem tudo todos cada antes depois agora outro outra pode deve
    tem preciso fazer sobre entre ate favor obrigado""",
    # French
    """le la les l un une des de du d au aux en dans sur sous avec sans par pour et ou mais donc que
    qu qui quoi quand comment pourquoi si ne n pas y est sont etre ete a ont avoir il ils elle je j
    tu nous vous on ce c ca cet cette ces se s son sa ses mon ma mes seulement tres plus aussi tout
    tous chaque avant apres maintenant autre peut peux doit faut faire fais lors plait merci""",
    # Italian
    """il lo la l i gli le un uno una di del della dei delle a al alla da dal in nel nella su sul
    con senza per e ed o ma che come quando dove perche se non ci c sono essere ha hanno ho si mi io
    questo questa quello solo molto piu anche tutto tutti ogni prima dopo ora adesso altro puo puoi
    deve bisogna fare favore grazie""",
    # German
    """der die das den dem des ein eine einen einem einer und oder aber dass wenn weil wie was wo
    warum nicht kein keine ist sind war sein wird werden wurde hat haben gibt ich du er sie es wir
    man mir mich sich in im an am auf aus bei mit ohne nach vor von vom zu zum zur fur uber nur sehr
    mehr auch noch schon alle dann jetzt mal diese dieser dieses andere kann kannst muss soll mach
    bitte danke""",
    # Dutch
    """de het een en of maar dat die dit deze als omdat hoe wat waar wanneer niet geen is zijn was
    wordt worden heeft hebben er ik je jij we wij ze in op aan bij met zonder na naar voor van te om
    uit alleen ook nog al alle dan nu andere kan kun moet graag bedankt""",
    # Swedish, Danish and Norwegian
    """och og eller men att at som om hvis nar hur hvordan vad hvad hva inte ikke ingen ar er var
    har finns det den de en ett et jag jeg du vi man i pa av af till til for med utan uden uten
    efter etter innan fran fra bara kun bare ocksa ogsa alla alle nu na kan ska skal maste ma tack
    tak takk""",
    # Polish
    """i a ale lub oraz ze czy jak co gdy kiedy jesli bo nie tak jest sa byc byl ma to ten ta te tym
    sie ja mi w we z na do od po przed przez dla bez o za tylko bardzo tez juz teraz jako moze mozna
    trzeba musi prosze dzieki""",
    # Czech
    """a i ale nebo ze jak co kdyz pokud protoze ne neni nejsou je jsou byt byl ma to ten ta tento
    se si ja mi v ve s z na do od po pred pro bez o k jen pouze take uz ted jako ktery muze musi
    prosim diky""",
    # Turkish
    """ve veya ama ile icin bir bu su o ne nasil neden eger ki de da mi mu degil yok var ben sen biz
    sadece cok daha her once sonra simdi zaman gibi olarak olan gerek lutfen tesekkurler""",
    # Russian and Ukrainian
    """и і а но але или або что що как як когда коли если якщо где почему чтобы не нет ни да так это
    це этот эта то тот я ты мы вы он она они мне в во на с со з к у о об по из от від до за для без
    при перед после після только тільки очень еще уже тоже все всех теперь сеичас есть был было быть
    будет надо нужно треба можно можешь сделаи бы же ли пожалуиста спасибо""",
)
_FOREIGN_FROM = 2
# Japanese writes its grammar in hiragana. Chinese and Korean have a few particles and endings.
_UNSPACED = (
    "[\u3041-\u309f]+|下さい|お願い"
    "|我们|你们|这个|那个|一下|一个|可以|需要|应该|什么|怎么|如果|但是|因为|所以|没有|时候|现在|谢谢"
    "|[的了吗呢吧请把是在和我你这那就都也还要不有]"
    r"|(?:해 ?주세요|해 ?줘|주세요|하세요|[합습입됩]니다|해야|에서|으로|[을를은는이가에의])\b"
)
_WORD = r"(?<![\w./-])[^\W\d_]+(?![\w/-]|\.\w)"  # Not a part of a path or a name.


def without_filler(text: str) -> str:
    filler = {*_ENGLISH.split(), *_foreign_filler(text)}
    if not text.isascii():
        text = re.sub(_UNSPACED, " ", text)
    return re.sub(_WORD, lambda word: "" if fold(word[0]) in filler else word[0], text)


def topics_in(title: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]{2,20}", title.lower()) if word not in _NO_TOPIC]


def may_be_english(text: str) -> bool:
    letters = [letter for letter in fold(text) if letter.isalpha()]
    return 2 * sum(map(str.isascii, letters)) >= len(letters) and not _foreign_filler(text)


def _foreign_filler(text: str) -> set[str]:
    """The list that has most of a text's words, if it has more of them than English does."""
    words = set(re.findall(_WORD, fold(text)))
    best = max((words.intersection(filler.split()) for filler in _OTHERS), key=len)
    is_foreign = len(best - STOP_WORDS) >= _FOREIGN_FROM and len(best) > len(words & STOP_WORDS)
    return best if is_foreign else set()
