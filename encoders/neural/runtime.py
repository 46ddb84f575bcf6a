"""How PyTorch is run: the size of batches, precision, attention kernels, seeds, steps, and running out of memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode

from sentsift.errors import InputError

BATCH_TOKENS = {"cpu": 1024, "cuda": 1 << 16}
"""How many tokens go through a model at once when it is not being trained, by the type of device."""


def integers_on(device: torch.device, array: NDArray[Any]) -> torch.Tensor:
    """An array as a tensor of int64, which is what PyTorch indexes with."""
    return torch.from_numpy(array.astype(np.int64)).to(device)


def take_step(loss: torch.Tensor, optimisers: Sequence[torch.optim.Optimizer]) -> None:
    """Change the weights by one step against the loss, unless training has diverged."""
    if not loss.isfinite():
        raise InputError("Training diverged. Pass a lower --learning-rate.")
    torch.autograd.backward(loss)
    for optimiser in optimisers:
        optimiser.step()
        optimiser.zero_grad()


def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in bfloat16. Unlike float16, that cannot overflow, whatever the model."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def in_bfloat16(device: str) -> Iterator[None]:
    """Compute in bfloat16 on weights in float32, if the hardware has it."""
    if not has_bfloat16(device):
        yield
        return
    with torch.autocast(device, torch.bfloat16), _AttentionInFloat32() if device == "cpu" else nullcontext():
        yield


class _AttentionInFloat32(TorchFunctionMode):
    """For a sentence, a CPU takes four times as long over attention's gradient in bfloat16 as in float32."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is not torch.nn.functional.scaled_dot_product_attention or not torch.is_grad_enabled():
            return func(*args, **kwargs)
        with torch.autocast("cpu", enabled=False):
            return func(*map(_widened, args), **{name: _widened(value) for name, value in kwargs.items()})


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.is_floating_point() else value


def steady_attention() -> AbstractContextManager[None]:
    """Allow any attention kernel but cuDNN's, which plans anew for each shape. Every batch here has its own shape."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed PyTorch inside the block. Afterwards, the caller's random numbers go on as they would have."""
    gpus = range(torch.cuda.device_count()) if device == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.manual_seed(seed)
        yield


@contextmanager
def explaining_out_of_memory(options: str = "--batch-size or --max-tokens") -> Iterator[None]:
    """If the GPU runs out of memory inside the block, raise an error that names the `options` to lower."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(f"The GPU ran out of memory. Free some, lower {options}, or pass --device cpu.") from None
