"""Files as people really save them, and files that are damaged."""

import json
import os
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memkit.importers.detecting import sources_at
from memkit.importers.files import MARKDOWN, read_text
from memkit.importers.headers import split_note
from memkit.importers.importing import import_path
from memkit.model.errors import BadFile
from memkit.model.yaml.ruamel_events import parse
from memkit.model.yaml.tree import typed
from tests.support.import_fixtures import FIXTURES
from tests.support.importing import SAVED_AS, as_text, bring, by_title, entries, reasons, source
from tests.support.room import assert_sound


def read(folder):
    return [(s.format.name, list(s.format.read(s))) for s in sources_at(folder)]


@pytest.mark.parametrize("format", FIXTURES)
def test_each_format_is_recognised_and_imports_once(store, home, format):
    folder = source(home / "p", FIXTURES[format])
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    first = import_path(store, folder)
    again = import_path(store, folder, format=format)
    assert (first.formats, first.failures) == ([format], [])
    assert first.commit or first.proposal
    assert (again.commit, again.proposal) == (None, None)
    assert {outcome.result for outcome in again.outcomes} - {"skipped"} == {"unchanged"}
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert not any(str(home) in entry.text for entry in entries(store))
    assert_sound(store.path)


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_format_reads_the_same_however_it_was_saved(home, way):
    for format, files in FIXTURES.items():
        saved = {name: SAVED_AS[way](as_text(content)) for name, content in files.items()}
        clean = read(source(home / format / "p", files))
        assert read(source(home / format / "p", saved)) == clean


@pytest.mark.parametrize(
    "header",
    [
        "Title: Deploy: step 2\nTAGS: db, ci\nDate: 2026/06/02",
        "title: 'Deploy: step 2'\ntags: #db #ci\ncreated: 2 June 2026",
        'title: "Deploy: step 2"\ntags:\n  - "#db"\n  - ci\nCreated At: June 2, 2026',
    ],
)
def test_headers_as_people_type_them(store, home, header):
    bring(store, home / "n", {"a.md": f"---\n{header}\n---\nText\n"})
    entry = by_title(store)["Deploy: step 2"]
    assert (entry.tags, entry.created) == (["db", "ci"], "2026-06-02T00:00:00Z")


@pytest.mark.parametrize("kind", ["Failure.", " FAILURES", "\uff46ailure"])
def test_keywords_as_people_type_them(store, home, kind):
    bring(store, home / "n", {"a.md": f"---\ntype: '{kind}'\nseverity: High.\n---\nText\n"})
    assert [(entry.kind, entry.severity) for entry in entries(store)] == [("failure", "critical")]


def test_an_ambiguous_date_is_named_and_kept_but_not_guessed(store, home):
    report = bring(store, home / "n", {"2026-01-01-a.md": "---\ndate: 03/04/2026\n---\nText\n"})
    [entry], [outcome] = entries(store), report.outcomes
    assert (entry.created, entry.fields["date"]) == (None, "03/04/2026")
    assert "'03/04/2026' is ambiguous" in outcome.notes[0]


def test_a_note_that_opens_with_a_rule_loses_nothing(store, home):
    text = "---\n\nAbove.\n\n---\n\nBelow."
    bring(store, home / "n", {"a.md": text})
    assert by_title(store)["a"].body == text


def test_a_name_is_the_same_composed_or_not(store, home):
    bring(store, home / "n", {"caf\u00e9.md": "Text"})
    report = bring(store, home / "mac" / "n", {"cafe\u0301.md": "Text"})
    assert report.counts["unchanged"] == 1


def test_bad_files_are_named_and_stop_no_other(store, home):
    bad = {
        "unclosed.md": ("---\ntitle: a\n\nText", "line 1: the header has no closing"),
        "twice.md": ("---\na: 1\na: 2\n---\n", "line 3: the key 'a' stands twice"),
        "alias.md": ("---\na: &x 1\nb: *x\n---\n", "aliases"),
        "toml.md": ("+++\na = \n+++\n", "not valid TOML"),
        "json.md": ('{\n "a": ,\n}\n', "not valid JSON"),
        "deep.md": ('{\n "a": ' + "[" * 500 + "]" * 500 + "\n}\n", "nesting"),
        "surrogate.md": ('{\n "a": "\\ud800"\n}\n', "Unicode"),
        "binary.md": (b"ab\0\0\0cd\1", "not text"),
        "large.md": ("word " * 250_000, "1 MiB"),
    }
    folder = source(home / "n", {name: text for name, (text, _) in bad.items()} | {"ok.md": "Fine"})
    (folder / "link.md").symlink_to(folder / "ok.md")
    os.mkfifo(folder / "pipe.md")
    report = import_path(store, folder)
    assert list(by_title(store)) == ["ok"]
    assert {outcome.source for outcome in report.failures} == bad.keys()
    assert [name for name, (_, cause) in bad.items() if cause not in reasons(report)[name]] == []
    assert reasons(report).keys() - bad.keys() == {"link.md", "pipe.md"}


