"""The certified array path: float64 where its error bound decides, and mpmath everywhere else."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, IntFormat, Values
from regulp.formats.compiled import are_normal, layout_of, widened
from regulp.oracles import kernels, scalar
from regulp.oracles.answers import Answer, FieldAnswer, Flags, case_codes
from regulp.oracles.arrays import add, nearest, round_to, values_of
from regulp.oracles.casts import cast, fitted
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.policy import COMPARE, flushes_inputs, inactive_lane, muls_cast_ties
from regulp.oracles.real_bound import attach_reach
from regulp.spec import Choice, Claim, Operation, Reading
from regulp.spec.terms import REDUCTIONS

COMPLEX_QUOTIENT_ERROR = 2.0**-50
"""The four products are exact; two sums, a reciprocal and its product each add 2^-53."""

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
    """Return the right answers for a batch: what `scalar.answer` would give for each case."""
    if claim.operation in REDUCTIONS:
        return Answer(_reduce(claim, operands, reading))
    result = _all_lanes(claim, operands[:-1] if claim.masked else operands, reading)
    field = result.fields[0]
    if claim.real_ulp:
        attach_reach(claim, operands, field, error=error_of(claim))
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
        if not FUNCTIONS[claim.operation].fast:
            assert field.exact is not None and field.strict is not None  # noqa: PT018
            field.exact[index], field.strict[index] = float(element.exact), element.strict
        if field.reach and math.isfinite(element.want):
            field.reach[0][index], field.reach[1][index] = scalar.within_real_bound(claim, element.exact)


def _all_lanes(claim: Claim, operands: Sequence[Bits], reading: Reading) -> Answer:
    if claim.operation is Operation.DUPLICATE:
        return Answer([FieldAnswer(_copied(claim, operands[0]))])
    if claim.operation is Operation.CAST:
        field = cast(claim, operands[0], reading)
        if claim.ulp and field.exact is not None:
            field.strict = field.exact == 0
        return Answer([field])
    if claim.operation in COMPARE:
        values = (values_of(claim.source, codes, flush=claim.flushes) for codes in operands)
        return Answer([FieldAnswer(COMPARE[claim.operation](*values).astype(np.int64))])
    if isinstance(claim.source, IntFormat):
        return Answer([_integer(claim, claim.source, operands)])
    if claim.operation is Operation.MUL_CAST:
        return Answer([_muls_cast(claim, operands, reading)])
    if claim.is_complex and claim.operation is Operation.DIV:
        return _complex_quotient(claim, operands, reading)
    return Answer([_floating(claim, operands, reading)])


def _copied(claim: Claim, codes: Bits) -> Bits:
    """Return Duplicate's result. A float is copied as its code, so that no two NaNs are alike."""
    element = claim.results[0].format
    return element.decode(codes) if isinstance(element, IntFormat) else codes.astype(np.int64)


def error_of(claim: Claim) -> float:
    """Return the relative error of the fast form of the claim's function."""
    if claim.is_complex and claim.operation is Operation.DIV:
        return COMPLEX_QUOTIENT_ERROR
    function = FUNCTIONS.get(claim.operation)
    return function.fast.error if function and function.fast else 0.0


