"""Numba set-up and bit casts for every compiled loop. Importing Numba is slow: import this late."""

import zlib
from collections.abc import Callable
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, codegen, types
from numba.core.runtime import rtsys
from numba.extending import intrinsic, is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# LLVM keeps to 256-bit vectors on Intel's AVX-512 processors unless told otherwise.
if numba.config.CPU_FEATURES is None and "+avx512f" in (_features := codegen.get_host_cpu_features()):
    numba.config.CPU_FEATURES = _features + ",-prefer-256-bit"


_NEWEST_TRIED = (0, 68)


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first importing all of Numba's compiler, which is a fifth of our start-up."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


def _digest_of_imports(function: Callable[..., Any]) -> int:
    """Changes with any number, or compiled helper's file, that the function's module has in reach."""
    facts, modules, waiting = set[str](), set[str](), [function]
    while waiting:
        module = (one := waiting.pop()).__globals__
        if one.__module__ not in modules:
            modules.add(one.__module__)
            facts.add(_digest_of_file(one.__code__.co_filename))
            facts.update(f"{name} {value}" for name, value in module.items() if _is_numeric(value))
            waiting += [value.py_func for value in module.values() if is_jitted(value)]
    return zlib.crc32(repr(sorted(facts)).encode())


@cache
def _digest_of_file(name: str) -> str:
    return str(zlib.crc32(Path(name).read_bytes()))


def _is_numeric(value: object) -> bool:
    return all(map(_is_numeric, value)) if isinstance(value, tuple) else isinstance(value, Number)


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk, with IEEE arithmetic: no fast-math, and 1/0 is infinity."""
    # Numba watches only the kernel's own file, but names its cache after the function.
    function.__qualname__ += f"_{_digest_of_imports(function):08x}"
    is_tried = numba.version_info.short <= _NEWEST_TRIED
    # Beside the source, Numba's default, the files would outlive an uninstall and shadow the next install.
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = users_choice or str(platformdirs.user_cache_path("regulp") / "compiled")
    try:
        compiled = numba.njit(cache=not is_tried, nogil=True, error_model="numpy")(function)
        if is_tried:
            compiled._cache = _QuickCache(function)
    finally:
        numba.config.CACHE_DIR = users_choice
    return cast(Function, compiled)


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
