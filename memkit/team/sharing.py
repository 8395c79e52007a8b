"""Offering entries to a team: on a branch for a pull request, or in the work tree."""

from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from memkit.conversations.told import use_of
from memkit.git.commits import Files, build_commit, identity
from memkit.git.objects import diff_trees, read_blobs, read_files
from memkit.git.refs import merge_base, resolve
from memkit.git.runner import Git, as_bytes
from memkit.memory.team_files import (
    BASE,
    as_written,
    refuse_over_hand_edit,
    shared_fields,
    team_file,
    write_to_work_tree,
)
from memkit.merge.entry import merge_fields
from memkit.merge.lines import merge_lines
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import InvalidInput, NotFound, Outdated, SecretFound, StateError
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import stem_for
from memkit.model.names import GLOBAL, RECORD_KINDS, did_you_mean
from memkit.model.text import listed
from memkit.queries.entries import resolve_served
from memkit.queries.trials import trial_of
from memkit.store import Store
from memkit.team.fetching import Fetched, fetch
from memkit.team.host import BRANCHES, request_address
from memkit.team.message import SharedFile, commit_message, evidence_for
from memkit.team.offers import Offer, remember, waiting_offers
from memkit.view import View
from memkit.view.handle import require_person
from memkit.view.opt_out import refuse_if_opted_out
from memkit.view.teams.files import MOST_BYTES, read_team_file
from memkit.view.teams.source import Source
from memkit.write.gate import refuse_denied


class SharePlan(NamedTuple):
    """All that would leave the personal store. `fetched` is None for the work tree.

    `offer` is the person's open branch for one of the entries, which this adds to.
    """

    source: Source
    changes: list[SharedFile]
    message: str
    fetched: Fetched | None
    offer: Offer | None


class Shared(NamedTuple):
    """What `share` sent.

    `branch` is None for the work tree, or if nothing changed. A request opens at `address`. With
    `was_offered`, the branch had all of it already.
    """

    source: str
    entries: tuple[Entry, ...] = ()
    paths: tuple[str, ...] = ()
    branch: str | None = None
    commit: str | None = None
    address: str | None = None
    is_update: bool = False
    was_offered: bool = False

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"entries": [entry.id for entry in self.entries]}


def share(
    store: Store,
    refs: Sequence[str],
    *,
    to: str | None = None,
    here: bool = False,
    remove: bool = False,
    reason: str | None = None,
) -> Shared:
    """Push entries to a branch of a team source, or with `here` write them into the work tree.

    `remove` asks the team to drop them instead. An agent may only use `here`.
    """
    return send(store, plan_share(store, refs, to=to, here=here, remove=remove, reason=reason))


def plan_share(
    store: Store,
    refs: Sequence[str],
    *,
    to: str | None = None,
    here: bool = False,
    remove: bool = False,
    reason: str | None = None,
    prompts: bool = False,
) -> SharePlan:
    if not here:
        require_person(store, "push to a team", "share REF; an agent can use: memkit share --here")
    if not (refs := listed(refs)):
        raise InvalidInput("name the entries to share")
    view = View(store)
    refuse_denied(view)
    named = list({e.id: e for e in (resolve_served(view, ref) for ref in refs)}.values())
    refuse_if_opted_out(view, {entry.project for entry in named})
    source = _destination(view, named, to, here)
    fetched = None if here else fetch(store, source, prompts=prompts)
    view = View(store)  # The team may have revised one of them since.
    entries = [view.memory.get(entry.id) or entry for entry in named]
    if remove:
        changes = [_removal(source, entry.id, here) for entry in entries]
    else:
        entries = [rebased(view.get(one.id), source) or one for one in entries]
        changes = [change for one in entries for change in _additions(store, source, one, here)]
    offers = waiting_offers(source, fetched.offered) if fetched else []
    offer = next((one for one in offers if any(e.id in one.paths for e in entries)), None)
    if offer:  # An entry keeps its file, whatever has become of its title.
        changes = [c._replace(path=offer.paths.get(c.entry.id, c.path)) for c in changes]
    changes = list({change.path: change for change in changes}.values())
    message = commit_message(changes, reason) if changes else ""
    _refuse_unfit(source, changes, message)
    return SharePlan(source, changes, message, fetched, offer)


