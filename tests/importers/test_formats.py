"""What each format's files become."""

import pytest

from memkit.importers.importing import import_path
from memkit.proposals.find import list_decisions, list_proposals
from memkit.view import View
from memkit.work.jobs import list_jobs
from memkit.work.ledger import ledger_rows
from memkit.work.sessions import list_sessions
from tests.support import import_fixtures as given
from tests.support.importing import bring, by_title, reasons, results, source


def rows(store):
    return ledger_rows(View(store))


def test_headers_in_yaml_toml_json_or_none(store, home):
    bring(store, home / "notes", given.MARKDOWN)
    found = by_title(store)
    cache, hugo, page = found["Café cache"], found["Hugo page"], found["JSON page"]
    assert (cache.tags, cache.created, cache.updated) == (
        ["web", "perf"],
        "2026-03-04T00:00:00Z",
        None,
    )
    assert (hugo.created, hugo.fields["weight"]) == ("2026-03-05T00:00:00Z", 3)
    assert hugo.body == "    code"
    assert (page.related, page.created) == ([cache.id], None)
    plain = found["Plain heading"]
    assert (plain.kind, plain.created) == ("lesson", "2026-01-09T00:00:00Z")
    assert plain.body == "# Plain heading\n\nNo header."


def test_a_vault_gives_inline_tags_and_wiki_links(store, home):
    files = {
        ".obsidian/app.json": "{}",
        "Ideas.md": "A #plan/2026 for [[the till|it]], issue #12. `#code [[Другое]]`\n\n## Later\n",
        "Till.md": "---\naliases: [The till]\n---\nSee [[Другое#Part]] and [[Nowhere]].\n",
        "sub/Другое.md": "Текст.\n",
        "photo.png": b"\x89PNG",
    }
    report = bring(store, home / "vault", files)
    found = by_title(store)
    assert (found["Ideas"].tags, found["Ideas"].related) == (["plan/2026"], [found["Till"].id])
    assert found["Till"].related == [found["Другое"].id]
    assert reasons(report) == {".obsidian": "hidden", "photo.png": "not Markdown"}
    assert not report.failures


def test_auto_memory_in_three_shapes(store, home):
    bring(store, home / "p", given.CLAUDE_MEMORY)
    found = by_title(store)
    assert found["Index"].related == [found["Ferry timetable"].id]
    flat, nested = found["Keep diffs small. Always."], found["Likes tables"]
    assert (flat.kind, flat.applies_when) == ("lesson", None)
    assert flat.fields["name"] == "feedback_small_diffs"
    assert (nested.kind, nested.updated) == ("preference", "2026-02-01T10:00:00Z")
    assert nested.fields["metadata"]["originSessionId"] == "s-1"


def test_sections_of_instructions_become_proposed_rules(store, home):
    block = "<!-- memkit:begin -->\n## Published\n\nOurs.\n<!-- memkit:end -->\n"
    files = given.INSTRUCTIONS | {"AGENTS.md": given.INSTRUCTIONS["AGENTS.md"] + block}
    report = bring(store, home / "p", files)
    [proposal] = list_proposals(store)
    rules = {new.title: new.body for _, new in proposal.revisions if new.kind == "rule"}
    assert rules == {
        "Tests": "Run make.\n\n```sh\n# not a heading\n```\n\n### Slow ones\n\nOnly at night.",
        "Style": "Short names.",
        "Be brief": "Be brief.",
    }
    assert (by_title(store), report.commit, report.proposal) == ({}, None, proposal.id)
    assert reasons(report)["CLAUDE.md#kiosk"] == "it only includes AGENTS.md"
    assert reasons(report)["AGENTS.md#style"] == "the same as CLAUDE.md#style"
    assert reasons(report)["AGENTS.md#memkit"] == "memkit's own block"


def test_a_superseded_decision_is_archived_as_of_its_own_date(store, home):
    report = bring(store, home / "p", given.ADR)
    old, new = by_title(store)["1. Use files"], by_title(store)["Use SQLite"]
    assert (new.kind, new.status, new.supersedes) == ("decision", "accepted", [old.id])
    assert new.fields["deciders"] == ["kim"]
    assert old.archived == old.created == "2025-05-01T00:00:00Z"
    assert reasons(report) == {"template.md": "a template"}


def test_basic_memory_relations_and_observation_tags(store, home):
    bring(store, home / "kb", given.BASIC_MEMORY)
    tea, cake = by_title(store)["Oolong"], by_title(store)["Cake"]
    assert (tea.tags, tea.related) == (["tea", "drinks", "brewing"], [cake.id])
    assert (cake.kind, cake.fields["type"]) == ("note", "food")


