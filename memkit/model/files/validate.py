"""Whether a file is fit to stand in a store."""

from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry
from memkit.model.errors import BadFile
from memkit.model.files.project import parse_project
from memkit.model.layout import ENTRY_AREAS, area_of, size_limit, unportable
from memkit.model.text import is_blank


def validate_file(path: str, data: bytes, *earlier: bytes | None) -> Entry | None:
    """Raise `BadFile` unless the file is what its path says. An entry is returned, read.

    A setting that an `earlier` version had may stay, even if unknown: a newer memkit may know it.
    """
    if cause := unportable(path):
        raise BadFile(cause, path=path)
    if is_blank(data) and any(old and not is_blank(old) for old in earlier):
        raise BadFile("it has been emptied; to be rid of it, remove the file", path=path)
    area = area_of(path)
    if area in ENTRY_AREAS:
        return parse_entry(path, data)
    if len(data) > size_limit(path):
        raise BadFile(f"larger than {size_limit(path) >> 20} MiB", path=path)
    if area == "settings":
        from memkit.model.files.settings_text import parse_settings

        known = {problem for old in earlier if old for problem in parse_settings(old).problems}
        if problems := [p for p in parse_settings(data).problems if p not in known]:
            error = BadFile("; ".join(problems))
            error.hint = f"mend {path}; to see every key: memkit config"
            raise error
    elif area == "projects":
        parse_project(path, data)
    elif area == "costs":
        from memkit.model.files.ledger import parse_ledger

        parse_ledger(path, data)
    return None
