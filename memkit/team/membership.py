"""Starting a team's folder, joining and leaving a source, and muting one of its entries."""

from pathlib import Path

from memkit.git.locate import Checkout
from memkit.git.remotes import RemoteError
from memkit.git.runner import Git
from memkit.git.transport import without_credentials
from memkit.memory.team_files import write_to_work_tree
from memkit.model.change import Written
from memkit.model.errors import InvalidInput, MemkitError, NotFound
from memkit.model.files.project import normalise_remote
from memkit.model.ids import derived_id
from memkit.model.names import did_you_mean, project_name_from
from memkit.model.yaml.write import write_yaml
from memkit.queries.entries import resolve_served
from memkit.repo.files import bundled
from memkit.store import Store
from memkit.sync.remote import address
from memkit.team.fetching import discard_copy, fetch
from memkit.team.news import mark_seen
from memkit.view import View
from memkit.view.handle import require_person
from memkit.view.project import project_of_checkout
from memkit.view.teams.branch import default_branch
from memkit.view.teams.joined import MUTED, Joined, joined
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.sources import (
    folder_source,
    joined_folder,
    project_checkout,
    repository_source,
)
from memkit.write.pipeline import transaction

_README = f"{FOLDER}/README.md"


def start_folder(store: Store, *, ci: bool = False, source: str | None = None) -> list[Path]:
    """Start `.memkit/` in this project and join it. Returns the new files, for a person to commit.

    With `ci`, they include a workflow for GitHub or Gitea, which installs memkit from `source`.
    """
    require_person(store, "start a team's folder", "team init")
    root = _required_checkout(store).root
    files = {}
    if not (root / _README).exists():
        files[_README] = bundled("templates/team/README.md").read_bytes()
    if ci:
        from memkit.team.workflow import workflow_file

        files |= workflow_file(root, source, store.note)
    write_to_work_tree(root, files)
    ignoring = ("--no-literal-pathspecs", "check-ignore", _README)
    if Git(root).attempt(*ignoring)[0] == 0:
        store.note("caution", f"git ignores {FOLDER}/ here", "take it out of .gitignore")
    join_team(store)
    return [root / path for path in files]


def join_team(store: Store, url: str | None = None, *, prompts: bool = False) -> Joined:
    """Read this project's folder from now on, or with `url` that of another repository."""
    require_person(store, "join a team", "team join")
    if url is None:
        return _join_folder(store, prompts)
    url = address(url, store.folder)
    if without_credentials(url) != url:
        raise InvalidInput(
            "that address holds a login, which would be committed to your store",
            hint="leave it out, and let a git credential helper or an ssh key answer",
        )
    view = View(store)
    remote = normalise_remote(url)
    here = view.project
    record = here.record or view.projects.named(here.name)
    if record and remote in record.remotes:
        raise InvalidInput("that is this project's own repository", hint="run: memkit team join")
    key = derived_id("team", remote)
    known = next((one for one in joined(view) if one.key == key), None)
    chosen = Joined(key, known.name if known else _free_name(view, remote, key), url)
    source = repository_source(store, chosen)
    try:
        fetch(store, source, prompts=prompts)
    except MemkitError:
        if not known:
            discard_copy(store, source)
        raise
    with transaction(store, "join", f"Join the team {chosen.name}") as tx:
        tx.put(chosen.path, write_yaml({"name": chosen.name, "url": url}))
    _note_if_proposed(store, tx.result)
    mark_seen(store, source)
    return chosen


def leave_team(store: Store, name: str | None = None) -> Joined:
    """Stop reading a source: the one with this name or address, else this project's folder."""
    require_person(store, "leave a team", "team leave")
    with transaction(store, "leave") as tx:
        chosen = _named(tx.view, name)
        tx.put(chosen.path, None)
        tx.subject = f"Leave the team {chosen.name}"
    _note_if_proposed(store, tx.result)
    if chosen.url and not tx.result.proposal:
        discard_copy(store, repository_source(store, chosen))
    return chosen


def mute(store: Store, ref: str, muted: bool = True) -> Written:
    """Leave a team's entry out of what this person is served, or take it in again."""
    require_person(store, "mute a team's entry", "team mute")
    with transaction(store, "mute" if muted else "unmute") as tx:
        memory = tx.view.memory
        entry = resolve_served(tx.view, ref)
        if muted and not any(source.get(entry.id) for source in memory.sources):
            raise InvalidInput(
                f"{entry.id} is your own, and no team's", hint=f"run: memkit archive {entry.id}"
            )
        tx.put(MUTED + entry.id, b"" if muted else None)
        tx.subject = f"{tx.op.capitalize()} {entry.kind}: {entry.title}"
    return tx.result._replace(entries=(entry,))


def _join_folder(store: Store, prompts: bool) -> Joined:
    checkout, view = _required_checkout(store), View(store)
    project = project_of_checkout(checkout, store.repository, view.projects)
    source = folder_source(store, checkout, project.name)
    branch = default_branch(Git(checkout.root), source.named_branch)
    if not branch.commit or not (checkout.root / FOLDER).exists():
        try:
            fetch(store, source, prompts=prompts)
        except RemoteError as error:
            store.note("caution", error.message)
    source.refresh()
    if not (checkout.root / FOLDER).exists() and not source.count():
        raise NotFound(f"this project has no {FOLDER}/", hint="start one with: memkit team init")
    chosen = joined_folder(view, project.name)
    if chosen is None:
        chosen = Joined(derived_id("team folder", project.name), project.name)
        with transaction(store, "join", f"Join the team {chosen.name}") as tx:
            tx.use_current_project(project)
            tx.put(chosen.path, write_yaml({"name": chosen.name}))
        _note_if_proposed(store, tx.result)
    mark_seen(store, source)
    return chosen


def _required_checkout(store: Store) -> Checkout:
    checkout = project_checkout(store)
    if checkout is None:
        raise InvalidInput(
            f"this is not a project's repository, or its {FOLDER} is a personal store",
            hint="run this in a project, or name a repository: memkit team join URL",
        )
    return checkout


def _free_name(view: View, remote: str, key: str) -> str:
    name = project_name_from("-".join(remote.split("/")[1:][-2:]) or remote)
    is_taken = view.projects.named(name) or any(one.name == name for one in joined(view))
    return f"{name[:50]}-{key[:4]}" if is_taken else name


def _named(view: View, name: str | None) -> Joined:
    every = joined(view)
    wanted = name or view.project.name
    found = joined_folder(view, wanted) or next(
        (one for one in every if wanted in (one.name, one.url)), None
    )
    if found is None:
        guess = did_you_mean(wanted, [one.name for one in every])
        raise NotFound(f"you have not joined '{wanted}'{guess}", hint="list them with: memkit team")
    return found


def _note_if_proposed(store: Store, written: Written) -> None:
    if written.proposal:
        store.note("waiting", f"it holds once proposal {written.proposal} is approved")
