"""Declares each floating function once: its definition, exact values, fast form and inputs.

docs/architecture.md, "Adding an interface", lists the other steps that a new function needs.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

import mpmath
import numpy as np

from regulp.oracles import exact, kernels
from regulp.oracles.exact import Real, add, mul
from regulp.spec import Operation

EVERYWHERE = ((-inf, inf),)


@dataclass(frozen=True)
class FastForm:
    """A float64 routine that stands in for the definition wherever its error cannot change a verdict."""

    compute: Callable[..., object]
    """Takes an array for each operand and then the array to fill, as a NumPy ufunc does. It must be right
    for all operands but the zeros and infinities in `exact_values`, and keep within `exact.RANGE_LIMIT`."""
    error: float = 0.0
    """A bound on its relative error. Zero where its value always rounds as the exact one does."""


@dataclass(frozen=True)
class Function:
    """Everything that the oracles, the judge and the stimuli know about one element-wise function."""

    definition: Callable[..., Real]
    """Runs in mpmath. Zeros, infinities and NaN arrive as Python floats, and may be returned as such."""
    exact_values: tuple[tuple[float, float], ...] = ()
    """For a function of one operand, the (operand, result) pairs that are exact whatever the bound."""
    fast: FastForm | None = None
    """Without one, every case goes to mpmath."""
    monotonic: tuple[tuple[float, float], ...] = ()
    """Closed intervals of the one operand, on each of which the function is monotonic or always NaN."""
    families: str = "general"
    """The name, in stimuli/catalog.py, of its families of directed inputs."""
    landmarks: tuple[float, ...] = ()
    """Further values of the one operand that are always tried, with their neighbours."""

    def __call__(self, *operands: float) -> Real:
        """Return the function's value. Where it is not a real number, that is NaN."""
        listed = self.listed_value(operands[0])
        return exact.evaluated(self.definition, operands) if listed is None else listed

    def listed_value(self, operand: float) -> float | None:
        """Return the result that `exact_values` gives, if any. The two zeros are different operands."""
        return next((y for x, y in self.exact_values if float(x).hex() == operand.hex()), None)

    def is_monotonic(self, one: float, other: float) -> bool:
        """Say whether the function is known to be monotonic between two operands, or both are NaN."""
        both_nan = math.isnan(one) and math.isnan(other) and bool(self.monotonic)
        return both_nan or any(low <= one <= high and low <= other <= high for low, high in self.monotonic)


def _logarithm(base: int | None, compute: Callable[..., None]) -> Function:
    return Function(
        lambda x: mpmath.log(x, base) if x > 0 else math.nan,
        exact_values=((0.0, -inf), (-0.0, -inf), (1.0, 0.0), (inf, inf)),
        fast=FastForm(compute, kernels.APPROXIMATION_ERROR),
        monotonic=((-inf, -(2.0**-1074)), (0.0, inf)),
        families="logarithms",
    )


_EXP = Function(
    lambda x: mpmath.exp(min(max(x, -exact.EXP_LIMIT), exact.EXP_LIMIT)),
    exact_values=((0.0, 1.0), (-0.0, 1.0), (-inf, 0.0), (inf, inf)),
    fast=FastForm(kernels.exp, kernels.APPROXIMATION_ERROR),
    monotonic=EVERYWHERE,
    families="exponentials",
)
_ADD = Function(add, fast=FastForm(kernels.add), families="sums")
# A product of two floats is exact in float64. A quotient or root is rounded to 53 bits, and as
# 53 > 2 * 24 + 2, it lands on a value or a tie of the narrow format only when it is exactly there.
_MUL = Function(mul, fast=FastForm(np.multiply), families="products")
_BY_NAME = {
    "exp": _EXP,
    "ln": _logarithm(None, kernels.ln),
    "log2": _logarithm(2, kernels.log2),
    "log10": _logarithm(10, kernels.log10),
    "sqrt": Function(
        mpmath.sqrt,
        exact_values=((-0.0, -0.0),),
        fast=FastForm(np.sqrt),
        monotonic=((-inf, -(2.0**-1074)), (0.0, inf)),
        families="roots",
    ),
    "neg": Function(operator.neg, fast=FastForm(np.negative), monotonic=EVERYWHERE, families="sign changes"),
    "abs": Function(abs, fast=FastForm(np.abs), monotonic=((-inf, 0.0), (0.0, inf)), families="sign changes"),
    "add": _ADD,
    "sub": Function(lambda a, b: add(a, -b), fast=FastForm(kernels.subtract), families="sums"),
    # Rounding to nearest is symmetric, so Abs may as well come before it.
    "abs_sub": Function(lambda a, b: abs(add(a, -b)), fast=FastForm(kernels.distance), families="sums"),
    "mul": _MUL,
    "div": Function(exact.div, fast=FastForm(np.divide), families="quotients"),
    "fma": Function(lambda a, b, c: add(mul(a, b), c), fast=FastForm(kernels.multiply_add), families="fused"),
    # These have a rounding or a tree of their own in the oracles, around the function that is given here.
    "exp_sub": replace(_EXP, families="exponentials of differences"),
    "mul_cast": _MUL,
    "reduce_sum": replace(_ADD, families="reduced sums"),
    "cast": Function(operator.pos, fast=FastForm(np.positive), monotonic=EVERYWHERE),
}

FUNCTIONS = {Operation(name): function for name, function in _BY_NAME.items()}
"""By `claim.operation`. A function that is given at run time joins under an `Operation` of a new name."""
