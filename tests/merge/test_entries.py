import pytest

from memkit.merge.files import merge_file
from memkit.model.entry_text import parse_entry
from tests.support.merging import ID, JULY, JUNE, MAY, PATH, edited, entry

JOB = f"work/orchard/job/harvest-{ID}.md"


def clean(base, ours, theirs, path=PATH):
    content, conflict = merge_file(path, base, ours, theirs)
    assert conflict is None
    assert merge_file(path, base, theirs, ours) == (content, None)
    return content


def with_header(lines):
    return entry().replace(b"project: orchard\n", b"project: orchard\n" + lines.encode())


@pytest.mark.parametrize(
    ("field", "base", "ours", "theirs", "merged"),
    [
        ("tags", ["a", "b"], ["a", "b", "d"], ["b", "c"], ["b", "d", "c"]),
        ("tags", ["a", "b"], ["a"], ["b"], None),
        ("related", None, ["x"], ["y"], ["x", "y"]),
        ("supersedes", ["x"], None, ["x", "y"], ["y"]),
        ("sightings", None, {"c1": 2}, {"c2": 2}, {"c1": 2, "c2": 2}),
        ("sightings", {"c1": 1}, {"c1": 3}, {"c1": 2, "c2": 1}, {"c1": 3, "c2": 1}),
        ("updated", MAY, JUNE, JULY, JULY),
        ("last_seen", None, JUNE, JULY, JULY),
        ("created", None, JUNE, MAY, MAY),
        ("archived", None, JUNE, JULY, JULY),
        (
            "files",
            {"a": "h", "b": "h"},
            {"a": "h2"},
            {"a": "h", "b": "h2", "c": "h"},
            {"a": "h2", "c": "h"},
        ),
        ("extra", {"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1, "b": 2}, {"a": 2, "b": 2}),
    ],
)
def test_a_field_that_both_changed_follows_its_rule(field, base, ours, theirs, merged):
    sides = (entry(**{field: value}) for value in (base, ours, theirs))
    assert parse_entry(PATH, clean(*sides)).fields.get(field) == merged


def test_of_two_hashes_the_one_seen_later_holds():
    sides = [(MAY, "h"), (JULY, "ha"), (JUNE, "hb")]
    merged = clean(*(entry(files={"a": hash_}, last_seen=time) for time, hash_ in sides))
    assert merged == entry(files={"a": "ha"}, last_seen=JULY)


@pytest.mark.parametrize("field", ["author", "session", "approved_by", "source"])
def test_provenance_goes_to_the_later_side(field):
    later = entry(updated=JULY, **{field: "a"})
    assert clean(entry(), later, entry(updated=JUNE, **{field: "b"})) == later


def test_an_approval_does_not_cover_text_that_came_meanwhile():
    base = entry(unreviewed=True)
    rewritten = edited(base, body="other words")
    assert clean(base, entry(approved_by="human:ada"), rewritten) == rewritten


def test_an_approval_outlives_a_sighting():
    seen = {"sightings": {"c1": 1}, "last_seen": JULY}
    merged = clean(
        entry(unreviewed=True), entry(approved_by="human:ada"), entry(unreviewed=True, **seen)
    )
    assert merged == entry(approved_by="human:ada", **seen)


def test_undoing_a_sighting_lowers_the_count_under_a_later_edit():
    parent = entry(sightings={"c1": 1}, last_seen=MAY)
    commit = entry(sightings={"c1": 2}, last_seen=JUNE)
    assert clean(commit, edited(commit, title="New"), parent) == edited(parent, title="New")


def test_one_key_added_at_different_lines_stands_once():
    ours = entry(tags=["a"]).replace(b"title:", b"status: open\ntitle:")
    merged = clean(entry(), ours, with_header("status: open\n"))
    assert merged.count(b"status:") == 1
    assert parse_entry(PATH, merged).tags == ["a"]


def test_each_side_of_a_conflict_has_all_that_did_not_clash():
    ours, theirs = entry("ONE\ntwo\nthree", title="Ours"), entry(title="Theirs", tags=["a"])
    content, conflict = merge_file(PATH, entry(), ours, theirs)
    assert (conflict.id, conflict.path, conflict.reason) == (ID, PATH, "both changed the title")
    assert content == conflict.ours == edited(ours, tags=["a"])
    assert conflict.theirs == edited(theirs, body="ONE\ntwo\nthree")
    assert conflict.marked == content.replace(
        b"title: Ours\n", b"<<<<<<< ours\ntitle: Ours\n=======\ntitle: Theirs\n>>>>>>> theirs\n"
    )


def test_an_unknown_field_clashes_by_name():
    _, conflict = merge_file(PATH, entry(), entry(owner=1), entry(owner=True))
    assert conflict.reason == "both changed 'owner'"


def test_unknown_fields_keep_their_spelling():
    merged = clean(entry(), with_header("due: 2026-03-01\n"), with_header("empty:\nzip: 007\n"))
    assert {b"due: 2026-03-01", b"zip: 007"} <= set(merged.split(b"\n"))
    assert parse_entry(PATH, merged).fields.keys() >= {"due", "zip"}


def test_comments_of_both_sides_survive_and_a_removed_one_stays_removed():
    base = with_header("# old\nstatus: open\ntags: [a]\n")
    ours = with_header("status: open  # ask Ada\ntags: [a]\n")
    theirs = with_header("# old\nstatus: open\n# by season\ntags: [a, b]\n# last\n")
    expected = with_header("status: open  # ask Ada\n# by season\ntags: [a, b]\n# last\n")
    assert clean(base, ours, theirs) == expected


def test_a_change_of_line_ends_clashes_with_nothing():
    windows = entry(title="New").replace(b"\n", b"\r\n")
    merged = clean(entry(), windows, entry("one\ntwo\nthree\nfour"))
    assert merged == entry("one\ntwo\nthree\nfour", title="New").replace(b"\n", b"\r\n")


def test_a_note_without_a_header_gets_none():
    assert clean(b"# A\n\nx\n", b"# B\n\nx\n", b"# A\n\nx\ny\n") == b"# B\n\nx\ny\n"


def test_a_merge_that_would_be_too_large_is_a_conflict():
    ours, theirs = entry("a" * 600_000), entry("b" * 600_000)
    content, conflict = merge_file(PATH, entry(""), ours, theirs)
    assert (content, conflict.theirs) == (ours, theirs)
    assert "larger than 1 MiB" in conflict.reason


def test_a_job_takes_the_later_state_and_keeps_both_texts():
    base = entry("plan", kind="job", status="in_flight", updated=MAY)
    ours = edited(base, JOB, "plan A", status="completed", updated=JULY)
    theirs = edited(base, JOB, "plan B", status="parked", updated=JUNE)
    assert clean(base, ours, theirs, JOB) == edited(ours, JOB, "plan A\nplan B")


def test_a_job_that_was_worked_on_outlives_its_removal_quietly():
    worked = entry("more", kind="job")
    assert merge_file(JOB, entry(kind="job"), None, worked) == (worked, None)


def test_other_text_merges_by_line_in_any_encoding():
    merged = clean(b"a\n\xe9\nc", b"A\n\xe9\nc", b"a\n\xe9\nc\nd\n", "README.md")
    assert merged == b"A\n\xe9\nc\nd\n"


def test_an_entry_that_one_side_mended_merges_by_line():
    broken = with_header("pinned: perhaps\n")
    assert clean(broken, entry(), broken + b"four\n") == entry() + b"four\n"


@pytest.mark.parametrize(
    ("path", "base", "ours", "theirs"),
    [
        ("logo.png", b"\0a\nb\n", b"\0A\nb\n", b"\0a\nB\n"),
        ("README.md", None, b"a\n", b"b\n"),
        (PATH, entry(), entry(title="New"), with_header("pinned: perhaps\n")),
    ],
)
def test_what_cannot_be_merged_comes_back_whole(path, base, ours, theirs):
    content, conflict = merge_file(path, base, ours, theirs)
    assert (content, conflict.ours, conflict.theirs) == (ours, ours, theirs)
