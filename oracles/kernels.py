"""The compiled loops of the fast path, in float64, each with the error bound that it relies on.

u is 2^-53. Operands have at most 24 significant bits, so no float64 here overflows or is subnormal.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, Values
from regulp.formats.compiled import (
    BitLayout,
    Grid,
    Tapers,
    are_normal,
    binade_of,
    fraction_bits_at,
    normal_value_of,
    power_of_two,
    value_of,
)
from regulp.formats.jit import bits_double, double_bits, f64, fma, i64, inline, kernel, where
from regulp.oracles.exact import EXP_LIMIT
from regulp.oracles.policy import HYBRID_ROUNDS_WITHIN, HYBRID_TOP_GAP

Flags = NDArray[np.bool_]

APPROXIMATION_ERROR = 2.0**-46
"""The relative error assumed for `_exp` and `_log`, over four times what either can reach."""

_TILE = 1024
_LOG2_E, _LN2, _LN2_TAIL = 1.4426950408889634, 0.6931471805599453, 2.3190468138462996e-17
_LOG10_E, _LOG10_2 = 0.4342944819032518, 0.3010299956639812
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_ODD, _ATANH_EVEN = (tuple(2 / power for power in range(top, 0, -4)) for top in (19, 17))
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_FLOAT_GRID, _FLOAT_OVERFLOW, _FLOAT_SMALLEST_NORMAL = Grid(23, -126, 960), 2.0**128, 2.0**-126


class Direction(NamedTuple):
    """A rounding mode other than ties-to-even, for a positive and a negative value."""

    up_past: tuple[float, float]
    """The magnitude rounds up when its fraction of a step is greater than this."""
    stop_at: tuple[float, float]
    """No finite value rounds to a greater magnitude."""
    only_from_even: bool


@inline
def _sum_to_odd(a: float, b: float) -> float:
    """Return a + b rounded to odd, which any later rounding to 51 bits or fewer treats as the exact sum."""
    total = a + b
    b_part = total - a
    lost = (a - (total - b_part)) + (b - b_part)
    bits = double_bits(total)
    towards_zero = bits + ((bits ^ double_bits(lost)) >> 63)
    return bits_double(towards_zero | 1) if abs(lost) > 0 else total


@inline
def horner(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = fma(total, x, coefficient)
    return total


@inline
def _exp(x: float) -> float:
    """Compute e^x as 2^k e^r, with |r| < 0.3466.

    Ending the series at r^12 costs 2^-51.7, and rounding under 8u.
    """
    clamped = min(max(x, -EXP_LIMIT), EXP_LIMIT)
    shifted = fma(clamped, _LOG2_E, 1.5 * 2.0**52)
    k = shifted - 1.5 * 2.0**52
    r = fma(k, -_LN2_TAIL, fma(k, -_LN2, clamped))
    value = bits_double(double_bits(horner(_EXP_SERIES, r)) + (double_bits(shifted) << 52))
    return value if abs(x) < math.inf else (0.0 if x < 0 else x)


@inline
def _log(x: float, log_two: float, log_e: float) -> float:
    """Compute a logarithm of x = 2^k m, with m within √2 of 1.

    ln m = 2 atanh(s) for s = (m - 1)/(m + 1), so |s| < 0.1716.
    Cutting the series after s^19 costs 2^-55 and rounding under 7u. Adding k log 2 can cancel by a factor
    of 3 at most, so the whole stays under 2^-48.
    """
    k = (double_bits(x) - _SQRT_HALF_BITS) >> 52
    m = bits_double(double_bits(x) - (k << 52))
    s = (m - 1) / (m + 1)
    square = s * s
    # Two short chains of multiply-adds, which the processor can overlap.
    series = fma(horner(_ATANH_ODD, square * square), square, horner(_ATANH_EVEN, square * square))
    value = fma(float(k), log_two, series * s * log_e)
    value = value if x < math.inf else x
    return value if x > 0 else (-math.inf if x == 0 else math.nan)


@inline
def _nearest(value: float, grid: Grid) -> tuple[float, float]:
    """Return the magnitude rounded with ties to even, and the format's step there."""
    step = power_of_two(binade_of(abs(value), grid) - grid.fraction_bits)
    return (abs(value) + step * 2.0**52) - step * 2.0**52, step


