"""`--with`: the person's own agent drops what is not worth keeping, and words the lessons."""

from collections.abc import Callable

from memkit.learn.evidence import Candidate
from memkit.model.guards.injection import instruction_in
from memkit.model.text import one_line
from memkit.store import Store
from memkit.upkeep.asking import Asking, Part, ask

_TASK = """
Each item is a candidate for a coding agent's long-term memory, mined from past sessions.
Give "keep": true if a later agent on that project would work better for knowing it, else false.
A correction that seems meant only for the task at hand is not worth keeping.
For an item of kind "lesson", also give "title", one imperative line, and "lesson", at most three
sentences that name the likely cause and what to do. Claim nothing that the evidence does not show.
"""
_LONGEST = {"title": 160, "lesson": 700}


def judged(
    store: Store,
    client: str,
    candidates: list[Candidate],
    confirm: Callable[[str], None] | None,
) -> tuple[list[Candidate], list[Candidate]]:
    """Those that are kept, and those that are dropped. No answer is as if there were no judge."""
    names = ("kind", "project", "title", "lesson", "evidence")
    items = {one.id: {name: getattr(one, name) for name in names} for one in candidates}
    kept, dropped = [], []
    reply = ask(store, Asking(client, confirm=confirm), "learn", [Part(_TASK, items)])
    for candidate in candidates:
        answer = reply.to(candidate.id)
        keep = answer.get("keep")
        if keep is False or (candidate.needs_judge and keep is not True):
            dropped.append(candidate)
        else:
            kept.append(_reworded(candidate, answer, client))
    return kept, dropped


def _reworded(candidate: Candidate, answer: dict[str, object], client: str) -> Candidate:
    """Never a rule or a note: those are the person's words. The kind and patterns stay too."""
    title, lesson = (_usable(answer.get(name), most) for name, most in _LONGEST.items())
    if candidate.kind != "lesson" or not title or not lesson:
        return candidate
    evidence = [candidate.lesson, *candidate.evidence, f"The wording above is by {client}."]
    return candidate._replace(title=title, lesson=lesson, evidence=evidence)


def _usable(text: object, most: int) -> str:
    is_usable = isinstance(text, str) and len(text) <= most and not instruction_in(text)
    return one_line(str(text)) if is_usable else ""
