"""Proposing a rule for what has proved true again and again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memkit.conversations.told import use_of
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, SecretFound
from memkit.model.fields import SEVERITIES
from memkit.model.generated_text import without_evidence
from memkit.model.ids import derived_id
from memkit.model.layout import area_of, forgotten_path
from memkit.model.names import GLOBAL, INSTRUCTIONS
from memkit.model.patterns import command_patterns, path_patterns
from memkit.model.superseding import MERGED_HEADING
from memkit.model.text import counted, one_line
from memkit.proposals.preview import PROMOTES
from memkit.queries.entries import resolve
from memkit.search.duplicates.compare import near_duplicates
from memkit.search.duplicates.groups import alike_pairs, duplicate_groups
from memkit.store import Store
from memkit.upkeep.markdown import without_empty_sections
from memkit.upkeep.offers import Offered, offers
from memkit.upkeep.scope import covered
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import hidden_projects
from memkit.write.gate import AlreadyRejected
from memkit.write.transaction import ProposalRequest

_KINDS = ("lesson", "failure", "pattern")
# In this many sessions, an agent was shown a lesson and then ran its command again.
_IGNORED_SESSIONS = 2


class Promotion(NamedTuple):
    """A rule for `project`, worded after the first of its `sources`.

    `ignored` counts the sessions in which telling them did not keep an agent from their commands.
    """

    title: str
    project: str
    sources: list[Entry]
    proposal: str | None = None
    ignored: int = 0

    @property
    def rule(self) -> str:
        """The rule's id, on which two machines agree."""
        return derived_id("rule", self.sources[0].id, *([GLOBAL] if self.project == GLOBAL else []))

    @property
    def frequency(self) -> int:
        return sum(source.frequency for source in self.sources)

    def to_json(self) -> dict[str, Any]:
        sources = [source.id for source in self.sources]
        return self._asdict() | {"sources": sources, "rule": self.rule, "frequency": self.frequency}


def promote(store: Store, *, dry_run: bool = False) -> list[Promotion]:
    """Propose a rule for each lesson, failure or pattern that has earned one."""
    earlier = offers(store, PROMOTES, dry_run=dry_run)
    view = View(store)
    if waiting := sum(offer.record.status == "pending" for offer in earlier):
        store.note("waiting", f"{counted(waiting, 'rule')} proposed earlier", "see: memkit review")
    promotions = []
    for promotion in list(_earned(view, earlier)):
        try:
            promotions.append(promotion if dry_run else _propose(store, promotion))
        except (AlreadyRejected, InvalidInput, SecretFound) as error:
            store.note("skipped", f"skipped {promotion.sources[0].id}: {error.message}")
    return promotions


def promote_entry(
    store: Store, ref: str, *, title: str | None = None, dry_run: bool = False
) -> Promotion:
    """Propose a rule for one entry, however seldom it was seen, in its project or a named one."""
    view = View(store)
    source = resolve(view, ref)
    if area_of(source.path) != "memory" or source.kind in INSTRUCTIONS:
        raise InvalidInput(f"{source.id} is a {source.kind}, and only knowledge becomes a rule")
    project = view.project_named(store.named_project or source.project).name
    ignored = _ignored(store).get(source.id, 0)
    promotion = Promotion(title or source.title, project, [source], ignored=ignored)
    earlier = offers(store, PROMOTES, dry_run=dry_run)
    if obstacle := _obstacle(View(store), promotion, earlier):
        raise obstacle
    return promotion if dry_run else _propose(store, promotion)


def _earned(view: View, earlier: list[Offered]) -> Iterator[Promotion]:
    hidden = hidden_projects(view)
    entries = view.select(Filter(kinds=_KINDS, excluded_projects=hidden), order="path")
    entries.sort(key=lambda e: (not _is_proven(view, e), -e.frequency, e.created or "", e.id))
    groups = duplicate_groups(entries, alike_pairs(entries))
    grouped = {entry.id for group in groups for entry in group}
    groups += [[e] for e in entries if e.id not in grouped and _is_proven(view, e)]
    ignored = _ignored(view.store)
    found = [one for group in groups for one in _rules_for(view, group, earlier)]
    taken = {source.id for one in found for source in one.sources}
    for entry in entries:
        if entry.id in ignored and entry.id not in taken and entry.commands:
            found.append(Promotion(entry.title, view.projects.canonical(entry.project), [entry]))
    where = covered(view)
    for one in found:
        is_covered = any(where.covers("memory", source.project) for source in one.sources)
        if is_covered and not (_obstacle(view, one, earlier) or _is_a_rule_already(view, one)):
            yield one._replace(ignored=sum(ignored.get(source.id, 0) for source in one.sources))


def _ignored(store: StoreHandle) -> dict[str, int]:
    uses = use_of(store).items()
    return {id_: use.repeated for id_, use in uses if use.repeated >= _IGNORED_SESSIONS}


