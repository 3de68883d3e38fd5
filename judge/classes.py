"""Sorts cases into classes, from which a case's suite and a failure's kind follow."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat, Values
from regulp.formats.jit import kernel
from regulp.judge import rules
from regulp.oracles.answers import Answer
from regulp.oracles.arrays import values_of
from regulp.results.record import Kind, Suite
from regulp.results.verdicts import suites_of
from regulp.spec import Claim, Role

Classes = NDArray[np.uint8]

# A case takes the last class that applies to it.
ORDINARY, SUBNORMAL_RESULT, SPECIAL, SUBNORMAL_INPUT = range(4)
SUITE_OF_CLASS = (Suite.ACCURACY, Suite.SUBNORMALS, Suite.SPECIAL_VALUES, Suite.SUBNORMALS)


def classify(claim: Claim, operands: Sequence[Bits], answer: Answer) -> Classes:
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
