"""Declares each floating function once: its definition, exact values, fast form and inputs.

docs/architecture.md, "Adding an interface", lists the other steps that a new function needs.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf

import mpmath
import numpy as np

from regulp.oracles import exact, kernels
from regulp.oracles.elementary import ELEMENTARY
from regulp.oracles.exact import add, mul
from regulp.oracles.piecewise import PIECEWISE
from regulp.oracles.records import EVERYWHERE, FastForm, Function
from regulp.spec import Operation


def _logarithm(base: int | None, compute: Callable[..., None]) -> Function:
    return Function(
        lambda x: mpmath.log(x, base) if x > 0 else math.nan,
        exact_values=((0.0, -inf), (-0.0, -inf), (1.0, 0.0), (inf, inf)),
        fast=FastForm(compute, kernels.APPROXIMATION_ERROR),
        monotonic=((-inf, -(2.0**-1074)), (0.0, inf)),
        third_derivative=lambda low, _: 2 / math.log(base or math.e) / abs(low) ** 3,
        families="logarithms",
    )


_arithmetic = partial(FastForm, takes_singles=True)
_EXP = Function(
    lambda x: mpmath.exp(min(max(x, -exact.EXP_LIMIT), exact.EXP_LIMIT)),
    exact_values=((0.0, 1.0), (-0.0, 1.0), (-inf, 0.0), (inf, inf)),
    fast=FastForm(kernels.exp, kernels.APPROXIMATION_ERROR),
    monotonic=EVERYWHERE,
    third_derivative=lambda _, high: np.exp(high),
    families="exponentials",
)
_NEG = Function(
    operator.neg,
    fast=FastForm(np.negative),
    monotonic=EVERYWHERE,
    third_derivative=lambda *_: 0.0,
    families="sign changes",
)
_ADD = Function(add, fast=_arithmetic(kernels.add), families="sums")
# A product of two floats is exact in float64. A quotient or root is rounded to 53 bits, and as
# 53 > 2 * 24 + 2, it lands on a value or a tie of the narrow format only when it is exactly there.
_MUL = Function(mul, fast=_arithmetic(kernels.multiply), families="products")
_BY_NAME = {
    "exp": _EXP,
    "ln": _logarithm(None, kernels.ln),
    "log2": _logarithm(2, kernels.log2),
    "log10": _logarithm(10, kernels.log10),
    "sqrt": Function(
        mpmath.sqrt,
        exact_values=((-0.0, -0.0),),
        fast=FastForm(kernels.sqrt),
        monotonic=((-inf, -(2.0**-1074)), (0.0, inf)),
        third_derivative=lambda low, _: 3 / 8 / abs(low) ** 2.5,
        families="roots",
    ),
    "neg": _NEG,
    "abs": replace(_NEG, definition=abs, fast=FastForm(np.abs), monotonic=((-inf, 0.0), (0.0, inf))),
    "add": _ADD,
    "sub": Function(lambda a, b: add(a, -b), fast=_arithmetic(kernels.subtract), families="sums"),
    # Rounding to nearest is symmetric, so Abs may as well come before it.
    "abs_sub": Function(lambda a, b: abs(add(a, -b)), fast=_arithmetic(kernels.distance), families="sums"),
    "mul": _MUL,
    "div": Function(exact.div, fast=_arithmetic(kernels.divide), families="quotients"),
    "fma": Function(
        lambda a, b, c: add(mul(a, b), c), fast=_arithmetic(kernels.multiply_add), families="fused"
    ),
    # These have a rounding or a tree of their own in the oracles, around the function that is given here.
    "exp_sub": replace(_EXP, families="exponentials of differences"),
    "mul_cast": _MUL,
    "reduce_sum": replace(_ADD, families="reduced sums"),
    "cast": replace(_NEG, definition=operator.pos, fast=FastForm(np.positive)),
}

FUNCTIONS = {Operation(name): function for name, function in (_BY_NAME | ELEMENTARY | PIECEWISE).items()}
"""By `claim.operation`. A function that is given at run time joins under an `Operation` of a new name."""
