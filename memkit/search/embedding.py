"""A sentence-embedding model on ONNX Runtime. Importing this needs the `semantic` extra."""

import os
from functools import lru_cache
from pathlib import Path

# ONNX Runtime reports to its makers unless it is told otherwise before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from contextlib import suppress

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memkit.model.errors import StateError
from memkit.model.text import one_line

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENS = 256
_SECONDS = 5
# The default model is pinned, so that nobody can change what it does on a user's machine.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


class Model:
    """`identity` changes whenever the vectors would."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        about = weights.stat()
        self.identity = f"{weights.resolve()} {about.st_size} {about.st_mtime_ns}"
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        self.dimensions = len(self.embed(""))

    def embed(self, text: str) -> NDArray[np.float32]:
        """A unit vector. Texts go in singly: in a batch, int8 lets one change another's vector."""
        ids = list(self._tokenizer.encode(text, padding=None, truncation=None).ids)
        tokens = np.array([ids[:-1][: _TOKENS - 1] + ids[-1:]], dtype=np.int64)
        given = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        vector = states[0].mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


@lru_cache(maxsize=2)
def load_model(name: str) -> Model:
    """The model in a folder, or the one that was downloaded by that name. It uses no network."""
    try:
        folder = _folder(name)
        return Model(*(_in_folder(folder) if folder else _downloaded(name)))
    except Exception as error:  # The three libraries have no narrower base in common.
        raise StateError(
            f"the model {one_line(name)} cannot be loaded: {one_line(str(error), 200)}",
            hint="download it with: memkit config search.semantic true; "
            "or name a folder with: memkit config search.model FOLDER",
        ) from error


def download_model(name: str) -> None:
    """Fetch a model from Hugging Face, unless it is at hand."""
    with suppress(FileNotFoundError, ValueError):
        if _folder(name) or _downloaded(name):
            return
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    revision = _REVISIONS.get(name)
    try:
        # One quick try first: offline, a download retries for half a minute.
        get_hf_file_metadata(hf_hub_url(name, _TOKENIZER, revision=revision), timeout=_SECONDS)
        hf_hub_download(name, _TOKENIZER, revision=revision)
        try:
            hf_hub_download(name, _WEIGHTS[0], revision=revision)
        except EntryNotFoundError:
            hf_hub_download(name, _WEIGHTS[2], revision=revision)
    except Exception as error:
        raise StateError(
            f"the model {one_line(name)} cannot be downloaded: {one_line(str(error), 200)}",
            hint="check the network, or name a folder with: memkit config search.model FOLDER",
        ) from error


def _folder(name: str) -> Path | None:
    folder = Path(os.path.expanduser(name))
    is_path = name.startswith((".", "~")) or folder.is_absolute() or folder.is_dir()
    return folder if is_path else None


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    if not weights or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(
            f"its folder needs {_TOKENIZER} and {_WEIGHTS[0]} or {_WEIGHTS[-1]}"
        )
    return folder / _TOKENIZER, weights[0]


def _downloaded(name: str) -> tuple[Path, Path]:
    from huggingface_hub import try_to_load_from_cache

    def find(*files: str) -> Path:
        for file in files:
            cached = try_to_load_from_cache(name, file, revision=_REVISIONS.get(name))
            if isinstance(cached, str):
                return Path(cached)
        raise FileNotFoundError("it has not been downloaded")

    return find(_TOKENIZER), find(*_WEIGHTS[::2])
