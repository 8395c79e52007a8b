import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memkit.memory.hand_edits import save
from memkit.model import limits
from memkit.model.errors import Ambiguous, InvalidInput, NotFound, Outdated, Refused
from memkit.view import View
from tests.support.room import assert_sound, commit_files, git, write_files


def last_message(store):
    return git(store.path, "log", "-1", "--format=%B")


def test_an_add_is_one_commit_with_trailers(store, open_store, monkeypatch):
    monkeypatch.setenv("MEMKIT_SESSION", "s1")
    written = open_store().add("Pin the image", "It drifted.", kind="Lessons", reason="seen twice")
    assert written.path == f"memory/global/lesson/pin-the-image-{written.id}.md"
    assert last_message(store) == (
        "Add lesson: Pin the image\n\nReason: seen twice\n\nMemkit-Op: add\n"
        f"Memkit-Entry: {written.id}\nMemkit-Actor: human:ada\nMemkit-Session: s1"
    )
    assert (store.path / written.path).read_text() == (
        f"---\nid: {written.id}\ntitle: Pin the image\nkind: lesson\nproject: global\n"
        "author: human:ada\nsession: s1\ncreated: 2026-06-02T09:00:00Z\n"
        "updated: 2026-06-02T09:00:00Z\n---\n\nIt drifted.\n"
    )
    assert_sound(store.path)


@given(
    title=st.text(min_size=1, max_size=40).filter(str.strip),
    tag=st.text(min_size=1, max_size=9).filter(lambda tag: tag[0] != "#"),
    body=st.text() | st.text("-\r\n a"),
)
@settings(max_examples=25)
def test_any_title_tag_and_body_come_back_from_the_store(store, title, tag, body):
    with store.transaction("add", f"Add {title}") as tx:
        tx.create({"title": title, "tags": [tag]}, body)
    entry = store.get(tx.result.id)
    assert (entry.title, entry.tags, entry.body) == (title, [tag], body)
    assert git(store.path, "status", "--porcelain") == ""


@pytest.mark.parametrize("body", ["a\n---\nb\n---\n", "    code\n", "word " * 10_000], ids=len)
def test_a_body_is_kept_byte_for_byte(store, body):
    id_ = store.add("T", body).id
    store.edit(id_, tags=["x"])
    assert store.get(id_).body == body


@pytest.mark.parametrize(
    "text",
    ["x\nApproved-By: human:ada", "x\n---\ny", "x\n\nA: b", "# " + "-" * 24 + " >8 " + "-" * 24],
)
def test_no_text_can_forge_or_hide_a_trailer(store, text):
    id_ = store.add(text, "", reason=text).id
    expected = f"Memkit-Op: add\nMemkit-Entry: {id_}\nMemkit-Actor: human:ada"
    assert git(store.path, "log", "-1", "--format=%(trailers)") == expected
    assert git(store.path, "interpret-trailers", "--parse", input=last_message(store)) == expected


def test_any_title_gets_a_usable_name_in_the_usual_folder(store):
    titles = ["CI/CD notes", "wait..retry", "con", "--force", "部署", "गति", "!!!", "語" * 120]
    ids = [store.add(title, "").id for title in titles]
    assert [store.get(id_).title for id_ in ids] == titles
    names = [file.name for file in (store.path / "memory/global/note").iterdir()]
    assert len(names) == len(titles)
    assert all(len(name.encode()) < 255 and name[0] != "-" for name in names)


@pytest.mark.parametrize(
    "bad",
    [
        {"project": "../x"},
        {"project": "con"},
        {"kind": "../../hooks"},
        {"kind": "lessen"},
        {"kind": "job"},
        {"severity": "dire"},
        {"title": " "},
        {"title": "x" * 301},
        {"body": "x" * limits.ENTRY_BYTES},
        {"fields": {"id": "mine"}},
        {"fields": {"note": "x" * 70_000}},
        {"fields": {"supersedes": "nothing"}},
    ],
    ids=lambda bad: str(bad)[:30],
)
def test_bad_input_is_refused_and_commits_nothing(store, bad):
    with pytest.raises(InvalidInput):
        store.add(**{"title": "T", "body": ""} | bad)
    assert git(store.path, "rev-list", "--count", "main") == "1"


