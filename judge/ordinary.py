"""Counts the ordinary cases that can change no maximum, for the tiles and the screen alike.

A case is ordinary if its operands, its right answer and its result are all normal numbers. Then no rule
applies but the bound and the sign, and the difference of two codes is their distance in steps. A result of
zero is ordinary too if it is beyond the bound, as a dead unit's are.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from regulp.formats import Bits, FloatFormat
from regulp.formats.jit import (
    bits_single,
    f32,
    i32,
    inline,
    kernel,
    shifted_left,
    shifted_right,
    u32,
    u64,
    where,
)
from regulp.judge.counting import Integers, add_to_histogram
from regulp.judge.rules import ERROR_UNITS, GREATEST_ERROR, MOST_STEPS, ROUNDS_DOWN, Errors
from regulp.oracles.answers import Flags
from regulp.spec import Claim

_ENDLESS = 2.0**127
FAR_BINADES = 101
"""A result this far above its exact value has the greatest error, and one this far below is as good as 0."""


class Seen(NamedTuple):
    """What a case must exceed to change a maximum or an example, and so to need the full rules."""

    errors: Errors
    """By bin. An empty bin has -1."""
    passing_steps: int
    failing_steps: int
    """Zero while every failure is wanted."""


class Counted(NamedTuple):
    """Holds what a shortcut found."""

    left: Integers
    """The positions of the cases that it did not count."""
    failed: Flags
    """Marks the counted cases that fail. It is empty where none may."""
    histogram: Integers
    """Of the steps of all the counted cases."""


class Limits(NamedTuple):
    """Holds a format, a bound and what has been seen, as int32 and then float32. Errors are in ulps."""

    fraction_bits: Any
    sign_position: Any
    largest_code: Any
    bound: Any
    passing_steps: Any
    failing_steps: Any
    zero_stands_for: Any
    """The greatest code that a zero stands for."""
    real_bound: Any
    error: Any
    error_tail: Any
    """The part of the error seen that float32 rounded away."""


@lru_cache(maxsize=8)
def limits_of(claim: Claim, error_seen: float, passing_steps: int, failing_steps: int) -> Limits:
    """Return the limits in one bin, given what has been `Seen`."""
    element = claim.destination
    assert isinstance(element, FloatFormat)
    error = (error_seen + ROUNDS_DOWN) / ERROR_UNITS if error_seen < GREATEST_ERROR else _ENDLESS
    layout = element.fraction_bits, element.bits - 1, element.largest_code
    steps = MOST_STEPS if claim.real_ulp else claim.ulp, passing_steps, failing_steps
    flushed = element.largest_subnormal_code * claim.flushes
    errors = claim.real_ulp or _ENDLESS, error, error - float(f32(error))
    return Limits(*np.array([*layout, *steps, flushed], np.int32), *np.array(errors, np.float32))


@inline
def count_ordinary(
    codes: Bits,
    right: tuple[Bits, Bits, float],
    limits: Limits,
    flags: tuple[Flags, Flags],
    histogram: Integers,
) -> int:
    """Count what can be counted of a tile, and return how many cases that is.

    `right` has the code of each right answer, or 0 for a case that is not to be counted; the steps from its
    magnitude to the exact one, which lies in the same binade; and how far off those may be. Its codes are
    overwritten. The first of the `flags` marks the cases that are left, and the second those that fail.
    """
    # Each constant compiles to a loop of its own, with only the work that it needs.
    if limits.real_bound < _ENDLESS:
        total, least, most = _measure(codes, right, limits, flags, True)
    else:
        total, least, most = _measure(codes, right, limits, flags, False)
    add_to_histogram(right[0][: len(codes)], total, least, most, histogram)
    return total


@inline
def _measure(
    codes: Bits, right: tuple[Bits, Bits, float], limits: Limits, flags: tuple[Flags, Flags], is_real: bool
) -> tuple[int, int, int]:
    """Replace the right answers with steps, or -1 for a case left. Return their number, least and most."""
    (wants, offsets, doubt), (left, failed) = right, flags
    bits, size_mask = limits.fraction_bits, i32((1 << limits.sign_position) - 1)
    to_sign, smallest_normal, far = 31 - limits.sign_position, i32(1 << bits), i32(FAR_BINADES << bits)
    # Beside the doubt, these allow for the roundings of float32.
    tail = f32(limits.error_tail - doubt - 2.0**-22)
    near_bound = f32(doubt + limits.real_bound * 2.0**-21)
    least, most, total = u32(MOST_STEPS), i32(0), i32(0)
    for i in range(len(codes)):
        size, want, differing = i32(codes[i] & size_mask), i32(wants[i] & size_mask), u32(codes[i] ^ wants[i])
        wrong_sign = i32(shifted_left(differing, to_sign)) < 0
        steps = where(wrong_sign, min(u32(size + want), u32(MOST_STEPS)), abs(i32(size - want)))
        steps = where(size == 0, want - limits.zero_stands_for, steps)
        binade = i32(want & -smallest_normal)
        got = in_ulps(where(size == 0, -far, min(max(i32(size - binade), i32(-far)), far)), bits)
        apart = where(wrong_sign, -got, got) - in_ulps(want - binade, bits)
        error = abs(apart - offsets[i])
        fails = (steps > limits.bound) | wrong_sign | (is_real & (error > limits.real_bound))
        # Within a binade `apart` is exact, so even a large error can be shown to equal the one seen.
        excess = (abs(apart) - limits.error) + where(apart > offsets[i], -offsets[i], offsets[i])
        excess += where(u32(shifted_right(differing, bits)) == 0, 0, abs(apart) * f32(2.0**-22))
        is_ordinary = where(
            size == 0, steps > limits.bound, (size >= smallest_normal) & (size <= limits.largest_code)
        )
        counts = (want != 0) & is_ordinary & (excess <= tail)
        counts &= steps <= where(fails, limits.failing_steps, limits.passing_steps)
        counts &= (not is_real) | (abs(error - limits.real_bound) > near_bound)
        left[i], failed[i] = ~counts, fails & counts
        wants[i] = steps = where(counts, steps, i32(-1))
        least, most = min(least, u32(steps)), max(most, steps)
        total = i32(total + counts)
    return total, least, most


@inline
def in_ulps(above_binade: Any, bits: Any) -> Any:
    """Return the value of a code, given from the start of some binade, in that binade's ulps."""
    return bits_single(i32(shifted_left(above_binade, 23 - bits) + i32((127 + bits) << 23)))


@kernel
def gather(flags: Flags, first: int, positions: Integers, found: int) -> int:
    """List after the `found` positions those, from `first`, of the flags that are set, and count all.

    The flags are passed over 32 at a time, so their number must be a multiple of that. One place past
    the last position may be overwritten.
    """
    words = flags.view(np.uint64)
    for run in range(len(words) // 4):
        if words[4 * run] | words[4 * run + 1] | words[4 * run + 2] | words[4 * run + 3]:
            for i in range(32 * run, 32 * run + 32):
                positions[u64(found)], found = first + i, found + flags[u64(i)]
    return found
