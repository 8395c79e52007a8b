"""Small stores as dictionaries, and the merge between them."""

from memkit.merge.trees import merge_changes
from memkit.model.change import FileChange
from memkit.model.entry_text import parse_entry, render_entry, revise

ID = "t4b7n2qwea"
PATH = f"memory/orchard/lesson/prune-late-{ID}.md"
MARKER = f"forgotten/{ID}"
MAY, JUNE, JULY = (f"2026-0{month}-01T00:00:00Z" for month in (5, 6, 7))


def entry(body="one\ntwo\nthree", **fields):
    known = {"id": ID, "title": "Prune late", "kind": "lesson", "project": "orchard"}
    return render_entry(known | fields, body).encode()


def edited(data, path=PATH, body=None, **fields):
    return revise(parse_entry(path, data), fields, body=body).text.encode()


def changes(old, new):
    pairs = (FileChange(path, old.get(path), new.get(path)) for path in sorted({*old, *new}))
    return [change for change in pairs if change.old != change.new]


def applied(tree, steps):
    tree = dict(tree)
    for path, old, new in steps:
        assert tree.get(path) == old
        tree[path] = new
    return {path: data for path, data in tree.items() if data is not None}


def merge(base, ours, theirs, **options):
    """The merged tree, and the conflicts."""
    merged = merge_changes(changes(base, ours), changes(base, theirs), **options)
    return applied(ours, merged.changes), merged.conflicts


def cleanly(base, ours, theirs, **options):
    """The merged tree, which has no conflict and is the same from either side."""
    tree, conflicts = merge(base, ours, theirs, **options)
    assert conflicts == []
    assert merge(base, theirs, ours, **options) == (tree, [])
    return tree
