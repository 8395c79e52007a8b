"""Finding the rules whose checks are in force."""

import sqlite3

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.patterns import is_enforced


def rules_with_checks(db: sqlite3.Connection, where: Filter) -> list[Entry]:
    """The approved rules that have a check. It fits `Combined.gather`."""
    condition, parameters = where.sql()
    query = f"""SELECT DISTINCT e.rowid FROM labels l CROSS JOIN entries e ON e.rowid = l.entry
        WHERE l.name = 'check' AND {condition}"""
    rows = [rowid for (rowid,) in db.execute(query, parameters)]
    return list(filter(is_enforced, catalog.load(db, rows).values()))
