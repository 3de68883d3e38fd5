"""Results before their rounding, as float64 values that round as the exact ones would."""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat
from regulp.formats.jit import bits_double, double_bits, f32, f64, i32, kernel, single_bits
from regulp.spec import Choice, Claim, Operation
from regulp.targets.emulator.conversions import inputs, narrow, widen
from regulp.targets.emulator.elementary import OF_ONE_DOUBLE
from regulp.targets.emulator.lanes import MIN_NORMAL, Reals, Singles, flat, flushed
from regulp.targets.emulator.rounding import Mode, round_to_float

# A new function needs a line here. At 0 ulp it also needs one in `_IN_DECIMAL`, for values near a tie.
# A product of two floats is exact in float64. A quotient or root is never so near a float, or the
# midpoint of two, that float64 would put it on the wrong side.
_IN_FLOAT64: dict[Operation, Callable[..., Reals]] = {
    Operation.MUL: np.multiply,
    Operation.DIV: np.divide,
    Operation.SQRT: np.sqrt,
    Operation.EXP: np.exp,
    Operation.LN: np.log,
    Operation.LOG2: np.log2,
    Operation.LOG10: np.log10,
}
_IN_DECIMAL: dict[Operation, Callable[[Decimal], Decimal]] = {
    Operation.EXP: Decimal.exp,
    Operation.LN: Decimal.ln,
    Operation.LOG2: lambda value: value.ln() / Decimal(2).ln(),
    Operation.LOG10: Decimal.log10,
}
_RUN = 1024
_LIBRARY_STEPS = 8
"""Above the error of NumPy's float64 exponential and logarithms."""
_COMPLEX_ERROR = 2.0**-50
"""Above the relative error of two rounded sums of exact products, a reciprocal and a product with it."""


def unrounded(claim: Claim, values: Sequence[Singles]) -> Reals:
    """Return the value that goes into the instruction's last rounding."""
    match claim.operation:
        case Operation.FMA:
            return multiply_add(*values)
        case Operation.ADD:
            return multiply_add(np.ones_like(values[0]), *values)
        case Operation.SUB:
            return multiply_add(np.full_like(values[1], -1), values[1], values[0])
        case Operation.ABS_SUB:
            return np.abs(multiply_add(np.full_like(values[1], -1), values[1], values[0]))
        case Operation.EXP_SUB:
            return _elementary(Operation.EXP, values[0] - values[1])
        case Operation.MUL_CAST:
            if Choice.PRODUCT_EXACT in claim.readings[0]:
                return _IN_FLOAT64[Operation.MUL](*values, dtype=np.float64)
            assert isinstance(claim.source, FloatFormat)
            return widen(round_to_float(values[0] * values[1], claim.source, Mode()), claim.source)
    if claim.operation in OF_ONE_DOUBLE:
        return OF_ONE_DOUBLE[claim.operation](values[0].astype(np.float64))
    if claim.operation in _IN_DECIMAL:
        return _elementary(claim.operation, values[0])
    return _IN_FLOAT64[claim.operation](*values, dtype=np.float64)


def _elementary(operation: Operation, values: Singles) -> Reals:
    """Return NumPy's float64 value, worked out again where that is too near the midpoint of two floats."""
    results = _IN_FLOAT64[operation](values, dtype=np.float64)
    near_tie = np.abs((results.view(np.int64) & (1 << 29) - 1) - (1 << 28)) <= _LIBRARY_STEPS
    near_tie &= np.isfinite(results)
    with localcontext(prec=40):
        precise = [_IN_DECIMAL[operation](Decimal(value)) for value in values[near_tie].tolist()]
    results[near_tie] = [_to_odd(Fraction(value)) for value in precise]
    return results


def multiply_add(a: Singles, b: Singles, c: Singles) -> Reals:
    """Return a * b + c, rounded to odd."""
    sums = np.empty(a.size)
    _multiply_add(flat(a), flat(b), flat(c), sums)
    return sums.reshape(a.shape)


def complex_quotient(claim: Claim, dividend: Bits, divisor: Bits) -> Bits:
    """Return each component of the exact quotient, rounded once."""
    # The loop flushes float itself, which saves passes over the batch.
    x, y = (
        flat(widen(codes, claim.source, flush=claim.flushes and claim.source is not FLOAT))
        for codes in (dividend, divisor)
    )
    quotient, suspect = np.empty(len(x), np.float32), np.empty(len(x), np.bool_)
    _divide_complex(x, y, i32(MIN_NORMAL * claim.flushes), claim.destination is not FLOAT, quotient, suspect)
    results, places = narrow(quotient, claim), np.flatnonzero(suspect)
    precise = []
    for place in places.tolist():
        pair = np.concatenate([inputs(claim, codes[place // 2]) for codes in (dividend, divisor)])
        a, b, c, d = map(Fraction, pair.tolist())
        precise.append(_to_odd((b * c - a * d if place & 1 else a * c + b * d) / (c * c + d * d)))
    results[places] = narrow(np.array(precise), claim)
    return results.reshape(-1, 2)


def _to_odd(exact: Fraction) -> float:
    nearest = np.float64(float(exact))
    if exact == float(nearest) or nearest.view(np.int64) & 1:
        return float(nearest)
    return float(np.nextafter(nearest, np.inf if exact > float(nearest) else -np.inf))


@kernel
def _multiply_add(a: Singles, b: Singles, c: Singles, sums: Reals) -> None:
    for i in range(len(sums)):
        product, addend = np.float64(a[i]) * np.float64(b[i]), np.float64(c[i])
        total = product + addend
        # Knuth's two-sum gives the part that the addition lost, or NaN where the sum is not finite.
        taken = total - product
        lost = (product - (total - taken)) + (addend - taken)
        bits = double_bits(total)
        towards_zero = bits - ((bits ^ double_bits(lost)) < 0)
        sums[i] = bits_double(towards_zero | 1) if abs(lost) > 0 else total


@kernel
def _divide_complex(
    x: Singles, y: Singles, least: Any, narrows: bool, quotient: Singles, suspect: Bits
) -> None:
    """Round each component to float, and mark it where that, or a later narrowing, is in doubt."""
    tops, bottoms, values = np.empty(_RUN, np.float32), np.empty(_RUN, np.float32), np.empty(_RUN)
    for start in range(0, len(x), _RUN):
        its_x, its_y, singles, marks = x[start : start + _RUN], y[start:], quotient[start:], suspect[start:]
        for i in range(len(its_x)):
            tops[i], bottoms[i] = flushed(its_x[i], least), flushed(its_y[i], least)
        for i in range(len(its_x) // 2):
            a, b, c, d = f64(tops[2 * i]), f64(tops[2 * i + 1]), f64(bottoms[2 * i]), f64(bottoms[2 * i + 1])
            inverse = 1 / (c * c + d * d)
            values[2 * i], values[2 * i + 1] = (a * c + b * d) * inverse, (b * c - a * d) * inverse
        for i in range(len(its_x)):
            singles[i] = low = f32(values[i] * (1 - _COMPLEX_ERROR))
            may_be_tie = narrows & (single_bits(low) & 0xFFF == 0) & (abs(low) > 0) & (abs(low) < np.inf)
            marks[i] = (abs(low) < abs(f32(values[i] * (1 + _COMPLEX_ERROR)))) | may_be_tie
