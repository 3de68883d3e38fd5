"""The records of the floating instructions whose results are exact: Max, Min, Relu and Truncate's modes."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from regulp.formats import INT64, Values
from regulp.formats.jit import kernel
from regulp.oracles import exact
from regulp.oracles.exact import Real
from regulp.oracles.records import EVERYWHERE, FastForm, Function
from regulp.spec import Rounding


def _maximum(a: Real, b: Real) -> Real:
    """Return IEEE 754-2019's maximum, as the vendor's boundary values do: NaN wins, and -0 is below +0."""
    if math.isnan(a) or math.isnan(b):
        return math.nan
    return max(a, b, key=lambda x: (x, math.copysign(1, x)))


@kernel
def _fast_extreme(sign: float, x: Values, y: Values, exact: Values) -> None:
    for i in range(len(exact)):
        a, b = sign * x[i], sign * y[i]
        # Of equal operands only zeros can differ, and their sum is -0 only if both are.
        exact[i] = sign * (a if a > b else b if b > a else a if (a == b) & (a != 0) else a + b)


def _fast_relu(x: Values, exact: Values) -> None:
    np.add(np.maximum(x, 0.0, out=exact), 0.0, out=exact)


def _fast_round(x: Values, exact: Values) -> None:
    np.trunc(x + np.copysign(0.5, x), out=exact)


def _to_whole(mode: Rounding, compute: Callable[..., object]) -> Function:
    return Function(
        lambda x: exact.round_to(x, INT64, mode),
        fast=FastForm(compute),
        monotonic=EVERYWHERE,
        families="whole numbers",
    )


PIECEWISE = {
    "max": Function(_maximum, fast=FastForm(partial(_fast_extreme, 1.0)), families="comparisons"),
    "min": Function(
        lambda a, b: -_maximum(-a, -b), fast=FastForm(partial(_fast_extreme, -1.0)), families="comparisons"
    ),
    # The vendor defines Relu as max(0, x) and says no more, so its NaN and -0 are those of Max.
    "relu": Function(
        lambda x: _maximum(0.0, x), fast=FastForm(_fast_relu), monotonic=EVERYWHERE, families="sign changes"
    ),
    "rint": _to_whole(Rounding.RINT, np.rint),
    "round": _to_whole(Rounding.ROUND, _fast_round),
    "floor": _to_whole(Rounding.FLOOR, np.floor),
    "ceil": _to_whole(Rounding.CEIL, np.ceil),
    "trunc": _to_whole(Rounding.TRUNC, np.trunc),
}
