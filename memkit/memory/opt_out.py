"""Opting out and in again, and who else can see the records."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memkit.model.actor import person
from memkit.queries.log import git_authors
from memkit.repo.local_state import OPT_OUT, OptOutFile
from memkit.view import View
from memkit.view.handle import StoreHandle, require_person
from memkit.view.opt_out import MARKER, marked_folder, markers, opt_out_reason, update_periods

_EXPLANATION = "memkit records nothing here while this file exists.\n"


def opt_out(store: StoreHandle, *, here: bool = False) -> str:
    """Stop recording, and say where: on this machine, `here`, or for the project that is named.

    `here` leaves a marker file at the top of the project, which holds for all who check it out.
    """
    view = View(store)
    place = view.project
    with _editing(store) as state:
        if store.named_project:
            state["projects"] = sorted({*state.get("projects", []), place.name})
            return f"for {place.name}"
        if not here:
            state["machine"] = True
            return "on this machine"
        folder = place.root or store.folder
        if marked_folder(folder) != folder:
            (folder / MARKER).write_text(_EXPLANATION)
        state["folders"] = sorted({*state.get("folders", []), str(folder)})
        return f"in {folder}"


def opt_in(store: StoreHandle, *, here: bool = False) -> list[str]:
    """Undo an opt-out, and say where. Only a person can.

    With neither `here` nor a named project, that is the machine's if there is one, else this
    project's.
    """
    require_person(store, "undo an opt-out", "opt-out --undo")
    view = View(store)
    project = view.project.name
    folders = {root for root, name in markers(view).items() if name == project}
    if not store.named_project and (nearest := marked_folder(store.folder)):
        folders.add(nearest)
    with _editing(store, folders) as state:
        if not here and not store.named_project and state.pop("machine", False):
            lifted = ["on this machine"]
        else:
            for folder in folders:
                (folder / MARKER).unlink()
            names = {*state.get("projects", [])}
            own = names.intersection(view.projects.names_of(project))
            state["projects"] = sorted(names - own)
            state["folders"] = sorted({*state.get("folders", [])} - {*map(str, folders)})
            lifted = [f"in {folder}" for folder in sorted(folders)] + (
                [f"for {project}"] if own else []
            )
    if where := opt_out_reason(view):
        store.note("opt_out", f"opt-out is still engaged {where}")
    return lifted


@contextmanager
def _editing(store: StoreHandle, marked: Iterable[Path] = ()) -> Iterator[OptOutFile]:
    with store.local.editing(OPT_OUT) as state:
        update_periods(state, marked, store.local.path(OPT_OUT))
        yield state
        update_periods(state, ())


def other_authors(store: StoreHandle) -> list[str]:
    """The other people who have committed to the store, and so can read its sessions and costs."""
    own = person(store.identity.name)
    return sorted(name for name in git_authors(store) if person(name) != own)
