"""Files that are not UTF-8. A person's bytes are never overwritten on a guess."""

import pytest

from memkit import save
from memkit.model.document import FENCED_HEADER
from memkit.model.errors import BadFile
from memkit.model.text import decode
from memkit.view import View
from tests.support.room import git, write_files


@pytest.mark.parametrize(
    "text", ["café", "Grüße – „Fuß“", "naïve £5 “x”", "# Señor\n\nÀ bientôt\n"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_short_texts_are_read_right(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["# Tea\n\nOolong.\n", "# Привет\n\nмир\n", "# 日本語のメモ\n"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_read_without_a_mark(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_stray_byte_in_utf_8_is_named_and_nothing_is_rewritten(store):
    data = "# Hours\n\nThe café\n".encode() + b"It\x92s open\n"
    write_files(store.path, {"memory/hours.md": data})
    with pytest.raises(BadFile, match=r"hours.md:4: it is UTF-8 but for the byte 0x92"):
        save(store)
    assert ((store.path / "memory/hours.md").read_bytes(), store.list()) == (data, [])


def test_windows_1252_is_named_and_committed_as_it_is(store):
    entry = store.add("Hours", "Open.").entries[0]
    data = entry.text.replace("Open", "The café").encode("cp1252")
    write_files(store.path, {entry.path: data})
    save(store)
    assert store.take_notes() == [f"{entry.path} is not UTF-8, and was read as Windows-1252"]
    assert (View(store).read(entry.path), store.get("Hours").body) == (data, "The café.")
    store.seen("Hours")
    assert "was read as Windows-1252 and is now UTF-8" in store.take_notes()[0]


def test_utf_16_is_converted_and_the_original_kept(store):
    data = "# Hours\n\nThe café\n".encode("utf-16")
    write_files(store.path, {"memory/hours.md": data})
    save(store)
    [copy] = store.local.folder.glob("set-aside/*/memory/hours.md")
    assert (copy.read_bytes(), "read as UTF-16" in store.take_notes()[0]) == (data, True)


def test_an_import_names_the_encoding_and_refuses_a_stray_byte(run, store, home):
    files = {"a.md": "# A\n\ncafé\n".encode("cp1252"), "b.md": "café ".encode() + b"\x92"}
    write_files(home / "notes", files)
    result = run("import", home / "notes")
    assert "not UTF-8, and read as Windows-1252: a.md" in result.err
    assert "it is UTF-8 but for the byte 0x92" in result.out + result.err


@pytest.mark.parametrize(
    "text",
    [
        "```markdown\n---\nkind: rule\n---\nLint.\n```\n",
        "---\n```yaml\nkind: rule\n```\n---\nLint.\n",
    ],
)
def test_a_header_that_was_pasted_with_its_code_fence_is_named(run, store, home, text):
    write_files(store.path, {"memory/lint.md": text, "memory/code.md": "```yaml\nkey: 1\n```\n"})
    save(store)
    assert store.take_notes() == [f"memory/lint.md: {FENCED_HEADER}"]
    write_files(home / "notes", {"a.md": text})
    result = run("import", home / "notes")
    assert FENCED_HEADER in result.out + result.err


@pytest.mark.parametrize("end", ["", "\n\n", "  \n"])
def test_a_patch_may_be_followed_by_blank_lines(run, store, home, end):
    patch = "--- /dev/null\n+++ b/memory/tea.md\n@@ -0,0 +1,1 @@\n+# Tea\n"
    write_files(home, {"tea.diff": patch + end})
    run.ok("propose", "Tea", "--patch", home / "tea.diff")
    assert "+# Tea" in git(store.path, "log", "--all", "--patch", "--", "memory").split("\n")
