"""Sets aside the cases of a large batch that plainly pass and would change no maximum.

It splits an exact value into the code below it and a fraction of a step. Distances are in units of 2^-29
steps, which fit in 32 bits. All other cases go to the full rules, so the screen can only shorten the work.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, Values
from regulp.formats.compiled import widened
from regulp.formats.jit import f32, i32, inline, kernel, shifted_left, shifted_right, u32, where
from regulp.judge.classes import ORDINARY, classify_operands
from regulp.judge.counting import Bytes, Integers
from regulp.judge.grading import rules_for
from regulp.judge.ordinary import Counted, Limits, Seen, count_ordinary, gather, limits_of
from regulp.judge.rules import ERROR_UNITS, ROUNDS_DOWN
from regulp.oracles import fast
from regulp.oracles.answers import Flags
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.policy import flushes_inputs
from regulp.results.evidence import STEP_BUCKETS
from regulp.spec import Claim, Operation, Rounding

TILE = 1024
_CHUNK = 1 << 18
"""Cases whose exact values are computed at a time: enough to hide the cost of the calls."""
_DEEPEST = 8
"""How many binades below the least subnormal of a narrow format an exact value can still be split."""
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
    smallest_normal: Any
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
        self._claim, self._element = claim, element
        self._evaluate = fast.Evaluator(claim, claim.readings[0], _CHUNK)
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
        lowest = element.smallest_normal
        if element is not FLOAT and not claim.flushes:
            # A smaller value is split as if it were this one, which overstates only the error of a zero.
            lowest = element.smallest / 2**_DEEPEST if reach or not to_nearest else sys.float_info.min
        marks = _Marks(
            element.fraction_bits,
            element.bits - 1,
            *thresholds,
            vanishes_below=vanishing[0],
            negative_vanishes_below=vanishing[1] * all(not rules.flush_to_plus_zero for rules in every),
            smallest_normal=_high(element.smallest_normal),
            lowest=_high(lowest),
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
    def count(self, operands: Sequence[Bits], codes: Bits, bins: Bytes | int, seen: Seen) -> Counted:
        """Count the cases that plainly pass."""
        is_complex, marks = self._claim.is_complex, self._marks
        errors = np.minimum(seen.errors, 2 * ERROR_UNITS, dtype=np.float64) + ROUNDS_DOWN
        limit_by_bin = (errors * (_STEP / ERROR_UNITS)).astype(np.int32) - abs(marks.doubt)
        if isinstance(bins, int):
            limit_by_bin, bins = limit_by_bin[bins : bins + 1], np.empty(0, np.uint8)
        if is_complex:
            # Both components are in the value's bin, and each is sifted as a case of its own.
            operands = [each.reshape(-1) for each in operands]
            bins = (bins.astype(np.uint16) * 0x101).view(np.uint8)
        histogram = np.zeros(len(STEP_BUCKETS), np.int64)

        def sift(chunk: slice, exact: Values, results: Bits, left: Flags) -> None:
            histogram[1] += _sift(exact, results, marks, bins[chunk], limit_by_bin, left)

        left = self._left_by(sift, operands, codes.reshape(-1))
        left = (left // 2)[np.diff(left // 2, prepend=-1) > 0] if is_complex else left
        histogram[0] = len(codes) - len(left) - histogram[1]
        return Counted(left, np.empty(0, np.bool_), histogram)

    @np.errstate(all="ignore")
    def count_ordinary(
        self, operands: Sequence[Bits], codes: Bits, bins: Bytes | int, seen: Seen
    ) -> Counted | None:
        """Count the ordinary cases of one bin, however far off. That takes twice as long as `count`."""
        if self._claim.is_complex or not isinstance(bins, int):
            return None
        limits = limits_of(self._claim, float(seen.errors[bins]), *seen[1:])
        failed, histogram = np.empty(len(codes), np.bool_), np.zeros(len(STEP_BUCKETS), np.int64)

        def count(chunk: slice, exact: Values, results: Bits, left: Flags) -> None:
            classes = classify_operands(self._claim, [each[chunk] for each in operands])
            _count_ordinary(exact, results, classes, self._marks, limits, (left, failed[chunk]), histogram)

        return Counted(self._left_by(count, operands, codes), failed, histogram)

    def _left_by(
        self, mark: Callable[[slice, Values, Bits, Flags], None], operands: Sequence[Bits], codes: Bits
    ) -> Integers:
        """Give `mark` each chunk with its exact values and results, and return the positions it marks."""
        left, positions, found = np.empty(_CHUNK, np.bool_), np.empty(len(codes) + 1, np.int64), 0
        for start in range(0, len(codes), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            exact = self._evaluate.values([each[chunk] for each in operands])
            mark(chunk, exact, widened(self._element, codes[chunk]), left[: len(exact)])
            left[len(exact) :] = False
            found = gather(left, start, positions, found)
        return positions[:found]


def _high(value: float) -> int:
    return int(np.float64(value).view(np.int64)) >> 32


@inline
def _split(words: Bits, i: int, marks: _Marks, is_float: bool, is_normal: bool) -> tuple[Any, Any, Any]:
    """Return the code below an exact value, the fraction of a step above that, and 1 if it rounds up.

    `words` are the halves of the exact values, the low one first.
    """
    low, high = words[2 * i], i32(words[2 * i + 1])
    exact = i32(high & _NEVER)
    if is_float:
        above = u32(exact - marks.smallest_normal + (1 << 20))
        floor, fraction = i32((above << 3) | (low >> 29)), i32(low & (_STEP - 1))
    else:
        # A subnormal has a bit fewer for each binade below the smallest normal.
        binade = marks.smallest_normal if is_normal else min(i32(exact & _INFINITY), marks.smallest_normal)
        bits = max(i32(marks.fraction_bits - (i32(marks.smallest_normal - binade) >> 20)), i32(-_DEEPEST))
        above = u32(exact - binade + (1 << 20))
        floor = i32(shifted_right(above, 20 - bits))
        fraction = i32(shifted_left(above, 9 + bits) | shifted_right(low, 23 - bits))
        # Rounded to odd, so that only a true tie looks like one.
        fraction = i32((fraction & (_STEP - 1)) | min(shifted_left(low, 9 + bits), u32(1)))
    threshold = i32(
        where(high < 0, marks.negative_up_past, marks.up_past) + (-(floor & 1) & marks.odd_change)
    )
    return floor, fraction, i32(fraction > threshold)


@inline
def _sift_tile(
    words: Bits, codes: Bits, marks: _Marks, limits: Bits, left: Flags, is_float: bool, may_be_off: bool
) -> int:
    """Mark the cases that are left over, and count the others that are a step off."""
    size_mask, to_sign, off = i32((1 << marks.sign_position) - 1), i32(31 - marks.sign_position), i32(0)
    for i in range(len(codes)):
        high, code = i32(words[2 * i + 1]), i32(codes[i])
        size, exact = i32(code & size_mask), i32(high & _NEVER)
        floor, fraction, rounds_up = _split(words, i, marks, is_float, False)
        up = i32(size - floor)
        steps, distance = abs(i32(up - rounds_up)), abs(i32(i32(up << 29) - fraction))
        right_sign = i32(high ^ i32(shifted_left(code, to_sign))) >= 0
        plain = (exact >= marks.lowest) & (exact < marks.highest) & right_sign
        plain &= (distance <= limits[i]) & (abs(i32(fraction - _HALF_STEP)) > marks.doubt)
        if may_be_off:
            # In another binade a step has another length.
            same_step = (up == 1) | (i32(shifted_right(size ^ floor, marks.fraction_bits)) == 0)
            # A value that the format holds may be dictated, as Exp(0) is, or truly lie in the binade below.
            near_enough = (distance <= marks.furthest) & (abs(i32(distance - _STEP)) > marks.doubt)
            plain &= (steps == 0) | ((steps == 1) & near_enough & same_step)
            off = i32(off + where(plain, steps, i32(0)))
        else:
            plain &= up == rounds_up
        vanishes = (size == 0) & (
            exact < where(high < 0, marks.negative_vanishes_below, marks.vanishes_below)
        )
        overflows = (size == marks.overflow_code) & (exact >= marks.overflows_from) & (exact <= _INFINITY)
        both_nan = (exact > _INFINITY) & (size > marks.nan_above_code)
        exactly_right = (((vanishes | overflows) & right_sign) | both_nan) & (limits[i] >= 0)
        left[i] = ~(plain | exactly_right)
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
def _sift(exact: Values, codes: Bits, marks: _Marks, bins: Bytes, limit_by_bin: Bits, left: Flags) -> int:
    """Mark the cases that are left over, and count the others that are a step off. No `bins` means bin 0."""
    limits, off = np.full(TILE, limit_by_bin[0]), 0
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
        # Each pair of constants compiles to a loop of its own, with only the work that it needs.
        words, its_left = exact[start:].view(np.uint32), left[start:]
        if marks.fraction_bits == 23 and marks.furthest > 0:
            off += _sift_tile(words, tile, marks, limits, its_left, True, True)
        elif marks.fraction_bits == 23:
            _sift_tile(words, tile, marks, limits, its_left, True, False)
        elif marks.furthest > 0:
            off += _sift_tile(words, tile, marks, limits, its_left, False, True)
        else:
            _sift_tile(words, tile, marks, limits, its_left, False, False)
    return off


@inline
def _find_wants(words: Bits, classes: Bytes, marks: _Marks, right: tuple[Bits, Bits], is_float: bool) -> None:
    """Fill in the right answers, as `count_ordinary` takes them."""
    (wants, offsets), sign_bit = right, i32(1 << marks.sign_position)
    for i in range(len(classes)):
        high = i32(words[2 * i + 1])
        floor, fraction, rounds_up = _split(words, i, marks, is_float, True)
        want, from_tie = i32(floor + rounds_up), abs(i32(fraction - _HALF_STEP))
        usable = (classes[i] == ORDINARY) & (i32(shifted_right(want ^ floor, marks.fraction_bits)) == 0)
        usable &= (i32(high & _NEVER) >= marks.smallest_normal) & (i32(high & _NEVER) < marks.highest)
        usable &= (from_tie > marks.doubt) & (i32(_HALF_STEP - from_tie) > marks.doubt)
        wants[i] = where(usable, i32(want | where(high < 0, sign_bit, i32(0))), i32(0))
        offsets[i] = f32(i32(fraction - i32(rounds_up << 29))) * f32(1 / _STEP)


@kernel
def _count_ordinary(
    exact: Values,
    codes: Bits,
    classes: Bytes,
    marks: _Marks,
    limits: Limits,
    flags: tuple[Flags, Flags],
    histogram: Integers,
) -> None:
    """Count the ordinary cases, given the `classes` of their operands."""
    wants, offsets = np.empty(TILE, np.int32), np.empty(TILE, np.float32)
    for start in range(0, len(codes), TILE):
        tile, words = slice(start, start + TILE), exact[start:].view(np.uint32)
        if marks.fraction_bits == 23:
            _find_wants(words, classes[tile], marks, (wants, offsets), True)
        else:
            _find_wants(words, classes[tile], marks, (wants, offsets), False)
        right = wants, offsets, (marks.doubt + 2) / _STEP
        count_ordinary(codes[tile], right, limits, (flags[0][tile], flags[1][tile]), histogram)
