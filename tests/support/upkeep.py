"""Filling a store quickly."""

from tests.support.room import commit_files


def add_many(store, entries):
    """Add entries, each its fields and perhaps a `body`, in one commit."""
    with store.transaction("add", "Add several") as tx:
        return [
            tx.create({k: v for k, v in fields.items() if k != "body"}, fields.get("body", ""))
            for fields in entries
        ]


def configure(store, text):
    commit_files(store.path, {"memkit.yaml": f"format: 1\n{text}\n"})
