"""What the compiled loops have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regulp.formats.jit import bits_single, i32, inline, single_bits, where

Singles = NDArray[np.float32]
Reals = NDArray[Any]
"""float32 or float64 values, exact or rounded to odd, so that rounding them again is right in any mode."""

SIGN = -0x80000000
MAGNITUDE = 0x7FFFFFFF
INFINITY = 0x7F800000
MIN_NORMAL = 0x00800000
SCRAMBLE = 0x2F0B4C47
"""An odd multiplier: the top bits of a product with it serve as a hash."""


def flat(array: NDArray[Any]) -> NDArray[Any]:
    """Return a flat, read-only view, so that each loop is compiled for one type of array."""
    view = array.ravel()
    view.flags.writeable = False
    return view


@inline
def quiet(value: Any) -> Any:
    """Replace any float32 NaN with the positive quiet one."""
    bits = single_bits(value)
    return bits_single(where(i32(bits & MAGNITUDE) > INFINITY, 0x7FC00000, bits))


@inline
def flushed(value: Any, least: Any) -> Any:
    """Replace a float32 whose code, without the sign, is under `least` with a zero of its sign."""
    bits = single_bits(value)
    return bits_single(i32(bits & SIGN) if i32(bits & MAGNITUDE) < least else bits)
