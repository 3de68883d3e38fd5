"""Sends each claim to the unit that computes it."""

from collections.abc import Callable, Sequence

import numpy as np

from regulp.formats import Bits, IntFormat
from regulp.spec import Claim, Operation
from regulp.spec.terms import COMPARISONS, REDUCTIONS
from regulp.targets.emulator.approximations import APPROXIMATED, approximate
from regulp.targets.emulator.conversions import cast, fit, inputs, narrow
from regulp.targets.emulator.elementary import extreme_of_two
from regulp.targets.emulator.exact import complex_quotient, unrounded
from regulp.targets.emulator.reductions import extreme, fill_inactive, tree_sum

# Right for floating operands too: float32 has over twice the digits of half and bfloat16, so its rounding
# never changes theirs.
_NATIVE: dict[Operation, Callable[..., Bits]] = {
    Operation.ADD: np.add,
    Operation.SUB: np.subtract,
    Operation.ABS_SUB: lambda left, right: np.abs(left - right),
    Operation.MUL: np.multiply,
    Operation.DIV: np.divide,
    Operation.SQRT: np.sqrt,
    Operation.NEG: np.negative,
    Operation.ABS: np.abs,
    Operation.MAX: extreme_of_two(np.maximum, np.bitwise_and),
    Operation.MIN: extreme_of_two(np.minimum, np.bitwise_or),
    Operation.EQ: np.equal,
    Operation.NE: np.not_equal,
    Operation.LT: np.less,
    Operation.LE: np.less_equal,
    Operation.GT: np.greater,
    Operation.GE: np.greater_equal,
}


Unit = Callable[[Claim, Sequence[Bits]], Sequence[Bits]]
"""From operands to results."""


def compute(claim: Claim, data: Sequence[Bits]) -> Sequence[Bits]:
    """Return the results with every lane active."""
    if claim.operation is Operation.REDUCE_SUM:
        return [tree_sum(claim, data[0])]
    return extreme(claim, data[0]) if claim.operation in REDUCTIONS else [elementwise(claim, data)]


@np.errstate(all="ignore")
def execute(claim: Claim, operands: Sequence[Bits], unit: Unit = compute) -> Sequence[Bits]:
    """Apply the claim's mask, if it has one, around `unit`."""
    if not claim.masked:
        return unit(claim, operands)
    *data, mask = operands
    if claim.operation in REDUCTIONS:
        return unit(claim, [fill_inactive(claim, data[0], mask)])
    return [result * (mask[:, None] if claim.is_complex else mask) for result in unit(claim, data)]


def elementwise(claim: Claim, data: Sequence[Bits]) -> Bits:
    operation, source = claim.operation, claim.source
    if operation is Operation.DUPLICATE:
        return data[0].copy()
    if operation is Operation.CAST:
        return cast(claim, data[0])
    if isinstance(source, IntFormat):
        numbers = _NATIVE[operation](*map(source.decode, data))
        return (
            numbers.view(np.uint8)
            if operation in COMPARISONS
            else fit(numbers, source, clamps=claim.saturating)
        )
    if operation is Operation.DIV and claim.is_complex:
        return complex_quotient(claim, *data)
    if claim.ulp and operation in APPROXIMATED:
        return approximate(claim, data)
    values = [inputs(claim, codes) for codes in data]
    if operation in COMPARISONS:
        return _NATIVE[operation](*values).view(np.uint8)
    return narrow(_NATIVE[operation](*values) if operation in _NATIVE else unrounded(claim, values), claim)
