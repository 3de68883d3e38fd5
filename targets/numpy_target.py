"""NumPy as a target, with ml_dtypes for the narrow formats."""

import ctypes
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import ml_dtypes
import numpy as np

from regulp.formats import Bits
from regulp.targets.array_library import ArrayLibrary

# Which 32-bit word of C's fenv_t is the control register, and its flush bits: MXCSR's FTZ and DAZ, FPCR's FZ.
_FLUSH_BITS = {("linux", "x86_64"): (7, 0x8040), ("linux", "aarch64"): (0, 1 << 24)}
_Environment = ctypes.c_uint32 * 16


class NumpyTarget(ArrayLibrary):
    name = "NumPy"
    library = np
    caveat = "These are NumPy's results on this machine's processor: no evidence about an Ascend chip."
    guards_itself = True

    def find_type(self, name: str) -> Any:
        return getattr(np, name, None) or getattr(ml_dtypes, name, None)

    def load(self, codes: Bits, element_type: Any) -> Any:
        return codes.view(element_type)

    def store(self, array: Any, storage: np.dtype[Any]) -> Bits:
        codes: Bits = array.view(storage)
        return codes

    def convert(self, array: Any, element_type: Any) -> Any:
        return array.astype(element_type)

    @contextmanager
    def flush_mode(self) -> Iterator[None]:
        if (place := _FLUSH_BITS.get((sys.platform, platform.machine()))) is None:
            yield
            return
        c_library, saved = ctypes.CDLL(None), _Environment()
        c_library.fegetenv(saved)
        flushing = _Environment(*saved)
        flushing[place[0]] |= place[1]
        try:
            c_library.fesetenv(flushing)
            yield
        finally:
            c_library.fesetenv(saved)

    def identity(self) -> Mapping[str, str]:
        extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
        features = [*extensions.get("baseline", ()), *extensions.get("found", ())]
        return {
            **super().identity(),
            "ml_dtypes": ml_dtypes.__version__,
            "processor": " ".join([platform.machine(), *features]),
            "C library": " ".join(platform.libc_ver()),
        }

    def max_workers(self) -> None:
        return None
