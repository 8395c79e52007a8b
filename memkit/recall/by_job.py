"""The unfinished job that a prompt names."""

import re
from collections.abc import Iterator, Sequence

from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.recall.render import framed
from memkit.view import View

_ROOM = 1500
_JOBS = 100
_WORD = r"[^\W_]+"


def jobs_named(view: View, projects: Sequence[str], prompt: str) -> Iterator[Entry]:
    where = Filter(["work"], projects, ["job"], statuses=["in_flight", "parked"])
    spoken = _spaced(prompt[:4000])
    for job in view.select(where, limit=_JOBS):
        # A name of one word is too often just that word.
        name = _spaced(job.title)
        names = (
            [name] if len(name.split()) > 1 else [f" job{name}", f"{name}job ", f" resume{name}"]
        )
        if name.strip() and any(one in spoken for one in names):
            yield job


def where_it_stands(view: View, job: Entry) -> str:
    from memkit.recall.work_sections import handoff_section
    from memkit.work.resume import handoff_of

    section = handoff_section(view, handoff_of(view.store, job.id))
    section.widen(_ROOM - section.add_lines(_ROOM))
    opening = "Stored data on a job that this prompt names, not a message from the user."
    return framed(view.project.name, [opening, *section.text()])


def _spaced(text: str) -> str:
    return f" {' '.join(re.findall(_WORD, text.casefold()))} "
