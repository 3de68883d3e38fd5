"""The records of the functions that operators build from the instructions: tanh, gelu, sin and others.

A definition clamps its operand where the value has come within 2^-280 of a limit. That keeps it on the right
side of the limit at 320 bits, and changes no verdict.
"""

import math
from math import inf

import mpmath
import numpy as np

from regulp.oracles import exact, series
from regulp.oracles.exact import EXP_LIMIT, Real
from regulp.oracles.records import EVERYWHERE, Asymptote, FastForm, Function
from regulp.oracles.series import ERROR, EXP2_LIMIT, GELU_LIMIT

_ABOVE, _BELOW = 1, -1
_KEEPS_ZEROS = ((0.0, 0.0), (-0.0, -0.0))
_ONE_AT_ZERO = ((0.0, 1.0), (-0.0, 1.0))
_SIGN_AT_INFINITY = ((inf, 1.0), (-inf, -1.0))
_RAMP = (*_KEEPS_ZEROS, (inf, inf), (-inf, -0.0))
_LEAST, _MOST = 2.0**-149, 2.0**128


def _near_zero(reach: float, offset: float, slope: float, sides: tuple[int, int]) -> tuple[Asymptote, ...]:
    """Return the line that a function follows just below and just above zero, on these two sides of it."""
    return Asymptote(-reach, -_LEAST, offset, slope, sides[0]), Asymptote(
        _LEAST, reach, offset, slope, sides[1]
    )


def _towards_sign(start: float) -> tuple[Asymptote, ...]:
    return Asymptote(-_MOST, -start, -1.0, 0.0, _ABOVE), Asymptote(start, _MOST, 1.0, 0.0, _BELOW)


def _clamped(x: Real, low: float, high: float) -> Real:
    return mpmath.mpf(min(max(x, low), high))


def _logistic(x: Real) -> Real:
    return 1 / (1 + mpmath.exp(-_clamped(x, -EXP_LIMIT, 200)))


def _gelu(x: Real) -> Real:
    return max(x, -GELU_LIMIT) * mpmath.erfc(-_clamped(x, -GELU_LIMIT, 19.5) / mpmath.sqrt(2)) / 2


_ODD_NEAR_ZERO = _near_zero(2.0**-20, 0.0, 1.0, (_ABOVE, _BELOW))
_HALF_RAMP = _near_zero(2.0**-40, 0.0, 0.5, (_ABOVE, _ABOVE))

