"""Finding the rules whose checks are in force."""

import sqlite3

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.triggers import with_checks
from memkit.model.entry import Entry
from memkit.model.patterns import is_enforced


def rules_with_checks(db: sqlite3.Connection, where: Filter) -> list[Entry]:
    """The approved rules that have a check. It fits `Combined.gather`."""
    return list(filter(is_enforced, catalog.load(db, with_checks(db, where.sql())).values()))
