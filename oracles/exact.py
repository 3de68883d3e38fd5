"""Real arithmetic in mpmath, with IEEE 754's special values, and the one rounding to a format.

mpmath has no -0 and leaves the reals outside a function's domain, so zeros, infinities and NaN are Python
floats here.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath

from regulp.formats import FloatFormat, Format
from regulp.spec import Rounding

Real = Any
"""A Python float or int, or a finite non-zero mpmath number."""

EXP_LIMIT = 600.0
"""Exp's finite arguments are clamped to ±this, far past every format's range, to count steps."""
RANGE_LIMIT = 2.0**900
"""A function's value is held between this magnitude and its reciprocal, so that a float64 can carry it."""

# Sums and products of up to three floats are exact in 2048 bits, and a quotient or root of them that is not
# exact lies further than that from every rounding boundary.
_wide = mpmath.mp.clone()
_wide.prec = 2048
# The closest that Exp or a logarithm of a float comes to a boundary is 2^-149, at Exp of the least subnormal.
FUNCTION_BITS = 320


def is_special(value: Real) -> bool:
    return isinstance(value, float | int) and (value == 0 or not math.isfinite(value))


def _stand_in(value: Real) -> float:
    """Reduce an ordinary operand to ±1: next to a special one, only its sign matters."""
    return float(value) if is_special(value) else 1.0 if value > 0 else -1.0


def add(a: Real, b: Real) -> Real:
    if not (is_special(a) or is_special(b)):
        return _wide.fadd(a, b) or 0.0
    if a == 0 and b != 0:
        return b
    return a if b == 0 and a != 0 else _stand_in(a) + _stand_in(b)


def mul(a: Real, b: Real) -> Real:
    return _stand_in(a) * _stand_in(b) if is_special(a) or is_special(b) else _wide.fmul(a, b)


def div(a: Real, b: Real) -> Real:
    if b == 0:
        return _stand_in(a) * math.copysign(math.inf, b)
    return _stand_in(a) / _stand_in(b) if is_special(a) or is_special(b) else _wide.fdiv(a, b)


def evaluated(definition: Callable[..., Real], operands: Sequence[float]) -> Real:
    """Call a function that is written in mpmath, and return its value as a `Real`."""
    with mpmath.workprec(FUNCTION_BITS):
        value = definition(*(x if is_special(x) else mpmath.mpf(x) for x in operands))
        if is_special(value):
            return float(value)
        if value.imag or not value or not mpmath.isfinite(value):
            return math.nan if value.imag else float(value.real)
        if 1 / RANGE_LIMIT <= abs(float(value.real)) <= RANGE_LIMIT:
            return value.real
        return _stand_in(value.real) * (RANGE_LIMIT if abs(value) > 1 else 1 / RANGE_LIMIT)


def as_fraction(value: Real) -> Fraction:
    return Fraction(*_as_ratio(value))


def _as_ratio(value: Real) -> tuple[int, int]:
    if isinstance(value, float | int | Fraction):
        return value.as_integer_ratio()
    negative, mantissa, exponent, _ = value._mpf_
    whole, exponent = -int(mantissa) if negative else int(mantissa), int(exponent)
    return whole << max(exponent, 0), 1 << max(-exponent, 0)


def binade(top: int, bottom: int) -> int:
    """Return floor(log2) of the ratio of two positive numbers."""
    estimate = top.bit_length() - bottom.bit_length()
    return estimate - (top << max(-estimate, 0) < bottom << max(estimate, 0))


def spacing(magnitude: Fraction, destination: Format) -> Fraction:
    return Fraction(2) ** _spacing_exponent(*magnitude.as_integer_ratio(), destination)


def _spacing_exponent(top: int, bottom: int, destination: Format) -> int:
    if isinstance(destination, FloatFormat):
        return destination.spacing_exponent(binade(top, bottom) if top else destination.min_exponent)
    return 0


def round_to(value: Real, destination: Format, mode: Rounding = Rounding.RINT) -> float:
    """Round `value` once, as if the format went on past its largest value."""
    if is_special(value):
        return float(value)
    top, bottom = _as_ratio(value)
    exponent, negative = _spacing_exponent(abs(top), bottom, destination), top < 0
    # Both are scaled to whole numbers.
    step = bottom << max(exponent, 0)
    steps, rest = divmod(abs(top) << max(-exponent, 0), step)
    up = {
        Rounding.RINT: 2 * rest > step or (2 * rest == step and steps % 2 == 1),
        Rounding.ROUND: 2 * rest >= step,
        Rounding.FLOOR: rest > 0 and negative,
        Rounding.CEIL: rest > 0 and not negative,
        Rounding.TRUNC: False,
        Rounding.ODD: rest > 0 and steps % 2 == 0,
    }[mode]
    return math.copysign(math.ldexp(steps + up, exponent), -1.0 if negative else 1.0)
