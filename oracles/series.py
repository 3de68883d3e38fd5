"""The fast forms of the functions in elementary.py, in float64, each with the reason for its error bound.

The C library's tanh, expm1, log1p, erf, sin and cos take 12 to 25 ns a value, as they do not vectorise. These
take 3 to 7. u is 2^-53, and `kernels.exp` is good to 11u and `kernels.ln` to 32u. Operands have 24 bits.
"""

import math
from functools import partial

import numpy as np

from regulp.formats import Values
from regulp.formats.jit import fma, inline, kernel
from regulp.oracles import kernels
from regulp.oracles.exact import EXP_LIMIT
from regulp.oracles.kernels import horner

ERROR = 2.0**-46
"""The relative error assumed for each function here: 128u, which is twice what any can reach."""

EXP2_LIMIT, GELU_LIMIT = 800.5, 34.0
"""Operands are clamped to these magnitudes, as Exp's are, where the value is far outside every format."""

_EXPM1_SERIES = tuple(1 / math.factorial(power) for power in range(15, 0, -1))
_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(7, -1, -1))
_COSINE_SERIES = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))
_ERF_SERIES = tuple(
    2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in range(11, -1, -1)
)
# mpmath's chebyfit of (1 + 2t) e^(t²) erfc(t) in s = (t - 4) / (t + 4), for t from 0 to 28, good to 2^-52.
_SCALED_ERFC = (
    *(-8.906208663934622e-09, -9.456271524915692e-09, 1.0181247475149971e-07, 5.883230632914435e-08),
    *(-8.187662562915786e-07, 3.0994402010831546e-07, 5.706827475068264e-06, -1.1232086023404734e-05),
    *(-2.4398609353512906e-05, 0.00015062567141369432, -0.00019925669640425623, -0.0007577743061693371),
    *(0.005031969952329153, -0.016197733895959854, 0.03716751554242076, -0.06633036582729279),
    *(0.09373283499798463, -0.10103906603558063, 0.06809705425470212, 0.015379652102606133),
    *(-0.13962111684056255, 1.2329951186255526),
)
_ERFC_ODD, _ERFC_EVEN = _SCALED_ERFC[0::2], _SCALED_ERFC[1::2]
_HALF_PI, _HALF_PI_TAIL = math.pi / 2, 6.123233995736766e-17
_LARGEST_ANGLE = 2.0**24


@kernel
def rsqrt(x: Values, exact: Values) -> None:
    """Two correctly rounded operations make 2u."""
    for i in range(len(exact)):
        exact[i] = 1 / np.sqrt(x[i])


def exp2(x: Values, exact: Values) -> None:
    """Use NumPy's routine, which it documents as good to 4 ulp, or 8u."""
    np.exp2(np.clip(x, -EXP2_LIMIT, EXP2_LIMIT, out=exact), out=exact)


def expm1(x: Values, exact: Values) -> None:
    """Subtracting 1 magnifies Exp's error 2.6 times at most, to 29u. Below 1/2, the series is good to 4u."""
    kernels.exp(x, exact)
    _subtract_one(x, exact)


@kernel
def _subtract_one(x: Values, exact: Values) -> None:
    for i in range(len(exact)):
        exact[i] = x[i] * horner(_EXPM1_SERIES, x[i]) if abs(x[i]) < 0.5 else exact[i] - 1


def tanh(x: Values, exact: Values) -> None:
    """Compute e / (e + 2) for e = expm1(2|x|), which does not magnify its error: 31u."""
    expm1(2 * np.abs(x), exact)
    np.copysign(exact / (exact + 2), x, out=exact)


def log1p(x: Values, exact: Values) -> None:
    """From 2^-29 up, 1 + x is exact or too large for its rounding to count: 33u. Below, two terms do."""
    kernels.ln(1 + x, exact)
    np.copyto(exact, x - x * x / 2, where=np.abs(x) < 2.0**-29)


def sigmoid(x: Values, exact: Values) -> None:
    """The sum and the quotient do not magnify Exp's error: 13u."""
    kernels.exp(-x, exact)
    np.reciprocal(np.add(exact, 1, out=exact), out=exact)


def silu(x: Values, exact: Values) -> None:
    sigmoid(x, exact)
    exact *= np.maximum(x, -EXP_LIMIT)


@inline
def _erfc(t: float, gaussian: float) -> float:
    """Compute erfc(t) for t from 0 to 28, given e^-t². The rest is well conditioned in t, so this is 32u."""
    s = (t - 4) / (t + 4)
    return gaussian * (horner(_ERFC_ODD, s * s) * s + horner(_ERFC_EVEN, s * s)) / (1 + 2 * t)


def erf(x: Values, exact: Values) -> None:
    """From 1/2 up, erfc is less than erf, so 1 - erfc is good to 33u. Below, the series is good to 4u."""
    kernels.exp(-(x * x), exact)
    _finish_erf(x, exact)


@kernel
def _finish_erf(x: Values, exact: Values) -> None:
    for i in range(len(exact)):
        near_zero = x[i] * horner(_ERF_SERIES, x[i] * x[i])
        beyond = math.copysign(1 - _erfc(min(abs(x[i]), 28.0), exact[i]), x[i])
        exact[i] = near_zero if abs(x[i]) < 0.5 else beyond


def gelu(x: Values, exact: Values) -> None:
    """x²/2 is exact, so the rounding of x/√2 is not magnified: 36u."""
    size = np.minimum(np.abs(x), GELU_LIMIT)
    kernels.exp(size * size * -0.5, exact)
    _finish_gelu(x, size, exact)


@kernel
def _finish_gelu(x: Values, size: Values, exact: Values) -> None:
    for i in range(len(exact)):
        tail = _erfc(size[i] * math.sqrt(0.5), exact[i]) / 2
        exact[i] = -size[i] * tail if x[i] < 0 else x[i] * (1 - tail)


@kernel
def _sine(quarter_turns: int, x: Values, exact: Values) -> None:
    """Compute sin(x + quarter_turns π/2) from r = x - k π/2, with |r| < 0.786.

    The first step of the reduction is exact. The second leaves out 2^-83, and no float has |r| < 2^-30, so
    r is good to 2u and the series to 8u. Larger angles go to the C library, for which glibc lists 1 ulp.
    """
    has_large = False
    for i in range(len(exact)):
        is_large = not abs(x[i]) < _LARGEST_ANGLE
        k = 0.0 if is_large else np.rint(x[i] / _HALF_PI)
        r = fma(-k, _HALF_PI_TAIL, fma(-k, _HALF_PI, x[i]))
        quadrant = np.int32(k) + quarter_turns
        value = horner(_COSINE_SERIES, r * r) if quadrant & 1 else r * horner(_SINE_SERIES, r * r)
        exact[i] = -value if quadrant & 2 else value
        has_large |= is_large
    for i in range(len(exact) if has_large else 0):
        if not abs(x[i]) < _LARGEST_ANGLE:
            exact[i] = math.cos(x[i]) if quarter_turns else math.sin(x[i])


sin, cos = partial(_sine, 0), partial(_sine, 1)
