"""Casts equal those of ml_dtypes, en-dtypes, gfloat and NumPy, on every code and every 16-bit source."""

import en_dtypes
import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np
import pytest
from judging_tools import CLAIMS, claim, label
from target_cases import planned

from regulp.formats import BFLOAT16, FLOAT, HALF, FloatFormat, IntFormat
from regulp.judge.grading import failing

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EVERY = np.arange(1 << 16, dtype=np.uint32)
TYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "fp8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "fp8_e8m0": ml_dtypes.float8_e8m0fnu,
    "hifloat8": en_dtypes.hifloat8,
    "fp4x2_e2m1": ml_dtypes.float4_e2m1fn,
    "fp4x2_e1m2": en_dtypes.float4_e1m2,
}
GFLOAT_FORMATS = {
    "half": gfloat.formats.format_info_binary16,
    "bfloat16": gfloat.formats.format_info_bfloat16,
    "float": gfloat.formats.format_info_binary32,
    "fp8_e5m2": gfloat.formats.format_info_ocp_e5m2,
    "fp8_e4m3fn": gfloat.formats.format_info_ocp_e4m3,
    "fp4x2_e2m1": gfloat.formats.format_info_ocp_e2m1,
}
GFLOAT_MODES = {
    None: gfloat.RoundMode.TiesToEven,
    "rint": gfloat.RoundMode.TiesToEven,
    "round": gfloat.RoundMode.TiesToAway,
    "floor": gfloat.RoundMode.TowardNegative,
    "ceil": gfloat.RoundMode.TowardPositive,
    "trunc": gfloat.RoundMode.TowardZero,
}
CASTS = [one for one in CLAIMS if one.interface == "Cast" and not one.masked]


def sources(one):
    """Every code; for a wider source every half, every bfloat16, their neighbours and the smoke inputs."""
    element = one.source
    if element.bits <= 16:
        return np.arange(1 << element.bits, dtype=element.storage)
    if element is not FLOAT:
        return planned(one)[0]
    narrow = np.concatenate([EVERY << 16, FLOAT.encode(HALF.decode(EVERY))])
    return np.concatenate([narrow, narrow[::3] + 1, narrow[::5] - 1, planned(one)[0]])


def assert_accepted(one, codes, results):
    failed = failing(one, one.readings[0], [codes], [results.astype(one.destination.storage)])
    assert [(hex(codes[i]), hex(results[i])) for i in np.flatnonzero(failed)[:5]] == []


def converted(one, codes, destination):
    values = codes.view(TYPES[one.source.name]).astype(np.float32)
    return values.astype(destination).view(one.destination.storage)


@pytest.mark.parametrize(
    "name",
    [
        *(f"{source}-float" for source in ("half", "bfloat16", "hifloat8", "fp8_e4m3fn", "fp8_e5m2")),
        *(f"{source}-bfloat16" for source in ("fp4x2_e2m1", "fp4x2_e1m2", "fp8_e8m0")),
        *(f"float-{narrow}.rint.nosat" for narrow in ("half", "bfloat16", "fp8_e4m3fn", "fp8_e5m2")),
        *("hifloat8-half", "half-bfloat16.rint", "bfloat16-half.rint.nosat"),
        *("float-hifloat8.round.nosat", "half-hifloat8.round.nosat"),
    ],
)
def test_equal_to_the_dtype_libraries(name):
    one = claim(f"Cast.{name}")
    codes = sources(one)
    assert_accepted(one, codes, converted(one, codes, TYPES[one.destination.name]))


@pytest.mark.parametrize(
    ("name", "library"),
    [("e2m1", ml_dtypes.float4_e2m1fn), ("e2m1", en_dtypes.float4_e2m1), ("e1m2", en_dtypes.float4_e1m2)],
)
def test_4_bit_floats_but_for_nan(name, library):
    one = claim(f"Cast.bfloat16-fp4x2_{name}.rint")
    codes = sources(one)
    assert_accepted(one, codes, np.where(np.isnan(BFLOAT16.decode(codes)), 0, converted(one, codes, library)))


def test_e8m0_on_positive_normal_inputs():
    one, codes = claim("Cast.bfloat16-fp8_e8m0"), np.arange(0x0080, 0x7F80, dtype=np.uint16)
    assert_accepted(one, codes, converted(one, codes, en_dtypes.float8_e8m0))


def test_e8m0_is_the_exponent_field():
    assert_accepted(claim("Cast.bfloat16-fp8_e8m0"), EVERY.astype(np.uint16), EVERY >> 7 & 0xFF)


@pytest.mark.parametrize(
    "one",
    [one for one in CASTS if one.destination.name in GFLOAT_FORMATS and one.rounding in GFLOAT_MODES],
    ids=label,
)
def test_equal_to_gfloat(one):
    codes, info = sources(one), GFLOAT_FORMATS[one.destination.name]
    if one.source.bits == 64:
        # gfloat takes float64, which holds only these.
        codes = codes[[float(value) == value for value in one.source.decode(codes).tolist()]]
    values = one.source.decode(codes).astype(np.float64)
    if one.saturating and not one.keeps_nan:
        values[np.isnan(values)] = 0
    rounded = gfloat.round_ndarray(info, values, GFLOAT_MODES[one.rounding], sat=one.saturating)
    assert_accepted(one, codes, one.destination.encode(rounded))


@pytest.mark.parametrize(
    "one",
    [one for one in CASTS if isinstance(one.destination, IntFormat) and one.source.bits <= 16],
    ids=label,
)
def test_integer_destinations_equal_numpy(one):
    codes, element = sources(one), one.destination
    values = one.source.decode(codes).astype(np.float64)
    away = np.trunc(values + np.copysign(0.5, values))
    modes = {"round": away, "floor": np.floor(values), "ceil": np.ceil(values), "trunc": np.trunc(values)}
    whole = modes.get(one.rounding, np.rint(values))
    whole = np.where(one.saturating | np.isinf(whole), whole.clip(element.lowest, element.highest), whole)
    assert_accepted(one, codes, np.fmod(np.nan_to_num(whole), 2.0**32).astype(np.int64) % (1 << element.bits))


def test_the_comparison_can_fail():
    one = claim("Cast.bfloat16-fp8_e8m0")
    assert isinstance(one.destination, FloatFormat)
    codes = sources(one)
    assert failing(one, (), [codes], [converted(one, codes, ml_dtypes.float8_e8m0fnu)]).mean() > 0.5
