"""The definition of the right answer: one case at a time, in mpmath."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from regulp.formats import E8M0, FLOAT, HALF, HIFLOAT8, FloatFormat, IntFormat
from regulp.oracles import exact
from regulp.oracles.exact import Real, add, div, mul, round_to
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.policy import (
    COMPARE,
    HYBRID_ROUNDS_WITHIN,
    HYBRID_TOP_GAP,
    cast_clamps,
    flushes_inputs,
    inactive_lane,
    muls_cast_ties,
)
from regulp.spec import Choice, Claim, Operation, Reading, Rounding
from regulp.spec.terms import REDUCTIONS


@dataclass(frozen=True)
class Element:
    """The right answer for one element of a result."""

    want: float | int
    """Correctly rounded with an unbounded exponent, before the judge flushes or saturates it."""
    exact: Real = None
    """The real number that was rounded last. None for an integer."""
    alternative: float | int | None = None
    """Equally right, where the vendor allows either."""
    strict: bool = False
    """Must be exact whatever the bound. An infinite or NaN `want` always must."""


_QUOTIENT_SLACK = Fraction(1, 1 << 1000)
"""Above mpmath's rounding of a quotient such as 1/5, and below any true distance from a real bound."""

_INTEGER_FUNCTIONS: dict[Operation, Callable[..., int]] = {
    Operation.ADD: operator.add,
    Operation.SUB: operator.sub,
    Operation.MUL: operator.mul,
    Operation.NEG: operator.neg,
    Operation.ABS: abs,
    Operation.MAX: max,
    Operation.MIN: min,
}


def answer(claim: Claim, case: Sequence[Sequence[int]], reading: Reading) -> list[Element] | None:
    """Return the elements of all results, given each operand's codes, or None if nothing is promised."""
    values: list[list[Real]] = [
        list(map(field.format.value, codes)) for field, codes in zip(claim.operands, case, strict=True)
    ]
    mask = values.pop() if claim.masked else [1] * claim.span
    if isinstance(claim.source, FloatFormat) and flushes_inputs(claim, reading):
        values = [[_flushed(value, claim.source) for value in operand] for operand in values]
    if claim.operation in REDUCTIONS:
        return _reduce(claim, values[0], mask, reading)
    if claim.operation is Operation.DUPLICATE:
        copied = values[0] if isinstance(claim.results[0].format, IntFormat) else case[0]
        return [Element(copied[0] if mask[0] else 0)]
    if not mask[0]:
        zero = claim.results[0].format.value(0)
        return [Element(zero, zero if isinstance(zero, float) else None, strict=True)] * claim.results[
            0
        ].width
    if claim.operation is Operation.CAST:
        return [replace(_cast(claim, case[0][0], values[0][0], reading), strict=values[0][0] == 0)]
    if claim.operation in COMPARE:
        return [Element(int(COMPARE[claim.operation](values[0][0], values[1][0])))]
    if isinstance(claim.source, IntFormat):
        return [_integer(claim, claim.source, [operand[0] for operand in values])]
    if claim.is_complex and claim.operation is Operation.DIV:
        return _complex_quotient(claim, *values[0], *values[1])
    return [_floating(claim, arguments, reading) for arguments in zip(*values, strict=True)]


def within_real_bound(claim: Claim, value: Real) -> tuple[float, float]:
    """Return the least and greatest magnitudes of the format that lie within `claim.real_ulp` of `value`."""
    magnitude = abs(exact.as_fraction(value))
    bound = Fraction(str(claim.real_ulp)) + _QUOTIENT_SLACK
    distance = bound * exact.spacing(magnitude, claim.destination)
    least = round_to(magnitude - distance, claim.destination, Rounding.CEIL) if magnitude > distance else 0.0
    return least, round_to(magnitude + distance, claim.destination, Rounding.TRUNC)


def _flushed(value: float, element: FloatFormat) -> float:
    return math.copysign(0.0, value) if abs(value) < element.smallest_normal else value


def _stored(value: Real, element: FloatFormat, *, saturating: bool = False) -> float:
    """Round an intermediate result as a register holds it."""
    rounded = round_to(value, element)
    if abs(rounded) > element.largest:
        return math.copysign(element.largest if saturating else math.inf, rounded)
    return 0.0 if saturating and math.isnan(rounded) else rounded


def _floating(claim: Claim, arguments: Sequence[float], reading: Reading) -> Element:
    function, mode = FUNCTIONS[claim.operation], Rounding.RINT
    if claim.operation is Operation.EXP_SUB:
        difference = _stored(add(arguments[0], -arguments[1]), FLOAT)
        arguments = [_flushed(difference, FLOAT) if claim.flushes else difference]
    value = function(*arguments)
    # A zero that comes of cancellation is not dictated by a zero or infinite operand.
    dictated = value == 0 and any(map(exact.is_special, arguments))
    if claim.operation is Operation.MUL_CAST:
        mode = muls_cast_ties(reading)
        value = value if Choice.PRODUCT_EXACT in reading else round_to(value, claim.source)
    strict = dictated or function.listed_value(arguments[0]) is not None
    other_zero = -value if function.signless_zeros and value == 0 else None
    return Element(round_to(value, claim.destination, mode), value, other_zero, strict)


