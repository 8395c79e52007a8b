"""Checking a store, and mending what is safe to mend."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from memkit.git.locate import checkout_around, checkout_at
from memkit.git.refs import resolve
from memkit.git.runner import Git
from memkit.model.errors import BadFile, NoStore
from memkit.model.layout import SETTINGS, area_of
from memkit.model.text import counted
from memkit.model.validate import validate_file
from memkit.store.caller import Written
from memkit.store.checkout import read_working_file
from memkit.store.repository import repository_at
from memkit.store.saving import tidied, unsaved_paths
from memkit.upkeep.inspection import Finding, Inspection
from memkit.upkeep.mending import mend

if TYPE_CHECKING:
    from memkit.store.store import Store
    from memkit.store.transaction import WriteOptions


class Checkup(NamedTuple):
    """`findings` are what is wrong now. `fixed` is what `written` mends."""

    commit: str
    entries: int
    findings: list[Finding]
    fixed: tuple[Finding, ...] = ()
    written: Written | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": not self.findings,
            "checked": self.commit,
            "entries": self.entries,
            "problems": [finding.to_json() for finding in self.findings],
            "fixed": [finding.to_json() for finding in self.fixed],
            "commit": self.written and self.written.commit,
            "proposal": self.written and self.written.proposal,
        }


def check(store: "Store") -> Checkup:
    """What is wrong with `main`, with the checked-out commit, and with unsaved edits."""
    snapshot = store.snapshot()
    main = Inspection(store.git, store.repository.main())
    findings = [
        f._replace(fixable=False) if f.path in snapshot.unsigned else f for f in main.findings
    ]
    said = {finding.message for finding in findings}
    for problem in snapshot.problems():
        if problem not in said:
            findings.append(Finding("not_served", problem.partition(":")[0], problem))
    head = resolve(store.git, "HEAD")
    if head and head != main.commit:
        store.note(f"checked main, and also {head[:8]}, which is checked out")
        others = Inspection(store.git, head).findings
        findings += [f._replace(fixable=False) for f in others if f.message not in said]
    findings += _unsaved(store, said)
    return Checkup(main.commit, len(main.entries), findings)


def fix(store: "Store", *, dry_run: bool = False, **options: "Unpack[WriteOptions]") -> Checkup:
    """Mend what is safe to mend in one commit, and check again. `redact` takes secrets out too."""
    with store.writing():
        with store.transaction("fix", **options) as tx:
            inspection = Inspection(store.git, store.repository.main())
            redacts = options.get("redact", False)
            fixed = tuple(
                f
                for f in inspection.findings
                if (f.fixable or (redacts and f.fault == "secret"))
                and f.path not in tx.snapshot.unsigned
            )
            if not dry_run:
                mend(tx, inspection)
            tx.subject = f"Fix {counted(len(fixed), 'problem')} that check found"
        after = check(store)
    if tx.result.commit and not tx.result.proposal:
        fixed = tuple(finding for finding in fixed if finding not in after.findings)
    return after._replace(fixed=fixed, written=None if dry_run else tx.result)


def clone_without_main(path: Path, *, exact: bool) -> Path | None:
    """The checkout of a store that lacks `main`, as a git host's CI makes for a pull request."""
    checkout = checkout_at(path) if exact else checkout_around(path)
    if checkout and (checkout.root / SETTINGS).is_file() and not repository_at(checkout.root):
        return checkout.root
    return None


def check_clone(root: Path) -> Checkup:
    """Check the commit that is checked out in a folder, which needs no `main`."""
    git = Git(root)
    head = resolve(git, "HEAD")
    if head is None:
        raise NoStore(f"{root} has no commit to check")
    inspection = Inspection(git, head)
    findings = [finding._replace(fixable=False) for finding in inspection.findings]
    return Checkup(head, len(inspection.entries), findings)


def _unsaved(store: "Store", said: set[str]) -> Iterator[Finding]:
    """Hand edits that `save` would refuse."""
    edited = [path for path in unsaved_paths(store) if area_of(path) != "other"]
    if edited:
        store.note(f"unsaved edits in {counted(len(edited), 'file')}; keep them with: memkit save")
    for path in edited:
        try:
            if data := read_working_file(store.path, path):
                validate_file(path, tidied(path, data, None))
        except BadFile as error:
            if error.message not in said:
                yield Finding("unreadable", path, f"{error.message} (not saved yet)")
