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
from regulp.oracles.kernels import EXP, EXP_SUB, TILE, Formula, compute_tile
from regulp.spec import Claim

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
    suspect_code: int
    """Exp(0) must be exactly 1, so the result just above that passes only where it is the nearest."""
    doubt: int
    """The oracle's error, or -1 where its ties are true ones."""
    furthest: int
    """Of the results that are within the bound and at most a step off."""


class Screen:
    def __init__(self, claim: Claim, element: FloatFormat, formula: Formula) -> None:
        self._claim, self._element, self._formula = claim, element, formula
        self._step = step = 1 << (52 - element.fraction_bits)
        every = [rules_for(claim, reading, element) for reading in claim.readings]
        doubt = int(formula.error * 2**53) + 1 if formula.error else -1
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
            suspect_code=int(element.encode(1.0)) + 1 if formula.function in (EXP, EXP_SUB) else -1,
            doubt=doubt,
            furthest=max(int(reach * step) - abs(doubt) - 1, step // 2),
        )

    @classmethod
    def of(cls, claim: Claim) -> Self | None:
        """None for a claim that it cannot serve."""
        element, formula = claim.destination, fast.sole_formula(claim)
        is_ieee = isinstance(element, FloatFormat) and element.infinity_code and not element.code_values
        return cls(claim, element, formula) if formula and is_ieee else None  # type: ignore[arg-type]

    def sift(
        self, operands: Sequence[Bits], codes: Bits, bins: Bytes | int, errors_seen: Errors
    ) -> tuple[Integers, int]:
        """The cases that are left over, and how many of the others are one step off.

        `errors_seen` has, for each bin, the error that a case must exceed to change any maximum.
        """
        errors = np.minimum(errors_seen, 2 * ERROR_UNITS, dtype=np.float64) + _ROUNDS_DOWN
        limits = (errors * (self._step / ERROR_UNITS)).astype(np.int64)
        if isinstance(bins, int):
            limits, bins = limits[bins : bins + 1], np.empty(0, np.uint8)
        rows = np.empty(len(codes), np.int64)
        inputs, outputs = fast.formula_operands(self._claim, operands), widened(self._element, codes)
        layout = layout_of(self._element)
        left, off = _sift(self._formula, inputs, outputs, layout, self._marks, bins, limits, rows)
        return rows[:left], off


def _bits(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@inline
def _sift_together(exacts: Values, codes: Bits, layout: BitLayout, marks: _Marks, limit: int) -> int:
    """How many results are a step off, where all are ordinary and none is left over. Otherwise -1."""
    least, greatest = magnitude_range(codes, layout)
    if not least >> layout.fraction_bits or greatest >= layout.largest_code:
        return -1
    if least <= marks.suspect_code <= greatest:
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
    """Marks those that are left over, and counts the others that are a step off."""
    shift, sign_bit = 52 - layout.fraction_bits, 1 << layout.sign_position
    bias, half, off = (layout.min_exponent + 1022) << layout.fraction_bits, 1 << (shift - 1), 0
    for i in range(len(codes)):
        code, bits = i64(codes[i]), double_bits(exacts[i])
        size, exact = code & (sign_bit - 1), bits & _MAGNITUDE
        got = (size + bias) << shift
        distance = abs(got - exact) + (code & 1)
        plain = (exact >= marks.lowest) & (exact <= marks.highest) & ((got ^ exact) >> 52 == 0)
        plain &= (distance <= min(marks.furthest, limits[i])) & (abs(distance - half) > marks.doubt)
        plain &= (size != marks.suspect_code) | (distance <= half)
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
    """Over the bins, of either sign, from the lowest to the highest of these. That is cheaper than each."""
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
    """Unlike NumPy's, this does not stop early, and so it vectorises."""
    found = False
    for i in range(len(flags)):
        found |= flags[i]
    return found


@kernel
def _sift(
    formula: Formula,
    operands: tuple[Bits, Bits, Bits],
    codes: Bits,
    layout: BitLayout,
    marks: _Marks,
    bins: Bytes,
    limit_by_bin: Integers,
    rows: Integers,
) -> tuple[int, int]:
    """Without `bins`, every case is in the first."""
    scratch, exacts, limits = np.empty((3, TILE)), np.empty(TILE), np.empty(TILE, np.int64)
    left, found, off = np.empty(TILE, np.bool_), 0, 0
    for start in range(0, len(codes), TILE):
        tile, tile_bins = codes[start : start + TILE], bins[start : start + TILE]
        compute_tile(formula, operands, start, scratch, exacts[: len(tile)])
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
