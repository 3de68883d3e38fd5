import math
from fractions import Fraction

import en_dtypes
import gfloat
import numpy as np
import pytest
from gfloat import formats
from target_cases import SPEC, in_every_lane, planned

from regulp.formats import HIFLOAT8, INT64, FloatFormat, IntFormat
from regulp.spec import Operation, Rounding
from regulp.targets.emulator import Emulator

EMULATOR = Emulator()
CASTS = [claim for claim in SPEC.claims.values() if claim.operation is Operation.CAST and not claim.masked]
GFLOAT_FORMATS = {
    "float": formats.format_info_binary32,
    "half": formats.format_info_binary16,
    "bfloat16": formats.format_info_bfloat16,
    "fp8_e5m2": formats.format_info_ocp_e5m2,
    "fp8_e4m3fn": formats.format_info_ocp_e4m3,
    "fp4x2_e2m1": formats.format_info_ocp_e2m1,
}
GFLOAT_MODES = {
    None: gfloat.RoundMode.TiesToEven,
    Rounding.RINT: gfloat.RoundMode.TiesToEven,
    Rounding.ROUND: gfloat.RoundMode.TiesToAway,
    Rounding.FLOOR: gfloat.RoundMode.TowardNegative,
    Rounding.CEIL: gfloat.RoundMode.TowardPositive,
    Rounding.TRUNC: gfloat.RoundMode.TowardZero,
}
TO_WHOLE = {
    None: int,
    Rounding.RINT: round,
    Rounding.ROUND: lambda x: int(x + Fraction(1 if x > 0 else -1, 2)),
    Rounding.FLOOR: math.floor,
    Rounding.CEIL: math.ceil,
    Rounding.TRUNC: math.trunc,
}


def casts(condition):
    return pytest.mark.parametrize("claim", list(filter(condition, CASTS)), ids=lambda claim: claim.id)


def values_in_and_out(claim):
    operands = planned(claim)
    return claim.source.decode(operands[0]), claim.destination.decode(EMULATOR.run(claim, operands)[0])


@casts(
    lambda c: c.destination.name in GFLOAT_FORMATS and c.rounding in GFLOAT_MODES and c.source is not INT64
)
def test_finite_values_round_as_in_gfloat(claim):
    values, got = values_in_and_out(claim)
    finite = np.isfinite(values)
    to, mode = GFLOAT_FORMATS[claim.destination.name], GFLOAT_MODES[claim.rounding]
    want = gfloat.round_ndarray(to, values[finite].astype(np.float64), mode, sat=claim.saturating)
    np.testing.assert_array_equal(got[finite], want)


@casts(lambda claim: isinstance(claim.destination, IntFormat))
def test_integers_round_then_clamp_or_wrap(claim):
    to = claim.destination

    def expected(value):
        if not math.isfinite(value):
            return 0 if math.isnan(value) else to.highest if value > 0 else to.lowest
        whole = TO_WHOLE[claim.rounding](Fraction(value))
        if claim.saturating:
            return min(max(whole, to.lowest), to.highest)
        return (whole - to.lowest) % (1 << to.bits) + to.lowest

    values, got = values_in_and_out(claim)
    assert got.tolist() == list(map(expected, values.tolist()))


@casts(lambda c: c.destination is HIFLOAT8 and c.rounding is Rounding.ROUND and not c.saturating)
def test_hifloat8_rounds_as_in_the_vendors_library(claim):
    values, got = values_in_and_out(claim)
    with np.errstate(all="ignore"):
        want = values.astype(np.float32).astype(en_dtypes.hifloat8).view(np.uint8)
    np.testing.assert_array_equal(got, HIFLOAT8.decode(want))


@casts(lambda c: isinstance(c.source, FloatFormat) and c.source.bits < c.destination.bits and not c.rounding)
def test_widening_keeps_every_value(claim):
    np.testing.assert_array_equal(*values_in_and_out(claim))


@pytest.mark.parametrize(
    ("name", "operand", "result"),
    [
        ("float-half.odd.nosat", "3F800001", "3C01"),
        ("float-half.odd.nosat", "3F802001", "3C01"),
        ("float-half.odd.nosat", "7F000000", "7BFF"),
        ("float-half.trunc.nosat", "FF800000", "FC00"),
        ("float-half.rint.sat", "FFC00000", "0000"),
        ("float-bfloat16.rint.nosat", "7FFF8C22", "7FC0"),
        ("float-fp8_e4m3fn.rint.nosat", "7F800000", "7F"),
        ("float-fp8_e4m3fn.rint.sat.keepnan", "7F800001", "7F"),
        ("bfloat16-fp4x2_e1m2.ceil", "3E81", "2"),
        ("bfloat16-fp4x2_e1m2.rint", "FF80", "F"),
        ("bfloat16-fp8_e8m0", "BFFF", "7F"),
        ("bfloat16-fp8_e8m0", "FF80", "FF"),
        ("fp8_e8m0-bfloat16", "00", "0040"),
        ("float-hifloat8.hybrid.nosat", "41800000", "41"),
        ("float-hifloat8.hybrid.nosat", "47000000", "6F"),
        ("half-hifloat8.hybrid.nosat", "4C00", "40"),
        ("half-hifloat8.hybrid.nosat", "4C40", "41"),
        ("half-hifloat8.hybrid.nosat", "4C41", "40"),
        ("half-hifloat8.round.sat", "FC00", "EE"),
        ("int64-float.rint", "4000004000000001", "5E800001"),
        ("int64-float.floor", "BFFFFFFFFFFFFFFF", "DE800001"),
        ("int64-float.trunc", "7FFFFFFFFFFFFFFF", "5EFFFFFF"),
    ],
)
def test_known_result(name, operand, result):
    assert in_every_lane(EMULATOR, f"Cast.{name}", operand) == result
