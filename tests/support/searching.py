"""An index filled without git, and its answers as titles."""

from memkit.git.objects import blob_id
from memkit.index import tables
from memkit.index.catalog import Filter
from memkit.index.database import Index
from memkit.index.update import apply
from memkit.model.entry_text import render_entry
from memkit.search.query import search


class Shelf:
    def __init__(self, folder):
        self.index = Index(folder)
        self.notes = []
        self._added = 0
        self.index.change(self._create)

    def add(self, title, body="", *, path=None, **fields):
        """Index an entry, in place of any at its path, and return the path."""
        self._added += 1
        fields = {"id": f"e{self._added:09}", "kind": "note", "project": "shop", **fields}
        path = path or f"memory/{fields['project']}/note/{fields['id']}.md"
        data = render_entry({"title": title, **fields}, body).encode()
        self._apply(path, blob_id(data, "0" * 40), data)
        return path

    def remove(self, path):
        self._apply(path, None, None)

    def hits(self, text, where=None, **options):
        found = search([(self.index, where or Filter())], text, note=self._note, **options)
        return [hit for _, hit in found]

    def _note(self, code, text, advice=None):
        self.notes.append(text)

    def find(self, text, where=None, **options):
        return [hit.entry.title for hit in self.hits(text, where, **options)]

    def _apply(self, *update):
        self.index.change(lambda: apply(self.index, "commit", [update]))

    def _create(self):
        tables.create(self.index.db)
        tables.create_lookups(self.index.db)
