"""Sets aside, in one pass over a large batch, the cases that plainly pass and would change no maximum.

All the others go to the full rules, so the screen can only shorten the work. A positive float64's bits,
read as an integer, count fractions of a step within its binade, and distances here are in those units.
A distance has one unit added where the result is odd, which makes it lose a tie.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from regulp.formats import Bits, FloatFormat, Values
from regulp.formats.compiled import SINGLE, BitLayout, layout_of, magnitude_range, normal_value_of, widened
from regulp.formats.jit import double_bits, i64, inline, kernel
from regulp.judge.counting import Bytes, Integers
from regulp.judge.grading import rules_for
from regulp.judge.rules import ERROR_UNITS, Errors
from regulp.oracles import fast
from regulp.oracles.answers import Flags
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.policy import oracle_choices
from regulp.spec import Claim, Operation, Rounding

TILE = 1024
"""Cases that are first tried all together."""
_CHUNK = 1 << 14
"""Cases whose exact values are computed at a time, and stay in the second-level cache."""
_MAGNITUDE, _INFINITY = (1 << 63) - 1, 0x7FF << 52
_FAR = 1 << 62
_ROUNDS_DOWN = 0.49


class _Marks(NamedTuple):
    """Magnitudes are the bits of float64 values."""

    vanishes_below: int
    """Such a result is a zero with no error worth counting."""
    negative_vanishes_below: int
    lowest: int
    highest: int
    """Between these two, no rule applies but the bound."""
    overflows_from: int
    overflow_code: int
    nan_above_code: int
    suspect_from: int
    suspect_to: int
    """The codes around results that must be exact, such as Exp(0). These pass only as the nearest."""
    doubt: int
    """The oracle's error, or -1 where its ties are true ones."""
    furthest: int
    """Of the results that are within the bound and at most a step off."""


