"""Decides whether a batch can be judged from its first and last cases alone.

The batch counts upwards within one binade, and its outputs are all the same. If the function is monotonic
there, what holds at both ends holds between them. The answer and grades here are those of the ends.
"""

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, IntFormat
from regulp.judge import counting
from regulp.judge.grading import Grades, grade
from regulp.oracles import fast
from regulp.oracles.answers import Answer
from regulp.oracles.arrays import values_of
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.policy import cast_clamps
from regulp.spec import Claim, Reading, Rounding


def is_monotonic_over(claim: Claim, codes: Bits) -> bool:
    """Say whether the claim's function is declared to be monotonic from the first operand to the last."""
    function = FUNCTIONS.get(claim.operation)
    return function is not None and function.is_monotonic(*values_of(claim.source, codes[[0, -1]]).tolist())


def is_exact_over_binade(claim: Claim, reading: Reading, binade: int, output: int) -> bool:
    """Say whether one output is right, with no error to record, for all codes with these top nine bits."""
    first = binade << FLOAT.fraction_bits
    operands = np.array([first, first + (1 << FLOAT.fraction_bits) - 1], np.uint32)
    ends = fast.answer(claim, [operands], reading)
    grades = grade(claim, reading, ends, [np.full(2, output, claim.destination.storage)])
    exact = all_are_exact(claim, reading, ends, grades) and not grades.errors.any()
    return exact and is_monotonic_over(claim, operands)


def all_are_exact(claim: Claim, reading: Reading, ends: Answer, grades: Grades) -> bool:
    """Say whether every output is correctly rounded. The real error is then largest at an end."""
    return not (grades.violations.any() or grades.steps.any()) and _rounds_in_order(claim, reading, ends)


def all_fail_alike(claim: Claim, reading: Reading, ends: Answer, grades: Grades, got: Bits) -> bool:
    """Say whether every output fails in one way, on one side. The distance is then largest at an end."""
    right, result = ends.fields[0], claim.destination
    alike = [grades.violations.tolist(), [counting.bucket_of(steps) for steps in grades.steps.tolist()]]
    alike += [(right.want > result.decode(got)).tolist()]
    if right.exact is not None and isinstance(result, FloatFormat):
        # The real error is in units that change with the binade.
        binades = np.frexp(np.maximum(np.abs(right.exact), result.smallest_normal))[1]
        alike += [binades.tolist(), np.signbit(right.exact).tolist()]
    is_alike = grades.violations.all() and all(first == last for first, last in alike)
    return bool(is_alike) and _rounds_in_order(claim, reading, ends)


def _rounds_in_order(claim: Claim, reading: Reading, ends: Answer) -> bool:
    """Say whether the rounded result and its error follow the exact value.

    They do not where integers wrap or HYBRID dithers, nor across overflow, past which no error is counted.
    """
    result, right = claim.destination, ends.fields[0]
    if isinstance(result, IntFormat):
        return cast_clamps(claim, reading)
    assert isinstance(result, FloatFormat)
    assert right.exact is not None
    low, high = sorted(np.abs(right.exact[[0, -1]]).tolist())
    if claim.rounding is Rounding.HYBRID:
        return high < result.smallest / 2 or not low < 2 * result.largest
    return not ends.escalated and not low <= result.largest < high