@inline
def _enclose(magnitude: float, grid: Grid, tapers: Tapers) -> tuple[float, float, float]:
    """Split a magnitude exactly into whole steps and a fraction of one, and return the step too."""
    binade = binade_of(magnitude, grid)
    exponent = binade - fraction_bits_at(binade, grid, tapers)
    scaled = magnitude * power_of_two(-exponent)
    return np.floor(scaled), scaled - np.floor(scaled), power_of_two(exponent)


@kernel
def decode(codes: Bits, layout: BitLayout, flush: bool, values: Values) -> bool:
    """Fill `values` from the codes, and return whether all are normal numbers."""
    unit, all_normal = 0.0 if flush else power_of_two(layout.min_exponent - layout.fraction_bits), True
    for start in range(0, len(codes), _TILE):
        tile, its_values = codes[start : start + _TILE], values[start:]
        if not are_normal(tile, layout):
            all_normal = False
            for i in range(len(tile)):
                its_values[i] = value_of(tile[i], layout, unit)
        else:
            for i in range(len(tile)):
                its_values[i] = normal_value_of(tile[i], layout)
    return all_normal


@kernel
def exp(x: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = _exp(x[i])


@kernel
def sqrt(x: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = np.sqrt(x[i])


@kernel
def _logarithm(log_two: float, log_e: float, x: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = _log(x[i], log_two, log_e)


@kernel
def _sum(negate: bool, absolute: bool, x: Values, y: Values, exact: Values) -> None:
    for i in range(len(exact)):
        total = _sum_to_odd(f64(x[i]), f64(-y[i] if negate else y[i]))
        exact[i] = abs(total) if absolute else total


ln, log2 = partial(_logarithm, _LN2, 1.0), partial(_logarithm, 1.0, _LOG2_E)
log10 = partial(_logarithm, _LOG10_2, _LOG10_E)
add, subtract, distance = partial(_sum, False, False), partial(_sum, True, False), partial(_sum, True, True)


@kernel
def multiply(x: Values, y: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = f64(x[i]) * f64(y[i])


@kernel
def divide(x: Values, y: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = f64(x[i]) / f64(y[i])


@kernel
def multiply_add(x: Values, y: Values, z: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = _sum_to_odd(f64(x[i]) * f64(y[i]), f64(z[i]))


@kernel
def complex_quotient(x: Values, y: Values, exact: Values) -> None:
    """Divide values whose components stand side by side. A zero divisor or a non-finite operand gives NaN."""
    for i in range(len(exact) // 2):
        a, b, c, d = f64(x[2 * i]), f64(x[2 * i + 1]), f64(y[2 * i]), f64(y[2 * i + 1])
        norm = c * c + d * d
        scale = where((norm > 0) & (abs(a + b + c + d) < math.inf), 1 / norm, math.nan)
        exact[2 * i], exact[2 * i + 1] = (a * c + b * d) * scale, (b * c - a * d) * scale


@kernel
def fill_listed(operands: Values, table: Values, exact: Values, strict: Flags) -> None:
    """Put in, and mark, the results that a table of (operand, result) rows lists."""
    for row in range(len(table)):
        operand, result = double_bits(table[row, 0]), table[row, 1]
        for i in range(len(exact)):
            if double_bits(operands[i]) == operand:
                exact[i], strict[i] = result, True


@kernel
def mark_dictated_zeros(operands: Values, exact: Values, strict: Flags) -> None:
    for i in range(len(exact)):
        strict[i] |= (exact[i] == 0) & ((operands[i] == 0) | (abs(operands[i]) == math.inf))


@kernel
def keep_to_side(x: Values, asymptote: tuple[float, ...], exact: Values, settled: Flags) -> None:
    """Move the values of the operands from `low` to `high` strictly to one side of an `Asymptote`."""
    low, high, offset, slope, side = asymptote
    for i in range(len(exact)):
        line = offset + slope * x[i]
        edge = line + side * abs(line) * 2.0**-52
        inside = (low <= x[i]) & (x[i] <= high)
        exact[i] = edge if inside & (side * exact[i] < side * edge) else exact[i]
        settled[i] |= inside


@kernel
def round_nearest(exact: Values, grid: Grid, error: float, want: Values, doubtful: Flags) -> None:
    """Round to nearest, and mark as doubtful each value with a tie within its relative `error`."""
    for i in range(len(exact)):
        value = exact[i]
        rounded, step = _nearest(value, grid)
        want[i] = math.copysign(rounded, value)
        doubtful[i] = fma(abs(value), error, abs(abs(value) - rounded)) > 0.5 * step


@kernel
def round_directed(exact: Values, grid: Grid, tapers: Tapers, direction: Direction, want: Values) -> None:
    for i in range(len(exact)):
        value = exact[i]
        steps, fraction, step = _enclose(abs(value), grid, tapers)
        up = fraction > (direction.up_past[1] if value < 0 else direction.up_past[0])
        up &= (not direction.only_from_even) | (np.floor(steps * 0.5) == steps * 0.5)
        rounded = (steps + 1 if up else steps) * step
        limit = direction.stop_at[1] if value < 0 else direction.stop_at[0]
        want[i] = math.copysign(limit if (rounded > limit) & (rounded < math.inf) else rounded, value)


@kernel
def round_hybrid(
    values: Values, codes: Bits, grid: Grid, tapers: Tapers, choices: tuple[bool, bool, bool], want: Values
) -> None:
    from_half, exact_stays, top_gap_overflows = choices
    least = power_of_two(grid.min_exponent - 1)
    for i in range(len(values)):
        magnitude = abs(values[i])
        steps, fraction, step = _enclose(magnitude, grid, tapers)
        threshold = ((codes[i] & 1) * 2 + 1) / 4 if from_half else (codes[i] & 0x3FFF) / 0x4000
        rounds = (abs(binade_of(magnitude, grid)) <= HYBRID_ROUNDS_WITHIN) | (magnitude < least)
        up = (fraction >= (0.5 if rounds else threshold)) & ((fraction > 0) | (not exact_stays))
        up |= top_gap_overflows & (magnitude >= HYBRID_TOP_GAP[0]) & (magnitude < HYBRID_TOP_GAP[1])
        want[i] = math.copysign((steps + 1 if up else steps) * step, values[i])


@kernel
def to_integers(whole: Values, lowest: int, highest: int, clamp: bool, want: NDArray[np.int64]) -> None:
    """Convert whole numbers to integers that clamp or wrap. Infinities always clamp, and NaN gives 0."""
    for i in range(len(whole)):
        value = whole[i]
        low_bits = value - np.floor(value * 2.0**-64 + 0.5) * 2.0**64 if abs(value) < math.inf else 0.0
        result = ((i64(low_bits) - lowest) & (highest - lowest)) + lowest
        if clamp | (abs(value) == math.inf):
            result = highest if value >= highest else (lowest if value <= lowest else result)
        want[i] = result


@kernel
def subtract_in_float(x: Values, y: Values, flush: bool) -> None:
    """Replace x with x - y, as a float register holds it."""
    least = _FLOAT_SMALLEST_NORMAL if flush else 0.0
    for i in range(len(x)):
        difference = _sum_to_odd(x[i], -y[i])
        rounded = _nearest(difference, _FLOAT_GRID)[0]
        rounded = math.inf if rounded >= _FLOAT_OVERFLOW else (0.0 if rounded < least else rounded)
        x[i] = math.copysign(rounded, difference)