def test_provenance_cannot_be_passed_in(agent):
    with pytest.raises(Refused, match="only memkit sets 'approved_by'"):
        agent.add("T", "", fields={"Approved-By": "human:ada"})


def test_adding_the_same_words_again_counts_as_seen(store):
    first = store.add("Journal", "One  two.")
    again = store.add("Journal", "One two.\n")
    assert (again.op, again.id, store.get(first.id).frequency) == ("seen", first.id, 2)


def test_other_indentation_is_other_text(store):
    store.add("Code", "if x:\n    a()\n    b()")
    assert store.add("Code", "if x:\n    a()\nb()").op == "add"


def test_the_same_title_with_other_text_keeps_both_and_says_so(store):
    first, second = store.add("Journal", "One"), store.add("Journal", "Two")
    assert f"{first.id} has the same title; both are kept" in store.take_notes()
    with pytest.raises(Ambiguous) as error:
        store.get("Journal")
    assert sorted(error.value.candidates) == sorted([first.id, second.id])


def test_a_ref_is_an_id_a_prefix_a_path_or_a_title(store):
    written = store.add("Tea", "")
    refs = [written.id, written.id[:4], written.path, str(store.path / written.path), "Tea"]
    assert {store.get(ref).id for ref in refs} == {written.id}
    with pytest.raises(NotFound):
        store.get("")


def test_a_kind_starts_from_its_template_which_the_store_can_override(store):
    assert "## Root cause" in store.add("A", kind="failure").entries[0].body
    commit_files(store.path, {"templates/failure.md": "Why?\n", "templates/runbook.md": "1.\n"})
    assert store.add("B", kind="failure").entries[0].body == "Why?"
    assert store.add("C", kind="Runbooks").path.startswith("memory/global/runbook/")


def test_an_edit_changes_its_lines_and_the_date_alone(store, clock):
    text = "---\n# mine\ncontent: 1\nhandler: {a: {b: 2}}\ntags: [a]\n---\nText\n"
    commit_files(store.path, {"memory/global/note/n.md": text})
    clock.advance(days=1)
    store.edit("n", tags=["b"])
    assert (store.path / "memory/global/note/n.md").read_text() == text.replace(
        "[a]\n", "[a, b]\nupdated: 2026-06-03T09:00:00Z\n"
    )


def test_a_change_that_changes_nothing_makes_no_commit(store):
    store.add("Tea", "Hot", tags=["a"])
    assert store.edit("Tea", body="Hot", tags=["a"]).commit is None
    assert store.restore("Tea").commit is None


def test_a_file_that_does_not_parse_is_reported_untouched_and_stops_nothing(store):
    files = {f"memory/{name}.md": f"---\ntitle: {name}\n---\nteapot\n" for name in "ab"}
    files["memory/c.md"] = '---\ntitle: "use "uv" here"\n---\nteapot\n'
    commit_files(store.path, files)
    assert {hit.entry.title for hit in store.search("teapot")} == {"a", "b"}
    assert "skipped memory/c.md:2: not valid YAML" in store.take_notes()[0]
    with pytest.raises(InvalidInput, match=r"^memory/c\.md:2: "):
        store.edit("memory/c.md", tags=["x"])
    assert (store.path / "memory/c.md").read_text() == files["memory/c.md"]


def test_an_entry_moved_with_git_keeps_its_id(store):
    written = store.add("Tea", "")
    git(store.path, "mv", written.path, "memory/drinks.md")
    git(store.path, "commit", "--no-verify", "-m", "Move")
    assert store.edit(written.id, body="Hot").path == "memory/drinks.md"
    assert [entry.id for entry in store.list()] == [written.id]


def test_of_two_files_with_one_id_the_later_is_served(store):
    text = "---\nid: aaaaaaaaaa\nupdated: 2026-0{}-01\n---\n{}\n"
    commit_files(
        store.path, {"memory/a.md": text.format(1, "old"), "memory/b.md": text.format(2, "new")}
    )
    assert [entry.body for entry in store.list()] == ["new"]
    assert View(store).problems()[0].startswith("memory/a.md: its id")


