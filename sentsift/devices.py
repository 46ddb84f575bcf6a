"""Where the work runs. PyTorch is imported only when it is needed, or could find a GPU."""

import ctypes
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


def need_pytorch(purpose: str, alternative: str | None = None, *others: str) -> None:
    if not has_pytorch(*others):
        needed = " and ".join(["PyTorch", *(others or ["transformers"])]).replace("_", "-")
        raise InputError(f"{purpose} needs {needed}. {INSTALL}." + f" Or {alternative}." * bool(alternative))


def model_device(device: Device) -> Literal["cpu", "cuda"]:
    if device not in get_args(Device):
        raise InputError(f"The device {device!r} is not known. Choose auto, cpu or cuda.")
    if device == "cpu" or (device == "auto" and not (_has_driver() and has_pytorch())):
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


def has_pytorch(*others: str) -> bool:
    return all(map(find_spec, ("torch", "transformers", *others)))


@cache
def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
