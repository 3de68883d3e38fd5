"""Defines which results are accepted, for one case at a time and on mpmath's answer.

This is docs/judging.md as code. rules.py and screening.py are its compiled forms, and the audit holds them to
it in every run. A magnitude's rank is its number of steps from zero, counted as if the exponent had no limit.
"""

import math
from collections.abc import Sequence
from functools import cache

from regulp.formats import FloatFormat, Format, IntFormat
from regulp.oracles import scalar
from regulp.oracles.scalar import Element
from regulp.spec import Choice, Claim, Operation, Reading
from regulp.spec.terms import NO_BOUND


def passes(claim: Claim, reading: Reading, right: Sequence[Element] | None, got: Sequence[int]) -> bool:
    """Judge the codes of one case's results, given `scalar.answer`. Where nothing is promised, all pass."""
    return right is None or all(
        any(code in codes for codes in accepted(claim, reading, element, answer))
        for element, answer, code in zip(claim.result_formats, right, got, strict=True)
    )


def accepted(claim: Claim, reading: Reading, element: Format, right: Element) -> list[range]:
    """Return the codes that one element of a result may have."""
    either = [] if right.alternative is None else [right.alternative]
    if isinstance(element, IntFormat) or claim.operation is Operation.DUPLICATE:
        return [_only(int(value) % (1 << element.bits)) for value in (right.want, *either)]
    if math.isnan(right.want):
        return _for_nan(claim, reading, element, right.want)
    return [*_for_number(claim, reading, element, right), *(_only(int(element.encode(x))) for x in either)]


def _for_nan(claim: Claim, reading: Reading, element: FloatFormat, want: float) -> list[range]:
    if claim.saturating and not claim.keeps_nan:
        return [_only(0)]
    if element.code_values:
        return [_only(int(element.encode(want)))]
    positive = range((element.infinity_code or element.largest_code) + 1, element.sign_bit)
    negative = range(positive.start + element.sign_bit, 1 << element.bits)
    if Choice.NAN_SIGN_FLIPS in reading:
        return [negative if math.copysign(1, want) < 0 else positive]
    return [positive, negative]


def _for_number(claim: Claim, reading: Reading, element: FloatFormat, right: Element) -> list[range]:
    # A result of the wrong sign never passes.
    sign = element.sign_bit if math.copysign(1, right.want) < 0 else 0
    least, greatest = _within_bound(claim, element, right)
    largest, smallest_normal = _rank(element, element.largest), _rank(element, element.smallest_normal)
    found = []
    # Infinity stands for every value past the largest. Saturation turns it into the largest.
    if greatest > largest and (top := element.largest_code if claim.saturating else element.infinity_code):
        found.append(_only(sign | top))
    # Without subnormals, zero stands for all of them.
    if claim.flushes and least < smallest_normal:
        loses_sign = Choice.FLUSH_TO_PLUS_ZERO in reading and not right.strict
        found += [_only(0)] if loses_sign else []
        found += _codes(element, sign, 0, 0) if least == 0 or not loses_sign else []
        least = smallest_normal
    return found + _codes(element, sign, least, min(greatest, largest))


def _within_bound(claim: Claim, element: FloatFormat, right: Element) -> tuple[int, int]:
    """Return the ranks of the least and the greatest magnitude that the bound allows."""
    if math.isinf(right.want):
        return (_rank(element, element.largest) + 1,) * 2
    rank = _rank(element, abs(right.want))
    if right.strict:
        return rank, rank
    if claim.real_ulp is None:
        return 0 if claim.ulp == NO_BOUND else max(rank - claim.ulp, 0), rank + claim.ulp
    least, greatest = scalar.within_real_bound(claim, right.exact)
    return _rank(element, least), _rank(element, greatest)


def _rank(element: FloatFormat, magnitude: float) -> int:
    binade = math.frexp(max(magnitude, element.smallest_normal))[1] - 1
    steps_above = math.ldexp(magnitude - 2.0**binade, -element.spacing_exponent(binade))
    return _rank_of_power(element, binade) + int(steps_above)


@cache
def _rank_of_power(element: FloatFormat, exponent: int) -> int:
    """Count the values below 2^exponent. There are as many below the lowest binade as in it."""
    binades = [element.min_exponent, *range(element.min_exponent, exponent)]
    return sum(1 << (binade - element.spacing_exponent(binade)) for binade in binades)


def _codes(element: FloatFormat, sign: int, least: int, greatest: int) -> list[range]:
    """Return the codes of one sign, from one rank to another. In an IEEE 754 layout, a code is its rank."""
    if not element.code_values:
        return [range(sign + least, sign + greatest + 1)]
    inside = [
        codes[bool(sign)] for rank, codes in _codes_by_rank(element).items() if least <= rank <= greatest
    ]
    return [_only(code) for code in inside if code is not None]


@cache
def _codes_by_rank(element: FloatFormat) -> dict[int, tuple[int, int | None]]:
    """List the positive and the negative code of each magnitude, for a format with a layout of its own."""
    return {
        _rank(element, size): (
            int(element.encode(size)),
            int(element.encode(-size)) if size and element.signed else None,
        )
        for size in map(element.value, element.ordered_codes.tolist())
    }


def _only(code: int) -> range:
    return range(code, code + 1)