def _complex_quotient(claim: Claim, a: float, b: float, c: float, d: float) -> list[Element] | None:
    assert isinstance(claim.destination, FloatFormat)
    if c == d == 0 or not all(map(math.isfinite, (a, b, c, d))):
        return None
    norm = add(mul(c, c), mul(d, d))
    elements = []
    for value in (div(add(mul(a, c), mul(b, d)), norm), div(add(mul(b, c), -mul(a, d)), norm)):
        want = round_to(value, claim.destination)
        is_zero = want == 0 or (claim.flushes and abs(want) < claim.destination.smallest_normal)
        elements.append(Element(want, value, -math.copysign(0.0, want) if is_zero else None, a == b == 0))
    return elements


def _reduce(claim: Claim, lanes: list[float], mask: list[int], reading: Reading) -> list[Element]:
    assert isinstance(claim.source, FloatFormat)
    filler = inactive_lane(claim, reading)
    lanes = [lane if active else filler for lane, active in zip(lanes, mask, strict=True)]
    if claim.operation is Operation.REDUCE_SUM:
        all_zero = not any(lanes)
        while len(lanes) > 2:
            pairs = zip(lanes[0::2], lanes[1::2], strict=True)
            lanes = [_stored(add(a, b), claim.source, saturating=claim.saturating) for a, b in pairs]
        total = add(*lanes) if any(mask) else 0.0
        return [Element(round_to(total, claim.source), total, strict=all_zero)]
    direction = 1 if claim.operation is Operation.REDUCE_MAX else -1

    def strength(index: int) -> tuple[float, ...]:
        lane = direction * lanes[index]
        return (1,) if math.isnan(lane) else (0, lane, math.copysign(1, lane))

    index = max(range(len(lanes)), key=strength)
    return [Element(lanes[index], lanes[index], strict=lanes[index] == 0), Element(index)][
        : len(claim.results)
    ]


def _fitted(value: int, destination: IntFormat, *, clamp: bool) -> int:
    if clamp:
        return min(max(value, destination.lowest), destination.highest)
    return (value - destination.lowest) % (1 << destination.bits) + destination.lowest


def _integer(claim: Claim, element: IntFormat, arguments: list[int]) -> Element:
    value = _INTEGER_FUNCTIONS[claim.operation](*arguments)
    may_wrap = claim.operation in (Operation.NEG, Operation.ABS)
    wrapped = _fitted(value, element, clamp=False) if may_wrap else None
    return Element(_fitted(value, element, clamp=claim.saturating), alternative=wrapped)


def _cast(claim: Claim, code: int, value: float, reading: Reading) -> Element:
    destination, mode = claim.destination, claim.rounding or Rounding.RINT
    if isinstance(destination, IntFormat):
        if not math.isfinite(value):
            return Element(
                0 if math.isnan(value) else destination.highest if value > 0 else destination.lowest
            )
        whole = value if isinstance(value, int) else int(round_to(value, destination, mode))
        return Element(_fitted(whole, destination, clamp=cast_clamps(claim, reading)))
    if destination is E8M0:
        power = max(round_to(abs(value), E8M0, Rounding.TRUNC), E8M0.smallest)
        return Element(power if math.isfinite(value) else math.nan, abs(value))
    if mode is Rounding.HYBRID:
        element = _hybrid(claim, code, value, reading)
    else:
        element = Element(round_to(value, destination, mode), value)
    want = element.want if destination.has_negative_zero else element.want + 0.0
    if abs(want) > destination.largest:
        inwards = mode in (Rounding.TRUNC, Rounding.ODD, Rounding.FLOOR if value > 0 else Rounding.CEIL)
        if inwards and math.isfinite(want) and Choice.OVERFLOW_TO_INFINITY not in reading:
            want = math.copysign(destination.largest, want)
        elif destination.infinity_code is None and not claim.saturating:
            want = math.nan
    return replace(element, want=want)


def _hybrid(claim: Claim, code: int, value: float, reading: Reading) -> Element:
    """Round by Cast.md's rule: outside the widest binades, the input's own low bits are the threshold."""
    nearest = Element(round_to(value, HIFLOAT8, Rounding.ROUND), value)
    if exact.is_special(value) or abs(value) < HIFLOAT8.smallest / 2:
        return nearest
    magnitude = Fraction(abs(value))
    if abs(exact.binade(*magnitude.as_integer_ratio())) <= HYBRID_ROUNDS_WITHIN:
        return nearest
    step = exact.spacing(magnitude, HIFLOAT8)
    steps, rest = divmod(magnitude, step)
    low, high = (math.copysign(count * step, value) + 0.0 for count in (steps, steps + 1))
    if claim.source is HALF:
        up = math.floor(rest / step * 4) >= (3 if code & 1 else 1)
        if magnitude < HALF.smallest_normal:
            return Element(high if up else low, value, low if up else high)
    else:
        up = math.floor(rest / step * (1 << 14)) >= code % (1 << 14)
        up = up and not (rest == 0 and Choice.EXACT_STAYS in reading)
    in_top_gap = HYBRID_TOP_GAP[0] <= magnitude < HYBRID_TOP_GAP[1]
    return Element(high if up or (in_top_gap and Choice.TOP_GAP_OVERFLOWS in reading) else low, value)
