"""Finding the record that a link names."""

import posixpath
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from memkit.importers.records import Record

# A header has a size limit, and an index note may link to thousands. The body keeps them all.
_MOST = 200


class Links:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    def keys(self, record: Record, targets: Iterable[str]) -> list[str]:
        """The keys of the records that targets name. One that names none, or two, is left."""
        found = (self._find(record, target.strip()) for target in targets)
        return [key for key in dict.fromkeys(found) if key and key != record.key][:_MOST]

    def _find(self, record: Record, target: str) -> str | None:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(record.key), target))
        paths, names = self._tables
        return paths.get(_plain(beside)) or paths.get(_plain(target)) or names.get(_plain(target))

    @cached_property
    def _tables(self) -> tuple[dict[str, str], dict[str, str | None]]:
        paths = {_plain(record.key): record.key for record in self._records}
        names: dict[str, str | None] = {}
        for record in self._records:
            aliases = record.fields.get("aliases")
            others = [record.fields.get("permalink"), *(aliases if type(aliases) is list else ())]
            for name in filter(
                None, (posixpath.basename(record.key), record.fields["title"], *others)
            ):
                plain = _plain(str(name))
                names[plain] = record.key if names.get(plain, record.key) == record.key else None
        return paths, names


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().removesuffix(".md").lstrip("/")
