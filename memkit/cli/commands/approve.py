from collections.abc import Sequence
from typing import Any, cast

import click

from memkit.branches.proposals import Proposal
from memkit.cli.app import App
from memkit.cli.approval import approve_edited, decision_line
from memkit.cli.diffs import diff_view, proposal_view, unreviewed_view, unsigned_view
from memkit.cli.options import Command, reason_option, secret_options
from memkit.model.change import WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.proposals.decide import approve
from memkit.proposals.find import part_named
from memkit.proposals.preview import Moved, preview
from memkit.proposals.unreviewed import awaiting_approval, mark_reviewed
from memkit.proposals.unsigned import Unsigned, adopt, mark_unsigned_viewed
from memkit.proposals.viewed import mark_entries_viewed
from memkit.view.handle import require_person


@click.command("approve", cls=Command)
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@click.option(
    "--only", multiple=True, metavar="REF", help="Take just this entry; the rest keeps waiting."
)
@click.option(
    "--edit", is_flag=True, help="Change the text, or resolve a conflict, in your editor first."
)
@click.option("--i-approve", is_flag=True, help="Approve without being asked. For people only.")
@reason_option
@secret_options
@click.pass_obj
def command(
    app: App, /, refs: list[str], only: list[str], edit: bool, i_approve: bool, **options: Any
) -> None:
    """Approve proposals, unreviewed entries or unsigned changes.

    What is approved is what you last saw: if it has changed since, this shows what is new instead.
    """
    store = app.store
    require_person(store, "approve")
    targets = [awaiting_approval(store, ref) for ref in refs]
    proposals = _parts(refs, targets, only)
    entries = [target for target in targets if isinstance(target, Entry)]
    unsigned = [target for target in targets if isinstance(target, Unsigned)]
    if (only or edit) and (len(targets), len(proposals)) != (1, 1):
        raise InvalidInput("--only and --edit go with one proposal")
    if not i_approve:
        views = [proposal_view(preview(store, id_), part) for id_, part in proposals.items()]
        views += map(unsigned_view, unsigned)
        mark_entries_viewed(store, entries)
        for change in unsigned:
            mark_unsigned_viewed(store, change)
        if not app.json:
            click.echo("\n\n".join([*views, *map(unreviewed_view, entries)]))
        app.confirm_approval("Approve?")
    done: list[Written] = []
    try:
        for change in unsigned:
            done.append(adopt(store, change.id, reason=options["reason"]))
        for id_, part in proposals.items():
            if edit:
                done.append(
                    approve_edited(app, preview(store, id_), part, cast(WriteOptions, options))
                )
            else:
                done.append(approve(store, id_, only=part, **options))
        if entries:
            done.append(mark_reviewed(store, [entry.id for entry in entries], **options))
    except Moved as error:
        if not app.json:
            click.echo(diff_view(error.differences))
        raise
    finally:
        if done:
            app.show(_json(done), "\n".join(map(decision_line, done)))


def _json(done: list[Written]) -> dict[str, Any]:
    """The last write, as any write is printed, and each proposal or entry that was approved."""
    approved = [
        written._replace(entries=(entry,)).to_json()
        for written in done
        if written.op != "reject"  # An edit kept memory's own side of each conflict.
        for entry in written.entries
        if entry.kind == "proposal" or written.entries[0].kind != "proposal"
    ]
    return {**done[-1].to_json(), "approved": approved}


def _parts(refs: list[str], targets: Sequence[object], only: list[str]) -> dict[str, list[str]]:
    """The entries to take of each proposal that is named; none stands for all."""
    parts: dict[str, list[str]] = {}
    for ref, target in zip(refs, targets, strict=True):
        if isinstance(target, Proposal):
            part, earlier = list(only) or part_named(target, ref), parts.get(target.id)
            parts[target.id] = part if earlier is None else part and earlier and earlier + part
    return parts