def send(store: Store, plan: SharePlan) -> Shared:
    source, changes = plan.source, plan.changes
    files = {c.path: None if c.new is None else c.new.encode() for c in changes}
    shared = Shared(source.name, tuple(change.entry for change in changes), tuple(files))
    if not changes:
        return shared
    if plan.fetched is None:
        for change in changes:
            refuse_over_hand_edit(source, change.entry.id)
        write_to_work_tree(source.root, files)
        return shared
    git = Git(source.root)
    host, default, offered = plan.fetched
    if not default.commit or not default.name:
        raise StateError(
            "this project has no default branch to start from",
            hint="commit something, or name it: git config memkit.teamBranch BRANCH",
        )
    branch = plan.offer.branch if plan.offer else _free_branch(changes[0].entry, offered)
    old = offered.get(branch)
    if host and old:  # A reviewer may have added to it.
        host.fetch_branch(branch)
        old = resolve(git, f"refs/remotes/{default.remote}/{branch}")
    address = request_address(host.url, default.name, branch) if host else None
    shared = shared._replace(branch=branch, commit=old, address=address, is_update=bool(old))
    commit = _commit(git, plan.message, files, default.commit, old)
    if commit == old:
        return shared._replace(was_offered=True)
    if host:
        address = host.push_branch(branch, commit, old) or address
    else:
        # Unlike `update-ref`, this refuses to move a branch that is checked out.
        git.run("branch", "--force", "--no-track", branch, commit)
    remember(git, branch, commit)
    return shared._replace(commit=commit, address=address)


def _destination(view: View, entries: list[Entry], to: str | None, here: bool) -> Source:
    options = [source for source in view.memory.sources if not (here and source.url)]
    if not options:
        raise NotFound(
            "you have not joined this project's team" if here else "you have joined no team here",
            hint="a person starts one with: memkit team init, or joins with: memkit team join",
        )
    names = [source.name for source in options]
    if to:
        options = [source for source in options if to in (source.name, source.url)]
        if not options:
            raise NotFound(
                f"there is no team '{to}' to write to{did_you_mean(to, names)}",
                hint=f"use one of: {', '.join(names)}",
            )
        return options[0]
    holding = [source for source in options if any(source.get(entry.id) for entry in entries)]
    projects = {view.projects.canonical(entry.project) for entry in entries}
    # What holds everywhere goes to a repository that spans projects, and the rest to its project.
    fitting = [one for one in options if projects == {GLOBAL if one.url else one.name}]
    if len(found := holding or fitting or options) > 1:
        raise InvalidInput("several teams could take this", hint=f"add --to {' or '.join(names)}")
    if not (holding or found[0].url or projects <= {GLOBAL, found[0].name}):
        raise InvalidInput(
            f"this is memory of {min(projects - {GLOBAL, found[0].name})}, not of {found[0].name}",
            hint=f"run it in that project, or add --to {found[0].name}",
        )
    return found[0]


def _additions(store: Store, source: Source, entry: Entry, here: bool) -> Iterator[SharedFile]:
    if entry.kind in RECORD_KINDS:
        raise InvalidInput(f"{entry.id} is a {entry.kind}, and only memory is shared")
    if entry.archived:
        raise InvalidInput(f"{entry.id} is archived", hint=f"run: memkit restore {entry.id}")
    by = (
        None if store.is_agent else identity(Git(source.root) if not source.url else store.git).name
    )
    path, text = team_file(entry, source, by)
    old = _text_in(source, entry.id, here)
    if text == old:
        store.note("caution", f"{source.name} has {entry.id} already, as it is")
    else:
        evidence = evidence_for(entry, use_of(store, [entry.id])[entry.id])
        trial = trial_of(View(store), entry)
        evidence[:0] = trial.evidence(names_code=False) if trial else []
        yield SharedFile("revise" if old else "add", as_written(entry), path, old, text, evidence)
    for id_ in entry.supersedes:
        if _text_in(source, id_, here):
            yield _removal(source, id_, here)


