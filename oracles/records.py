"""Describes the record in which a function is declared."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from regulp.formats import Values
from regulp.oracles import exact
from regulp.oracles.exact import Real

EVERYWHERE = ((-inf, inf),)


class Asymptote(NamedTuple):
    """A line, offset + slope * x, that a function follows within 2^-40 for operands from `low` to `high`.

    float64 cannot tell the two apart there, and a tie or the edge of a real bound may lie right on the line.
    No other lies within 2^-35 of it, so knowing the side decides every such case without mpmath.
    """

    low: float
    high: float
    offset: float
    slope: float
    side: float
    """1 where the function is above the line, and -1 where it is below."""


@dataclass(frozen=True)
class FastForm:
    """A float64 routine that stands in for the definition wherever its error cannot change a verdict."""

    compute: Callable[..., object]
    """Takes an array for each operand and then the array to fill, as a NumPy ufunc does. It must be right
    for all operands but the zeros and infinities in `exact_values`, and keep within `exact.RANGE_LIMIT`."""
    error: float = 0.0
    """A bound on its relative error. Zero where its value always rounds as the exact one does."""
    asymptotes: tuple[Asymptote, ...] = ()
    takes_singles: bool = False
    """It computes in float64 also from float32 arrays, so that normal floats need no decoding."""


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
    third_derivative: Callable[[float, float], float] | None = None
    """Bounds |f'''| between two operands of one sign and binade, the lower first, or is infinite where the
    function is not smooth. With it, a sweep needs the fast form for only 3 operands in 512."""
    families: str = "general"
    """The name, in stimuli/catalog.py, of its families of directed inputs."""
    landmarks: tuple[float, ...] = ()
    """Further values of the one operand that are always tried, with their neighbours."""
    signless_zeros: bool = False
    """A result that is exactly zero may have either sign, because the definition does not say which."""

    def __call__(self, *operands: float) -> Real:
        """Return the function's value. Where it is not a real number, that is NaN."""
        listed = self.listed_value(operands[0])
        return exact.evaluated(self.definition, operands) if listed is None else listed

    @cached_property
    def exact_table(self) -> Values:
        return np.array(self.exact_values, np.float64).reshape(-1, 2)

    def listed_value(self, operand: float) -> float | None:
        """Return the result that `exact_values` gives, if any. The two zeros are different operands."""
        return next((y for x, y in self.exact_values if float(x).hex() == operand.hex()), None)

    def is_monotonic(self, one: float, other: float) -> bool:
        """Say whether the function is known to be monotonic between two operands, or both are NaN."""
        both_nan = math.isnan(one) and math.isnan(other) and bool(self.monotonic)
        return both_nan or any(low <= one <= high and low <= other <= high for low, high in self.monotonic)