class Screen:
    """Counts the plain passes of a large batch in one go, and leaves the rest to the full rules."""

    def __init__(self, claim: Claim, element: FloatFormat) -> None:
        self._element, self._evaluate = element, fast.Evaluator(claim, claim.readings[0], _CHUNK)
        self._step = step = 1 << (52 - element.fraction_bits)
        every = [rules_for(claim, reading, element) for reading in claim.readings]
        doubt = int(fast.error_of(claim) * 2**53) + 1 if fast.error_of(claim) else -1
        listed = [
            abs(value) for _, value in FUNCTIONS[claim.operation].exact_values if 0 < abs(value) < np.inf
        ]
        dictated = element.encode(listed).tolist()
        bound = claim.real_ulp or claim.ulp
        vanishing = element.smallest_normal - element.smallest if claim.flushes else element.smallest / 2**16
        nans_differ = any(rules.nan_has_sign or rules.nan_becomes_zero for rules in every)
        # A bound on the real error also lets the correctly rounded result pass.
        reach = min(bound if claim.real_ulp else bound + 0.5, 1.5)
        self._marks = _Marks(
            vanishes_below=_bits(vanishing),
            negative_vanishes_below=0
            if any(rules.flush_to_plus_zero for rules in every)
            else _bits(vanishing),
            lowest=_bits(element.smallest_normal),
            highest=_bits(element.largest),
            overflows_from=_bits(element.largest) + step,
            overflow_code=element.largest_code + (not claim.saturating),
            nan_above_code=_FAR if nans_differ else element.largest_code + 1,
            suspect_from=min(dictated, default=_FAR) - 1,
            suspect_to=max(dictated, default=-_FAR) + 1,
            doubt=doubt,
            furthest=max(int(reach * step) - abs(doubt) - 1, step // 2),
        )

    @classmethod
    def of(cls, claim: Claim) -> Self | None:
        """Return the claim's screen, if one fast form rounded to nearest is right under every reading."""
        element, function = claim.destination, FUNCTIONS.get(claim.operation)
        if not (function and function.fast and isinstance(claim.source, FloatFormat)):
            return None
        if claim.masked or claim.is_complex or claim.span > 2 or claim.operation is Operation.MUL_CAST:
            return None
        if claim.rounding not in (None, Rounding.RINT) or len(set(map(oracle_choices, claim.readings))) > 1:
            return None
        is_ieee = isinstance(element, FloatFormat) and element.infinity_code and not element.code_values
        return cls(claim, element) if is_ieee else None  # type: ignore[arg-type]

    @np.errstate(all="ignore")
    def sift(
        self, operands: Sequence[Bits], codes: Bits, bins: Bytes | int, errors_seen: Errors
    ) -> tuple[Integers, int]:
        """Return the cases that are left over, and how many of the others are one step off.

        `errors_seen` has, for each bin, the error that a case must exceed to change any maximum.
        """
        errors = np.minimum(errors_seen, 2 * ERROR_UNITS, dtype=np.float64) + _ROUNDS_DOWN
        limits = (errors * (self._step / ERROR_UNITS)).astype(np.int64)
        if isinstance(bins, int):
            limits, bins = limits[bins : bins + 1], np.empty(0, np.uint8)
        rows = np.empty(len(codes), np.int64)
        inputs, outputs = self._evaluate.columns(operands), widened(self._element, codes)
        layout, left, off = layout_of(self._element), 0, 0
        for start in range(0, len(codes), _CHUNK):
            exact, _ = self._evaluate([column[start : start + _CHUNK] for column in inputs])
            left, some = _sift(exact, outputs, layout, self._marks, bins, limits, rows, start, left)
            off += some
        return rows[:left], off


def _bits(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@inline
def _sift_together(exacts: Values, codes: Bits, layout: BitLayout, marks: _Marks, limit: int) -> int:
    """Count the results that are a step off, or return -1 unless all are ordinary and none is left over."""
    least, greatest = magnitude_range(codes, layout)
    if not least >> layout.fraction_bits or greatest >= layout.largest_code:
        return -1
    if least <= marks.suspect_to and marks.suspect_from <= greatest:
        return -1
    shift = 52 - layout.fraction_bits
    half, unlike, furthest, nearest_tie, off = 1 << (shift - 1), 0, 0, _FAR, 0
    for i in range(len(codes)):
        got, exact = double_bits(normal_value_of(codes[i], layout)), double_bits(exacts[i])
        distance = abs(got - exact) + ((got >> shift) & 1)
        unlike |= got ^ exact
        furthest, nearest_tie = max(furthest, distance), min(nearest_tie, abs(distance - half))
        off += (distance + half - 1) >> shift
    plain = unlike >> 52 == 0 and furthest <= min(marks.furthest, limit) and nearest_tie > marks.doubt
    return off if plain else -1


@inline
def _sift_each(
    exacts: Values, codes: Bits, layout: BitLayout, marks: _Marks, limits: Integers, left: Flags
) -> int:
    """Mark the cases that are left over, and count the others that are a step off."""
    shift, sign_bit = 52 - layout.fraction_bits, 1 << layout.sign_position
    bias, half, off = (layout.min_exponent + 1022) << layout.fraction_bits, 1 << (shift - 1), 0
    for i in range(len(codes)):
        code, bits = i64(codes[i]), double_bits(exacts[i])
        size, exact = code & (sign_bit - 1), bits & _MAGNITUDE
        got = (size + bias) << shift
        distance = abs(got - exact) + (code & 1)
        plain = (exact >= marks.lowest) & (exact <= marks.highest) & ((got ^ exact) >> 52 == 0)
        plain &= (distance <= min(marks.furthest, limits[i])) & (abs(distance - half) > marks.doubt)
        plain &= (size < marks.suspect_from) | (size > marks.suspect_to) | (distance <= half)
        tiny = marks.negative_vanishes_below if bits < 0 else marks.vanishes_below
        vanishes = (size == 0) & (exact < tiny)
        overflows = (size == marks.overflow_code) & (exact >= marks.overflows_from) & (exact <= _INFINITY)
        right_sign = (bits ^ (code << (63 - layout.sign_position))) >= 0
        both_nan = (exact > _INFINITY) & (size > marks.nan_above_code)
        exactly_right = (((vanishes | overflows) & right_sign) | both_nan) & (limits[i] >= 0)
        left[i] = not ((plain & right_sign) | exactly_right)
        off += plain & right_sign & (distance > half)
    return off


@inline
def _least_limit(bins: Bytes, limit_by_bin: Integers) -> int:
    """Return the least limit of all bins, of either sign, from the lowest to the highest of these."""
    sign = len(limit_by_bin) // 2
    lowest, highest = np.uint8(sign - 1), np.uint8(0)
    for i in range(len(bins)):
        unsigned = np.uint8(bins[i] & (sign - 1))
        lowest, highest = min(lowest, unsigned), max(highest, unsigned)
    least = _FAR
    for index in range(lowest, highest + 1):
        least = min(least, limit_by_bin[index], limit_by_bin[index + sign])
    return least


@inline
def _any(flags: Flags) -> bool:
    """Say whether any flag is set. Unlike NumPy's, this does not stop early, and so it vectorises."""
    found = False
    for i in range(len(flags)):
        found |= flags[i]
    return found


@kernel
def _sift(
    chunk: Values,
    codes: Bits,
    layout: BitLayout,
    marks: _Marks,
    bins: Bytes,
    limit_by_bin: Integers,
    rows: Integers,
    first: int,
    found: int,
) -> tuple[int, int]:
    """Sift the cases from `first`, whose exact values are `chunk`. Without `bins`, all are in bin 0."""
    limits, left, off = np.empty(TILE, np.int64), np.empty(TILE, np.bool_), 0
    for start in range(first, first + len(chunk), TILE):
        tile, tile_bins = codes[start : start + TILE], bins[start : start + TILE]
        exacts = chunk[start - first :]
        limit = _least_limit(tile_bins, limit_by_bin) if len(bins) else limit_by_bin[0]
        if layout == SINGLE:
            some = _sift_together(exacts, tile, SINGLE, marks, limit)
        else:
            some = _sift_together(exacts, tile, layout, marks, limit)
        if some >= 0:
            off += some
            continue
        # Soon every bin has met an error close to the bound, and then one limit serves them all.
        if limit >= marks.furthest - (marks.furthest >> 10) or not len(bins):
            limits[:] = limit
        else:
            for i in range(len(tile_bins)):
                limits[i] = limit_by_bin[tile_bins[i]]
        off += _sift_each(exacts, tile, layout, marks, limits, left)
        if _any(left[: len(tile)]):
            for i in range(len(tile)):
                rows[np.uint64(found)] = start + i
                found += left[i]
    return found, off