class Evaluator:
    """Applies the fast form of a claim's function to operands' codes, in buffers that it reuses."""

    def __init__(self, claim: Claim, reading: Reading, most_cases: int) -> None:
        self._function = FUNCTIONS[claim.operation]
        assert self._function.fast
        self._claim, self._source, self._compute = claim, claim.source, self._function.fast.compute
        if claim.is_complex and claim.operation is Operation.DIV:
            self._compute = kernels.complex_quotient
        self._takes_singles = self._function.fast.takes_singles and claim.source is FLOAT and claim.span == 1
        self._flush = flushes_inputs(claim, reading)
        self._buffers = list(np.empty(((len(claim.operands) - claim.masked) * claim.span + 1, most_cases)))

    def values(self, operands: Sequence[Bits]) -> Values:
        """Return the function's values alone. They last until the next call."""
        if not (
            self._takes_singles
            and all(are_normal(widened(FLOAT, each), layout_of(FLOAT)) for each in operands)
        ):
            return self(operands)[0]
        exact: Values = self._buffers[-1][: len(operands[0])]
        self._compute(*(widened(FLOAT, each).view(np.float32) for each in operands), exact)
        return exact

    def __call__(self, operands: Sequence[Bits]) -> tuple[Values, list[Values]]:
        """Return the function's values and its arguments. They last until the next call."""
        # A sum of pairs has both its arguments in one operand.
        columns = operands[0].T if self._claim.span == 2 else operands
        *arguments, exact = [buffer[: columns[0].size] for buffer in self._buffers]
        normal = True
        for codes, values in zip(columns, arguments, strict=True):
            if isinstance(self._source, FloatFormat):
                normal &= kernels.decode(
                    widened(self._source, codes), layout_of(self._source), self._flush, values
                )
            else:
                values[:] = values_of(self._source, codes)
        if self._claim.operation is Operation.EXP_SUB:
            kernels.subtract_in_float(arguments[0], arguments.pop(), self._claim.flushes)
            normal = True  # Exp's own loop gives its listed values.
        self._compute(*arguments, exact)
        if not normal:
            kernels.fill_listed(arguments[0], self._function.exact_table, exact, np.empty(len(exact), bool))
        return exact, arguments


@np.errstate(all="ignore")
def _floating(claim: Claim, operands: Sequence[Bits], reading: Reading) -> FieldAnswer:
    function, size = FUNCTIONS[claim.operation], operands[0].size
    if not function.fast:
        want, exact, other_zeros = np.zeros((3, size))
        alternative = other_zeros if function.signless_zeros else None
        return FieldAnswer(want, exact, np.zeros(size, bool), alternative, doubtful=np.ones(size, bool))
    exact, arguments = Evaluator(claim, reading, size)(operands)
    strict = np.zeros(size, bool)
    for values in arguments:
        kernels.mark_dictated_zeros(values, exact, strict)
    kernels.fill_listed(arguments[0], function.exact_table, exact, strict)
    settled = np.zeros(size, bool)
    for line in function.fast.asymptotes:
        kernels.keep_to_side(arguments[0], tuple(map(float, line)), exact, settled)
    field = replace(nearest(exact, claim.destination, function.fast.error), strict=strict, settled=settled)
    if field.doubtful is not None:
        field.doubtful &= ~settled
    return field


def _muls_cast(claim: Claim, operands: Sequence[Bits], reading: Reading) -> FieldAnswer:
    a, b = (values_of(claim.source, operand, flush=claim.flushes) for operand in operands)
    with np.errstate(invalid="ignore"):
        product = a * b
    dictated = product == 0
    product = product if Choice.PRODUCT_EXACT in reading else round_to(product, claim.source)
    return FieldAnswer(round_to(product, claim.destination, muls_cast_ties(reading)), product, dictated)


def _complex_quotient(claim: Claim, operands: Sequence[Bits], reading: Reading) -> Answer:
    assert isinstance(claim.destination, FloatFormat)
    quotient, (dividend, _) = Evaluator(claim, reading, operands[0].size)(operands)
    field = nearest(quotient, claim.destination, COMPLEX_QUOTIENT_ERROR)
    field.strict = np.repeat((dividend[0::2] == 0) & (dividend[1::2] == 0), 2)
    least = claim.destination.smallest_normal if claim.flushes else claim.destination.smallest
    field.alternative = np.where(np.abs(field.want) < least, -np.copysign(0.0, field.want), field.want)
    return Answer([field], np.isnan(quotient[0::2]))


def _integer(claim: Claim, element: IntFormat, operands: Sequence[Bits]) -> FieldAnswer:
    arguments = [element.decode(operand) for operand in operands]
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
    """Round partial sums as a register holds it."""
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
