"""A model's answer as candidates. Each must quote a person, and its checks must hold."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from memkit.checks.examples import faults
from memkit.learn.evidence import Candidate
from memkit.learn.passages import Passage
from memkit.model.check_text import given_checks
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.fields import ENFORCE_MODES, patterns_in
from memkit.model.generated_text import restating
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import redact
from memkit.model.limits import TITLE_CHARACTERS
from memkit.model.names import GLOBAL, KNOWLEDGE
from memkit.model.text import keyword_of, one_line
from memkit.upkeep.asking import Answer, Reply

_LONGEST_BODY = 1000
_MOST_QUOTED = 5
_MOST_LISTED = 10
_LONGEST_LISTED = 200
_LONGEST_CHECK = 4000
_ADDRESS = r"(?i)https?://([\w.-]*\w)"
_NAMES = {"commands": "commands", "paths": "paths", "checks": "a check", "enforce": "enforce"}


class Fault(NamedTuple):
    """Why a finding, or a part of one, was not taken."""

    title: str
    why: str


class Findings(NamedTuple):
    """`repeated` has the ids that the model says were stated again, each with the latest time."""

    candidates: list[Candidate]
    repeated: dict[str, str]
    faults: list[Fault]


class _Quoted(NamedTuple):
    passage: Passage
    words: list[str]


def findings_in(reply: Reply, passages: Mapping[str, Passage], who: str) -> Findings:
    """`passages` has those of the request that this caller may still read, by key."""
    found = Findings([], {}, [])
    numbered = {str(n): passages.get(key) for n, key in enumerate(reply.answers, 1)}
    for answer in (answer for answers in reply.answers.values() for answer in answers):
        title = _line(answer.get("title"))
        quoted = list(_quoted(answer, numbered))
        if not (title or answer.get("known") or answer.get("quote")):
            # Were it passed by, its item would count as read, and never be asked about again.
            if re.search(r'(?i)"quote": "[^"]', json.dumps(answer)):
                raise InvalidInput(
                    f"the answer to item {answer.get('n')} is not in the form that was asked for",
                    hint='each finding is an answer of its own, with "n", "quote" and "title"',
                )
            continue  # Some models answer each item, if only to say that it holds nothing.
        if not quoted:
            why = f"its quote is not in the writer's own words in item {answer.get('n')}"
            found.faults.append(Fault(title or _line(answer.get("quote")), why))
        elif isinstance(known := answer.get("known"), str) and known:
            times = (one.passage.time for one in quoted)
            found.repeated[known] = max(found.repeated.get(known, ""), *times)
        else:
            try:
                found.candidates.append(_candidate(answer, title, quoted, who, found.faults))
            except InvalidInput as error:
                found.faults.append(Fault(title, error.message))
    return found


def _quoted(answer: Answer, numbered: Mapping[str, Passage | None]) -> Iterator[_Quoted]:
    more = answer.get("also")
    seen = set()
    for one in [answer, *(more[:50] if isinstance(more, list) else ())]:
        if isinstance(one, dict) and isinstance(quote := one.get("quote"), str):
            passage = numbered.get(str(one.get("n")))
            if passage and passage.key not in seen and (words := passage.words_round(quote)):
                seen.add(passage.key)
                yield _Quoted(passage, words)


def _candidate(
    answer: Answer, title: str, quoted: Sequence[_Quoted], who: str, left_out: list[Fault]
) -> Candidate:
    body, cues = _line(answer.get("body")).lstrip("# "), _texts(answer.get("cues"))
    passages = [one.passage for one in quoted]
    _refuse_unfit(title, body, cues, passages)
    first, projects = passages[0], sorted({passage.project for passage in passages})
    # What a project's file or maintainers say holds for that project alone.
    is_global = first.origin == "turn" and (answer.get("global") is True or len(projects) > 1)
    kind = keyword_of(answer.get("kind") or "rule")
    kind = kind if kind in ("rule", *KNOWLEDGE) else "note"
    trigger = _trigger(answer, kind, lambda why: left_out.append(Fault(title, why)))
    folder = PurePosixPath(first.source).parent.as_posix()
    if first.origin == "file" and folder[0] != "." and not trigger.keys() & {"paths", "enforce"}:
        trigger["paths"] = [f"/{folder}/"]
    evidence = [line for one in quoted[:_MOST_QUOTED] for line in _evidence(one)]
    credit = restating(title) if first.origin == "file" else f"The wording is by {who}."
    return Candidate(
        key=key_for(title),
        project=GLOBAL if is_global else first.project,
        kind=kind,
        title=title,
        lesson=body,
        evidence=[*evidence, credit],
        commands=trigger.pop("commands", []),
        sessions=len({passage.source for passage in passages}),
        last=max(passage.time for passage in passages),
        seen_in=projects,
        trigger=trigger | ({"cues": cues} if cues else {}),
        origin=first.origin,
    )


def key_for(title: str) -> str:
    return "found " + " ".join(re.findall(r"\w+", title.casefold()))


def _refuse_unfit(title: str, body: str, cues: list[str], passages: Sequence[Passage]) -> None:
    """The model has also read what an agent or a stranger wrote, and may have been led by it."""
    if not title:
        raise InvalidInput("it has no title")
    if len(title) > TITLE_CHARACTERS or len(body) > _LONGEST_BODY:
        raise InvalidInput("it is too long")
    text = "\n".join([title, body, *cues])
    if reason := instruction_in(text):
        raise InvalidInput(reason)
    written = " ".join(passage.text for passage in passages).casefold()
    for host in re.findall(_ADDRESS, text):
        if host.casefold() not in written:
            raise InvalidInput(f"it names {host}, and the writer did not")


def _trigger(answer: Answer, kind: str, leave_out: Callable[[str], None]) -> dict[str, Any]:
    """The patterns and checks that work. A finding is worth having without the others."""
    trigger: dict[str, Any] = {}

    def add(name: str, given: Any) -> None:
        try:
            value = _checked(name, given, trigger.get(name, []))
            entry = Entry("", {"kind": kind, **trigger, name: value}, "", "")
            for fault in faults(entry, needs_examples=True):
                raise fault
            trigger[name] = value
        except InvalidInput as fault:
            leave_out(f"it goes without {_NAMES[name]}: {fault.message}")

    for name in ("commands", "paths"):
        if patterns := _texts(answer.get(name)):
            add(name, patterns)
    checks = answer.get("checks") or []
    for check in checks[:_MOST_LISTED] if isinstance(checks, list) else [checks]:
        add("checks", check)
    # Had a pattern been left out, what remains might stop what the rule allows.
    is_whole = all(name in trigger for name in ("commands", "paths") if answer.get(name))
    if trigger and is_whole and (mode := keyword_of(answer.get("enforce"))) in ENFORCE_MODES:
        add("enforce", mode)
    return trigger


def _checked(name: str, given: Any, earlier: list[Any]) -> Any:
    if name != "checks":
        return given
    if len(repr(given)) > _LONGEST_CHECK:
        raise InvalidInput("it is too long")
    return given_checks([*earlier, given])


def _evidence(quoted: _Quoted) -> Iterator[str]:
    passage = quoted.passage
    by = {
        "turn": f"{passage.time[:10]}, the user",
        "file": passage.source,
        "review": f"{passage.time[:10]}, {passage.author}",
    }[passage.origin]
    link = f" <{passage.link}>" if passage.link else ""
    return (f"{one_line(by)}: “{words}”{link}" for words in quoted.words)


def _line(value: object) -> str:
    return one_line(redact(value)) if isinstance(value, str) else ""


def _texts(value: object) -> list[str]:
    texts = dict.fromkeys(map(_line, patterns_in(value)[:_MOST_LISTED]))
    return [text for text in texts if len(text) <= _LONGEST_LISTED]
