"""What the MCP tools return. The names are those of the command line's JSON."""

from typing import Any

from pydantic import BaseModel, Field

from memkit.model.change import Written
from memkit.model.entry import Entry
from memkit.model.patterns import effect_of


class Result(BaseModel):
    notes: list[str] = Field(default=[], description="What was skipped, cut or is worth knowing.")


class Summary(BaseModel):
    id: str
    title: str
    kind: str
    project: str
    tags: list[str]
    severity: str
    frequency: int
    updated: str | None
    unreviewed: bool = Field(description="An agent's word that no person has checked.")
    stale: list[str] = Field(
        default=[], description="How its files have changed since it was written."
    )
    snippet: str = ""
    from_team: str | None = Field(default=None, description="The team source that it is from.")
    pending: str | None = Field(
        default=None, description="The proposal it waits in: not yet memory."
    )


class Found(Result):
    hits: list[Summary] = []


class Read(Result):
    entry: dict[str, Any] = Field(description="Its fields, `version`, `stale` and `body`.")
    pending: str | None = Field(
        default=None, description="The proposal it waits in: not yet memory."
    )


class Context(Result):
    text: str
    tokens: int
    project: str | None
    entries: list[str]
    left_out: int


class Change(Result):
    summary: str
    id: str | None = None
    path: str | None = None
    commit: str | None = None
    proposal: str | None = Field(default=None, description="Set if the change waits for a person.")


class Work(Change):
    sessions: list[dict[str, Any]] = []
    jobs: list[dict[str, Any]] = []


def summary_of(entry: Entry, **more: Any) -> Summary:
    names = ("id", "title", "kind", "project", "tags", "severity", "frequency", "unreviewed")
    return Summary(
        **{name: getattr(entry, name) for name in names},
        updated=entry.updated,
        from_team=entry.from_team,
        **more,
    )


def change_of(written: Written, done: str) -> Change:
    """`done` says what happened, if the change went straight in."""
    if written.proposal:
        summary = (
            f"Not in memory yet: this waits in proposal {written.proposal}, because "
            f"{written.why_waiting}. The user decides with `memkit review`."
        )
    elif written.commit:
        summary = f"{done}: {written.entries[0].title}" if written.entries else done
    else:
        summary = "Nothing changed"
    if written.op in ("add", "edit"):
        for entry in written.entries:
            effect = effect_of(entry, waits=bool(written.proposal))
            summary += f"\n{effect}." if effect else ""
    return Change.model_validate(written.to_json() | {"summary": summary})
