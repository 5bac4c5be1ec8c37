"""A pretrained network, whose graph is built from published weights once and then cached."""

import logging
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import WriteError
from bagstudio.core.files import cache_folder, replacing
from bagstudio.core.progress import report
from bagstudio.media.encoding.session import OnnxSession
from bagstudio.media.encoding.weights import Download
from bagstudio.media.files import sha256


class Network(ABC):
    """A pretrained network that runs in onnxruntime.

    Making one is cheap: the weights are fetched by ``prepare``, or at the first input.
    """

    download: Download
    #: How many of the first matrices int8 leaves alone.
    float_matrices = 0
    #: Goes up whenever ``build`` changes, so that graphs and features are made anew.
    version = 2

    def __init__(self, weights: str | None = None, precision: str = "float32") -> None:
        self.name = self.download.name
        self.identity = f"{self.name}-{self.download.sha256[:16]}-{precision}-{self.version}"
        self._weights, self._precision = weights, precision
        self._session: Any = None
        self._lock = threading.Lock()

    @abstractmethod
    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        """Write the float graph."""

    def graphs(self) -> list[Path]:
        """The cached graphs. Each has its own hash in its name, so that damage shows."""
        return sorted((cache_folder() / "encoders").glob(f"{self.identity}.*.onnx"))

    def needed_download(self) -> Download | None:
        """The weights that ``prepare`` would download."""
        return None if self._weights or self.graphs() or self.download.at_hand() else self.download

    def prepare(self) -> None:
        """Fetch the weights and open the graph."""
        with self._lock:
            if self._session is None:
                sound = (path for path in self.graphs() if path == self._hashed_name(path))
                path = next(sound, None) or self._make_graph()
                self._session = OnnxSession(path, accelerate=self._precision != "int8")

    def infer(self, inputs: Mapping[str, Array]) -> Array:
        """The graph's first output. Any thread may ask for it."""
        self.prepare()
        return np.asarray(self._session.run(inputs))

    def _hashed_name(self, graph: Path) -> Path:
        return graph.with_name(f"{self.identity}.{sha256(graph)[:16]}.onnx")

    def _make_graph(self) -> Path:
        from safetensors.numpy import load_file

        from bagstudio.media.encoding.onnx_graph import quantise

        weights = load_file(self.download.fetch(self._weights))
        report(f"Preparing {self.name} (only once)")
        folder = cache_folder() / "encoders"
        draft = folder / f"draft-{os.getpid()}-{self.identity}.onnx"
        with replacing(draft, durable=False) as temporary:
            self.build(weights, temporary)
            if self._precision == "int8":
                # The quantiser advises a preprocessing step that this graph does not need.
                logging.disable(logging.WARNING)
                try:
                    quantise(temporary, self.float_matrices)
                finally:
                    logging.disable(logging.NOTSET)
        graph = self._hashed_name(draft)
        try:
            return draft.replace(graph)
        except PermissionError as error:
            # Windows replaces no open file, and another process may have just made this graph.
            draft.unlink()
            if graph.is_file() and self._hashed_name(graph) == graph:
                return graph
            raise WriteError(
                f"Cannot write {graph}. Close other programs that use it, and try again."
            ) from error
