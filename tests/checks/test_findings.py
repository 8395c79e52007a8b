"""The one function that hooks, commits and CI share."""

import json

import pytest

from memkit.checks.examples import prove
from memkit.checks.findings import Edit, Work, findings
from memkit.model.checks import read_check
from memkit.model.errors import InvalidInput

NO_TODO = {"forbid": "TODO"}
NO_PRINT = {"forbid_code": "print($$$)", "in": ["src/**/*.py", "*.ipynb"]}


def found(check, *edits, **work):
    """Each edit is a path, its old text and its new one."""
    edits = [
        Edit(path, *(text.encode() if isinstance(text, str) else text for text in texts))
        for path, *texts in edits
    ]
    return [one[1:] for one in findings([read_check(check)], Work(edits, **work))]


def test_an_added_line_is_named():
    assert found(NO_TODO, ("a.txt", "one\n", "one\n  TODO: two TODO\nthree\nTODO")) == [
        ("a.txt", 2, "TODO: two TODO"),
        ("a.txt", 4, "TODO"),
    ]


@pytest.mark.parametrize(
    "edits",
    [
        [("src/a.py", "print('x')\n", "import os\nprint('x')\n")],
        [("src/a.py", "print('x')\n", 'if a:\n    print(\n        "x",\n    )\n')],
        [("src/a.py", "print(x)\n", None), ("src/b.py", None, "print(x)\n")],
        [("src/a.py", "print(\n  x\n)\n", "print(\n  x, y\n)\n")],
        [("src/a.py", "", "# print(x)\ns = 'print(x)'\npprint(x)\n")],
        [("tests/a.py", "", "print(x)\n")],
    ],
    ids=["shifted", "formatted", "moved", "edited inside", "not code", "elsewhere"],
)
def test_only_new_code_counts(edits):
    assert found(NO_PRINT, *edits) == []


@pytest.mark.parametrize("pattern", ['get("A", "B")', "get('A', 'B')"])
def test_a_string_in_a_code_pattern_has_either_quote(pattern):
    check, double, mixed = {"forbid_code": pattern}, 'get("A", "B")\n', "get('A', \"B\")\n"
    for path in ("a.py", "a.ts"):
        assert len(found(check, (path, "", double + mixed + "get('A', 'C')\n"))) == 2
        assert found(check, (path, mixed, double)) == []


@pytest.mark.parametrize("path", ["a.vue", "a.svelte"])
def test_the_scripts_of_a_component_are_code(path):
    check = {"forbid_code": "alert($$$)", "in": [f"*{path[1:]}"]}
    text = '<p>\nalert(0)</p>\n<script lang="ts" generic="T<U>">\nalert(1)\n</script>\nalert(2)\n'
    assert found(check, (path, "", text)) == [(path, 4, "alert(1)")]
    for example in ("alert(1)", text):
        prove(read_check(check | {"bad": [example], "good": ["log(1)"]}))


def test_a_nul_in_a_string_hides_no_code():
    assert found(NO_PRINT, ("src/a.py", "", 'SEP = "\0"\nprint(1)\n')) == [
        ("src/a.py", 2, "print(1)")
    ]


@pytest.mark.parametrize(
    ("above", "lines"),
    [("/* Safe: it is\n   all ours */\n", []), ("// Safe: ours\nb = 1 /* one */\n", [3])],
)
def test_a_block_comment_above_a_match_is_read_whole(above, lines):
    check = {"forbid": "eval", "unless": "Safe:"}
    assert [line for _, line, _ in found(check, ("a.js", "", above + "eval(a)\n"))] == lines


def test_a_copy_of_an_old_violation_is_new():
    assert found(NO_PRINT, ("src/a.py", "print(x)\n", "print(x)\nprint(x)\n")) == [
        ("src/a.py", 2, "print(x)")
    ]


def test_removing_one_violation_does_not_pay_for_another():
    assert found(NO_PRINT, ("src/a.py", "print(x)\n", "print(y)\n"))


