"""One record for each format of the vendor's tables, under the table's name without `_t`."""

import numpy as np

from regulp.formats.records import FloatFormat, Format, IntFormat, Values


def _hifloat8_values() -> Values:
    """Bits 6..0 are a prefix, a sign-magnitude exponent under an implied leading one, and a fraction."""
    magnitudes = [0.0] + [2.0 ** (code - 23) for code in range(1, 8)]
    # In code order: (exponent bits, fraction bits) after the prefixes 0001, 001, 01, 10 and 11.
    for exponent_bits, fraction_bits in ((0, 3), (1, 3), (2, 3), (3, 2), (4, 1)):
        sizes = range((1 << exponent_bits) >> 1, 1 << exponent_bits)
        exponents = [*sizes, *(-size for size in sizes if size)]
        scale = 1 << fraction_bits
        magnitudes += [2.0**exponent * (1 + m / scale) for exponent in exponents for m in range(scale)]
    magnitudes[0x6F] = np.inf
    return np.array([*magnitudes, np.nan, *(-value for value in magnitudes[1:])])


def _e8m0_values() -> Values:
    return np.array([2.0 ** (code - 127) for code in range(255)] + [np.nan])


_HIFLOAT8_TAPERS = ((-15, 1023), (-7, 7), (-3, 3))

# name, bits, fraction bits, least normal exponent, then the codes of the largest value, infinity and NaN
FLOAT = FloatFormat("float", 32, 23, -126, 0x7F7FFFFF, 0x7F800000, 0x7FC00000)
HALF = FloatFormat("half", 16, 10, -14, 0x7BFF, 0x7C00, 0x7E00)
BFLOAT16 = FloatFormat("bfloat16", 16, 7, -126, 0x7F7F, 0x7F80, 0x7FC0)
E5M2 = FloatFormat("fp8_e5m2", 8, 2, -14, 0x7B, 0x7C, 0x7E)
E4M3FN = FloatFormat("fp8_e4m3fn", 8, 3, -6, 0x7E, None, 0x7F)
E2M1 = FloatFormat("fp4x2_e2m1", 4, 1, 0, 0x7, None, None)
E1M2 = FloatFormat("fp4x2_e1m2", 4, 2, 0, 0x7, None, None)
E8M0 = FloatFormat("fp8_e8m0", 8, 0, -127, 0xFE, None, 0xFF, code_values=_e8m0_values, signed=False)
HIFLOAT8 = FloatFormat(
    "hifloat8", 8, 0, -22, 0x6E, 0x6F, 0x80, _HIFLOAT8_TAPERS, _hifloat8_values, extra_subnormal_codes=7
)

BOOL = IntFormat("bool", 1, signed=False)
INT4 = IntFormat("int4x2", 4, signed=True)
INT8 = IntFormat("int8", 8, signed=True)
INT16 = IntFormat("int16", 16, signed=True)
INT32 = IntFormat("int32", 32, signed=True)
INT64 = IntFormat("int64", 64, signed=True)
UINT8 = IntFormat("uint8", 8, signed=False)
UINT16 = IntFormat("uint16", 16, signed=False)
UINT32 = IntFormat("uint32", 32, signed=False)

_FLOATS = (HALF, FLOAT, BFLOAT16, E5M2, E4M3FN, E8M0, HIFLOAT8, E2M1, E1M2)
_INTEGERS = (INT4, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64)
FORMATS: dict[str, Format] = {record.name: record for record in _FLOATS + _INTEGERS}
