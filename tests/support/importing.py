"""Sources to import, and the ways in which people save a file."""

import codecs
import json

from memkit.importers.importing import import_path
from memkit.index.catalog import Filter
from memkit.view import View
from tests.support.room import write_files

SAVED_AS = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "blank lines round it": lambda text: f"\n\n{text}\n\n".encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}


def as_text(content):
    is_json = isinstance(content, dict | list)
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n" if is_json else content


def source(folder, files):
    """Write files under a folder, dicts and lists as JSON, and return the folder."""
    write_files(folder, {name: as_text(content) for name, content in files.items()})
    return folder


def bring(store, folder, files=None, **options):
    return import_path(store, source(folder, files or {}), **options)


def results(report):
    return {outcome.source: outcome.result for outcome in report.outcomes}


def reasons(report):
    return {outcome.source: outcome.reason for outcome in report.outcomes if outcome.reason}


def entries(store):
    return View(store).select(Filter(areas=(), archived=None), order="path")


def by_title(store):
    return {entry.title: entry for entry in entries(store)}
