"""Sets aside the cases of a large batch that plainly pass and would change no maximum.

All the others go to the full rules, so the screen can only shorten the work. It splits an exact value into
the code below it and a fraction of a step. Distances are in units of 2^-29 steps, which fit in 32 bits.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from regulp.formats import Bits, FloatFormat, Values
from regulp.formats.compiled import widened
from regulp.formats.jit import i32, inline, kernel, shifted_left, shifted_right, u32, where
from regulp.judge.counting import Bytes, Integers
from regulp.judge.grading import rules_for
from regulp.judge.rules import ERROR_UNITS, ROUNDS_DOWN, Errors
from regulp.oracles import fast
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.policy import flushes_inputs
from regulp.spec import Claim, Operation, Rounding

TILE = 1024
_CHUNK = 1 << 18
"""Cases whose exact values are computed at a time: enough to hide the cost of the calls."""
_STEP, _HALF_STEP = 1 << 29, 1 << 28
_INFINITY, _NEVER = 0x7FF << 20, (1 << 31) - 1
# A magnitude rounds up past these fractions: if positive, if negative, and the change for an odd code.
_THRESHOLDS = {
    Rounding.RINT: (_HALF_STEP, _HALF_STEP, -1),
    Rounding.ROUND: (_HALF_STEP - 1, _HALF_STEP - 1, 0),
    Rounding.FLOOR: (_STEP, 0, 0),
    Rounding.CEIL: (0, _STEP, 0),
    Rounding.TRUNC: (_STEP, _STEP, 0),
    Rounding.ODD: (0, 0, _STEP),
}


class _Marks(NamedTuple):
    """The constants of a claim, as int32. A magnitude is the high word of a float64."""

    fraction_bits: Any
    sign_position: Any
    up_past: Any
    negative_up_past: Any
    odd_change: Any
    vanishes_below: Any
    """Such a result is a zero with no error worth counting."""
    negative_vanishes_below: Any
    lowest: Any
    highest: Any
    """From the one up to the other, no rule applies but the bound."""
    overflows_from: Any
    overflow_code: Any
    nan_above_code: Any
    doubt: Any
    """The error of the exact value, or -1 where its ties are true ones."""
    furthest: Any
    """The greatest distance at which a result that is one step off is within the bound."""
    usual_error: Any
    """Nearly the greatest distance of a result that is set aside."""


class Screen:
    """Counts the plain passes of a large batch in one go, and leaves the rest to the full rules."""

    def __init__(self, claim: Claim, element: FloatFormat) -> None:
        self._element, self._evaluate = element, fast.Evaluator(claim, claim.readings[0], _CHUNK)
        every = [rules_for(claim, reading, element) for reading in claim.readings]
        thresholds, error = _THRESHOLDS[claim.rounding or Rounding.RINT], fast.error_of(claim)
        if claim.operation is Operation.MUL_CAST and isinstance(claim.source, FloatFormat):
            # Its readings differ on ties, and by one rounding to the source's format.
            error = 0.5 / (1 << claim.source.fraction_bits)
        doubt = min(int(error * _STEP * (2 << element.fraction_bits)) + 2, _STEP) if error else -1
        if any(0 < abs(result) < np.inf for _, result in FUNCTIONS[claim.operation].exact_values):
            doubt = max(doubt, 0)
        tiny = _high(
            element.smallest_normal - element.smallest if claim.flushes else element.smallest / 2**16
        )
        vanishing = [tiny if threshold or claim.flushes else 1 for threshold in thresholds[:2]]
        to_nearest = 0 < thresholds[0] < _STEP
        # A complex quotient that is left out has NaN for its value.
        nans_differ = claim.is_complex or any(rules.nan_has_sign or rules.nan_becomes_zero for rules in every)
        reach = min(claim.real_ulp or 2 * claim.ulp, 2)
        usual = min(claim.real_ulp or min(claim.ulp, 1) + (0.5 if to_nearest else 1), 2)
        marks = _Marks(
            element.fraction_bits,
            element.bits - 1,
            *thresholds,
            vanishes_below=vanishing[0],
            negative_vanishes_below=vanishing[1] * all(not rules.flush_to_plus_zero for rules in every),
            lowest=_high(element.smallest_normal),
            highest=_high(element.largest),
            overflows_from=_high(2 ** np.frexp(element.largest)[1].astype(float))
            if to_nearest or claim.saturating
            else _NEVER,
            overflow_code=element.largest_code + (not claim.saturating),
            nan_above_code=_NEVER if nans_differ else element.largest_code + 1,
            doubt=doubt,
            furthest=int(reach * _STEP) - abs(doubt) - 2,
            usual_error=int(usual * _STEP * 0.999),
        )
        self._marks = _Marks(*np.array(marks, np.int32))

    @classmethod
    def of(cls, claim: Claim) -> Self | None:
        """Return the claim's screen, if its results are a fast form's values rounded once."""
        element, function = claim.destination, FUNCTIONS.get(claim.operation)
        if not (function and function.fast) or claim.masked or claim.span > 2:
            return None
        # The count of results that are a step off would be one of components.
        if claim.is_complex and claim.ulp:
            return None
        if len({flushes_inputs(claim, reading) for reading in claim.readings}) > 1:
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
        errors = np.minimum(errors_seen, 2 * ERROR_UNITS, dtype=np.float64) + ROUNDS_DOWN
        limits = (errors * (_STEP / ERROR_UNITS)).astype(np.int32) - abs(self._marks.doubt)
        if isinstance(bins, int):
            limits, bins = limits[bins : bins + 1], np.empty(0, np.uint8)
        width, codes = codes.size // len(codes), codes.reshape(-1)
        operands = operands if width == 1 else [each.reshape(-1) for each in operands]
        # Both components of a complex value are in its bin, and each is sifted as a case of its own.
        bins = bins if width == 1 else (bins.astype(np.uint16) * 0x101).view(np.uint8)
        rows, left, off = np.empty(len(codes), np.int64), 0, 0
        for start in range(0, len(codes), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            exact, _ = self._evaluate([each[chunk] for each in operands])
            results = widened(self._element, codes[chunk])
            left, some = _sift(exact, results, self._marks, bins[chunk], limits, rows, start, left)
            off += some
        cases = rows[:left] // width
        return cases if width == 1 else cases[np.diff(cases, prepend=-1) > 0], off


def _high(value: float) -> int:
    return int(np.float64(value).view(np.int64)) >> 32


@inline
def _sift_tile(words: Bits, codes: Bits, marks: _Marks, limits: Bits, left: Bits, is_float: bool) -> int:
    """Mark the cases that are left over, and count the others that are a step off.

    `words` are the halves of the exact values, the low one first.
    """
    size_mask, to_sign, off = i32((1 << marks.sign_position) - 1), i32(31 - marks.sign_position), i32(0)
    bits = marks.fraction_bits
    for i in range(len(codes)):
        low, high, code = words[2 * i], i32(words[2 * i + 1]), i32(codes[i])
        size, exact = i32(code & size_mask), i32(high & _NEVER)
        above = u32(exact - marks.lowest + (1 << 20))
        if is_float:
            floor, fraction = i32((above << 3) | (low >> 29)), i32(low & (_STEP - 1))
        else:
            floor = i32(shifted_right(above, 20 - bits))
            fraction = i32(shifted_left(above, 9 + bits) | shifted_right(low, 23 - bits))
            # Rounded to odd, so that only a true tie looks like one.
            fraction = i32((fraction & (_STEP - 1)) | min(shifted_left(low, 9 + bits), u32(1)))
        up = i32(size - floor)
        threshold = i32(
            where(high < 0, marks.negative_up_past, marks.up_past) + (-(floor & 1) & marks.odd_change)
        )
        steps, distance = abs(i32(up - i32(fraction > threshold))), abs(i32(i32(up << 29) - fraction))
        # In another binade a step has another length.
        same_step = (up == 1) | (i32(shifted_right(size ^ floor, bits)) == 0)
        right_sign = i32(high ^ i32(shifted_left(code, to_sign))) >= 0
        plain = (exact >= marks.lowest) & (exact < marks.highest) & same_step & right_sign
        # A value that the format holds may be dictated, as Exp(0) is, or truly lie in the binade below.
        near_enough = (distance <= marks.furthest) & (abs(i32(distance - _STEP)) > marks.doubt)
        plain &= (steps == 0) | ((steps == 1) & near_enough)
        plain &= (distance <= limits[i]) & (abs(i32(fraction - _HALF_STEP)) > marks.doubt)
        vanishes = (size == 0) & (
            exact < where(high < 0, marks.negative_vanishes_below, marks.vanishes_below)
        )
        overflows = (size == marks.overflow_code) & (exact >= marks.overflows_from) & (exact <= _INFINITY)
        both_nan = (exact > _INFINITY) & (size > marks.nan_above_code)
        exactly_right = (((vanishes | overflows) & right_sign) | both_nan) & (limits[i] >= 0)
        left[i] = ~(plain | exactly_right)
        off = i32(off + where(plain, steps, i32(0)))
    return off  # type: ignore[no-any-return]


@inline
def _least_limit(bins: Bytes, limit_by_bin: Bits) -> Any:
    """Return the least limit of all bins, of either sign, from the lowest to the highest of these."""
    sign = len(limit_by_bin) // 2
    lowest, highest = np.uint8(sign - 1), np.uint8(0)
    for i in range(len(bins)):
        unsigned = np.uint8(bins[i] & (sign - 1))
        lowest, highest = min(lowest, unsigned), max(highest, unsigned)
    least = limit_by_bin[lowest]
    for index in range(lowest, highest + 1):
        least = min(least, limit_by_bin[index], limit_by_bin[index + sign])
    return least


@kernel
def _sift(
    exact: Values,
    codes: Bits,
    marks: _Marks,
    bins: Bytes,
    limit_by_bin: Bits,
    rows: Integers,
    first: int,
    found: int,
) -> tuple[int, int]:
    """Add the left-over cases, counted from `first`, to `rows`. Without `bins`, all are in bin 0."""
    limits, left, off = np.full(TILE, limit_by_bin[0]), np.empty(TILE, np.int32), 0
    for start in range(0, len(codes), TILE):
        tile, tile_bins = codes[start : start + TILE], bins[start : start + TILE]
        if len(bins):
            # Soon every bin has met an error close to the bound, and then one limit serves them all.
            limit = _least_limit(tile_bins, limit_by_bin)
            if limit >= marks.usual_error:
                limits[:] = limit
            else:
                for i in range(len(tile_bins)):
                    limits[i] = limit_by_bin[tile_bins[i]]
        words = exact[start:].view(np.uint32)
        if marks.fraction_bits == 23:
            off += _sift_tile(words, tile, marks, limits, left, True)
        else:
            off += _sift_tile(words, tile, marks, limits, left, False)
        any_left = i32(0)
        for i in range(len(tile)):
            any_left = i32(any_left | left[i])
        for i in range(len(tile) if any_left else 0):
            rows[np.uint64(found)] = first + start + i
            found += left[i]
    return found, off
