"""The fast path for a claim that bounds the error against the exact value."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat, Values
from regulp.oracles.answers import FieldAnswer
from regulp.oracles.arrays import add, round_to, values_of
from regulp.oracles.kernels import APPROXIMATION_ERROR
from regulp.spec import Claim, Operation, Rounding

_BESIDE_ONE = 2.0**-50
"""No boundary lies this near 1 but 1 itself, as a bound has at most three decimals."""


def attach_reach(claim: Claim, operands: Sequence[Bits], field: FieldAnswer, *, error: float) -> None:
    """Set `field.reach`, the magnitudes within the claim's real bound, given the fast form's relative error.

    A case becomes doubtful where the two ends of the interval that holds its exact value differ in reach.
    """
    assert field.exact is not None
    assert field.strict is not None
    bound, element = claim.real_ulp or 0.0, claim.destination
    assert isinstance(element, FloatFormat)
    ordinary = np.isfinite(field.exact) & (field.exact != 0) & ~field.strict
    magnitude = np.where(ordinary, np.abs(field.exact), 0.0)
    # With a bound in eighths, boundaries have 27 bits, and the basic operations are safe to round again.
    in_eighths = (bound * 8).is_integer()
    slack = magnitude * max(error, 0.0 if in_eighths else APPROXIMATION_ERROR)
    if not in_eighths:
        # float64 has rounded such a bound, which counts beside a value far below one step.
        slack += ordinary * (APPROXIMATION_ERROR * bound * element.smallest)
    if field.settled is not None:
        slack *= ~field.settled
    low, high = np.maximum(magnitude - slack, 0.0), magnitude + slack
    if claim.operation in (Operation.EXP, Operation.EXP_SUB):
        # Two fifths of all floats have an Exp that float64 cannot tell from 1, but its side of 1 is known.
        arguments = [values_of(claim.source, operand) for operand in operands[: len(operands) - claim.masked]]
        positive = arguments[0] > (arguments[1] if claim.operation is Operation.EXP_SUB else 0)
        low = np.where(ordinary & positive, np.maximum(low, 1 + _BESIDE_ONE), low)
        high = np.where(ordinary & ~positive, np.minimum(high, 1 - _BESIDE_ONE), high)
    field.reach, other = _reach(element, low, bound), _reach(element, high, bound)
    doubtful = (field.reach[0] != other[0]) | (field.reach[1] != other[1])
    # The ulp doubles at a power of two, so there the ends do not speak for what lies between them.
    doubtful |= _binade(element, low) != _binade(element, high)
    field.doubtful = doubtful if field.doubtful is None else field.doubtful | doubtful


def _binade(element: FloatFormat, magnitude: Values) -> NDArray[np.intc]:
    return np.frexp(np.maximum(magnitude, element.smallest_normal))[1] - 1


def _reach(element: FloatFormat, magnitude: Values, bound: float) -> tuple[Values, Values]:
    distance = np.ldexp(bound, _binade(element, magnitude) - element.fraction_bits)
    least = round_to(np.maximum(add(magnitude, -distance), 0.0), element, Rounding.CEIL)
    return least, round_to(add(magnitude, distance), element, Rounding.TRUNC)
