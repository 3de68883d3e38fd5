"""What a claim and a reading ask of both oracles. No arithmetic is done here."""

import math
import operator
from collections.abc import Callable
from typing import Any

from regulp.spec import Choice, Claim, Operation, Reading, Rounding

COMPARE: dict[Operation, Callable[[Any, Any], Any]] = {
    Operation.EQ: operator.eq,
    Operation.NE: operator.ne,
    Operation.LT: operator.lt,
    Operation.LE: operator.le,
    Operation.GT: operator.gt,
    Operation.GE: operator.ge,
}

HYBRID_ROUNDS_WITHIN = 3
"""HYBRID equals ROUND for exponents up to this size."""
HYBRID_TOP_GAP = (40960, 49152)
"""From hifloat8's last tie to the value whose place its infinity takes."""

_JUDGES_CHOICES = {
    Choice.FLUSH_KEEPS_SIGN,
    Choice.FLUSH_TO_PLUS_ZERO,
    Choice.NAN_SIGN_FLIPS,
    Choice.NAN_SIGN_FREE,
}


def oracle_choices(reading: Reading) -> Reading:
    """Return the part of a reading that changes the right answer, rather than what is accepted for it."""
    return tuple(choice for choice in reading if choice not in _JUDGES_CHOICES)


def flushes_inputs(claim: Claim, reading: Reading) -> bool:
    # ExpSub's Sub keeps subnormals; it is the difference that its Exp flushes.
    return claim.flushes and Choice.INPUTS_KEPT not in reading and claim.operation is not Operation.EXP_SUB


def muls_cast_ties(reading: Reading) -> Rounding:
    return Rounding.RINT if Choice.TIES_EVEN in reading else Rounding.ROUND


def cast_clamps(claim: Claim, reading: Reading) -> bool:
    return claim.saturating or Choice.OVERFLOW_CLAMPS in reading


def inactive_lane(claim: Claim, reading: Reading) -> float:
    """Return what an inactive lane counts as in a reduction. Adding -0 does not even change a zero's sign."""
    if claim.operation is Operation.REDUCE_SUM:
        return -0.0 if Choice.INACTIVE_SKIPPED in reading else 0.0
    return -math.inf if claim.operation is Operation.REDUCE_MAX else math.inf
