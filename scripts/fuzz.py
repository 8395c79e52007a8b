"""Fuzz the parsers that memkit wrote. Keep what it finds as tests.

pip install atheris
python -m scripts.fuzz entry -max_total_time=60
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["memkit"]):
    from memkit.merge.files import merge_file
    from memkit.model.commit_message import Message, parse_message
    from memkit.model.entry_text import parse_entry, revise
    from memkit.model.errors import MemkitError
    from memkit.model.files.ledger import parse_ledger, render_ledger
    from memkit.model.files.settings_text import parse_settings, with_setting
    from memkit.model.files.validate import validate_file
    from memkit.model.guards.injection import instruction_in
    from memkit.model.guards.secrets import find_secrets, redact
    from memkit.model.times import parse_since, stamp
    from memkit.model.yaml.read import read_simple
    from memkit.model.yaml.ruamel_events import parse
    from memkit.model.yaml.tree import typed
    from memkit.search.query import search_among

PATH = "memory/p/note/n.md"


def text_of(data):
    return data.decode(errors="replace")


def entry(data):
    old = parse_entry(PATH, b"---\ntitle: T\n" + data + b"\n---\nText\n")
    try:
        new = revise(old, {"tags": [*old.tags, "new"], "status": None, "a": {"b": 1}})
    except MemkitError as error:
        if "cannot change safely" in error.message:
            return
        raise AssertionError(error.message) from None
    kept = old.fields.keys() - {"tags", "status", "a"}
    assert new.body == old.body
    assert all(new.fields[name] == old.fields[name] for name in kept)


def fast_path(data):
    if quick := read_simple("k: " + text_of(data)):
        try:
            full = parse(quick.text)
        except MemkitError as error:
            raise AssertionError(error.message) from None
        assert (quick, typed(quick.values)) == (full, typed(full.values))


def settings(data):
    parse_settings(data)
    with_setting(data, "policy.actors.scout", "deny")


def time(data):
    stamp(parse_since(text_of(data)))


def message(data):
    text = text_of(data)
    rendered = Message("S " + text, text, [("Memkit-Op", "add")]).render()
    assert list(parse_message(rendered).trailers) == [("Memkit-Op", "add")]
    parse_message(text)


def ledger(data):
    row = b'{"source": "s", "day": "2026-06-02", "model": "m", "usd": ' + data + b"}"
    parse_ledger("l", render_ledger(parse_ledger("l", row)).encode())


def guards(data):
    instruction_in(text_of(data))
    assert not find_secrets(redact(text_of(data)))


def query(data):
    search_among([parse_entry(PATH, "# Tea\n\nsrc/app.py 3.12 設定")], text_of(data), limit=3)


def merge(data):
    sides = [b"---\nid: a\n" + part + b"\n---\n" for part in [*data.split(b"|"), b"", b""][:3]]
    for side in sides:
        validate_file(PATH, side)
    if content := merge_file(PATH, *sides).content:
        try:
            validate_file(PATH, content)
        except MemkitError as error:
            raise AssertionError(error.message) from None


TARGETS = (entry, fast_path, settings, time, message, ledger, guards, query, merge)


def main():
    target = {function.__name__: function for function in TARGETS}[sys.argv.pop(1)]

    def run(data):
        with suppress(MemkitError):  # A clear refusal is a right answer.
            target(data)

    atheris.Setup(sys.argv, run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
