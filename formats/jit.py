"""Numba set-up and bit casts for every compiled loop. Importing Numba is slow: import this late."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import codegen, types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# LLVM keeps to 256-bit vectors on Intel's AVX-512 processors unless told otherwise.
if numba.config.CPU_FEATURES is None and "+avx512f" in (_features := codegen.get_host_cpu_features()):
    numba.config.CPU_FEATURES = _features + ",-prefer-256-bit"


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk, with IEEE arithmetic: no fast-math, and 1/0 is infinity.

    Numba watches only the kernel's own file, so keep the `inline` helpers that it calls in that file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A helper for kernels, which LLVM always inlines so that their loops vectorise."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


def _bit_cast(source: Any, destination: Any) -> Any:
    def typer(typing_context: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(destination))

        return destination(source), emit

    return intrinsic(typer)


def _fused(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return a(a, a, a), emit


# Numba widens every intermediate integer to 64 bits. Narrowing it at once lets LLVM use 32-bit lanes.
i32: Callable[[Any], Any] = np.int32
i64: Callable[[Any], Any] = np.int64
double_bits: Callable[[float], int] = _bit_cast(types.float64, types.int64)
bits_double: Callable[[int], float] = _bit_cast(types.int64, types.float64)
single_bits: Callable[[Any], Any] = _bit_cast(types.float32, types.int32)
bits_single: Callable[[Any], Any] = _bit_cast(types.int32, types.float32)
fma: Callable[[Any, Any, Any], Any] = intrinsic(_fused)
"""a * b + c with one rounding, in the type of a."""
