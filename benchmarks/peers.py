"""The same operations in other tools, on the same notes, with keyword search only.

None of them commits. Their indexes take long to build, so they are left out of large stores.
"""

from benchmarks.rows import Row
from benchmarks.sites import Site
from benchmarks.timing import timed

_QMD = {"for_store": lambda shape: shape.entries <= 10_000}
_BASIC = {"for_store": lambda shape: shape.entries <= 1000}
_BASIC_INDEX = "basic-memory reindex --search --full"
_BASIC_ADD = "basic-memory tool write-note --folder new --title {new.title} --content {new.body}"


def _empty_qmd(site: Site) -> None:
    site.write_notes("qmd")
    for pattern in (".cache/qmd/*", ".config/qmd/*"):
        for file in site.home.glob(pattern):
            file.unlink()


def _filled_qmd(site: Site) -> None:
    if site.write_notes("qmd"):
        timed(["qmd", "collection", "add", str(site.home / "qmd")])


def _file_for_qmd(site: Site) -> None:
    _filled_qmd(site)
    new = site.new_note()
    (site.home / "qmd" / f"{new.id}.md").write_text(new.as_markdown())


def _notes_for_basic(site: Site) -> None:
    site.write_notes("basic-memory")


def _filled_basic(site: Site) -> None:
    if site.write_notes("basic-memory"):
        timed(_BASIC_INDEX.split())


PEER_ROWS = [
    Row("rg", "rg --ignore-case --files-with-matches {old.query} {site.store}", "{old.id}"),
    Row("qmd-rebuild", "qmd collection add {site.home}/qmd", "new", before=_empty_qmd, **_QMD),
    Row("qmd-search", "qmd search {old.query}", "qmd://", before=_filled_qmd, **_QMD),
    Row("qmd-add", "qmd update", "1 new", before=_file_for_qmd, **_QMD),
    Row("basic-rebuild", _BASIC_INDEX, "complete", before=_notes_for_basic, **_BASIC),
    Row(
        "basic-search",
        "basic-memory tool search-notes {old.query}",
        "permalink",
        before=_filled_basic,
        **_BASIC,
    ),
    Row("basic-add", _BASIC_ADD, "permalink", before=_filled_basic, **_BASIC),
    Row(
        "basic-mcp-search",
        "basic-memory mcp",
        "permalink",
        tool="search_notes",
        given={"query": "{old.query}"},
        before=_filled_basic,
        **_BASIC,
    ),
    Row(
        "basic-mcp-add",
        "basic-memory mcp",
        "permalink",
        tool="write_note",
        given={"title": "{new.title}", "content": "{new.body}", "directory": "new"},
        before=_filled_basic,
        **_BASIC,
    ),
]
