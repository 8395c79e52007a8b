import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit.clients.config.jsonc import read_json, rewrite_json

WORDS = st.sampled_from(["a", "b", "//c", "/*", 'd"', "é,]", "\\"])
VALUES = st.recursive(
    st.none() | st.integers(2, 5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]), st.sampled_from(["\n", " // x, ]\n"]))
def test_any_text_can_be_made_to_read_as_any_value(old, new, indent, line_end):
    text = json.dumps(old, indent=indent).replace("\n", line_end)
    rewritten = rewrite_json(text, new)
    assert read_json(rewritten) == new
    if line_end == "\n":
        assert json.loads(rewritten) == new


@pytest.mark.parametrize(
    "text",
    [
        "{}\n",
        '{"a": 1.50}',
        '{\n\t"a": [1,2], // why\n\t"b": "http://x" /* and */\n}\n',
        '\ufeff{\r\n    "a": 1,\r\n}\r\n',
        '{\n  "a": 1 // last\n}',
        "{\n  // nothing yet\n}\n",
    ],
)
def test_adding_and_removing_gives_the_same_bytes_back(text):
    old = read_json(text)
    added = rewrite_json(text, old | {"new": {"list": ["x"]}})
    assert read_json(added)["new"] == {"list": ["x"]}
    assert rewrite_json(added, old) == text


def test_an_addition_follows_the_files_indentation():
    text = '{\n    "a": 1 // kept\n}\n'
    assert rewrite_json(text, {"a": 1, "b": [2]}) == (
        '{\n    "a": 1, // kept\n    "b": [\n        2\n    ]\n}\n'
    )
