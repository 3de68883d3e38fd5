"""Applies the rules to a target's results, case by case."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from regulp.formats import Bits, FloatFormat, Format, IntFormat
from regulp.formats.compiled import grid_of, layout_of, widened
from regulp.judge import rules
from regulp.judge.rules import Errors, Rules, Steps, Violations
from regulp.oracles import fast
from regulp.oracles.answers import Answer, FieldAnswer, Flags
from regulp.oracles.arrays import values_of
from regulp.spec import Choice, Claim, Operation, Reading


@dataclass
class Grades:
    """For each case: its distance from the right answer, its real error, and what is wrong with it."""

    steps: Steps
    errors: Errors
    """In units of 1 / ERROR_UNITS ulp."""
    violations: Violations


def grade(claim: Claim, reading: Reading, answer: Answer, results: Sequence[Bits]) -> Grades:
    """Apply the rules to a batch. A case with several elements is as bad as the worst of them."""
    columns = []
    for field, right, codes in zip(claim.results, answer.fields, results, strict=True):
        grades = (
            np.empty(codes.size, np.int32),
            np.empty(codes.size, np.float32),
            np.empty(codes.size, np.uint8),
        )
        if isinstance(field.format, FloatFormat) and right.exact is not None:
            _grade_floats(claim, reading, field.format, right, codes, grades)
        else:
            _grade_integers(field.format, right, codes, grades)
        columns += [[array[offset :: field.width] for array in grades] for offset in range(field.width)]
    worst = columns[0]
    for column in columns[1:]:
        worst = list(map(np.maximum, worst, column))
    if answer.left_out is not None:
        for array in worst:
            array[answer.left_out] = 0
    return Grades(*worst)  # type: ignore[arg-type]


def failing(claim: Claim, reading: Reading, operands: Sequence[Bits], results: Sequence[Bits]) -> Flags:
    flags: Flags = (
        grade(claim, reading, fast.answer(claim, operands, reading), results).violations != rules.NOTHING
    )
    return flags


def same_results(claim: Claim, one: Sequence[Bits], other: Sequence[Bits]) -> Flags:
    """Flag the cases whose results have equal bits, all NaNs being one class where the claim says so."""
    same = np.ones(len(one[0]), np.bool_)
    for field, a, b in zip(claim.results, one, other, strict=True):
        equal = (a == b).reshape(-1)
        if isinstance(field.format, FloatFormat) and claim.operation not in (
            Operation.DUPLICATE,
            Operation.NEG,
        ):
            equal |= np.isnan(values_of(field.format, a)) & np.isnan(values_of(field.format, b))
        same &= equal.reshape(len(same), -1).all(axis=1)
    return same


def ideal_code(claim: Claim, reading: Reading, element: Format, want: float) -> int:
    """Return the code that a correctly rounding target gives for an oracle's `want`."""
    if isinstance(element, FloatFormat):
        if claim.operation is Operation.DUPLICATE:
            return int(want)
        limits = rules_for(claim, reading, element)
        if math.isnan(want) and limits.nan_becomes_zero:
            want = 0.0
        elif abs(want) > element.largest:
            want = math.copysign(element.largest if claim.saturating else math.inf, want)
        elif 0 < abs(want) < limits.flush_below:
            want = 0.0 if limits.flush_to_plus_zero else math.copysign(0.0, want)
    return int(element.encode(want))


@lru_cache(maxsize=64)
def rules_for(claim: Claim, reading: Reading, element: FloatFormat) -> Rules:
    last_step = math.ldexp(1.0, element.spacing_exponent(math.frexp(element.largest)[1] - 1))
    return Rules(
        largest=element.largest,
        ceiling=element.largest + (0.0 if claim.saturating else last_step),
        flush_below=element.smallest_normal if claim.flushes else 0.0,
        flush_to_plus_zero=claim.flushes and Choice.FLUSH_TO_PLUS_ZERO in reading,
        saturating=claim.saturating,
        nan_becomes_zero=claim.saturating and not claim.keeps_nan,
        nan_has_sign=claim.operation is Operation.NEG and Choice.NAN_SIGN_FLIPS in reading,
    )


@lru_cache(maxsize=8)
def _constant(value: int, size: int, dtype: type) -> Bits:
    return np.full(size, value, dtype)


def _grade_floats(
    claim: Claim,
    reading: Reading,
    element: FloatFormat,
    right: FieldAnswer,
    codes: Bits,
    grades: tuple[Steps, Errors, Violations],
) -> None:
    assert right.exact is not None
    want, bounds = right.want, _constant(claim.ulp, codes.size, np.int32)
    if right.alternative is not None:
        chosen = values_of(element, codes).view(np.int64) == right.alternative.view(np.int64)
        want = np.where(chosen, right.alternative, want)
    if right.reach:
        bounds = np.empty(codes.size, np.int32)
        edge = np.where(np.abs(values_of(element, codes)) < np.abs(want), *right.reach)
        rules.steps_between(want, edge, grid_of(element), bounds)
    strict = _constant(0, codes.size, np.bool_) if right.strict is None else right.strict
    rules.grade_floats(
        widened(element, codes),
        (want, right.exact, strict, bounds),
        layout_of(element),
        grid_of(element),
        element.tapers or None,
        rules_for(claim, reading, element),
        grades,
    )


def _grade_integers(
    element: Format, right: FieldAnswer, codes: Bits, grades: tuple[Steps, Errors, Violations]
) -> None:
    got = (element.decode(codes) if isinstance(element, IntFormat) else codes.astype(np.int64)).reshape(-1)
    want = right.want if right.alternative is None else np.where(got == right.alternative, got, right.want)
    rules.grade_integers(got, want, grades)