def _spoiled(value, chance):
    if chance.random() < 0.12:
        return chance.choice([None, "", "x", -1, 1e400, True, [], ["x"], {}, {"a": []}, "\ud800"])
    if isinstance(value, dict):
        return {key: _spoiled(item, chance) for key, item in value.items()}
    return [_spoiled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("format", ["meowkit", "mindrian", "specsafe"])
def test_json_of_any_shape_is_imported_or_reported(store, home, format):
    chance = random.Random(format)
    files = {name: data for name, data in FIXTURES[format].items() if name.endswith(".json")}
    seen = set()
    for round_ in range(40):
        spoiled = {name: json.dumps(_spoiled(data, chance)) for name, data in files.items()}
        report = bring(store, home / "p", spoiled, format=format, dry_run=round_ % 8 > 0)
        seen |= {(outcome.result, outcome.failed) for outcome in report.outcomes}
    assert seen >= {("imported", False), ("skipped", True)}
    assert_sound(store.path)


@pytest.mark.parametrize(
    ("name", "question", "answer"),
    [
        ("madr", "should file names have dashes?", "0005-"),
        ("claude-auto-memory", "why did stash pop revert files?", "feedback_no_stash"),
        ("cline-memory-bank", "who are the user personas?", "productContext"),
        ("serena", "what goes in the changelog?", "creating_pull"),
        ("meowkit", "which library for client state?", "architecture-decisions#"),
    ],
)
def test_real_samples_lose_no_text_and_can_be_found(store, samples, name, question, answer):
    report = import_path(store, samples / name)
    assert report.failures == []
    skipped = {o.source for o in report.outcomes if o.result == "skipped"}
    stored = "\n".join(entry.body for entry in entries(store))
    for file in (samples / name).rglob("*"):
        if file.suffix in MARKDOWN and file.name not in skipped:
            lines = split_note(read_text(file))[1].split("\n")
            # Where a file holds many entries, its headings become their fields.
            kept = [x for x in lines if name != "meowkit" or not re.match(r"##? |> |<!--", x)]
            assert [line for line in kept if line.rstrip() not in stored] == []
    assert store.search(question)[0].entry.fields["source"]["record"].startswith(answer)


_LINES = [
    "a:",
    "b:",
    "c: x",
    "- x",
    "  - x y",
    "  - 12",
    '  - "q, r"',
    "    - z",
    "  - null",
    "  k: v",
]


@given(st.lists(st.sampled_from([*_LINES, "", "  more", "# note", "  - x: y", "  -"]), max_size=6))
@settings(max_examples=200)
def test_the_quick_reading_of_block_lists_agrees_with_the_parser(lines):
    def outcome(read):
        try:
            return typed(read())
        except BadFile:
            return None

    header = "\n".join(["first:", *lines]) + "\n"
    assert outcome(lambda: split_note(f"---\n{header}---\n")[0]) == outcome(
        lambda: parse(header).values
    )


def test_no_break_spaces_and_counts_with_a_point(store, home):
    files = {
        "quick-notes.md": "-\xa0[2026-04-05]\xa0Paper\n\n##\xa02026-04-06\xa0—\xa0Ink\n\nBlue.\n",
        "fixes.json": '{"patterns": [{"id": "a", "frequency": 4.0}]}',
    }
    bring(store, home / "m", files)
    found = {title: (e.created, e.frequency) for title, e in by_title(store).items()}
    assert found == {
        "Paper": ("2026-04-05T00:00:00Z", 1),
        "Ink": ("2026-04-06T00:00:00Z", 1),
        "a": (None, 4),
    }


@pytest.mark.parametrize(
    "title",
    [
        "Revert PR #12 in C# code",
        "#12: the fix",
        "[WIP] Plan",
        '"Done" means merged',
        "*Never* rebase",
        "`make` is slow",
        "@ada's list",
        "{{title}}",
    ],
)
def test_a_title_without_its_quotes_is_read_whole(title):
    header, _ = split_note(f"---\ntitle: {title}\ntags: [a, b] # two\n---\nText")
    assert header == {"title": title, "tags": ["a", "b"]}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("description: after PR #12, rebase", {"description": "after PR #12, rebase"}),
        ("description: after PR #12,\n  rebase", {"description": "after PR #12, rebase"}),
        ("title: Plan # to be renamed", {"title": "Plan"}),
        ("title: Plan # see #12", {"title": "Plan"}),
        ("title: 'Plan' #old", {"title": "Plan"}),
        ("tags:\n\t- a\n\t- b", {"tags": ["a", "b"]}),
    ],
)
def test_hash_signs_and_tabs_in_a_header(text, values):
    assert split_note(f"---\n{text}\n---\nText")[0] == values


def test_links_in_a_header_count_without_quotes(store, home):
    spellings = ("[[a]], [[b]]", "\n  - [[a]]\n  - [[b]]", '["[[a]]", "[[b]]"]')
    files = {f"{n}.md": f"---\nrelated: {links}\n---\nText" for n, links in enumerate(spellings)}
    bring(store, home / "n", files | {"a.md": "A", "b.md": "B"})
    found = by_title(store)
    assert [found[n].related for n in "012"] == [[found["a"].id, found["b"].id]] * 3


def test_a_line_of_an_export_that_was_cut_is_named(store, home):
    folder = source(home / "n", {"e.jsonl": '{"memkit_export": 1}\n{"path": "memo'})
    assert reasons(import_path(store, folder / "e.jsonl")) == {
        "e.jsonl#1": "not valid JSON: Unterminated string"
    }
