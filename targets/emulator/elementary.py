"""The emulator's own arithmetic for the interfaces that only a user's spec file claims.

The elementary functions are NumPy's float64 values, rounded once. They are therefore wrong by a step on the
rare float whose result lies within 2^-50 of a tie.
"""

import math
from collections.abc import Callable

import numpy as np

from regulp.formats import Bits
from regulp.spec import Operation
from regulp.targets.emulator.lanes import Reals

_erf, _erfc = (np.vectorize(function, [np.float64]) for function in (math.erf, math.erfc))


def _times_weight(x: Reals, weight: Reals) -> Reals:
    """Multiply x by a weight that rises through 1/2 at zero. Beside zero, the product is just above x / 2."""
    product = np.where(x == -np.inf, -0.0, x * weight)
    return np.where((weight == 0.5) & (x != 0), np.nextafter(product, np.inf), product)


def _sigmoid(x: Reals) -> Reals:
    falling = np.exp(-np.abs(x))
    values: Reals = np.where(x < 0, falling, 1) / (1 + falling)
    return values


def _sigmoid_off_ties(x: Reals) -> Reals:
    """Beside zero, 1/2 + x/4 is often a tie, and the cubic term that breaks it is too small for float64."""
    line = 0.5 + x / 4
    series = line - x**3 / 48
    return np.where(
        np.abs(x) < 2.0**-12, np.where(series == line, np.nextafter(line, 0.5), series), _sigmoid(x)
    )


def _round_away(x: Reals) -> Reals:
    fraction, whole = np.modf(x)
    return np.where(np.abs(fraction) >= 0.5, whole + np.sign(x), whole)


def extreme_of_two(choose: np.ufunc, join_signs: np.ufunc) -> Callable[[Bits, Bits], Bits]:
    """Return Max or Min. NumPy's own may give either of two zeros, so their sign bits are joined."""

    def extreme(a: Bits, b: Bits) -> Bits:
        if a.dtype.kind != "f":
            return np.asarray(choose(a, b))
        joined: Bits = join_signs(a.view(np.int32), b.view(np.int32)).view(a.dtype)
        return np.where(a == b, joined, np.asarray(choose(a, b)))

    return extreme


_BY_NAME: dict[str, Callable[[Reals], Reals]] = {
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp2": np.exp2,
    "expm1": np.expm1,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "sigmoid": _sigmoid_off_ties,
    "erf": _erf,
    "gelu": lambda x: _times_weight(x, _erfc(x / -math.sqrt(2)) / 2),
    "silu": lambda x: _times_weight(x, _sigmoid(x)),
    "sin": np.sin,
    "cos": np.cos,
    "relu": lambda x: np.where(x <= 0, 0.0, x),
    "rint": np.rint,
    "round": _round_away,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
}
OF_ONE_DOUBLE = {Operation(name): function for name, function in _BY_NAME.items()}
