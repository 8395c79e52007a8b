import json

import pytest

from memkit import reject
from memkit.proposals.find import find_proposal
from memkit.upkeep.check import check, fix
from memkit.view import View
from tests.support.room import assert_sound, commit_files, git, write_files
from tests.support.secrets import fake_token

NOTES = "memory/global/note"


def note(id_, body="Text.", header=""):
    return f"---\nid: {id_}\ntitle: Tea\n{header}---\n\n{body}\n"


def commit_notes(store, files):
    return commit_files(store.path, {f"{NOTES}/{name}": text for name, text in files.items()})


def faults(store):
    return [(problem.fault, problem.fixable) for problem in check(store).problems]


def test_a_sound_store_passes(store, run):
    store.add("Tea")
    assert run("check") == ("Checked 1 entry: no problems\n", "", 0)
    assert run.json("check", "--fix")["commit"] is None


def test_files_that_cannot_be_read_are_each_reported_once_and_left_alone(store, run):
    (store.path / "link").symlink_to("README.md")
    git(store.path, "add", "link")
    bad = {
        f"{NOTES}/draft.md": "---\ntitle: *draft*\n---\n",
        "costs/2026-06/a.jsonl": "{\n",
        "memkit.yaml": "format: 1\nprune: {days: soon}\n",
    }
    commit = commit_files(store.path, bad)
    assert faults(store) == [("unreadable", False)] * 4
    result = run("check", "--fix")
    assert result.status == 2
    assert f"{NOTES}/draft.md:2: " in result.out
    assert git(store.path, "rev-parse", "main") == commit


def test_a_link_to_a_forgotten_entry_is_dropped_and_the_others_stay(store):
    kept, gone = store.add("Kept").id, store.add("Gone").id
    store.add("Links", fields={"related": [kept, gone]})
    store.forget(gone)
    assert faults(store) == [("broken_link", True)]
    assert fix(store).problems == []
    assert store.get("Links").related == [kept]


def test_a_link_to_a_file_that_does_not_parse_is_kept(store):
    files = {"a.md": note("a", header="related: [bbb]\n"), "b.md": note("bbb", header="x: *y\n")}
    commit_notes(store, files)
    assert faults(store) == [("broken_link", False), ("unreadable", False)]


def test_a_link_in_the_text_follows_a_moved_entry(store):
    target = store.add("Target")
    name = target.path.rpartition("/")[2]
    store.add("Links", f"See [it]({name}#top), [docs](docs/parameters.md) and [[{target.id}]].")
    assert faults(store) == []
    store.edit("Target", kind="lesson")
    assert fix(store).problems == []
    assert f"[it](../lesson/{name}#top)" in store.get("Links").body
    store.forget("Target")
    assert faults(store) == [("broken_link", False)] * 2


def test_copies_of_an_id_are_mended_in_one_commit_without_losing_text(store):
    files = {"a.md": note("tea"), "b.md": note("tea"), "c.md": note("tea", "Other text.")}
    before = commit_notes(store, files)
    assert faults(store) == [("duplicate_id", True)] * 2
    assert len(fix(store, dry_run=True).fixed) == 2
    assert git(store.path, "rev-parse", "main") == before
    assert fix(store).problems == []
    assert git(store.path, "rev-parse", "main~") == before
    assert sorted(entry.body for entry in store.list()) == ["Other text.", "Text."]
    assert_sound(store.path)


@pytest.mark.parametrize(("rationale", "is_fixable"), [("", True), ("Said only here.", False)])
def test_an_undecided_copy_of_a_decided_record_goes(store, agent, clock, rationale, is_fixable):
    id_ = agent.add("Be brief", kind="rule").proposal
    pending = find_proposal(View(store), id_).record
    clock.advance(days=1)
    reject(store, id_, "vague")
    commit_files(store.path, {f"proposals/other-{id_}.md": pending.text + rationale})
    assert faults(store) == [("duplicate_id", is_fixable)]
    assert (fix(store).problems == []) == is_fixable
    assert View(store).get(id_).status == "rejected"


@pytest.mark.parametrize("name", ["Tea.md", "con.md", "what?.md"])
def test_a_name_that_fails_on_another_system_is_changed(store, name):
    commit_notes(store, {"tea.md": note("one"), name: note("two")})
    assert faults(store) == [("name", True)]
    assert fix(store).problems == []
    assert store.get("two").path == f"{NOTES}/tea-two.md"
    assert_sound(store.path)


def test_a_secret_is_named_but_never_shown_and_goes_only_when_asked(store, run):
    commit_notes(store, {"a.md": note("tea", f"Use {fake_token()}")})
    result = run("check", "--fix")
    assert f"{NOTES}/a.md:6: this looks like a secret: GitHub token" in result.out
    assert fake_token() not in result.out + result.err + run("check", "--json").out
    assert "revoke" in run("check", "--fix", "--redact").err
    assert store.get("tea").body == "Use REDACTED-github-token"
    assert faults(store) == []


def test_only_the_secret_that_a_person_allowed_passes(store):
    path = store.add("Demo", fake_token(), allow_secret=True).path
    store.seen("Demo")
    assert faults(store) == []
    commit_files(store.path, {path: store.get("Demo").text + fake_token(1)})
    assert faults(store) == [("secret", False)]


def test_a_hand_edit_that_cannot_be_saved_is_reported(store, run):
    write_files(store.path / NOTES, {"good.md": note("good")})
    assert "memkit save" in run("check").err
    assert faults(store) == []
    write_files(store.path / NOTES, {"bad.md": "---\ntitle: *draft*\n---\n"})
    assert faults(store) == [("unreadable", False)]


def test_an_agents_repair_of_a_reviewed_entry_waits_for_approval(store, agent):
    commit_notes(store, {"a.md": note("tea", header="related: [gone]\n")})
    report = fix(agent)
    assert report.written.proposal
    assert len(report.problems) == 1


@pytest.mark.parametrize("has_main", [True, False])
def test_ci_checks_the_detached_commit_of_a_pull_request(store, run, home, monkeypatch, has_main):
    clone = home / "ci"
    git(home, "clone", "--quiet", store.path, clone)
    git(clone, "switch", "--quiet", "--detach")
    if not has_main:
        git(clone, "branch", "-D", "main")
    monkeypatch.chdir(clone)
    assert run("check").status == 0
    commit_files(clone, {f"{NOTES}/a.md": note("tea", header="related: [gone]\n")})
    result = run("check", "--json")
    assert result.status == 2
    assert [found["fault"] for found in json.loads(result.out)["problems"]] == ["broken_link"]