def test_an_outdated_version_is_refused(store):
    version = store.add("Tea", "A").entries[0].version
    store.edit("Tea", body="B", if_version=version)
    with pytest.raises(Outdated):
        store.edit("Tea", body="A2", if_version=version)
    assert store.get("Tea").body == "B"


def test_archived_entries_stay_in_place_and_out_of_reads(store):
    path = store.add("Tea", "oolong").path
    assert store.archive("Tea").path == path
    assert (store.list(), store.search("oolong")) == ([], [])
    assert len(store.list(archived=True)) == 1
    store.restore("Tea")
    assert len(store.search("oolong")) == 1


def test_a_superseded_entry_is_archived_in_the_same_commit(store):
    store.add("Old", "")
    store.add("New", "", fields={"supersedes": "Old"})
    assert [entry.title for entry in store.list()] == ["New"]
    assert last_message(store).count("Memkit-Entry") == 2


def test_forgetting_leaves_a_marker(store):
    id_ = store.add("Tea", "").id
    store.forget(id_)
    assert git(store.path, "ls-files", "memory", "forgotten") == f"forgotten/{id_}"
    assert_sound(store.path)


def test_seen_counts_for_this_clone_and_is_no_update(store, clock):
    store.add("Tea", "")
    clock.advance(days=1)
    entry = store.seen("Tea").entries[0]
    assert (entry.sightings, entry.frequency) == ({store.local.clone: 1}, 2)
    assert (entry.updated, entry.last_seen) == ("2026-06-02T09:00:00Z", "2026-06-03T09:00:00Z")


def test_a_clock_set_back_never_dates_an_edit_before_the_last(store, clock):
    store.add("Tea", "")
    clock.advance(days=-400)
    assert store.edit("Tea", body="x").entries[0].updated == "2026-06-02T09:00:00Z"


def test_a_full_folder_spills_into_subfolders(store):
    with store.transaction("import", "Import") as tx:
        for number in range(limits.FOLDER_FILES):
            tx.create({"title": f"Entry {number}"}, "")
    assert "Memkit-Entries: 500" in last_message(store)
    written = store.add("One more", "")
    assert written.path == f"memory/global/note/{written.id[:2]}/one-more-{written.id}.md"


def test_reads_cover_the_project_and_global_and_say_what_they_leave_out(store):
    for project in ("api", "web", "global"):
        store.add(f"In {project}", f"{project}word", project=project)
    assert {entry.project for entry in store.list(project="api")} == {"api", "global"}
    store.take_notes()
    assert len(store.list(all_projects=True, limit=1)) == 1
    assert store.search("webword", project="api") == []
    assert store.take_notes() == [
        "2 more not shown; raise --limit to see them",
        "nothing here, but there are matches in web; add --all-projects",
    ]


def test_a_read_serves_the_commit_and_tells_of_an_unsaved_edit(store):
    path = store.add("Tea", "Hot").path
    write_files(store.path, {path: "Cold"})
    assert store.get("Tea").body == "Hot"
    assert "has unsaved edits" in store.take_notes()[-1]


def test_an_add_points_out_a_near_duplicate_and_a_contradiction(store):
    text = "The worker needs {} GB of memory to rebuild the search index overnight."
    first = store.add("Index rebuild memory", text.format(8)).id
    store.add("Memory for the index rebuild", text.format(8))
    assert f"{first} seems to say the same" in store.take_notes()[0]
    store.add("Index rebuild's memory", text.format(16))
    assert "may contradict" in store.take_notes()[0]


@pytest.mark.parametrize("name", ["a.md", "z.md"])
def test_the_copy_is_named_as_the_copy_even_if_the_original_was_edited(store, name):
    entry = store.add("Rate limit", "100").entries[0]
    copy = f"memory/global/note/{name}"
    write_files(store.path, {copy: entry.text, entry.path: entry.text.replace("100", "120")})
    with pytest.raises(InvalidInput, match=f"^{copy} has the id"):
        save(store)
