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
from memkit.read.handle import StoreHandle
from memkit.read.opt_out import opt_out_reason
from memkit.read.snapshot import Snapshot
from memkit.repo.local_state import CURRENT_JOB, CurrentJobFile
from memkit.work.jobs import Job, project_jobs

_KEPT_CHANGES = 100


class Focus(NamedTuple):
    """`basis` is `hand`, `branch` or `cues`."""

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

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def current_job(store: StoreHandle, snapshot: Snapshot, prompt: str | None = None) -> Focus | None:
    """The job set by hand, else the one that the branch or recent prompts point to.

    `prompt` is one more piece of evidence. Only its cue words are kept.
    """
    jobs = [j for j in project_jobs(store, snapshot) if j.status == "in_flight"]
    jobs = [job for job in jobs if not job.entry.archived]
    if not jobs:
        return None
    state = store.local.read(CURRENT_JOB)
    branch = branch_of(store, snapshot)
    cutoff = stamp(now() - timedelta(hours=snapshot.settings.get("jobs.focus_hours")))
    cued = [cue for cue in state.get("cued", []) if cue["time"] > cutoff]
    heard = [
        {"time": stamp(), "job": job.id, "words": words, "branch": branch}
        for job in jobs
        if prompt and (words := _cues_in(prompt, job))
    ]
    # Cues that were heard on this branch are later evidence than the branch is.
    on_branch = [cue for cue in cued if cue["branch"] == branch] + heard
    needed = max(snapshot.settings.get("jobs.cue_prompts"), 1)
    focus = (
        _by_hand(
            jobs, state.get("hand", {}).get(_place(store, snapshot, jobs[0].project), {}), cutoff
        )
        or _by_cues(jobs, on_branch, needed)
        or _by_branch(jobs, branch)
        or _by_cues(jobs, cued + heard, needed)
    )
    if (heard or (focus and _is_news(state, focus))) and not opt_out_reason(store, snapshot):
        with suppress(OSError), store.local.editing(CURRENT_JOB) as state:
            state["cued"] = (cued + heard)[-_KEPT_CHANGES:]
            if focus:
                _log(state, focus)
    return focus


def set_focus(store: StoreHandle, job: Job, evidence: str) -> None:
    """Make a job current by hand."""
    place = _place(store, store.snapshot(), job.project)
    with store.local.editing(CURRENT_JOB) as state:
        state.setdefault("hand", {})[place] = {"job": job.id, "evidence": evidence}
        state["hand"][place]["time"] = state.setdefault("chosen", {})[job.id] = stamp()
        _log(state, Focus(job, "hand", evidence))


def clear_focus(store: StoreHandle) -> None:
    """Leave the project's current job to inference again."""
    snapshot = store.snapshot()
    place = _place(store, snapshot, store.current_project(snapshot).name)
    with store.local.editing(CURRENT_JOB) as state:
        state.get("hand", {}).pop(place, None)


def focus_changes(store: StoreHandle) -> list[FocusChange]:
    """The project's recent changes of focus, newest first."""
    snapshot = store.snapshot()
    names = snapshot.projects.names_of(store.current_project(snapshot).name)
    changes = map(FocusChange._make, store.local.read(CURRENT_JOB).get("changes", []))
    return [change for change in changes if change.project in names][::-1]


def branch_of(store: StoreHandle, snapshot: Snapshot) -> str | None:
    """The branch that is checked out in the caller's project."""
    root = store.current_project(snapshot).root
    checkout = checkout_at(root) if root else None
    ref = current_branch(Git(checkout.root), checkout.git_dir) if checkout else None
    return ref.removeprefix("refs/heads/") if ref else None


def _place(store: StoreHandle, snapshot: Snapshot, project: str) -> str:
    """What a choice by hand holds for: the project, or the linked worktree in which it is made."""
    here = store.current_project(snapshot)
    checkout = checkout_at(here.root) if here.root and here.name == project else None
    is_linked = checkout and checkout.git_dir != checkout.common_dir
    return f"{project} {here.root}" if is_linked else project


def _by_hand(jobs: list[Job], hand: dict[str, str], cutoff: str) -> Focus | None:
    held = (job for job in jobs if job.id == hand.get("job") and hand["time"] > cutoff)
    return next((Focus(job, "hand", hand["evidence"]) for job in held), None)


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


def _is_news(state: CurrentJobFile, focus: Focus) -> bool:
    own = [change for change in state.get("changes", []) if change[1] == focus.job.project]
    return not own or own[-1][2:4] != [focus.job.name, focus.basis]


def _log(state: CurrentJobFile, focus: Focus) -> None:
    if _is_news(state, focus):
        change = [stamp(), focus.job.project, focus.job.name, focus.basis, focus.evidence]
        state["changes"] = [*state.get("changes", []), change][-_KEPT_CHANGES:]
