"""Arrays from published weight files. Two of the formats are pickles, which are read without running code."""

import pickle
import struct
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from paddle_ner.errors import UserError

_CORRUPTION_ERRORS = (
    SafetensorError,
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    struct.error,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
)
_NUMPY_NAMES = {"_reconstruct", "ndarray", "dtype", "scalar"}
_TORCH_TYPES = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "LongStorage": np.int64,
}


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """Read a safetensors, Paddle or PyTorch weight file, according to its suffix."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        with path.open("rb") as stream:
            if path.suffix == ".pdparams":
                return {
                    name: value
                    for name, value in _Unpickler(stream).load().items()
                    if isinstance(value, np.ndarray)
                }
            return _read_torch(stream)
    except _CORRUPTION_ERRORS as error:
        raise UserError(f"{path} is corrupt or is not a weight file ({error}). Download it again.") from None


class _TensorView(NamedTuple):
    """A PyTorch tensor, whose storage comes later in the file."""

    storage: tuple[Any, ...]  # "storage", type, key, ...
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, encoding="latin1")

    def find_class(self, module: str, name: str) -> Any:
        if module in ("numpy", "numpy.core.multiarray", "numpy._core.multiarray") and name in _NUMPY_NAMES:
            return super().find_class(module.replace("._core", ".core"), name)
        if module == "torch" and name in _TORCH_TYPES:
            return np.dtype(_TORCH_TYPES[name])
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "_codecs", "encode":  # how protocol 2 writes bytes
                return lambda text, _: text.encode("latin1")
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *arguments: _TensorView(*arguments[:4])
        raise pickle.UnpicklingError(f"it would run {module}.{name}")

    def persistent_load(self, pid: Any) -> Any:
        return pid


def _read_torch(stream: IO[bytes]) -> dict[str, np.ndarray]:
    is_zip = stream.read(2) == b"PK"
    stream.seek(0)
    if is_zip:
        archive = zipfile.ZipFile(stream)
        root = archive.namelist()[0].partition("/")[0]
        views = _Unpickler(archive.open(f"{root}/data.pkl")).load()
        data = {view.storage[2]: archive.read(f"{root}/data/{view.storage[2]}") for view in views.values()}
    else:  # before PyTorch 1.6: three header pickles, the tensors, the storages' keys, then each storage
        *_, views, keys = (_Unpickler(stream).load() for _ in range(5))
        sizes = {view.storage[2]: view.storage[1].itemsize for view in views.values()}
        data = {key: stream.read(struct.unpack("<q", stream.read(8))[0] * sizes[key]) for key in keys}
    return {
        name: np.ndarray(
            shape, dtype, data[key], offset * dtype.itemsize, [stride * dtype.itemsize for stride in strides]
        )
        for name, ((_, dtype, key, *_), offset, shape, strides) in views.items()
    }
