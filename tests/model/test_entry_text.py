import json

import frontmatter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from memkit.model.document import split_document
from memkit.model.entry_text import parse_entry, render_entry, revise
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.yaml.read import read_simple
from memkit.model.yaml.ruamel_events import parse
from memkit.model.yaml.tree import typed
from memkit.model.yaml.write import write_yaml

PATH = "memory/acme/lesson/retry.md"
IDENTITY = {"id": "k3f9x2m7qa", "title": "T", "kind": "note", "project": "acme"}
AWKWARD = [
    "Deploy: step #2",
    "no",
    "12:30",
    "1.10",
    "null",
    "[x]",
    "- a",
    "=",
    "1e3",
    "0o7",
    "a\x85b",
]

yamlish = st.text(alphabet="ab1 -:#,[]{}\"'\\.&*!|>%@`~é\n\t_eE+", max_size=14)
texts = st.text(max_size=30) | yamlish | st.sampled_from(AWKWARD)
values = st.recursive(
    texts
    | st.booleans()
    | st.integers(-(10**17), 10**17)
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


def both_readers(text):
    header = split_document(text).header
    return YAML(typ="safe", pure=True).load(header), frontmatter.parse(text)[0]


def assert_read_alike(text):
    if quick := read_simple(text):
        full = parse(text)
        assert (quick.values, typed(quick.values)) == (full.values, typed(full.values))
        assert quick.spans == full.spans


@given(
    title=texts.filter(str.strip),
    tags=st.lists(texts.filter(lambda tag: tag and tag[0] != "#"), unique=True, max_size=3),
    body=st.text() | st.text(alphabet="-\n\r a#"),
)
@settings(max_examples=300)
def test_any_title_tag_and_body_read_back_as_written(title, tags, body):
    text = render_entry(IDENTITY | {"title": title, "tags": tags}, body)
    entry = parse_entry(PATH, text)
    assert (entry.title, entry.tags, entry.body) == (title, tags, body)
    for fields in both_readers(text):
        assert (fields["title"], fields.get("tags", [])) == (title, tags)


@given(value=values, body=st.text(alphabet="-\n\r a#"))
def test_any_value_and_body_survive_a_revision(value, body):
    entry = revise(parse_entry(PATH, "# Retry\n"), {"extra": value}, body=body)
    assert (entry.title, entry.fields["extra"], entry.body) == ("Retry", value, body)
    assert [fields["extra"] for fields in both_readers(entry.text)] == [value, value]


@given(st.lists(yamlish | values.map(lambda v: write_yaml({"k": v})[3:-1]), min_size=1, max_size=2))
@settings(max_examples=300)
def test_the_fast_path_agrees_with_ruamel(lines):
    assert_read_alike("".join(f"k{number}: {line}\n" for number, line in enumerate(lines)))


@given(
    st.lists(
        st.sampled_from(["k0:", "k1:", "k2: ", "k3: a", "", "  b", "  -", "  # c"])
        | st.builds(
            "{}- {}".format,
            st.sampled_from(["", "  ", "  ", "  ", "    "]),
            st.sampled_from(["a", "b c", '"[[d]]"']) | yamlish | values.map(json.dumps),
        ),
        max_size=4,
    ),
    st.sampled_from(["", "\n"]),
)
@settings(max_examples=300)
def test_the_fast_path_agrees_with_ruamel_on_block_lists(lines, end):
    assert_read_alike("\n".join(["tags:", *lines]) + end)


@pytest.mark.parametrize("indent", ["", "  ", "    "])
def test_lists_as_obsidian_writes_them_take_the_fast_path(indent):
    text = f'aliases: \ntags:\n{indent}- db/pg\n{indent}- "[[Café]]"\nup:\ntitle: T\n'
    assert read_simple(text).values["tags"] == ["db/pg", "[[Café]]"]
    assert_read_alike(text)


def test_what_memkit_writes_takes_the_fast_path():
    fields = {
        "title": "Deploy: now",
        "tags": ["a b", "1"],
        "author": "agent:x",
        "created": "2026-06-02",
    }
    fields |= {"files": {"src/a.py": "0f"}, "sightings": {"c4x9ab": 2}}
    assert read_simple(split_document(render_entry(IDENTITY | fields, "")).header)


@pytest.mark.parametrize(
    ("header", "line", "cause"),
    [
        ('title: "use "uv" here"', 2, "not valid YAML"),
        ("title: *draft*", 2, "aliases"),
        ("title: !!binary eA==", 2, "tags"),
        ("title: a\ntitle: b", 3, "twice"),
        ("title: a\nTitle: b", 3, "twice"),
        ("a: 1\ncreated: 03/04/2026", 3, "ambiguous"),
        ("created: 2026-02-30", 2, "not a date"),
        ("a: " + "[" * 21 + "]" * 21, 2, "20 levels"),
        ("a: " + "x" * 70_000, 2, "64 KiB"),
        ("title: " + "x" * 301, 2, "300 characters"),
        ("a: 1\n<<: {b: 1}", 3, "plain text"),
        ("a: 1\n: ", 3, "plain text"),
        ('a: "\\ud800"', 2, "not valid YAML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_header_names_its_file_line_and_cause(header, line, cause):
    with pytest.raises(BadFile, match=f"^{PATH}:{line}: .*{cause}"):
        parse_entry(PATH, f"---\n{header}\n---\nText\n")


def test_an_unclosed_header_is_an_error():
    with pytest.raises(BadFile, match="no closing"):
        parse_entry(PATH, "---\ntitle: A\n\nText\n")


def test_a_note_that_opens_with_a_rule_loses_no_text():
    text = "---\nFirst part\n\n---\nSecond part\n"
    entry = parse_entry(PATH, text)
    assert entry.body == revise(entry, {"tags": ["a"]}).body == text[:-1]


def test_hand_written_scalars_are_text_as_spelled():
    entry = parse_entry(PATH, "---\ntitle: 2031-04-09\ntags: [no, 1.10]\n---\n")
    assert (entry.title, entry.tags) == ("2031-04-09", ["no", "1.10"])


def test_identity_comes_from_the_path():
    entry = parse_entry(PATH, "---\ntitle:\n---\n```\n# a comment\n```\n")
    assert (entry.title, entry.kind, entry.project) == ("retry", "lesson", "acme")
    moved = revise(entry, {}, path="memory/other.md")
    assert moved.fields == entry.fields


CLEAN = "---\ntitle: 'Café: hours'\ntags: [db, ci]\ncreated: 2026-06-02\n---\n\nOpen late.\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("tags: ", "tags:\xa0"),
        CLEAN.replace("title", "Title").replace("tags", "TAGS"),
        CLEAN.replace("'", ""),
        *(
            CLEAN.replace("[db, ci]", tags)
            for tags in ("db, ci", "#db #ci", "[#db, #ci]", "#db, #ci")
        ),
        CLEAN.replace("[db, ci]", "\n  - #db\n  - '#ci'"),
        *(
            CLEAN.replace("2026-06-02", day)
            for day in ("2026/06/02", "2 June 2026", "Jun 2nd, 2026")
        ),
    ],
    ids=lambda saved: repr(saved)[:60],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    entry, clean = parse_entry(PATH, saved), parse_entry(PATH, CLEAN)
    assert (entry.fields, entry.body) == (clean.fields, clean.body)
    assert revise(entry, {"tags": ["db", "ci", "x"]}).tags == ["db", "ci", "x"]


HAND_MADE = """---
# mine
title:   Tea   # keep
content: 1
handler: {a: [1, {b: ~}]}
tags:
  # drinks
  - hot
  - 'green'  # best
note: |
  two
  lines
empty:
status: open
---
    indented

---
"""


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"title": "Coffee"}, "title:   Tea", "title: Coffee"),
        ({"tags": ["hot", "green", "no"]}, "# best\n", '# best\n  - "no"\n'),
        ({"tags": ["green"]}, "  - hot\n", ""),
        ({"tags": None}, "tags:\n  # drinks\n  - hot\n  - 'green'  # best\n", "# drinks\n# best\n"),
        ({"note": "one"}, "|\n  two\n  lines", "one"),
        ({"empty": "full"}, "empty:", "empty: full"),
        ({"status": None}, "status: open\n", ""),
        ({"updated": "2026-06-03"}, "open\n", "open\nupdated: 2026-06-03T00:00:00Z\n"),
        ({"title": "Tea", "content": 1}, "", ""),
    ],
)
def test_a_revision_changes_only_the_lines_it_must(changes, old, new):
    assert revise(parse_entry(PATH, HAND_MADE), changes).text == HAND_MADE.replace(old, new)


