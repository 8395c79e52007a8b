"""What became of every file and record of an import."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from memkit.model.json_form import as_json

Result = Literal["imported", "updated", "proposed", "unchanged", "skipped"]
RESULTS: tuple[Result, ...] = ("imported", "updated", "proposed", "unchanged", "skipped")


class Outcome(NamedTuple):
    """What an import did with one record.

    `source` is the file or record, and `id` its entry. `failed` marks memory that is left out.
    `reason` says why it was skipped or proposed, and `notes` what was redacted or not understood.
    """

    source: str
    result: Result
    id: str | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    failed: bool = False


class ImportReport(NamedTuple):
    """What an import did.

    `commit` is the commit on `main`, and `proposal` the id of what waits for approval. `sources`
    are named as in the commit's subject.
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
        counts = {str(result): count for result, count in self.counts.items()}
        names = ("formats", "projects", "dry_run", "commit", "proposal")
        records = {"failed": len(self.failures), "records": as_json(self.outcomes)}
        return {name: getattr(self, name) for name in names} | counts | records
