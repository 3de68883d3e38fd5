"""The certified array path: float64 where its error bound decides, and mpmath everywhere else."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regulp.formats import Bits, FloatFormat, IntFormat, Values
from regulp.formats.compiled import grid_of, layout_of, widened
from regulp.oracles import kernels, scalar
from regulp.oracles.answers import Answer, FieldAnswer, Flags, case_codes
from regulp.oracles.arrays import add, nearest, round_to, values_of
from regulp.oracles.casts import cast, fitted
from regulp.oracles.policy import COMPARE, flushes_inputs, inactive_lane, muls_cast_ties, oracle_choices
from regulp.oracles.real_bound import attach_reach
from regulp.spec import Choice, Claim, Operation, Reading, Rounding
from regulp.spec.terms import REDUCTIONS

COMPLEX_QUOTIENT_ERROR = 2.0**-51
"""The four products are exact; two sums and the division each add 2^-53."""

_FUNCTIONS = {
    Operation.NEG: kernels.NEG,
    Operation.ABS: kernels.ABS,
    Operation.SQRT: kernels.SQRT,
    Operation.EXP: kernels.EXP,
    Operation.LN: kernels.LN,
    Operation.LOG2: kernels.LOG2,
    Operation.LOG10: kernels.LOG10,
    Operation.ADD: kernels.ADD,
    Operation.SUB: kernels.SUB,
    Operation.ABS_SUB: kernels.ABS_SUB,
    Operation.MUL: kernels.MUL,
    Operation.DIV: kernels.DIV,
    Operation.EXP_SUB: kernels.EXP_SUB,
    Operation.FMA: kernels.FMA,
}
_APPROXIMATED = {Operation.EXP, Operation.EXP_SUB, Operation.LN, Operation.LOG2, Operation.LOG10}

_INTEGER_FUNCTIONS: dict[Operation, Callable[..., Any]] = {
    Operation.ADD: np.add,
    Operation.SUB: np.subtract,
    Operation.MUL: np.multiply,
    Operation.NEG: np.negative,
    Operation.ABS: np.abs,
    Operation.MAX: np.maximum,
    Operation.MIN: np.minimum,
}


def answer(claim: Claim, operands: Sequence[Bits], reading: Reading) -> Answer:
    """What `scalar.answer` gives for every case."""
    if claim.operation in REDUCTIONS:
        return Answer(_reduce(claim, operands, reading))
    result = _all_lanes(claim, operands[:-1] if claim.masked else operands, reading)
    field = result.fields[0]
    if claim.real_ulp:
        attach_reach(claim, operands, field, approximated=claim.operation in _APPROXIMATED)
    if claim.masked:
        _zero_inactive_lanes(claim, result, operands[-1] == 0)
    if field.doubtful is not None and field.doubtful.any():
        doubtful = np.unique(np.flatnonzero(field.doubtful) // claim.results[0].width)
        for case in doubtful.tolist():
            _escalate(claim, operands, reading, field, case)
        result.escalated = len(doubtful)
    return result


def _escalate(
    claim: Claim, operands: Sequence[Bits], reading: Reading, field: FieldAnswer, case: int
) -> None:
    elements = scalar.answer(claim, case_codes(operands, case), reading) or []
    for index, element in enumerate(elements, case * len(elements)):
        field.want[index] = element.want
        if field.alternative is not None:
            field.alternative[index] = element.want if element.alternative is None else element.alternative
        if field.reach:
            field.reach[0][index], field.reach[1][index] = scalar.within_real_bound(claim, element.exact)


def _all_lanes(claim: Claim, operands: Sequence[Bits], reading: Reading) -> Answer:
    if claim.operation is Operation.DUPLICATE:
        return Answer([FieldAnswer(_copied(claim, operands[0]))])
    if claim.operation is Operation.CAST:
        field = cast(claim, operands[0], reading)
        if claim.ulp and field.exact is not None:
            field.strict = field.exact == 0
        return Answer([field])
    if isinstance(claim.source, IntFormat):
        return Answer([_integer(claim, claim.source, operands)])
    if claim.operation is Operation.MUL_CAST:
        return Answer([_muls_cast(claim, operands, reading)])
    if claim.is_complex and claim.operation is Operation.DIV:
        return _complex_quotient(claim, operands)
    return Answer([_floating(claim, operands, reading)])


def _copied(claim: Claim, codes: Bits) -> Bits:
    """A float is copied as its code, so that no two NaNs are alike."""
    element = claim.results[0].format
    return element.decode(codes) if isinstance(element, IntFormat) else codes.astype(np.int64)


def sole_formula(claim: Claim) -> kernels.Formula | None:
    """The one compiled function, if any, whose value rounded to nearest is right under every reading."""
    source, choices = claim.source, {oracle_choices(reading) for reading in claim.readings}
    if claim.masked or claim.is_complex or len(choices) > 1 or not isinstance(source, FloatFormat):
        return None
    if claim.operation is Operation.CAST and claim.rounding in (None, Rounding.RINT):
        return _formula(claim, kernels.COPY, *choices)
    if claim.operation is Operation.REDUCE_SUM and claim.span == 2:
        return _formula(claim, kernels.ADD, *choices)
    return _formula(claim, _FUNCTIONS[claim.operation], *choices) if claim.operation in _FUNCTIONS else None


def formula_operands(claim: Claim, operands: Sequence[Bits]) -> tuple[Bits, Bits, Bits]:
    """Always three, so that each loop is compiled once."""
    assert isinstance(claim.source, FloatFormat)
    codes = [widened(claim.source, column) for column in (operands[0].T if claim.span == 2 else operands)]
    return codes[0], codes[len(codes) > 1], codes[-1]


def _formula(claim: Claim, function: int, reading: Reading) -> kernels.Formula:
    assert isinstance(claim.source, FloatFormat)
    flush = claim.flushes if claim.operation is Operation.EXP_SUB else flushes_inputs(claim, reading)
    error = kernels.APPROXIMATION_ERROR if claim.operation in _APPROXIMATED else 0.0
    return kernels.Formula(function, layout_of(claim.source), flush, error)


def _floating(claim: Claim, operands: Sequence[Bits], reading: Reading) -> FieldAnswer:
    formula, size = _formula(claim, _FUNCTIONS[claim.operation], reading), operands[0].size
    exact, want, strict, doubtful = np.empty(size), np.empty(size), np.empty(size, bool), np.empty(size, bool)
    kernels.evaluate(
        formula,
        formula_operands(claim, operands),
        grid_of(claim.destination),
        (exact, want, strict, doubtful),
    )
    return FieldAnswer(want, exact, strict, doubtful=doubtful if formula.error else None)


def _muls_cast(claim: Claim, operands: Sequence[Bits], reading: Reading) -> FieldAnswer:
    a, b = (values_of(claim.source, operand, flush=claim.flushes) for operand in operands)
    with np.errstate(invalid="ignore"):
        product = a * b
    dictated = product == 0
    product = product if Choice.PRODUCT_EXACT in reading else round_to(product, claim.source)
    return FieldAnswer(round_to(product, claim.destination, muls_cast_ties(reading)), product, dictated)


def _complex_quotient(claim: Claim, operands: Sequence[Bits]) -> Answer:
    assert isinstance(claim.destination, FloatFormat)
    (a, b), (c, d) = (values_of(claim.source, z, flush=claim.flushes).reshape(-1, 2).T for z in operands)
    with np.errstate(invalid="ignore", divide="ignore"):
        norm = c * c + d * d
        quotient = np.stack([(a * c + b * d) / norm, (b * c - a * d) / norm], axis=1)
        left_out = (norm == 0) | ~np.isfinite(a + b + c + d)
    field = nearest(quotient.reshape(-1), claim.destination, COMPLEX_QUOTIENT_ERROR)
    field.strict = np.repeat((a == 0) & (b == 0), 2)
    least = claim.destination.smallest_normal if claim.flushes else claim.destination.smallest
    field.alternative = np.where(np.abs(field.want) < least, -np.copysign(0.0, field.want), field.want)
    return Answer([field], left_out)


def _integer(claim: Claim, element: IntFormat, operands: Sequence[Bits]) -> FieldAnswer:
    arguments = [element.decode(operand) for operand in operands]
    if claim.operation in COMPARE:
        return FieldAnswer(COMPARE[claim.operation](*arguments).astype(np.int64))
    values = _INTEGER_FUNCTIONS[claim.operation](*arguments)
    may_wrap = claim.operation in (Operation.NEG, Operation.ABS)
    wrapped = fitted(values, element, clamp=False) if may_wrap else None
    return FieldAnswer(fitted(values, element, clamp=claim.saturating), alternative=wrapped)


def _reduce(claim: Claim, operands: Sequence[Bits], reading: Reading) -> list[FieldAnswer]:
    assert isinstance(claim.source, FloatFormat)
    lanes = values_of(claim.source, operands[0], flush=claim.flushes)
    if claim.masked:
        lanes[operands[1].reshape(-1) == 0] = inactive_lane(claim, reading)
    if claim.operation is not Operation.REDUCE_SUM:
        return _extreme(claim, lanes.reshape(-1, claim.span))
    dictated = np.count_nonzero(lanes.reshape(-1, claim.span), axis=1) == 0 if claim.ulp else None
    for _ in range(claim.span.bit_length() - 2):
        lanes = _stored(add(lanes[0::2], lanes[1::2]), claim.source, saturating=claim.saturating)
    total = add(lanes[0::2], lanes[1::2])
    if claim.masked:
        total[~operands[1].any(axis=1)] = 0.0
    field = nearest(total, claim.source)
    field.strict = dictated
    return [field]


def _stored(exact: Values, element: FloatFormat, *, saturating: bool) -> Values:
    """A partial sum as a register holds it."""
    rounded = round_to(exact, element)
    overflow = np.abs(rounded) > element.largest
    rounded[overflow] = np.copysign(element.largest if saturating else np.inf, rounded[overflow])
    if saturating:
        rounded[np.isnan(rounded)] = 0.0
    return rounded


def _extreme(claim: Claim, lanes: Values) -> list[FieldAnswer]:
    # argmax takes the first NaN, or else the first of the greatest. The nudge puts -0 below +0.
    keys = lanes + np.copysign(2.0**-500, lanes)
    index = np.argmax(keys if claim.operation is Operation.REDUCE_MAX else -keys, axis=1)
    winners = lanes[np.arange(len(lanes)), index]
    value = FieldAnswer(winners, winners.copy(), winners == 0)
    return [value, FieldAnswer(index.astype(np.int64))][: len(claim.results)]


def _zero_inactive_lanes(claim: Claim, result: Answer, inactive_cases: Flags) -> None:
    field, inactive = result.fields[0], np.repeat(inactive_cases, claim.results[0].width)
    zero = 0 if field.exact is None else claim.results[0].format.decode(0)
    for array in (field.want, field.exact, field.alternative):
        if array is not None:
            array[inactive] = zero
    field.strict = inactive if field.strict is None else field.strict | inactive
    if field.doubtful is not None:
        field.doubtful &= ~inactive
    if result.left_out is not None:
        result.left_out &= ~inactive_cases
