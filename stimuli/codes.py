"""Moving between values and codes of integer and IEEE-style operand formats.

Only integer and correctly rounded float64 operations are used, so every machine gets the same codes.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regulp.formats import Bits, FloatFormat, Format, IntFormat, Values
from regulp.formats.jit import bits_double, double_bits, kernel, where

Integers = NDArray[np.int64]


def precision(format: FloatFormat) -> int:
    return format.fraction_bits + 1


def lowest_binade(format: Format) -> int:
    """Return the exponent of the smallest positive value."""
    return 0 if isinstance(format, IntFormat) else format.min_exponent - format.fraction_bits


def highest_binade(format: Format) -> int:
    """Return the exponent of the largest finite value."""
    if isinstance(format, IntFormat):
        return format.highest.bit_length() - 1
    return math.frexp(format.largest)[1] - 1


def exponent_of(values: ArrayLike) -> Integers:
    return np.frexp(np.asarray(values, np.float64))[1].astype(np.int64) - 1


def power(exponents: ArrayLike) -> Values:
    """Return 2 ** exponents, exactly."""
    return np.asarray((np.asarray(exponents, np.int64) + 1023) << 52).view(np.float64)


def binade_floor(values: Values) -> Values:
    """Return each non-zero value with its fraction bits cleared."""
    return np.copysign(power(exponent_of(values)), values)


def spacing(format: Format, values: ArrayLike) -> Values:
    """Return the format's step in the binade of each non-zero value, as if it had no largest value."""
    exponents = exponent_of(values)
    if isinstance(format, IntFormat):
        return np.ones(exponents.shape)
    exponents = np.maximum(exponents, format.min_exponent)
    extra_bits = sum((low <= exponents) & (exponents <= high) for low, high in format.tapers)
    return power(exponents - format.fraction_bits - extra_bits)


def tie_beside(format: Format, values: Values) -> Values:
    """Return the midpoint of the two representable magnitudes around each value, with its sign."""
    step = spacing(format, values)
    ties: Values = np.copysign((np.floor(np.abs(values) / step) + 0.5) * step, values)
    return ties


def against_even(format: Format, ties: Values) -> Integers:
    """Return 1 for each midpoint that rounds down to its even neighbour, and -1 for each that rounds up.

    A sticky bit of that sign changes the result, and one of the other sign could be lost unseen.
    """
    return 1 - 2 * (np.floor(ties / spacing(format, ties)).astype(np.int64) & 1)


def overflow_threshold(format: FloatFormat) -> float:
    return float(tie_beside(format, np.array(format.largest)))


def nearest(format: Format, values: ArrayLike) -> Bits:
    """Return the code of the nearest finite value. A zero becomes +0."""
    wanted = np.asarray(values, np.float64)
    if isinstance(format, IntFormat):
        highest = min(format.highest, 2**63 - 1024)  # The largest float64 that an int64 holds.
        return format.encode(np.rint(wanted.clip(format.lowest, highest)).astype(np.int64))
    codes, bias = np.empty(wanted.shape, np.int64), 1022 + format.min_exponent
    _round(wanted.ravel(), format.largest, bias, format.fraction_bits, format.sign_bit, codes.ravel())
    return codes.astype(format.storage)


@kernel
def _round(values: Values, largest: float, bias: int, fraction_bits: int, sign_bit: int, codes: Bits) -> None:
    smallest_normal, dropped = bits_double(bias + 1 << 52), 52 - fraction_bits
    for i in range(len(values)):
        magnitude = min(abs(values[i]), largest)
        # Adding the smallest normal moves a subnormal into a binade with the same spacing.
        subnormal = magnitude < smallest_normal
        bits = double_bits(magnitude + subnormal * smallest_normal) + (1 << dropped - 1) >> dropped
        codes[i] = bits - (bias + subnormal << fraction_bits) | where(values[i] < 0, sign_bit, 0)


def held(format: FloatFormat, values: ArrayLike) -> Values:
    """Return the nearest finite values that the format holds."""
    return format.decode(nearest(format, values))


def stepped(format: Format, codes: Bits, steps: ArrayLike) -> Bits:
    """Move codes by `steps`: floats away from zero, staying finite; integers upwards, wrapping."""
    if isinstance(format, IntFormat):
        return format.encode(codes.astype(np.int64) + np.asarray(steps))
    magnitude = (codes & (format.sign_bit - 1)).astype(np.int64) + np.asarray(steps)
    moved: Bits = magnitude.clip(0, format.largest_code).astype(format.storage) | (codes & format.sign_bit)
    return moved


def around(format: Format, values: ArrayLike, reach: int = 1) -> Bits:
    """Return the code nearest to each value, and its neighbours up to `reach` steps away."""
    return stepped(format, nearest(format, values).reshape(-1, 1), np.arange(-reach, reach + 1)).reshape(-1)


def negated(format: FloatFormat, codes: Bits) -> Bits:
    flipped: Bits = codes ^ format.sign_bit
    return flipped


def both_signs(values: ArrayLike) -> Values:
    magnitudes = np.asarray(values, np.float64).reshape(-1)
    return np.concatenate([magnitudes, -magnitudes])


def inverse_modulo(odd: Integers, bits: int) -> Integers:
    """Return the inverse of each odd number modulo 2 ** bits, for up to 31 bits."""
    mask = (1 << bits) - 1
    inverse = odd & mask
    for _ in range(4):  # Newton's step doubles the three bits that are right at the start.
        inverse = inverse * ((2 - odd * inverse) & mask) & mask
    return inverse