def test_cline_files_are_named_for_what_they_are(store, home):
    bring(store, home / "p", given.CLINE)
    kinds = {title: entry.kind for title, entry in by_title(store).items()}
    assert kinds == {"Project brief": "note", "System patterns": "architecture", "Printer": "note"}


def test_serena_references_become_links(store, home):
    bring(store, home / "p", given.SERENA)
    assert by_title(store)["Build steps"].related == [by_title(store)["Releasing"].id]


def test_a_graph_keeps_every_observation_and_relation(store, home):
    text = given.MCP_MEMORY["memory.jsonl"] + '{"type": "other"}\n{broken\n[1]'
    report = bring(store, home / "p", {"memory.jsonl": text})
    found = by_title(store)
    assert found["till"].body == "- beeps\n- is red\n\n- drives [[printer]]"
    assert (found["till"].tags, found["till"].related) == (["device"], [found["printer"].id])
    assert found["clerk"].related == [found["till"].id]
    assert [outcome.source for outcome in report.failures] == ["memory.jsonl:6", "memory.jsonl:7"]


def test_meowkit_patterns_and_findings(store, home):
    bring(store, home / "p", given.MEOWKIT)
    fix, finding = by_title(store)["Flush before cutting"], by_title(store)["The PIN is logged"]
    assert fix.body == "Flush before cutting.\n\nReceipts were cut off."
    assert (fix.kind, fix.severity, fix.status) == ("failure", "critical", "promoted")
    assert (fix.frequency, fix.last_seen) == (4, "2026-04-02T00:00:00Z")
    assert (fix.tags, fix.applies_when) == (["printer"], "printing")
    assert (fix.fields["owner"], fix.fields["original"]) == ("kim", {"severity": "high"})
    assert (finding.severity, finding.status) == ("security", "open")


def test_meowkit_markdown_forms(store, home):
    report = bring(store, home / "p", given.MEOWKIT)
    found = {t: (e.kind, e.created and e.created[:13]) for t, e in by_title(store).items()}
    assert found.items() >= {
        ("Paper audit", ("failure", "2026-03-01T00")),
        ("Order more paper", ("note", "2026-04-05T00")),
        ("Clean the scanner", ("note", "2026-04-06T08")),
        ("stuck-key", ("failure", "2026-04-07T00")),
        ("Port left open", ("note", "2026-04-08T00")),
        ("Count twice", ("lesson", None)),
    }
    assert len(found) == 9
    audit = by_title(store)["Paper audit"]
    assert (audit.severity, audit.fields["source"]["record"]) == ("critical", "fixes#l002")
    assert reasons(report)["fixes.md#seeded"] == "the same as fixes#seeded"


@pytest.mark.parametrize("contain", [list, lambda log: {"entries": log}])
def test_meowkit_running_totals_are_counted_once(store, home, contain):
    name = ".meowkit/telemetry/cost-log.json"
    log = given.MEOWKIT[name]
    bring(store, home / "p", {name: contain(log[:1])})
    bring(store, home / "p", {name: contain([*log, log[-1], {"date": "03/04/2026"}])})
    assert [(row["day"], row["input"], row["usd"]) for row in rows(store)] == [
        ("2026-04-01", 250, 0.2),
        ("2026-04-02", 150, 0.3),
        ("2026-04-03", 1500, None),
        ("2026-04-03", 1500, None),
    ]


def test_opencode_records_that_ignore_their_templates(store, home):
    bring(store, home / "p", given.OPENCODE)
    queue, jam = by_title(store)["One queue"], by_title(store)["Paper jam"]
    assert (queue.kind, queue.status, queue.created[:10]) == ("decision", "accepted", "2026-02-02")
    assert (jam.status, jam.severity, jam.created[:10]) == ("closed", "critical", "2026-02-03")
    assert (jam.tags, jam.related) == (["paper", "printer"], [queue.id])
    assert by_title(store)["bare"].kind == "lesson"
    [session] = list_sessions(store)
    assert (session.status, session.next_steps) == ("interrupted", "Print a slip.")


def test_opencode_improvements_are_proposals_in_their_state(store, home, run):
    bring(store, home / "p", given.OPENCODE)
    [proposal] = list_proposals(store)
    assert proposal.record.title == "Pair on tills"
    assert "It is quicker." in proposal.record.body
    assert [(r.title, r.status) for r in list_decisions(store)] == [("Label cables", "approved")]
    run.ok("approve", proposal.id, "--i-approve")
    assert not {"imported", "proposed"} & {*results(bring(store, home / "p")).values()}
    assert "Label cables" in run.ok("proposals", "--all")
    run.ok("check")


