"""oneDNN's matrix product, type conversion and activations, on NumPy matrices.

Paddle ships the library, but its dynamic graph has no bfloat16 product on CPUs, and its older oneDNN
operators copy every input. So this calls oneDNN's stable C API in the copy that Paddle has loaded.
"""

import ctypes
import threading
import weakref
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import ml_dtypes
import numpy as np
import paddle

BFLOAT16, FLOAT32 = np.dtype(ml_dtypes.bfloat16), np.dtype(np.float32)

_LIBRARY = Path(paddle.__file__).parent / "libs" / "libdnnl.so.3"
# From dnnl_types.h.
_TYPES = {BFLOAT16: 2, FLOAT32: 3}
_ACTIVATIONS = {"relu": 0x20, "gelu": 0x31}
_SRC, _DST, _WEIGHTS, _BIAS, _DIFF_SRC, _DIFF_DST = 1, 17, 33, 41, 129, 145
_CPU, _IN_ORDER, _FORWARD_TRAINING = 1, 1, 64

_EXECUTION_LOCK = threading.Lock()  # primitives are cached and shared, and each holds its arguments

_Handle = ctypes.c_void_p
_Dimensions = ctypes.c_int64 * 12
type _Layout = tuple[
    int, tuple[int, ...], tuple[int, ...], np.dtype
]  # argument, shape, strides in bytes, type


def is_available() -> bool:
    """Return whether Paddle ships the library, which it does on Linux x86-64."""
    return _LIBRARY.exists()


def has_bfloat16() -> bool:
    """Return whether the processor multiplies bfloat16 in hardware. Emulating it is slower than float32."""
    return is_available() and bool(paddle.base.core.supports_bfloat16_fast_performance())


def matmul(
    x: np.ndarray, y: np.ndarray, bias: np.ndarray | None = None, dtype: np.dtype = FLOAT32
) -> np.ndarray:
    """Return x @ y + bias, accumulated in float32. Either matrix may be a transposed view."""
    result = np.empty((len(x), y.shape[1]), dtype)
    _run_primitive(
        "matmul", {_SRC: x, _WEIGHTS: y, _DST: result} | ({} if bias is None else {_BIAS: bias[None]})
    )
    return result


def convert_dtype(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if x.dtype == dtype:
        return x
    result = np.empty(x.shape, dtype)
    _run_primitive("convert", {_SRC: x, _DST: result})
    return result


def apply_activation(x: np.ndarray, name: str) -> np.ndarray:
    result = np.empty_like(x)
    _run_primitive(name, {_SRC: x, _DST: result})
    return result


def compute_activation_gradient(x: np.ndarray, name: str, grad: np.ndarray) -> np.ndarray:
    """Return the gradient with respect to the input `x` of the activation `name`, given its output's."""
    result = np.empty_like(x)
    _run_primitive(name, {_SRC: x, _DIFF_DST: grad, _DIFF_SRC: result})
    return result


def _run_primitive(operation: str, arrays: dict[int, np.ndarray]) -> None:
    layouts = tuple((argument, array.shape, array.strides, array.dtype) for argument, array in arrays.items())
    with _EXECUTION_LOCK:
        _get_primitive(operation, layouts).execute([array.ctypes.data for array in arrays.values()])


class _Argument(ctypes.Structure):
    _fields_ = (("argument", ctypes.c_int), ("memory", _Handle))


class _Primitive:
    """One operation, compiled for one set of layouts."""

    def __init__(self, operation: str, layouts: tuple[_Layout, ...]) -> None:
        engine, _ = _get_engine_and_stream()
        descriptors = {layout[0]: self._create_memory_descriptor(*layout[1:]) for layout in layouts}
        self._handle = self._create_owned(
            "primitive", "create", self._create_primitive_descriptor(operation, descriptors, engine)
        )
        self._memories = [
            self._create_owned("memory", "create", descriptor, engine, None)
            for descriptor in descriptors.values()
        ]
        self._arguments = (_Argument * len(layouts))(*map(_Argument, descriptors, self._memories))

    def execute(self, addresses: list[int]) -> None:
        _, stream = _get_engine_and_stream()
        for memory, address in zip(self._memories, addresses, strict=True):
            _call_function("memory_set_data_handle", memory, _Handle(address))
        _call_function("primitive_execute", self._handle, stream, len(addresses), self._arguments)
        _call_function("stream_wait", stream)

    def _create_memory_descriptor(
        self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype
    ) -> _Handle:
        element_strides = _Dimensions(*(stride // dtype.itemsize for stride in strides))
        # NumPy gives an axis of length 1 any stride, and oneDNN's fast kernels require the dense one.
        if 1 in shape:
            element_strides = _Dimensions(shape[1], 1)
        return self._create_owned(
            "memory_desc", "create_with_strides", 2, _Dimensions(*shape), _TYPES[dtype], element_strides
        )

    def _create_primitive_descriptor(
        self, operation: str, descriptors: dict[int, _Handle], engine: _Handle
    ) -> _Handle:
        def create_descriptor(primitive_type: str, *arguments: object) -> _Handle:
            return self._register_finalizer(
                "primitive_desc", _create_handle(f"{primitive_type}_primitive_desc_create", *arguments, None)
            )

        source, target = descriptors[_SRC], descriptors.get(_DST)
        if operation == "convert":
            return create_descriptor("reorder", source, engine, target, engine)
        if operation == "matmul":
            return create_descriptor(
                "matmul", engine, source, descriptors[_WEIGHTS], descriptors.get(_BIAS), target
            )
        algorithm, zero = _ACTIVATIONS[operation], ctypes.c_float(0)
        forward = create_descriptor(
            "eltwise_forward", engine, _FORWARD_TRAINING, algorithm, source, source, zero, zero
        )
        if target:
            return forward
        gradients = descriptors[_DIFF_SRC], descriptors[_DIFF_DST]
        return create_descriptor(
            "eltwise_backward", engine, algorithm, *gradients, source, zero, zero, forward
        )

    def _create_owned(self, object_type: str, constructor: str, *arguments: object) -> _Handle:
        return self._register_finalizer(
            object_type, _create_handle(f"{object_type}_{constructor}", *arguments)
        )

    def _register_finalizer(self, object_type: str, handle: _Handle) -> _Handle:
        weakref.finalize(self, _call_function, f"{object_type}_destroy", handle).atexit = False
        return handle


_get_primitive: Callable[[str, tuple[_Layout, ...]], _Primitive] = lru_cache(maxsize=256)(_Primitive)


@cache
def _load_library() -> ctypes.CDLL:
    return ctypes.CDLL(str(_LIBRARY))


@cache
def _get_engine_and_stream() -> tuple[_Handle, _Handle]:
    engine = _create_handle("engine_create", _CPU, ctypes.c_size_t(0))
    return engine, _create_handle("stream_create", engine, _IN_ORDER)


def _create_handle(function: str, *arguments: object) -> _Handle:
    handle = _Handle()
    _call_function(function, ctypes.byref(handle), *arguments)
    return handle


def _call_function(function: str, *arguments: object) -> None:
    if status := getattr(_load_library(), f"dnnl_{function}")(*arguments):
        raise RuntimeError(f"oneDNN's {function} failed with status {status}.")
