"""What the compiled functions are made with."""

import math
import mmap
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sqlssj.graph.settings import Array

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Machine code that cannot allocate, and so counts no references to the arrays it passes."""
    options = {"nogil": True, "cache": True, "error_model": "numpy", "forceinline": True}
    return cast(F, numba.njit(_nrt=False, **options)(function))


def zero_words(*shape: int) -> Array:
    """An array whose memory goes back to the system with it, where the allocator might keep it."""
    mapped = mmap.mmap(-1, 8 * math.prod(shape), access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        with suppress(OSError):  # a kernel without huge pages
            mapped.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapped, np.int64).reshape(shape)


@intrinsic  # type: ignore[untyped-decorator]
def pointers(_context: Any, fields: Any) -> Any:
    """A named tuple with bare pointers for its arrays, whose indexes need no test for a sign."""
    kinds = [types.CPointer(f.dtype) if isinstance(f, types.Array) else f for f in fields]
    bare = types.BaseTuple.from_types(kinds, fields.instance_class)

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        values = zip(fields, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        return context.make_tuple(builder, bare, [_data(context, builder, *v) for v in values])

    return bare(fields), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Starts to load `array[index]` into the cache. A place out of bounds is harmless."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, array, arguments[0])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), emit


def _data(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    return value


@compiled
def mix(value: Any) -> Any:
    """The finaliser of splitmix64 (Steele et al. 2014)."""
    value = np.uint64(value)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
