"""Results before their rounding, as float64 values that round as the exact ones would."""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat
from regulp.formats.jit import bits_double, double_bits, kernel
from regulp.spec import Choice, Claim, Operation
from regulp.targets.emulator.conversions import inputs, narrow, widen
from regulp.targets.emulator.elementary import OF_ONE_DOUBLE
from regulp.targets.emulator.lanes import Reals, Singles, flat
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
_LIBRARY_STEPS = 8
"""Above the error of NumPy's float64 exponential and logarithms."""
_COMPLEX_ERROR = 2.0**-50
"""Above the relative error of two rounded sums of exact products and one division."""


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
    x, y = (flat(inputs(claim, codes)) for codes in (dividend, divisor))
    quotient, suspect = np.empty(len(x)), np.empty(len(x), np.bool_)
    _divide_complex(x, y, quotient, suspect)
    places = np.flatnonzero(suspect)
    low, high = (narrow(quotient[places] * (1 + error), claim) for error in (-_COMPLEX_ERROR, _COMPLEX_ERROR))
    for place in places[low != high].tolist():
        pair = slice(place & ~1, (place | 1) + 1)
        a, b, c, d = map(Fraction, (*x[pair].tolist(), *y[pair].tolist()))
        quotient[place] = _to_odd((b * c - a * d if place & 1 else a * c + b * d) / (c * c + d * d))
    # The host's own rounding to float is the same, and three times as fast.
    return narrow(quotient.astype(np.float32) if claim.destination is FLOAT else quotient, claim).reshape(
        -1, 2
    )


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
def _divide_complex(x: Singles, y: Singles, quotient: Reals, suspect: Reals) -> None:
    """Also mark the components that are so near a number of 25 bits that it could be a tie."""
    for i in range(len(x) // 2):
        a, b = np.float64(x[2 * i]), np.float64(x[2 * i + 1])
        c, d = np.float64(y[2 * i]), np.float64(y[2 * i + 1])
        quotient[2 * i] = (a * c + b * d) / (c * c + d * d)
        quotient[2 * i + 1] = (b * c - a * d) / (c * c + d * d)
    for i in range(len(x)):
        suspect[i] = ((double_bits(quotient[i]) + 16) & ((1 << 28) - 1) <= 32) & (quotient[i] != 0)