def test_a_record_cannot_pose_as_memory_nor_memory_as_a_record():
    with pytest.raises(BadFile, match="does not belong"):
        parse_entry(PATH, "---\nkind: proposal\n---\n")
    with pytest.raises(BadFile, match="does not belong"):
        parse_entry("work/acme/job/x.md", "---\nkind: rule\n---\n")


def test_text_that_is_not_unicode_is_refused():
    with pytest.raises(InvalidInput, match="not valid Unicode"):
        parse_entry(PATH, render_entry(IDENTITY, "\udcff"))


def test_a_key_without_a_colon_survives_a_revision():
    entry = revise(parse_entry(PATH, "---\ntitle: T\n? odd\n---\n"), {"extra": 1})
    assert (entry.fields["extra"], "? odd\n" in entry.text) == (1, True)


def test_a_value_that_ends_in_a_no_break_space_is_replaced_whole():
    entry = revise(parse_entry(PATH, "---\ntitle: T\u00a0\n---\n"), {"title": "U"})
    assert entry.text == "---\ntitle: U\n---\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("created: 2", "too long to be a date"),
        ("b: [\ntitle:", "not valid YAML"),
        ("b: [\ntags: #a", "not valid YAML"),
    ],
)
def test_a_value_padded_to_the_limit_is_refused(line, cause):
    with pytest.raises(BadFile, match=cause):
        parse_entry("memory/a.md", f"---\n{line}{' ' * 60_000}x\n---\n")