def test_an_agent_cannot_import_a_decision(agent, home):
    report = bring(agent, home / "p", given.OPENCODE)
    assert [o.source for o in report.failures] == ["improvements/2026-04-01_b.md"]
    assert "One queue" in by_title(agent)


def test_mindrian_rooms_are_projects_with_one_job_for_all_its_rows(store, home):
    bring(store, home / "rooms", given.MINDRIAN)
    jobs = {job.name: job for job in list_jobs(store, all_projects=True)}
    assert {job.project for job in jobs.values()} == {"kiosk"}
    prices = jobs["set-prices"]
    assert (prices.status, prices.started) == ("in_flight", "2026-04-01T09:00:00Z")
    assert prices.restarts == ["2026-05-28T09:00:00Z"]
    assert "turn_count: 7" in prices.entry.body
    assert "Users" not in prices.entry.text
    assert (jobs["hire"].status, jobs["hire"].reason) == ("parked", "cost")
    assert "- 2026-05-01T10:00:00Z in focus; from: explore" in jobs["hire"].entry.body
    assert jobs["find-site"].goal == "Where do people wait?"


@pytest.mark.parametrize(
    "marker",
    [".memory/.opt-out", "stall/.mindrian/.memory-opt-out", "stall/GUARDRAIL.md", "stall/ROOM.md"],
)
@pytest.mark.parametrize("path", ["", ".memory", ".memory/jtbd-history.json", "stall/.mindrian"])
def test_mindrian_markers_hold_however_it_is_reached(store, home, marker, path):
    files = given.MINDRIAN | {marker: "---\nbrain_cross_room: false\n---\n"}
    report = import_path(store, source(home / "rooms", files) / path)
    assert (by_title(store), report.failures) == ({}, [])
    assert set(results(report).values()) == {"skipped"}


@pytest.mark.parametrize("slug", ["KIOSK", " kiosk "])
def test_mindrian_finds_a_room_that_its_registry_spells_differently(store, home, slug):
    registry = {".rooms/registry.json": {"rooms": [{"slug": slug, "path": "stall"}]}}
    bring(store, home / "sealed", given.MINDRIAN | registry | {"stall/GUARDRAIL.md": ""})
    assert by_title(store) == {}
    report = bring(store, home / "rooms", given.MINDRIAN | registry)
    assert list(results(report)) == ["kiosk/find-site", "kiosk/hire", "kiosk/set-prices"]


def test_specsafe_slices_are_sessions_with_their_costs(store, home):
    bring(store, home / "p", given.SPECSAFE)
    current, closed = list_sessions(store)
    assert (current.label, closed.status, closed.outcome) == ("K-2", "completed", "fail")
    [row] = rows(store)
    assert (row["session"], row["input"], row["cache_read"]) == (closed.id, 900, 50)
    assert (row["turns"], row["usd"]) == (4, 0.21)
    assert by_title(store)["K-1"].fields["original"] == {"workspaceId": "kiosk", "honchoCalls": 3}


def test_a_slice_that_closes_stays_the_same_session(store, home):
    began = {"beganAt": "2026-06-02T08:00:00.000Z"}
    name = ".pi/.honcho-state.json"
    bring(store, home / "p", {name: {"currentSlice": {"id": "K-2", **began}}})
    closed = {"sliceId": "K-2", "endedAt": "2026-06-02T08:30:00Z", "outcome": "PASS", **began}
    bring(store, home / "p", {name: {"currentSlice": None, "history": [closed]}})
    assert [(s.status, s.outcome) for s in list_sessions(store)] == [("completed", "pass")]


def test_a_graph_saved_as_one_document(store, home):
    graph = {
        "entities": [{"name": "till", "entityType": "device", "observations": ["beeps"]}],
        "relations": [{"from": "till", "to": "printer", "relationType": "drives"}],
    }
    bring(store, home / "p", {"memory.json": graph})
    assert by_title(store)["till"].body == "- beeps\n\n- drives [[printer]]"


def test_meowkit_is_one_source_from_either_of_its_folders(store, home):
    first = import_path(store, source(home / "p", given.MEOWKIT) / ".meowkit" / "memory")
    assert (first.counts["imported"], import_path(store, home / "p").commit) == (12, None)


