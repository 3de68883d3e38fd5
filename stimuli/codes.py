"""Moving between values and codes of integer and IEEE-style operand formats.

Only integer and correctly rounded float64 operations are used, so every machine gets the same codes.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regulp.formats import Bits, FloatFormat, Format, IntFormat, Values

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


def overflow_threshold(format: FloatFormat) -> float:
    return float(tie_beside(format, np.array(format.largest)))


def nearest(format: Format, values: ArrayLike) -> Bits:
    """Return the code of the nearest finite value. A zero becomes +0."""
    wanted = np.asarray(values, np.float64)
    if isinstance(format, IntFormat):
        highest = min(format.highest, 2**63 - 1024)  # The largest float64 that an int64 holds.
        return format.encode(np.rint(wanted.clip(format.lowest, highest)).astype(np.int64))
    magnitude = np.minimum(np.abs(wanted), format.largest)
    # Adding the smallest normal moves a subnormal into a binade with the same spacing.
    subnormal = magnitude < format.smallest_normal
    bits = np.asarray(magnitude + subnormal * format.smallest_normal).view(np.int64)
    dropped = 52 - format.fraction_bits
    bias = (1022 + format.min_exponent + subnormal) << format.fraction_bits
    codes: Bits = (((bits + (1 << dropped - 1)) >> dropped) - bias).astype(format.storage)
    codes |= (wanted < 0) * format.storage.type(format.sign_bit)
    return codes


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
