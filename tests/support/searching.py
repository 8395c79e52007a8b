"""An index filled without git, and its answers as titles."""

from memkit.environment import Environment
from memkit.git.objects import blob_id
from memkit.index import tables
from memkit.index.catalog import Filter
from memkit.index.database import Index
from memkit.index.update import apply
from memkit.model.entry_text import render_entry
from memkit.search.parse import bounded
from memkit.search.query import search
from memkit.search.semantic import required_model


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

    def hits(self, text, where=None, model=None, progress=None, beside=(), **options):
        indexes = [(shelf.index, where or Filter()) for shelf in (*beside, self)]

        def meaning(rows, most):
            from memkit.search.embedding import load_model
            from memkit.search.vectors import nearby_in

            loaded = load_model(required_model(model, Environment.of_process()))
            return [
                nearby_in(index, loaded, own, bounded(text), some, most, progress=progress)
                for (index, own), some in zip(indexes, rows, strict=True)
            ]

        found = search(indexes, text, note=self._note, meaning=model and meaning, **options)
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
