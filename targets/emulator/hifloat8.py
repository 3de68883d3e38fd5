"""Rounding to hifloat8, whose precision tapers and whose codes are not in the order of their values."""

from typing import Any

import numpy as np

from regulp.formats import HALF, HIFLOAT8, Bits
from regulp.formats.jit import i32, inline, kernel, single_bits
from regulp.spec import Choice, Claim, Rounding
from regulp.targets.emulator.lanes import INFINITY, MAGNITUDE, Singles, flat

_HALF_GAP = 1 << 22
_TOP_MIDPOINT = 0x47200000
_OVERFLOW = 0x47400000
"""49152, whose code stands for infinity."""
_NAN = 0x80


def round_to_hifloat8(values: Singles, claim: Claim) -> Bits:
    reading = claim.readings[0]
    # Outside the central binades the threshold is `fixed` plus some of the input's own bits, moved up.
    if claim.rounding is not Rounding.HYBRID:
        fixed, own_bits = _HALF_GAP, 0
    elif claim.source is HALF:
        fixed, own_bits = _HALF_GAP // 2, 1 << 13
    else:
        fixed, own_bits = 0, 0x3FFF
    settings = (
        fixed,
        own_bits,
        Choice.EXACT_STAYS in reading,
        _TOP_MIDPOINT if Choice.TOP_GAP_OVERFLOWS in reading else _OVERFLOW,
        HIFLOAT8.largest_code if claim.saturating else HIFLOAT8.infinity_code,
        0 if claim.saturating and not claim.keeps_nan else _NAN,
    )
    codes = np.empty(values.size, np.uint8)
    _round(flat(values), codes, *map(i32, settings))
    return codes


@inline
def _fraction_bits(exponent: Any) -> Any:
    size = i32(abs(exponent))
    return i32(3 if size <= 3 else 2 if size <= 7 else 1 if size <= 15 else 0)


@inline
def _code(magnitude: Any) -> Any:
    """Of a float32 magnitude that the format holds."""
    exponent = i32((magnitude >> 23) - 127)
    size, places = i32(abs(exponent)), _fraction_bits(exponent)
    fraction = i32(i32(magnitude & 0x7FFFFF) >> (i32(23 - places) & 31))
    start = i32(8 if size <= 1 else 0x10 if size <= 3 else 0x30 if size <= 7 else 0x50)
    inverse = i32(0 if exponent >= 0 else 8 if size == 1 else 16)
    code = i32(start + i32(size << (places & 31)) + inverse + fraction)
    return code if exponent >= -15 else max(i32(exponent + 23), i32(0))


@kernel
def _round(
    values: Singles, codes: Bits, fixed: Any, own_bits: Any, least: Any, top: Any, infinity: Any, nan: Any
) -> None:
    for i in range(len(values)):
        bits = single_bits(values[i])
        magnitude = i32(bits & MAGNITUDE)
        exponent = i32((magnitude >> 23) - 127)
        places = _fraction_bits(exponent)
        step = i32(0x800000 >> (places & 31))
        past = i32(i32(magnitude << (places & 31)) & 0x7FFFFF)
        # The lowest gap reaches down to zero, so its upper half is a whole binade.
        past = i32((past >> 1) + _HALF_GAP) if exponent == -23 else past
        threshold = i32(_HALF_GAP) if places == 3 else max(i32(fixed + ((bits & own_bits) << 9)), least)
        rounded = i32((magnitude & -step) + (step if past >= threshold else i32(0)))
        code = infinity if (rounded >= _OVERFLOW) | (magnitude >= top) else _code(rounded)
        code = i32(code | 0x80) if (bits < 0) & (code != 0) else code
        codes[i] = nan if magnitude > INFINITY else code
