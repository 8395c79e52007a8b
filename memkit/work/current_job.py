"""Which job is the current one, and why. This is kept on the machine and never committed."""

import re
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from memkit.git.locate import checkout_at
from memkit.git.refs import current_branch
from memkit.git.runner import Git
from memkit.model.text import counted
from memkit.model.times import now, stamp
from memkit.repo.event_log import CHOSEN_JOB, CUE, FOCUS, LAST_CHOSEN, EventLog
from memkit.store import Store
from memkit.view import View
from memkit.view.opt_out import opt_out_reason
from memkit.work.jobs import Job, project_jobs

_LOOKED_AT = 100  # Of the latest cues, and of the latest changes of focus.


class Focus(NamedTuple):
    """The current job, and why it is taken to be that. `basis` is `hand`, `branch` or `cues`."""

    job: Job
    basis: str
    evidence: str

    def to_json(self) -> dict[str, Any]:
        return self.job.to_json() | {"basis": self.basis, "evidence": self.evidence}


class FocusChange(NamedTuple):
    time: str
    project: str
    job: str
    basis: str
    evidence: str


def current_job(view: View, prompt: str | None = None) -> Focus | None:
    """The job set by hand, else the one that the branch or recent prompts point to.

    `prompt` is one more piece of evidence. Only its cue words are kept.
    """
    jobs = [j for j in project_jobs(view) if j.status == "in_flight"]
    jobs = [job for job in jobs if not job.entry.archived]
    if not jobs:
        return None
    log, branch = view.event_log, branch_of(view)
    cutoff = stamp(now() - timedelta(hours=view.settings.get("jobs.focus_hours")))
    cued = [
        {"job": e.subject, **e.value} for e in log.events(CUE, last=_LOOKED_AT) if e.time > cutoff
    ]
    heard: list[dict[str, Any]] = [
        {"job": job.id, "words": words, "branch": branch}
        for job in jobs
        if prompt and (words := _cues_in(prompt, job))
    ]
    # Cues that were heard on this branch are later evidence than the branch is.
    on_branch = [cue for cue in cued if cue["branch"] == branch] + heard
    needed = max(view.settings.get("jobs.cue_prompts"), 1)
    focus = (
        _by_hand(jobs, log.get(CHOSEN_JOB, _place(view, jobs[0].project)) or {}, cutoff)
        or _by_cues(jobs, on_branch, needed)
        or _by_branch(jobs, branch)
        or _by_cues(jobs, cued + heard, needed)
    )
    if (heard or (focus and _is_news(log, focus))) and not opt_out_reason(view):
        with suppress(OSError), log.transaction():
            for cue in heard:
                log.append(CUE, cue.pop("job"), cue)
            if focus:
                _log_change(log, focus)
    return focus


def set_focus(store: Store, job: Job, evidence: str) -> None:
    """Make a job current by hand."""
    place = _place(View(store), job.project)
    with store.event_log.transaction() as log:
        log.put(CHOSEN_JOB, place, {"job": job.id, "evidence": evidence, "time": stamp()})
        log.put(LAST_CHOSEN, job.id, stamp())
        _log_change(log, Focus(job, "hand", evidence))


def clear_focus(store: Store) -> None:
    """Leave the project's current job to inference again."""
    view = View(store)
    place = _place(view, view.project.name)
    store.event_log.drop(CHOSEN_JOB, [place])


def focus_changes(store: Store) -> list[FocusChange]:
    """The project's recent changes of focus, newest first."""
    view = View(store)
    names = view.projects.names_of(view.project.name)
    events = store.event_log.events(FOCUS, last=_LOOKED_AT)
    return [FocusChange(e.time, e.subject, *e.value) for e in events[::-1] if e.subject in names]


def branch_of(view: View) -> str | None:
    """The branch that is checked out in the caller's project."""
    root = view.project.root
    checkout = checkout_at(root) if root else None
    ref = current_branch(Git(checkout.root), checkout.git_dir) if checkout else None
    return ref.removeprefix("refs/heads/") if ref else None


def _place(view: View, project: str) -> str:
    """What a choice by hand holds for: the project, or the linked worktree in which it is made."""
    here = view.project
    checkout = checkout_at(here.root) if here.root and here.name == project else None
    is_linked = checkout and checkout.git_dir != checkout.common_dir
    return f"{project} {here.root}" if is_linked else project


def _by_hand(jobs: list[Job], hand: dict[str, str], cutoff: str) -> Focus | None:
    chosen = (job for job in jobs if job.id == hand.get("job") and hand["time"] > cutoff)
    return next((Focus(job, "hand", hand["evidence"]) for job in chosen), None)


def _by_branch(jobs: list[Job], branch: str | None) -> Focus | None:
    named = [job for job in jobs if branch and _has(_words(branch), job.name)]
    named.sort(key=lambda job: -len(job.name))
    found = [job for job in jobs if branch and job.branch == branch] or named
    return Focus(found[0], "branch", f"the branch is {branch}") if found else None


def _by_cues(jobs: list[Job], cued: list[dict[str, Any]], needed: int) -> Focus | None:
    """The job that most recently had its cues heard often enough with no other taking over."""
    by_id = {job.id: job for job in jobs}
    runs: dict[str, list[list[str]]] = {}
    focus = None
    for cue in (cue for cue in cued if cue["job"] in by_id):
        run = runs.setdefault(cue["job"], [])
        run.append(cue["words"])
        if len(run) >= needed:
            words = ", ".join(dict.fromkeys(word for words in run for word in words))
            focus = Focus(by_id[cue["job"]], "cues", f"{counted(len(run), 'prompt')} said {words}")
            runs = {cue["job"]: run}
    return focus


def _cues_in(prompt: str, job: Job) -> list[str]:
    """Any one cue counts. A job that has none needs every word of its name."""
    words = _words(prompt[:10_000])
    if job.cues:
        return [cue for cue in job.cues if _has(words, cue)]
    own = _words(job.name).split()
    return own if all(_has(words, word) for word in own) else []


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


def _has(words: str, phrase: str) -> bool:
    wanted = _words(phrase)
    # Scripts that put no spaces between words can only be matched within them.
    is_unspaced = max(phrase, default="") >= "\u2e80"
    return wanted != " " and (wanted.strip() if is_unspaced else wanted) in words


def _is_news(log: EventLog, focus: Focus) -> bool:
    last = log.events(FOCUS, subject=focus.job.project, last=1)
    return not last or last[0].value[:2] != [focus.job.name, focus.basis]


def _log_change(log: EventLog, focus: Focus) -> None:
    if _is_news(log, focus):
        log.append(FOCUS, focus.job.project, [focus.job.name, focus.basis, focus.evidence])
