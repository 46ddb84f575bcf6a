"""Where the work runs. PyTorch is imported only when it is needed, or could find a GPU."""

import ctypes
import os
import sys
from functools import cache
from importlib.util import find_spec
from typing import Literal, get_args

from sentsift.errors import InputError

Device = Literal["auto", "cpu", "cuda"]

DEVICE_HELP = "Where to run. auto puts models on a GPU if there is one; cuda also searches there."
MEMORY_HELP = "What this process is to stay within, such as 2GB. Shards that do not fit stream from disk."
SCHEDULER_HELP = "The address of a Dask scheduler, whose workers then hold and search the shards."
INSTALL = 'In the project\'s folder, run pip install ".[train]"'


def has_pytorch(*others: str) -> bool:
    """Whether PyTorch, transformers and the modules named in `others` are installed. None is imported."""
    return all(find_spec(module) for module in ("torch", "transformers", *others))


def avoid_openmp_clash() -> None:
    """On macOS, let FAISS and PyTorch share a process. Call it before either is imported.

    Each brings its own OpenMP runtime there. The second to start aborts the process unless it is told not to, and
    then either may crash in a thread that it starts. So neither may start any. sentsift's own threads still run.
    """
    if sys.platform == "darwin" and find_spec("torch"):
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def need_pytorch(purpose: str, alternative: str | None = None, *others: str) -> None:
    """Raise an `InputError` that says how to install the train extra, unless it is installed.

    Args:
        purpose: What needs it, as the subject of a sentence: "Training an encoder".
        alternative: What the user could do instead: "use a token table".
        *others: Further modules that are needed.
    """
    if has_pytorch(*others):
        return
    packages = [module.replace("_", "-") for module in others] or ["transformers"]
    message = f"{purpose} needs {' and '.join(['PyTorch', *packages])}. {INSTALL}."
    if alternative:
        message += f" Or {alternative}."
    raise InputError(message)


def model_device(device: Device) -> Literal["cpu", "cuda"]:
    """Where a model is to run. Without a usable GPU, auto means the CPU and cuda is an error."""
    if device not in get_args(Device):
        raise InputError(f"The device {device!r} is not known. Choose auto, cpu or cuda.")
    if device == "cpu":
        return "cpu"
    if device == "auto" and not (_has_driver() and has_pytorch()):
        return "cpu"
    need_pytorch("--device cuda", "pass --device cpu")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if device == "auto":
        return "cpu"
    cause = "it finds no GPU" if torch.version.cuda else "it was built without CUDA"
    raise InputError(f"PyTorch {torch.__version__} cannot use --device cuda: {cause}. Pass --device cpu.")


def search_devices(device: Device) -> tuple[str, ...]:
    """The GPUs to spread a bank over. Starting CUDA takes longer than most searches, so auto takes none."""
    if device == "auto" or model_device(device) == "cpu":
        return ()
    import torch

    return tuple(f"cuda:{number}" for number in range(torch.cuda.device_count()))


@cache
def _has_driver() -> bool:
    """Whether NVIDIA's driver is installed, which is far quicker to learn than importing PyTorch."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