def _rules_for(view: View, group: list[Entry], earlier: list[Offered]) -> list[Promotion]:
    """One global rule for entries that say the same in enough projects, else one a project."""
    by_project = defaultdict(list)
    for entry in group:
        by_project[view.projects.canonical(entry.project)].append(entry)
    everywhere = Promotion(group[0].title, GLOBAL, group)
    is_widespread = len(by_project.keys() - {GLOBAL}) >= max(
        view.settings.get("promote.projects"), 2
    )
    if is_widespread and not isinstance(_obstacle(view, everywhere, earlier), AlreadyRejected):
        return [everywhere]
    proven = {p: own for p, own in by_project.items() if any(_is_proven(view, e) for e in own)}
    return [Promotion(own[0].title, project, own) for project, own in proven.items()]


def _is_proven(view: View, entry: Entry) -> bool:
    needed = [view.settings.get("promote.frequency")]
    if entry.severity != "standard":
        needed.append(view.settings.get("promote.critical_frequency"))
    # Other tools note their own verdict in these fields, which an import keeps.
    is_decided = any(entry.fields.get(name) is True for name in ("promoted", "rejected"))
    return bool(entry.frequency >= min(needed)) and not is_decided


def _obstacle(
    view: View, promotion: Promotion, earlier: Sequence[Offered]
) -> AlreadyRejected | InvalidInput | None:
    """Why a rule is not offered. It goes by ids, so it outlasts rewording and merging."""
    ids = {id_ for source in promotion.sources for id_ in (source.id, *source.supersedes)}
    lead = promotion.sources[0].id
    related = sorted((o for o in earlier if o.ids & ids), key=lambda o: not o.is_declined)
    for offer in related:
        record = offer.record
        if offer.is_declined:
            reason = record.fields.get("reason") if record.status == "rejected" else "it was undone"
            return AlreadyRejected(
                f"a person declined this rule in proposal {record.id}: {reason}",
                hint="a person can still write one with: memkit add TITLE --kind rule",
            )
        if record.status == "pending":
            return InvalidInput(
                f"a rule from {lead} waits in proposal {record.id}", hint="see: memkit review"
            )
        if promotion.project != GLOBAL or record.project == GLOBAL:
            return InvalidInput(f"{lead} became a rule in proposal {record.id}")
    if view.get(promotion.rule) or view.has_file(forgotten_path(promotion.rule)):
        return InvalidInput(f"{lead} became the rule {promotion.rule}")
    return None


def _is_a_rule_already(view: View, promotion: Promotion) -> bool:
    projects = [*view.projects.names_of(promotion.project), GLOBAL]
    rules = Filter(projects=projects, kinds=["rule"])
    return bool(view.query(lambda db: near_duplicates(db, promotion.sources[0], rules)))


def _propose(store: Store, promotion: Promotion) -> Promotion:
    sources = promotion.sources
    ids = [source.id for source in sources]
    fields = {
        "id": promotion.rule,
        "title": promotion.title,
        "kind": "rule",
        "project": promotion.project,
        "tags": [tag for source in sources for tag in source.tags],
        "severity": max((source.severity for source in sources), key=SEVERITIES.index),
        "applies_when": sources[0].applies_when,
        "cues": list(dict.fromkeys(cue for source in sources for cue in source.cues)) or None,
        "related": ids,
    }
    commands = list(dict.fromkeys(one for source in sources for one in command_patterns(source)))
    paths = list(dict.fromkeys(one for source in sources for one in path_patterns(source)))
    # A rule with paths is told only there, which would narrow what a source without any says.
    fields["paths"] = paths if all(source.paths for source in sources) else None
    fields["commands"] = commands or None
    fields["enforce"] = "remind" if promotion.ignored and commands else None
    with store.transaction("promote", f"Add rule: {promotion.title}") as tx:
        text = without_evidence(sources[0]).partition(MERGED_HEADING)[0]
        tx.create(fields, without_empty_sections(sources[0].kind, text))
        tx.request = ProposalRequest({PROMOTES: ids}, _evidence(promotion))
    return promotion._replace(proposal=tx.result.proposal)


def _evidence(promotion: Promotion) -> str:
    projects = counted(len({source.project for source in promotion.sources}), "project")
    lines = [f"## Evidence\n\nSeen {counted(promotion.frequency, 'time')} in {projects}.\n"]
    if promotion.ignored:
        lines.append(
            f"In {counted(promotion.ignored, 'session')}, an agent was shown this and then ran "
            "the command again. As a rule, it stops the first such call in a conversation.\n"
        )
    for source in promotion.sources:
        facts = [
            source.severity if source.severity != "standard" else None,
            f"seen {counted(source.frequency, 'time')}",
            source.created and f"first on {source.created[:10]}",
            source.last_seen and f"last on {source.last_seen[:10]}",
            source.author and f"by {one_line(source.author)}",
            "not reviewed" if source.unreviewed else None,
        ]
        named = f"{source.kind} {source.id} in {source.project}: {one_line(source.title)}"
        lines.append(f"- {named} ({', '.join(filter(None, facts))})")
    return "\n".join(lines)
