"""A sentence-embedding model on ONNX Runtime. Importing this needs the `semantic` extra."""

import os
from functools import lru_cache

# ONNX Runtime reports to its makers unless it is told otherwise before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memkit.environment import Environment
from memkit.model.errors import StateError
from memkit.model.text import one_line
from memkit.search.model_files import REVISIONS, TOKENIZER, WEIGHTS, ModelFiles, hub_cache

_TOKENS = 256
_SECONDS = 5

Vector = NDArray[np.float32]


class Model:
    """`identity` changes whenever the vectors would. With 0 `threads` it takes every core."""

    def __init__(self, files: ModelFiles, threads: int = 0) -> None:
        tokenizer, weights = files
        about = weights.stat()
        self.identity = f"{weights.resolve()} {about.st_size} {about.st_mtime_ns}"
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        self.dimensions = len(self.embed(""))

    def embed(self, text: str) -> Vector:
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
def load_model(files: ModelFiles) -> Model:
    try:
        return Model(files)
    except Exception as error:  # The three libraries have no narrower base in common.
        raise StateError(
            f"the model in {one_line(str(files.tokenizer.parent))} cannot be loaded: "
            + one_line(str(error), 200),
            hint="get it again, or name a folder with: memkit config search.model FOLDER",
        ) from error


def download_model(name: str, environment: Environment) -> None:
    """Fetch a model from Hugging Face."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    revision, cache = REVISIONS.get(name), hub_cache(environment)
    try:
        # One quick try first: offline, a download retries for half a minute.
        get_hf_file_metadata(hf_hub_url(name, TOKENIZER, revision=revision), timeout=_SECONDS)
        hf_hub_download(name, TOKENIZER, revision=revision, cache_dir=cache)
        try:
            hf_hub_download(name, WEIGHTS[0], revision=revision, cache_dir=cache)
        except EntryNotFoundError:
            hf_hub_download(name, WEIGHTS[2], revision=revision, cache_dir=cache)
    except Exception as error:
        raise StateError(
            f"the model {one_line(name)} cannot be downloaded: {one_line(str(error), 200)}",
            hint="check the network, or name a folder with: memkit config search.model FOLDER",
        ) from error