def test_a_violation_that_moves_into_the_checked_files_is_new():
    assert found(NO_PRINT, ("a.py", "print(x)\n", None), ("src/a.py", None, "print(x)\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_counts_however_it_was_saved(encoding, end):
    text = f"TODO{end}Café au lait{end}".encode(encoding)
    assert found({"forbid": "^TODO$"}, ("a.txt", None, text)) == [("a.txt", 1, "TODO")]


def test_binary_files_and_the_rules_themselves_are_left_out():
    assert found(NO_TODO, ("a.bin", None, b"\x89PNG\0\0\0TODO"), (".memkit/r.md", "", "TODO")) == []


def test_exceptions_alone_leave_all_other_files_in():
    edits = ("docs/a.md", "", "TODO"), ("a.md", "", "TODO")
    assert found(NO_TODO | {"in": "!docs/"}, *edits) == [("a.md", 1, "TODO")]


def test_a_notebook_is_judged_by_its_code():
    cells = [
        {"cell_type": "markdown", "source": ["print(a)"]},
        {"cell_type": "code", "source": ["x = 1\n", "print(x)"]},
    ]
    assert found(NO_PRINT, ("n.ipynb", None, json.dumps({"cells": cells}))) == [
        ("n.ipynb", 2, "print(x)")
    ]


@pytest.mark.parametrize(
    ("path", "pattern", "code"),
    [
        ("a.go", "fmt.Println($$$)", "package a\nfunc f() { fmt.Println(1, 2) }"),
        ("a.c", "printf($$$)", 'void f() { printf("a"); }'),
        ("a.rs", "$A.unwrap()", "fn f() { x.unwrap(); }"),
        ("a.tsx", "$A as any", "const a = <b c={d as any} />"),
    ],
)
def test_a_plain_pattern_works_in_other_languages(path, pattern, code):
    assert len(found({"forbid_code": pattern}, (path, None, code))) == 1


def test_frozen_files_may_be_added_and_nothing_else():
    edits = ("db/1.sql", "a", "b"), ("db/2.sql", "a", None), ("db/3.sql", None, "a")
    assert [path for path, *_ in found({"frozen": "db/**"}, *edits)] == ["db/1.sql", "db/2.sql"]


def test_also_waits_for_the_whole_change():
    check, edit = {"in": "api/**", "also": "CHANGELOG.md"}, ("api/a.py", "", "x")
    assert found(check, edit) == [("api/a.py", None, "")]
    assert found(check, edit, is_whole=False) == []
    assert found(check, edit, ("CHANGELOG.md", "", "x")) == []


def test_messages():
    assert found({"message": r"\A(feat|fix): "}, message="Tidy\n\nfix: x") == [("", None, "Tidy")]
    assert found({"message": "^fix: "}, message="fix: x\r\n") == []
    assert found({"message": "^fix: "}) == []
    assert found({"forbid_message": "^WIP"}, message="Tidy\n\nWIP: x") == [("", None, "WIP: x")]


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"forbids": "x"}, "did you mean forbid"),
        ({"forbid": "x", "frozen": "y"}, "has both"),
        ({"forbid": "x", "paths": "y"}, "no key 'paths'"),
        ({"passed": "make"}, "needs a value for 'before'"),
        ({"forbid": ["a", "b"]}, "one value"),
        ({"forbid": "a(?!b)"}, "not valid"),
        ({"forbid": r"a\nb"}, "one line at a time"),
        ({"forbid_code": "$A"}, "all code"),
        ({"forbid_code": "a", "in": "*.cobol"}, "cannot parse"),
        (NO_PRINT | {"bad": "log(x)"}, "lets through its bad example"),
        (NO_TODO | {"bad": "TODO", "good": "TODOS"}, "stops its good example"),
        ({"message": "^fix", "bad": "fix: x"}, "lets through its bad example"),
        ({"frozen": "db/**", "bad": "src/a.py"}, "lets through its bad example"),
    ],
)
def test_a_check_that_would_not_work_is_refused(check, cause):
    with pytest.raises(InvalidInput, match=cause):
        prove(read_check(check))


def test_examples_can_be_demanded():
    with pytest.raises(InvalidInput, match="needs examples"):
        prove(read_check(NO_PRINT | {"bad": "print(x)"}), needs_examples=True)
    examples = {"bad": "print(x)", "good": "# print(x)"}
    prove(read_check({"forbid_code": "print($$$)"} | examples), needs_examples=True)


def test_of_lines_that_read_alike_the_added_one_is_named():
    old = "a\nTODO\nb\nc\nTODO\nd\n"
    assert found(NO_TODO, ("a.txt", old, "x\nTODO\ny\n" + old)) == [("a.txt", 2, "TODO")]


def test_a_file_in_an_unknown_encoding_is_still_read():
    assert found(NO_TODO, ("a.txt", None, "、あ\nTODO\n".encode("shift_jis"))) == [
        ("a.txt", 2, "TODO")
    ]


def test_patterns_too_large_to_search_together_are_searched_one_by_one():
    checks = [read_check({"forbid": rf"\pL{{100}}{n}|TODO"}) for n in range(2)]
    assert len(findings(checks, Work([Edit("a.txt", None, b"TODO")]))) == 2
