"""Reading and changing settings."""

import os
from typing import Any, Unpack

from memkit.model.change import WriteOptions, Written
from memkit.model.errors import InvalidInput
from memkit.model.fields import read_list
from memkit.model.files.settings import SETTING_SPECS
from memkit.model.files.settings_text import split_key, with_setting
from memkit.model.layout import SETTINGS_PATH
from memkit.model.text import decode
from memkit.queries.kinds import memory_kind
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.pipeline import transaction


def get_settings(store: StoreHandle) -> dict[str, Any]:
    """Every setting by its dotted key, with defaults filled in."""
    settings = View(store).settings
    for problem in settings.problems:
        store.note("skipped", problem)
    return {key: settings.get(key) for key in SETTING_SPECS}


def get_setting(store: StoreHandle, key: str) -> Any:
    known, below = split_key(key)
    value = get_settings(store)[known]
    for name in below:
        value = (value or {}).get(name)
    return value


def set_setting(
    store: StoreHandle, key: str, value: Any, **options: Unpack[WriteOptions]
) -> Written:
    """Set a key in `memkit.yaml`; None returns it to its default.

    An approver's key may be given as the path of its `.pub` file.
    """
    if split_key(key)[0] == "format":
        raise InvalidInput("the format is not a choice", hint="a newer memkit migrates the store")
    if split_key(key)[0] == "policy.approvers" and str(value).endswith(".pub"):
        value = decode((store.folder / os.path.expanduser(value)).read_bytes()[:16384])
    with transaction(
        store, "config", f"{'Unset' if value is None else 'Set'} {key}", **options
    ) as tx:
        if split_key(key)[0] in ("policy.gated", "prune.kinds") and value is not None:
            value = [memory_kind(tx.view, kind) for kind in read_list(value)]
        tx.put(SETTINGS_PATH, with_setting(tx.read(SETTINGS_PATH) or b"", key, value))
        if value is not None and len(str(value)) <= 30:
            tx.subject += f" to {value}"
    return tx.result
