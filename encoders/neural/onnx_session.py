"""Opening an ONNX model for the CPU."""

from pathlib import Path
from typing import Any


def cpu_session(model: Path | bytes) -> Any:
    """A session that runs each call on one thread, since a batch on each core beats all cores on a batch."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
