"""What an edit form was opened on.

The back button fetches a form anew and puts the typed text back into it, under whatever version
is now the latest. So the version that the text was typed over is kept in the address.
"""

import re
from typing import Any

from starlette.responses import RedirectResponse, Response

from memkit.git.objects import read_blobs
from memkit.model import limits
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.web.visit import Visit

_NO_VERSION = "0"


def stamped_page(
    visit: Visit, template: str, version: str, base: str = "", **values: Any
) -> Response:
    """A form that says which `version` it edits. `base` is the blob of an entry's file."""
    if not visit.form:
        if not visit.query.get("version"):
            return RedirectResponse(visit.link(visit.path, version=version, base=base), 303)
        base = visit.query.get("base", "")
        # An address must not be able to name a version that the page does not show.
        version = version if visit.query["version"] == version else _NO_VERSION
    return visit.page(template, version=version, base=base, **values)


def as_opened(visit: Visit, entry: Entry) -> Entry:
    """The entry as it was when the form that has been sent was opened."""
    base = visit.typed("base")
    if base == entry.version or not re.fullmatch(r"[0-9a-f]{40,64}", base):
        return entry
    (content,) = read_blobs(visit.store.git, [(base, limits.ENTRY_BYTES)])
    return try_entry(entry.path, content) or entry
