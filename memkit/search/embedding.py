"""A sentence-embedding model on ONNX Runtime. Importing this needs the `semantic` extra."""

import os
from functools import lru_cache
from pathlib import Path

# ONNX Runtime reports to its makers unless it is told otherwise before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memkit.model.errors import StateError
from memkit.model.text import one_line

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENS = 256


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
    """The model in a folder, or the one with that name on Hugging Face."""
    folder = Path(os.path.expanduser(name))
    try:
        is_path = name.startswith((".", "~")) or folder.is_absolute() or folder.is_dir()
        model = Model(*(_in_folder(folder) if is_path else _from_hub(name)))
        model.embed("")
    except Exception as error:  # The three libraries have no narrower base in common.
        raise StateError(
            f"the model {one_line(name)} cannot be loaded: {one_line(str(error), 200)}",
            hint="check the network, or name a folder with: memkit config search.model FOLDER",
        ) from error
    return model


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    if not weights or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(
            f"its folder needs {_TOKENIZER} and {_WEIGHTS[0]} or {_WEIGHTS[-1]}"
        )
    return folder / _TOKENIZER, weights[0]


def _from_hub(name: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    def fetch(*files: str) -> Path:
        # Once it has been downloaded, the network is left alone.
        for file in files:
            if isinstance(cached := try_to_load_from_cache(name, file), str):
                return Path(cached)
        try:
            return Path(hf_hub_download(name, files[0]))
        except EntryNotFoundError:
            if len(files) == 1:
                raise
            return fetch(*files[1:])

    return fetch(_TOKENIZER), fetch(*_WEIGHTS[::2])
