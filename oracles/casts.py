"""The fast path of every Cast. Each step is exact, so no case is ever in doubt."""

import numpy as np
from numpy.typing import NDArray

from regulp.formats import E8M0, HALF, HIFLOAT8, Bits, FloatFormat, IntFormat, Values
from regulp.formats.compiled import grid_of, widened
from regulp.oracles import kernels
from regulp.oracles.answers import FieldAnswer
from regulp.oracles.arrays import round_to, values_of
from regulp.oracles.policy import cast_clamps
from regulp.spec import Choice, Claim, Reading, Rounding


def cast(claim: Claim, codes: Bits, reading: Reading) -> FieldAnswer:
    source, destination, mode = claim.source, claim.destination, claim.rounding or Rounding.RINT
    if isinstance(source, IntFormat) and isinstance(destination, IntFormat):
        return FieldAnswer(fitted(source.decode(codes), destination, clamp=cast_clamps(claim, reading)))
    values = values_of(source, codes, flush=claim.flushes)
    if isinstance(destination, IntFormat):
        integers, whole = np.empty(len(values), np.int64), round_to(values, destination, mode)
        kernels.to_integers(
            whole, destination.lowest, destination.highest, cast_clamps(claim, reading), integers
        )
        return FieldAnswer(integers)
    if destination is E8M0:
        powers = np.maximum(round_to(np.abs(values), E8M0, Rounding.TRUNC), E8M0.smallest)
        return FieldAnswer(np.where(np.isfinite(values), powers, np.nan), np.abs(values))
    if mode is Rounding.HYBRID:
        answer = _hybrid(claim, codes, values, reading)
    else:
        stops = Choice.OVERFLOW_TO_INFINITY not in reading
        answer = FieldAnswer(round_to(values, destination, mode, stop_at_largest=stops), values)
    if not destination.has_negative_zero:
        answer.want += 0.0
    if destination.infinity_code is None and not claim.saturating:
        np.putmask(answer.want, np.abs(answer.want) > destination.largest, np.nan)
    return answer


def fitted(values: NDArray[np.int64], destination: IntFormat, *, clamp: bool) -> NDArray[np.int64]:
    if clamp:
        return values.clip(destination.lowest, destination.highest)
    return destination.decode(destination.encode(values))


def _hybrid(claim: Claim, codes: Bits, values: Values, reading: Reading) -> FieldAnswer:
    assert isinstance(claim.source, FloatFormat)
    want, from_half = np.empty(len(values)), claim.source is HALF
    choices = (from_half, Choice.EXACT_STAYS in reading, Choice.TOP_GAP_OVERFLOWS in reading)
    kernels.round_hybrid(
        values, widened(claim.source, codes), grid_of(HIFLOAT8), HIFLOAT8.tapers, choices, want
    )
    if not from_half:
        return FieldAnswer(want, values)
    low = round_to(values, HIFLOAT8, Rounding.TRUNC)
    high = np.copysign(round_to(np.abs(values) * (1 + 2.0**-40), HIFLOAT8, Rounding.CEIL), values)
    either = (np.abs(values) < HALF.smallest_normal) & (np.abs(values) >= HIFLOAT8.smallest / 2)
    return FieldAnswer(
        want, values, alternative=np.where(either, np.where(want == low, high, low), want) + 0.0
    )
