"""Whether this machine can search by meaning, found out without loading the libraries for it."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from memkit.environment import Environment
from memkit.model.files.settings import SETTING_SPECS

DEFAULT_MODEL: str = SETTING_SPECS["search.model"].default
DEFAULT_MEGABYTES = 23
# The default model is pinned, so that nobody can change what it does on a user's machine.
REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

_LIBRARIES = ("onnxruntime", "numpy", "tokenizers")


class ModelFiles(NamedTuple):
    tokenizer: Path
    weights: Path


def has_libraries() -> bool:
    return all(map(find_spec, _LIBRARIES))


def find_model(name: str, environment: Environment) -> ModelFiles | None:
    """The model in a folder, or the one that was downloaded by that name."""
    with suppress(OSError, ValueError):
        folder = named_folder(name, environment) or _snapshot(name, environment)
        weights = next((folder / one for one in WEIGHTS if (folder / one).is_file()), None)
        if weights and (folder / TOKENIZER).is_file():
            return ModelFiles(folder / TOKENIZER, weights)
    return None


def named_folder(name: str, environment: Environment) -> Path | None:
    folder = environment.folder / environment.path(name)
    is_path = name.startswith((".", "~")) or Path(name).is_absolute() or folder.is_dir()
    return folder if is_path else None


def hub_cache(environment: Environment) -> Path:
    """Where Hugging Face's client keeps models. Importing that would outlast a hook."""
    for variable in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        if named := environment.get(variable):
            return environment.path(named)
    if named := environment.get("HF_HOME"):
        return environment.path(named) / "hub"
    return environment.folder_in("XDG_CACHE_HOME", ".cache") / "huggingface" / "hub"


def is_offline(environment: Environment) -> bool:
    return environment.get("HF_HUB_OFFLINE").lower() in ("1", "true", "yes", "on")


def _snapshot(name: str, environment: Environment) -> Path:
    folder = hub_cache(environment) / "--".join(["models", *name.split("/")])
    revision = REVISIONS.get(name) or (folder / "refs" / "main").read_text().strip()
    return folder / "snapshots" / revision