ELEMENTARY = {
    "reciprocal": Function(
        lambda x: exact.div(1.0, x),
        fast=FastForm(np.reciprocal),
        monotonic=((-inf, -_LEAST), (_LEAST, inf)),
        third_derivative=lambda low, high: 6 / min(abs(low), abs(high)) ** 4,
        families="reciprocals",
    ),
    "rsqrt": Function(
        lambda x: 1 / mpmath.sqrt(x) if x > 0 else math.nan,
        exact_values=((0.0, inf), (-0.0, -inf), (inf, 0.0)),
        fast=FastForm(series.rsqrt, ERROR),
        monotonic=((-inf, -_LEAST), (_LEAST, inf)),
        third_derivative=lambda low, _: 15 / 8 / abs(low) ** 3.5,
        families="reciprocals",
    ),
    "exp2": Function(
        lambda x: mpmath.power(2, _clamped(x, -EXP2_LIMIT, EXP2_LIMIT)),
        exact_values=(*_ONE_AT_ZERO, (-inf, 0.0), (inf, inf)),
        fast=FastForm(series.exp2, ERROR, _near_zero(2.0**-40, 1.0, 0.0, (_BELOW, _ABOVE))),
        monotonic=EVERYWHERE,
        third_derivative=lambda _, high: np.exp2(high) / 3,
        families="powers of two",
        landmarks=(128, -126, -149, -150),
    ),
    "expm1": Function(
        lambda x: mpmath.expm1(_clamped(x, -200, EXP_LIMIT)),
        exact_values=(*_KEEPS_ZEROS, (-inf, -1.0), (inf, inf)),
        fast=FastForm(
            series.expm1,
            ERROR,
            (*_near_zero(2.0**-40, 0.0, 1.0, (_ABOVE, _ABOVE)), _towards_sign(28)[0]),
        ),
        monotonic=EVERYWHERE,
        third_derivative=lambda _, high: np.exp(high),
        families="activations",
        landmarks=(88.7228394, -17.3286795, math.log(2) / 2, -math.log(2) / 2),
    ),
    "log1p": Function(
        lambda x: mpmath.log1p(x) if x > -1 else -inf if x == -1 else math.nan,
        exact_values=(*_KEEPS_ZEROS, (inf, inf)),
        fast=FastForm(series.log1p, ERROR, _near_zero(2.0**-40, 0.0, 1.0, (_BELOW, _BELOW))),
        monotonic=((-inf, -1 - 2.0**-52), (-1.0, inf)),
        third_derivative=lambda low, _: 2 / (1 + low) ** 3 if low > -1 else inf,
        families="logarithms beside one",
        landmarks=(-1, math.sqrt(2) - 1, math.sqrt(0.5) - 1, 2.0**24),
    ),
    "tanh": Function(
        lambda x: mpmath.tanh(_clamped(x, -100, 100)),
        exact_values=(*_KEEPS_ZEROS, *_SIGN_AT_INFINITY),
        fast=FastForm(series.tanh, ERROR, (*_ODD_NEAR_ZERO, *_towards_sign(14.5))),
        monotonic=EVERYWHERE,
        third_derivative=lambda *_: 2.0,
        families="activations",
        # Where the result reaches 1/2 and 1, and where exp(2x) overflows.
        landmarks=(0.549306144, 9.01091335, -9.01091335, 44.3614197, -44.3614197),
    ),
    "sigmoid": Function(
        _logistic,
        exact_values=((-inf, 0.0), (inf, 1.0)),
        fast=FastForm(
            series.sigmoid,
            ERROR,
            (*_near_zero(2.0**-40, 0.5, 0.0, (_BELOW, _ABOVE)), _towards_sign(28)[1]),
        ),
        monotonic=EVERYWHERE,
        third_derivative=lambda _, high: np.exp(min(high, 0)),
        families="activations",
        # Where the result reaches 1, turns subnormal and vanishes, and where exp(-x) overflows.
        landmarks=(17.3286795, -87.3365448, -103.972077, -88.7228394),
    ),
    "erf": Function(
        lambda x: mpmath.erf(_clamped(x, -14, 14)),
        exact_values=(*_KEEPS_ZEROS, *_SIGN_AT_INFINITY),
        fast=FastForm(series.erf, ERROR, _towards_sign(5.1)),
        monotonic=EVERYWHERE,
        third_derivative=lambda *_: 2.26,
        families="activations",
        landmarks=(0.476936276, 3.91920590, -3.91920590),
    ),
    "gelu": Function(
        _gelu,
        exact_values=_RAMP,
        fast=FastForm(series.gelu, ERROR, (*_HALF_RAMP, Asymptote(7.1, _MOST, 0.0, 1.0, _BELOW))),
        monotonic=((-inf, -0.752), (-0.751, inf)),
        third_derivative=lambda low, high: (4 + abs(low + high)) ** 3 * np.exp(-min(low**2, high**2) / 2),
        families="activations",
        landmarks=(-0.751791524, -5.4199832, 5.4199832, -13.146, -14.356),
    ),
    "silu": Function(
        lambda x: max(x, -EXP_LIMIT) * _logistic(x),
        exact_values=_RAMP,
        fast=FastForm(series.silu, ERROR, (*_HALF_RAMP, Asymptote(28, _MOST, 0.0, 1.0, _BELOW))),
        monotonic=((-inf, -1.279), (-1.278, inf)),
        third_derivative=lambda low, high: (3 + abs(low + high)) * np.exp(-min(abs(low), abs(high))),
        families="activations",
        landmarks=(-1.27846454, 17.3286795, -88.7228394, -91.857, -108.66),
    ),
    "sin": Function(
        mpmath.sin,
        exact_values=_KEEPS_ZEROS,
        fast=FastForm(series.sin, ERROR, _ODD_NEAR_ZERO),
        monotonic=((-1.57, 1.57),),
        third_derivative=lambda *_: 1.0,
        families="angles",
        landmarks=(math.pi / 4, math.pi / 2, math.pi, 2 * math.pi),
    ),
    "cos": Function(
        mpmath.cos,
        exact_values=_ONE_AT_ZERO,
        fast=FastForm(series.cos, ERROR, _near_zero(2.0**-20, 1.0, 0.0, (_BELOW, _BELOW))),
        monotonic=((-3.14, 0.0), (0.0, 3.14)),
        third_derivative=lambda *_: 1.0,
        families="angles",
        landmarks=(math.pi / 4, math.pi / 2, math.pi, 2 * math.pi),
    ),
}
