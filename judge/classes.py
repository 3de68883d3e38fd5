"""Sorts cases into classes, from which a case's suite and a failure's kind and rule follow."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat, IntFormat, Values
from regulp.formats.jit import kernel
from regulp.judge import rules
from regulp.oracles.answers import Answer
from regulp.oracles.arrays import values_of
from regulp.results.evidence import Kind, Rule, Suite
from regulp.results.verdicts import suites_of
from regulp.spec import Claim, Role

Classes = NDArray[np.uint8]

# A case takes the last class that applies to it.
ORDINARY, SUBNORMAL_RESULT, SPECIAL, SUBNORMAL_INPUT = range(4)
SUITE_OF_CLASS = (Suite.ACCURACY, Suite.SUBNORMALS, Suite.SPECIAL_VALUES, Suite.SUBNORMALS)

# A failure also takes the last of these circumstances that applies to it.
IN_RANGE, OUT_OF_RANGE, MASKED_OFF = CIRCUMSTANCES = range(3)


def classify(claim: Claim, operands: Sequence[Bits], answer: Answer) -> Classes:
    """Return the class of each case."""
    classes = np.zeros(len(operands[0]), np.uint8)
    source, result, right = claim.source, claim.results[0], answer.fields[0]
    if len(suites_of(claim)) == 1:
        return classes
    assert isinstance(source, FloatFormat)
    greatest_subnormal = float(source.decode(source.largest_subnormal_code)) if source.signed else 0.0
    for field, codes in zip(claim.operands, operands, strict=True):
        if field.role is not Role.MASK:
            _raise_class(values_of(source, codes), field.width, greatest_subnormal, SUBNORMAL_INPUT, classes)
    if isinstance(result.format, FloatFormat) and right.exact is not None:
        below_normal = math.nextafter(result.format.smallest_normal, 0)
        _raise_class(right.exact, result.width, below_normal, SUBNORMAL_RESULT, classes)
    return classes


def circumstances(claim: Claim, operands: Sequence[Bits], answer: Answer) -> Classes:
    """Mark the cases whose right result is beyond the format's range, and those with an inactive lane."""
    result, want = claim.results[0], answer.fields[0].want
    if isinstance(result.format, IntFormat):
        beyond = ((want == result.format.lowest) | (want == result.format.highest)) & claim.saturating
    else:
        size = np.abs(want)
        beyond = ~(size <= result.format.largest) if claim.saturating else size > result.format.largest
    found: Classes = (beyond if result.width == 1 else beyond[0::2] | beyond[1::2]).view(np.uint8)
    if claim.masked:
        found[~operands[-1].reshape(len(found), -1).all(axis=1)] = MASKED_OFF
    return found


def rule_of(claim: Claim, kind: Kind, circumstance: int) -> Rule:
    """Return the rule that a failure breaks."""
    if circumstance == MASKED_OFF:
        return Rule.INACTIVE_LANE
    if circumstance == OUT_OF_RANGE and (claim.saturating or kind is Kind.OVER_BOUND):
        return Rule.SATURATION if claim.saturating else Rule.OVERFLOW
    return Rule.BOUND if kind is Kind.OVER_BOUND else Rule(kind.value)


def kind_of(violation: int, case_class: int) -> Kind:
    if violation == rules.ZERO_SIGN:
        return Kind.SIGN_OF_ZERO
    if case_class == SUBNORMAL_INPUT:
        return Kind.SUBNORMAL_INPUT
    if case_class == SPECIAL or violation == rules.NOT_FINITE:
        return Kind.SPECIAL_VALUE
    return (
        Kind.SUBNORMAL_RESULT
        if case_class == SUBNORMAL_RESULT or violation == rules.SUBNORMAL
        else Kind.OVER_BOUND
    )


@kernel
def _raise_class(
    values: Values, width: int, greatest_subnormal: float, subnormal: int, classes: Classes
) -> None:
    found = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        size = abs(values[i])
        ordinary = subnormal if size <= greatest_subnormal else ORDINARY
        found[i] = ordinary if (size > 0) & (size < math.inf) else SPECIAL
    if width == 1:
        for i in range(len(classes)):
            classes[i] = max(classes[i], found[i])
    else:
        for i in range(len(found)):
            classes[i // width] = max(classes[i // width], found[i])
