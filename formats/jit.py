"""Compiles and caches every hot loop with Numba. Importing Numba is slow: import this late."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
import platformdirs
from numba import config, types
from numba.extending import intrinsic, typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])


class _Compiled:
    """A function that Numba first sees when it is used, so that importing regulp changes nothing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.source_digest = function, _digest_of_file(function.__code__.co_filename)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._cached(*arguments)
        except Exception as error:
            if tuple(map(numba.typeof, arguments)) in self._cached.signatures and not isinstance(
                error, OSError
            ):
                raise
            # It never ran, and a damaged file in the cache can raise anything. Recompiling drops its files.
            try:
                self._cached.recompile()
                return self._cached(*arguments)
            except OSError:
                self._cached = _jit(self.function)
                return self._cached(*arguments)

    @cached_property
    def inlined(self) -> Any:
        return _jit(self.function, forceinline=True)

    @cached_property
    def _cached(self) -> Any:
        # Numba watches only the kernel's own file, but names its cache after the function.
        self.function.__qualname__ += f"_{self._digest_of_imports():08x}"
        folder = config.CACHE_DIR or str(platformdirs.user_cache_path("regulp") / "compiled")
        # Where it cannot write, Numba turns to the source's folder, or else raises. There the files would
        # outlive an uninstall, and shadow the next install.
        with suppress(RuntimeError):
            if (compiled := _jit(self.function, folder, cache=True)).stats.cache_path.startswith(folder):
                return compiled
        return _jit(self.function)

    def _digest_of_imports(self) -> int:
        """Return a digest of every number and every compiled helper's file in this module's reach."""
        facts, modules, waiting = set[str](), set[str](), [self]
        while waiting:
            module = (one := waiting.pop()).function.__globals__
            if one.function.__module__ not in modules:
                modules.add(one.function.__module__)
                facts.add(one.source_digest)
                facts.update(f"{name} {value}" for name, value in module.items() if _is_numeric(value))
                waiting += [value for value in module.values() if isinstance(value, _Compiled)]
        return zlib.crc32(repr(sorted(facts)).encode())


typeof_impl.register(_Compiled)(lambda helper, _: numba.typeof(helper.inlined))


def _jit(function: Callable[..., Any], folder: str = "", **options: bool) -> Any:
    """Wrap a function with IEEE arithmetic: no fast-math, and 1/0 is infinity."""
    settings = config.CACHE_DIR, config.CPU_FEATURES
    config.CACHE_DIR = folder
    # LLVM keeps to 256-bit vectors on Intel's AVX-512 processors unless told otherwise.
    if config.CPU_FEATURES is None and config.ENABLE_AVX and "+avx512f" in _host_features():
        config.CPU_FEATURES = _host_features() + ",-prefer-256-bit"
    try:
        return numba.njit(nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_DIR, config.CPU_FEATURES = settings


@cache
def _host_features() -> str:
    with suppress(RuntimeError):
        return str(llvmlite.binding.get_host_cpu_features().flatten())
    return ""


@cache
def _digest_of_file(name: str) -> str:
    return str(zlib.crc32(Path(name).read_bytes()))


def _is_numeric(value: object) -> bool:
    return all(map(_is_numeric, value)) if isinstance(value, tuple) else isinstance(value, Number)


def kernel(function: Function) -> Function:
    """Compile a function on first use. Called from Python it is cached on disk, and from a kernel inlined."""
    return cast(Function, _Compiled(function))


inline = kernel
"""Marks a helper of kernels. LLVM always inlines it, so that their loops vectorise."""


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


def _select(typing_context: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    common = types.unliteral(otherwise)
    return common(types.boolean, common, common), emit


def _shift(instruction: str) -> Any:
    def typer(typing_context: Any, value: Any, places: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return types.uint32(types.uint32, types.uint32), emit

    return intrinsic(typer)


# Numba widens every intermediate integer to 64 bits. Narrowing it at once lets LLVM use 32-bit lanes.
i32: Callable[[Any], Any] = np.int32
u32: Callable[[Any], Any] = np.uint32
f32: Callable[[Any], Any] = np.float32
f64: Callable[[Any], Any] = np.float64
u64: Callable[[Any], Any] = np.uint64
i64: Callable[[Any], Any] = np.int64
shifted_left: Callable[[Any, Any], Any] = _shift("shl")
shifted_right: Callable[[Any, Any], Any] = _shift("lshr")
"""Shifts of a uint32 by 0 to 31 places, which LLVM would not narrow by itself."""
double_bits: Callable[[float], int] = _bit_cast(types.float64, types.int64)
bits_double: Callable[[int], float] = _bit_cast(types.int64, types.float64)
single_bits: Callable[[Any], Any] = _bit_cast(types.float32, types.int32)
bits_single: Callable[[Any], Any] = _bit_cast(types.int32, types.float32)
fma: Callable[[Any, Any, Any], Any] = intrinsic(_fused)
"""a * b + c with one rounding, in the type of a."""
where: Callable[[Any, Any, Any], Any] = intrinsic(_select)
"""`a if condition else b`, in the type of b. A loop with many real branches does not vectorise."""