def test_meowkit_markdown_keeps_all_that_was_written_and_adds_nothing(store, home):
    files = {
        "quick-notes.md": "- [2026-04-05] Ink\n  in blue\n\n  - or black\n- [2026-04-06] Tape",
        "security-log.md": "# Log\n## Format\n```\n[date] text\n```\n## Entries\n[2026-04-08] Port",
        "decisions.md": "# Log\n\n### One till\n\n> It is cheaper.",
        "fixes.md": "## Jam (2026-04-01, severity: high, by Kim)\nA\n## Gap (severity: odd)\nB",
    }
    bring(store, home / "m", files, format="meowkit")
    assert {entry.title: entry.body for entry in by_title(store).values()} == {
        "Ink": "Ink\n  in blue\n\n  - or black",
        "Tape": "Tape",
        "Port": "Port",
        "Log": files["decisions.md"],
        "Jam (by Kim)": "A",
        "Gap (severity: odd)": "B",
    }


def test_an_opencode_severity_may_have_a_remark(store, home):
    files = {"failures/a.md": "# Failure: Jam\nSeverity: High (till down)"}
    bring(store, home / "m", files, format="opencode")
    assert by_title(store)["Jam"].severity == "critical"


def test_observations_of_an_unknown_type_count_as_left_out(store, home):
    lines = '{"type":"meta"}\n{"name":"till","entityType":"x","observations":["jams"]}'
    report = bring(store, home / "m", {"memory.jsonl": lines})
    assert [outcome.source for outcome in report.failures] == ["memory.jsonl:2"]


@pytest.mark.parametrize(
    "text",
    [
        "# 1. A\n\n## Status\n\nAccepted\n\n## Date\n\n2026-01-05 (drafted); 2026-02-01",
        "# 1. A\n\n## Status\n\n**Accepted** (2026-01-05, by the team)",
        "# 1. A\n\n| Field | Value |\n|---|---|\n| **Status** | Accepted |\n| Date | 5 Jan 2026 |",
        "# 1. A\n\n> **Status:** Accepted\n> **Decision date:** January 5, 2026",
        "# 1. A\n\n## Metadata\n\n- Status: accepted\n- Created: 2026-01-05",
    ],
)
def test_a_decisions_date_wherever_it_stands(store, home, text):
    bring(store, home / "adr", {"0001-a.md": text}, format="adr")
    entry = by_title(store)["1. A"]
    assert (entry.created[:10], entry.status[:8]) == ("2026-01-05", "accepted")


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [
        ("---\nstatus: superseded\nsuperseded-by: ADR-002\n---\n# Old", "# New", True),
        ("# Old\n## Status\nSuperseded by\n[the next](0002-b.md) (2026-01-01).", "# New", True),
        ("# Old", "---\nstatus: accepted\nsupersedes: [ADR-001]\n---\n# New", True),
        ("# Old", "# New\n\n**Status**: Accepted (supersedes ADR-009, ADR-001)", True),
        ("# Old", "# New\n## Status\nAccepted\n\nSupersedes [1. Old](0001-a.md)", True),
        ("# Old", "# New\n## Status\nProposed. Supersedes ADR-001.", False),
        ("# Old", "# New\n## Status\nAccepted. Supersedes ADR-001 section 3.", False),
        ("# Old\n## Status\nAccepted. Section 1 is superseded by ADR-002.", "# New", False),
        ("# Old\n## Status\nPartially superseded by ADR-002", "# New", False),
    ],
)
def test_supersession_whichever_record_tells_it(store, home, old, new, is_replaced):
    bring(store, home / "adr", {"0001-a.md": old, "0002-b.md": new}, format="adr")
    old, new = by_title(store)["Old"], by_title(store)["New"]
    assert (bool(old.archived), new.supersedes == [old.id]) == (is_replaced, is_replaced)
    assert "1970" not in old.text
    assert bring(store, home / "adr", format="adr").commit is None


def test_a_vaults_templates_are_no_memory(store, home):
    files = {
        ".obsidian/templates.json": {"folder": "Meta/Forms/"},
        ".obsidian/daily-notes.json": {"template": "Meta/Day"},
        "Meta/Forms/Book.md": "---\ncreated: {{date}}\n---",
        "Meta/Day.md": "## Today",
        "Meta/Forms of address.md": "Dear",
    }
    for folder in (source(home / "vault", files), home / "vault/Meta"):
        assert list(reasons(import_path(store, folder)).values()).count("a template") == 2
    assert list(by_title(store)) == ["Forms of address"]


def test_a_vaults_damaged_settings_are_named(store, home):
    report = bring(store, home / "v", {".obsidian/templates.json": "{,}", "a.md": "Text"})
    assert [outcome.source for outcome in report.failures] == [".obsidian/templates.json"]


def test_a_review_with_a_records_number_does_not_replace_it(store, home):
    text = "# {}\n## Status\nAccepted. Supersedes ADR-001.".format
    bring(store, home / "adr", {"0001-a.md": text("A"), "reviews/0001-a.md": text("B")})
    assert [entry.archived for entry in by_title(store).values()] == [None, None]
