"""When the two ends of a batch speak for all of it.

The batch counts upwards within one binade, where the ideal result is monotonic in the input, and its outputs
are all the same. The answer and grades here are of a few of its cases, from the first to the last.
"""

import numpy as np

from regulp.formats import Bits, FloatFormat, IntFormat
from regulp.judge import counting, rules
from regulp.judge.grading import Grades
from regulp.oracles.answers import Answer
from regulp.oracles.policy import cast_clamps
from regulp.spec import Claim, Reading, Rounding


def all_are_exact(claim: Claim, reading: Reading, ends: Answer, grades: Grades) -> bool:
    """An output that is ideal at both ends is ideal in between, and the real error is largest at an end."""
    return not (grades.violations.any() or grades.steps.any()) and _is_monotonic(claim, reading, ends)


def all_fail_alike(claim: Claim, reading: Reading, ends: Answer, grades: Grades, got: Bits) -> bool:
    """An output too far to one side at both ends is so in between, and is furthest at an end."""
    right = ends.fields[0]
    if right.exact is None or (grades.violations != rules.DISTANCE).any():
        return False
    alike = (
        [counting.bucket_of(steps) for steps in grades.steps.tolist()],
        # The real error is in units that change with the binade.
        np.frexp(right.exact)[1].tolist(),
        (right.want > claim.destination.decode(got)).tolist(),
    )
    return all(len(set(each)) == 1 for each in alike) and _is_monotonic(claim, reading, ends)


def _is_monotonic(claim: Claim, reading: Reading, ends: Answer) -> bool:
    """Not where integers wrap or HYBRID dithers, nor across a threshold past which errors are not counted."""
    result, right = claim.destination, ends.fields[0]
    if isinstance(result, IntFormat):
        return cast_clamps(claim, reading)
    assert isinstance(result, FloatFormat)
    assert right.exact is not None
    low, high = sorted(np.abs(right.exact[[0, -1]]).tolist())
    if claim.rounding is Rounding.HYBRID:
        return high < result.smallest / 2 or not low < 2 * result.largest
    return not ends.escalated and not low <= result.largest < high
