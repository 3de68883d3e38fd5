"""The format records against the dtype libraries, and their own round trips."""

import en_dtypes
import ml_dtypes
import numpy as np
import pytest

from regulp.formats import FLOAT, FORMATS, HALF, HIFLOAT8, INT4, FloatFormat, pack_nibbles, unpack_nibbles

LIBRARY_TYPES = {
    "half": np.float16,
    "float": np.float32,
    "bfloat16": ml_dtypes.bfloat16,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "fp8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "fp8_e8m0": ml_dtypes.float8_e8m0fnu,
    "fp4x2_e2m1": ml_dtypes.float4_e2m1fn,
    "fp4x2_e1m2": en_dtypes.float4_e1m2,
    "hifloat8": en_dtypes.hifloat8,
    "int4x2": ml_dtypes.int4,
    **{name: np.dtype(name) for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")},
}


def codes_of(element):
    if element.bits <= 16:
        return np.arange(1 << element.bits).astype(element.storage)
    return np.random.default_rng(1).integers(1 << element.bits, size=1 << 16, dtype=element.storage)


@pytest.mark.parametrize("name", FORMATS)
def test_values_equal_the_libraries_and_encode_back(name):
    element, codes = FORMATS[name], codes_of(FORMATS[name])
    values = element.decode(codes)
    with np.errstate(invalid="ignore"):
        theirs = codes.view(LIBRARY_TYPES[name]).astype(values.dtype)
    numbers = ~np.isnan(theirs)
    assert np.array_equal(values, theirs, equal_nan=True)
    assert np.array_equal(np.signbit(values[numbers]), np.signbit(theirs[numbers]))
    assert np.array_equal(element.encode(values[numbers]), codes[numbers])


@pytest.mark.parametrize("name", [name for name, found in FORMATS.items() if isinstance(found, FloatFormat)])
def test_the_stated_spacing_is_that_of_the_values(name):
    element = FORMATS[name]
    codes = np.arange(0, element.largest_code, 0x3001) if element is FLOAT else element.ordered_codes[1:-1]
    following = codes + 1 if element is FLOAT else element.ordered_codes[2:]
    values = element.decode(codes[1:])
    stated = [2.0 ** element.spacing_exponent(exponent - 1) for exponent in np.frexp(values)[1].tolist()]
    assert (element.decode(following[1:]) - values).tolist() == stated


def test_hifloat8_anchors():
    values = [0.5, 1, 1.75, 2, 14, 16, 2.0**-15, 2.0**-22, 32768, np.inf, -np.inf, np.nan, -0.0]
    assert HIFLOAT8.encode(values).tobytes() == bytes.fromhex("18 08 0E 10 2E 40 7E 01 6E 6F EF 80 00")
    assert np.isfinite(HIFLOAT8.decode(np.arange(256))).sum() == 253


@pytest.mark.parametrize("value", [0.1, 65520.0, 2.0**-25])
def test_encoding_never_rounds(value):
    with pytest.raises(ValueError, match="cannot hold"):
        HALF.encode([1.0, value])


def test_the_even_element_is_the_low_nibble():
    assert pack_nibbles(INT4.encode([1, -2, 7, -8])).tolist() == [0xE1, 0x87]
    packed = np.arange(256, dtype=np.uint8)
    assert np.array_equal(pack_nibbles(unpack_nibbles(packed)), packed)