def _removal(source: Source, id_: str, here: bool) -> SharedFile:
    theirs = source.get(id_)
    if theirs is None or not _text_in(source, id_, here):
        raise NotFound(
            f"{source.name} has not merged {id_}, so there is nothing to remove",
            hint="if it waits in a pull request, close that",
        )
    return SharedFile("remove", as_written(theirs), theirs.path, theirs.text, None)


def _text_in(source: Source, id_: str, here: bool) -> str | None:
    theirs = source.get(id_)
    return theirs.text if theirs and (here or not theirs.unreviewed) else None


def _refuse_unfit(source: Source, changes: list[SharedFile], message: str) -> None:
    """A secret that its owner allowed in their own store is not thereby allowed in a team's."""
    texts = {change.entry.id: change.new or "" for change in changes} | {"the reason": message}
    for place, text in texts.items():
        for secret in find_secrets(text):
            raise SecretFound(
                f"this looks like a secret, so nothing was shared: {secret.kind} in {place}",
                hint="take it out first",
            )
    for change in changes:
        if change.new is not None:
            try:
                read_team_file(source.name, change.path, change.new.encode())
            except InvalidInput as error:
                raise InvalidInput(error.message, hint="change it with: memkit edit") from None


def _free_branch(entry: Entry, taken: Container[str]) -> str:
    first = BRANCHES + stem_for(entry.title, entry.id.lower())
    names = (f"{first}-{number}" if number > 1 else first for number in count(1))
    return next(name for name in names if name not in taken)


def _commit(git: Git, message: str, files: Files, default: str, tip: str | None) -> str:
    """A commit off the default branch, or on the `tip` of an open one; `tip` if nothing is new."""
    parents, start_from = [tip or default], None
    if tip and (fork := merge_base(git, tip, default)):
        offered = {delta.path: delta.new for delta in diff_trees(git, fork, tip)}
        clashing = {delta.path for delta in diff_trees(git, fork, default, [*offered, *files])}
        if clashing and clashing <= files.keys():
            # The files take in the team's change, and a merge tells the host so.
            parents, start_from, files = [tip, default], default, {**offered, **files}
        elif read_files(git, tip, list(files)) == files:
            return tip
    commit = build_commit(git, identity(git), message, files, parents, start_from=start_from)
    if git.text("config", "--type=bool", "commit.gpgSign", ok=(0, 1)) != "true":
        return commit
    signing = ("commit-tree", "-S", *(f"-p{parent}" for parent in parents), f"{commit}^{{tree}}")
    return git.run(*signing, input=as_bytes(message)).decode().strip()


def rebased(own: Entry | None, source: Source) -> Entry | None:
    """A copy with both edits; None unless the team has revised the version that it began from.

    Offering the copy as it is would undo a teammate's change.
    """
    if own is None or own.archived or own.unreviewed:
        return None
    theirs, version = source.get(own.id), str(own.fields.get(BASE, ""))
    if not theirs or theirs.unreviewed or version == theirs.version or not version.isalnum():
        return None
    later = as_written(theirs)
    (content,) = read_blobs(Git(source.root), [(version, MOST_BYTES)])
    base = try_entry(later.path, content)
    if base is None:
        return None
    sides = (base, own, later)
    fields = merge_fields(
        *({k: v for k, v in shared_fields(side).items() if v is not None} for side in sides)
    )
    old, mine, other = (side.body.splitlines() for side in sides)
    body = merge_lines(old, mine, other)
    if fields.clashes or body.ours != body.theirs:
        raise Outdated(
            f"{source.name} has since changed the same part of {own.id}; nothing was shared",
            hint=f"drop your copy with: memkit forget {own.id}; then edit the team's version",
        )
    values = {name: fields.values.get(name) for name in shared_fields(own)}
    return revise(own, values, body="\n".join(body.ours))
