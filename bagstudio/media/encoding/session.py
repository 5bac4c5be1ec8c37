"""A graph that is open in onnxruntime."""

import os
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from bagstudio.core.arrays import Array

PRECISIONS = ("int8", "float32")
# Only providers that compute on this computer: a build may also list remote ones.
ACCELERATORS = tuple(
    f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "ROCM", "Dml", "OpenVINO")
)


def accelerators() -> list[str]:
    """The ``ACCELERATORS`` that the installed onnxruntime has."""
    import onnxruntime

    return [name for name in ACCELERATORS if name in onnxruntime.get_available_providers()]


class OnnxSession:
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


def usual_precision() -> str:
    """Accelerators run float32 well, and int8 in part or not at all."""
    return "float32" if accelerators() else "int8"
