"""Sorts cases into classes, from which a case's suite and a failure's kind and rule follow."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat, IntFormat, Values
from regulp.formats.jit import kernel
from regulp.judge import rules
from regulp.oracles.answers import Answer
from regulp.results.evidence import Kind, Rule, Suite
from regulp.results.verdicts import suites_of
from regulp.spec import Claim, Role
from regulp.spec.batches import across_case

Classes = NDArray[np.uint8]

# A case takes the last class that applies to it.
ORDINARY, SUBNORMAL_RESULT, SPECIAL, SUBNORMAL_INPUT = range(4)
SUITE_OF_CLASS = (Suite.ACCURACY, Suite.SUBNORMALS, Suite.SPECIAL_VALUES, Suite.SUBNORMALS)

# A failure also takes the last of these circumstances that applies to it.
IN_RANGE, OUT_OF_RANGE, MASKED_OFF = CIRCUMSTANCES = range(3)


def classify_operands(claim: Claim, operands: Sequence[Bits]) -> Classes:
    """Return the class that each case has by its operands alone."""
    classes, source = np.zeros(len(operands[0]), np.uint8), claim.source
    if len(suites_of(claim)) == 1:
        return classes
    assert isinstance(source, FloatFormat)
    limits = [source.sign_bit - 1, source.largest_subnormal_code, source.largest_code]
    for field, codes in zip(claim.operands, operands, strict=True):
        if field.role is Role.MASK:
            continue
        if source.code_values:
            found = _classes_by_code(source)[codes]
        else:
            found = _classes_of(codes.ravel(), np.array(limits, codes.dtype), SUBNORMAL_INPUT)
        np.maximum(classes, across_case(np.maximum, found.reshape(codes.shape)), out=classes)
    return classes


@cache
def _classes_by_code(source: FloatFormat) -> Classes:
    least_normal = math.nextafter(source.value(source.largest_subnormal_code) * source.signed, math.inf)
    return _classes_of_values(source.decode(np.arange(1 << source.bits)), least_normal, SUBNORMAL_INPUT)


def _classes_of_values(values: Values, least_normal: float, subnormal: int) -> Classes:
    # Each limit is the last code before another value's.
    limits = np.array([-0.0, least_normal, math.inf]).view(np.uint64) - np.uint64(1)
    return _classes_of(values.view(np.uint64), limits, subnormal)


def classify(claim: Claim, by_operands: Classes, answer: Answer) -> Classes:
    """Return the class of each case, given that of its operands."""
    result, exact = claim.results[0], answer.fields[0].exact
    if len(suites_of(claim)) == 1 or not isinstance(result.format, FloatFormat) or exact is None:
        return by_operands
    found = _classes_of_values(exact, result.format.smallest_normal, SUBNORMAL_RESULT)
    return np.maximum(by_operands, across_case(np.maximum, found.reshape(result.shape(-1))))


def circumstances(claim: Claim, operands: Sequence[Bits], answer: Answer) -> Classes:
    """Mark the cases whose right result is beyond the format's range, and those with an inactive lane."""
    result, want = claim.results[0], answer.fields[0].want
    if isinstance(result.format, IntFormat):
        beyond = ((want == result.format.lowest) | (want == result.format.highest)) & claim.saturating
    else:
        size = np.abs(want)
        beyond = ~(size <= result.format.largest) if claim.saturating else size > result.format.largest
    found: Classes = across_case(np.maximum, beyond.reshape(result.shape(-1))).view(np.uint8)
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
def _classes_of(codes: Bits, limits: Bits, subnormal: int) -> Classes:
    """Classify floats by their codes, given the greatest magnitude, subnormal and finite value."""
    classes, (size_mask, greatest_subnormal, largest) = np.empty(len(codes), np.uint8), limits
    for i in range(len(codes)):
        size = codes.dtype.type(codes[i] & size_mask)
        finite = subnormal if size <= greatest_subnormal else ORDINARY
        classes[i] = finite if (size > 0) & (size <= largest) else SPECIAL
    return classes
