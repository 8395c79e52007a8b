import base64
import json

import pytest

from memkit.model.generated_text import is_generated
from memkit.proposals.decide import reject
from memkit.upkeep.export import FORMATS, export
from tests.support.room import commit_files, git
from tests.support.upkeep import add_many


@pytest.fixture
def full(store, agent):
    """A store with a file of every sort."""
    store.add("Pool", "## Cause\n\nLeft open.\n\n## Prevention", kind="failure", tags=["db", "ci"])
    add_many(store, [{"title": "Tea ☕", "project": "shop"}, {"title": "Move", "kind": "job"}])
    store.archive(store.add("Archived").id)
    store.forget(store.add("Forgotten").id)
    reject(store, agent.add("Rejected", kind="rule").proposal, "No.")
    files = {
        "memory/global/note/wide.md": "# Wide\n".encode("utf-16"),
        "memory/global/note/bad.md": "---\ntitle: *draft*\n---\n",
        "templates/note.md": "## Note\n",
        "logo.png": b"\x89PNG\x00\xff",
    }
    commit_files(store.path, files)
    return store


def test_json_holds_every_file_byte_for_byte(full):
    data = json.loads(export(full, "json"))
    found = {
        r["path"]: r["text"].encode() if "text" in r else base64.b64decode(r["base64"])
        for r in data["files"]
    }
    paths = git(full.path, "ls-files").split("\n")
    assert found == {path: (full.path / path).read_bytes() for path in paths}
    assert (data["memkit_export"], data["count"]) == (1, len(paths))


def test_jsonl_is_the_same_data_a_line_each(full, run):
    head, *records = map(json.loads, run.ok("export", "--format", "jsonl").splitlines())
    assert head | {"files": records} == run.json("export")


@pytest.mark.parametrize("name", ["all.json", "all.jsonl"])
def test_an_export_imports_again_with_nothing_lost(full, run, name):
    # An import refuses what does not parse, and stores text as UTF-8.
    commit_files(full.path, {f"memory/global/note/{name}.md": None for name in ("bad", "wide")})
    run.ok("export", "--output", name)
    run.ok("init", "second")
    run.ok("import", name, "--store", "second", "--restore")
    assert run.json("export", "--store", "second")["files"] == run.json("export")["files"]


def test_the_digest_is_marked_and_goes_by_project_and_topic(full):
    digest = export(full)
    assert is_generated(digest)
    assert [line for line in digest.split("\n") if line.startswith("#")] == [
        *("# Memory", "## global", "### db", "#### Pool", "### note", "#### Wide"),
        *("## shop", "### note", "#### Tea ☕"),
    ]
    assert "**Cause**\n\nLeft open.\n\n###" in digest


def test_a_clone_exports_the_same_bytes_on_another_day(full, open_store, home, clock):
    first = [export(full, format_) for format_ in FORMATS]
    git(home, "clone", "--quiet", full.path, "copy")
    clock.advance(days=400)
    assert [export(open_store(home / "copy"), format_) for format_ in FORMATS] == first


def test_one_project_can_be_exported_to_a_file(full, run, home):
    run.ok("export", "--project", "shop", "--output", "shop.json")
    files = json.loads((home / "shop.json").read_text())["files"]
    assert [record["entry"]["title"] for record in files] == ["Tea ☕"]


def test_a_pending_proposal_is_left_out_and_named(store, agent):
    agent.add("Unapproved", kind="rule")
    assert "Unapproved" not in export(store, "json") + export(store)
    assert store.take_notes() == ["left out 1 pending proposal, which only git carries"]


def test_the_files_name_chooses_the_format_even_with_json(store, run, home):
    store.add("Tea", "Oolong")
    assert run.json("export", "-o", "all.md") == {"path": "all.md", "format": "markdown"}
    assert (home / "all.md").read_text() == export(store)
