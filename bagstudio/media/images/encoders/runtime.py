"""Encoders that are networks, run in onnxruntime."""

import logging
import os
import threading
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import WriteError
from bagstudio.core.files import cache_folder, replacing
from bagstudio.core.progress import report
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.encoders.weights import Download
from bagstudio.media.images.io.files import sha256

# Only providers that compute on this computer: a build may also list remote ones.
ACCELERATORS = tuple(
    f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "ROCM", "Dml", "OpenVINO")
)
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def accelerators() -> list[str]:
    import onnxruntime

    return [name for name in ACCELERATORS if name in onnxruntime.get_available_providers()]


class Session:
    """A graph that is open in onnxruntime. Any thread may run it."""

    def __init__(self, path: Path, *, accelerate: bool = True) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = int(os.environ.get("BAGSTUDIO_ENCODER_THREADS") or 0)
        # Spinning threads would take the processor from the window and from training.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Windows come in many sizes, and a memory plan would be kept for each.
        options.enable_mem_pattern = False
        providers = [*(accelerators() if accelerate else ()), "CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(str(path), options, providers=providers)
        self.inputs: list[Any] = self._session.get_inputs()
        # DirectML allows only one thread at a time to run a session.
        self._turn = threading.Lock() if "DmlExecutionProvider" in providers else nullcontext()

    def run(self, inputs: Mapping[str, Array]) -> Any:
        """The graph's first output."""
        with self._turn:
            return self._session.run(None, inputs)[0]


def network_input(picture: Array) -> Array:
    """(1, 3, height, width), standardised as networks trained on ImageNet expect."""
    planes = np.ascontiguousarray(picture.transpose(2, 0, 1))
    return np.asarray((planes - IMAGENET_MEAN) / IMAGENET_SPREAD)[None]


class Pretrained(Encoder):
    """A network whose graph is built from published weights once, and then cached."""

    download: Download
    #: How many of the first matrices int8 leaves alone.
    float_matrices = 0

    def __init__(self, weights: str | None = None, precision: str = "float32") -> None:
        self.name = self.download.name
        self.identity = f"{self.name}-{self.download.sha256[:16]}-{precision}-2"
        self._weights, self._precision = weights, precision
        self._session: Any = None
        self._lock = threading.Lock()

    @abstractmethod
    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        """Write the float graph, whose input is named ``pixels``."""

    def graphs(self) -> list[Path]:
        """The cached graphs. Each has its own hash in its name, so that damage shows."""
        return sorted((cache_folder() / "encoders").glob(f"{self.identity}.*.onnx"))

    def prepare(self) -> None:
        with self._lock:
            if self._session is None:
                sound = (path for path in self.graphs() if path == self._hashed_name(path))
                path = next(sound, None) or self._make_graph()
                self._session = Session(path, accelerate=self._precision != "int8")

    def run(self, picture: Array) -> Array:
        self.prepare()
        return np.asarray(self._session.run({"pixels": network_input(picture)})[0])

    def _hashed_name(self, graph: Path) -> Path:
        return graph.with_name(f"{self.identity}.{sha256(graph)[:16]}.onnx")

    def _make_graph(self) -> Path:
        from safetensors.numpy import load_file

        from bagstudio.media.images.encoders.onnx_graph import quantise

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
