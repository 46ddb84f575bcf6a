"""A state_dict in the format of PyTorch before 1.6, which is what VAMPIRE's AllenNLP wrote.

PyTorch 2.16 will read that only by running whatever code it names. Here a pickle can name nothing but tensors.
The file is five pickles, of which the fourth is the state_dict and the fifth lists its storages. Each storage follows,
as a count and that many numbers.
"""

import io
import pickle
from collections import OrderedDict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentsift.encoders.folders import Tensors

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_STORAGE_TYPES = {
    "HalfStorage": "<f2",
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "IntStorage": "<i4",
    "LongStorage": "<i8",
}


def read_old_weights(content: bytes) -> Tensors:
    """The tensors in float32. A file that is damaged or holds anything else raises whatever the unpickler meets."""
    file = io.BytesIO(content)
    storages: Tensors = {}
    magic_number, _version, _system, state, keys = (_Unpickler(file, storages).load() for _ in range(5))
    if magic_number != _MAGIC_NUMBER or set(keys) != set(storages):
        raise ValueError("it is no file of PyTorch's")
    for key in keys:
        storage = storages[key]
        count = int.from_bytes(file.read(8), "little")
        if count != storage.size or file.readinto(storage.data.cast("B")) != storage.nbytes:
            raise ValueError("it is cut short")
    return {name: tensor.astype(np.float32) for name, tensor in state.items()}


class _Unpickler(pickle.Unpickler):
    """Makes each tensor a view of a storage, which it leaves in `storages` to be filled."""

    def __init__(self, file: io.BytesIO, storages: Tensors) -> None:
        super().__init__(file)
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return self._view
        if module == "torch" and name in _STORAGE_TYPES:
            return _STORAGE_TYPES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a tensor")

    def persistent_load(self, description: Any) -> NDArray[Any]:
        _kind, number_type, key, _device, count, *_ = description
        if number_type not in _STORAGE_TYPES.values():
            raise pickle.UnpicklingError("a storage is of no known type")
        return self._storages.setdefault(key, np.zeros(count, number_type))

    def _view(self, storage: NDArray[Any], offset: int, shape: Any, strides: Any, *_: Any) -> NDArray[Any]:
        """PyTorch counts the offset and the strides in numbers. NumPy refuses a view that leaves its storage."""
        byte_strides = [stride * storage.itemsize for stride in strides]
        view: NDArray[Any] = np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, byte_strides)
        if view.size > storage.size:
            raise pickle.UnpicklingError("a tensor is larger than its storage")
        return view
