"""What became of every file and record of an import."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

Result = Literal["imported", "updated", "proposed", "unchanged", "skipped"]
RESULTS: tuple[Result, ...] = ("imported", "updated", "proposed", "unchanged", "skipped")


class Outcome(NamedTuple):
    """`source` is the file or record, and `id` its entry. `failed` marks memory that is left out.

    `reason` says why it was skipped or proposed, and `notes` what was redacted or not understood.
    """

    source: str
    result: Result
    id: str | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    failed: bool = False

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"notes": list(self.notes)}


class ImportReport(NamedTuple):
    """`commit` is the commit on `main`, and `proposal` the id of what waits for approval.

    `sources` are named as in the commit's subject.
    """

    formats: list[str]
    projects: list[str]
    outcomes: list[Outcome]
    commit: str | None = None
    proposal: str | None = None
    dry_run: bool = False
    sources: Sequence[str] = ()

    @property
    def counts(self) -> dict[Result, int]:
        counts = Counter(outcome.result for outcome in self.outcomes)
        return {result: counts[result] for result in RESULTS}

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failed]

    def to_json(self) -> dict[str, Any]:
        return {
            "formats": self.formats,
            "projects": self.projects,
            "dry_run": self.dry_run,
            "commit": self.commit,
            "proposal": self.proposal,
            **{str(result): count for result, count in self.counts.items()},
            "failed": len(self.failures),
            "records": [outcome.to_json() for outcome in self.outcomes],
        }
