"""The emulator's NaNs are the same on every host.

An invalid operation gives a negative NaN on x86-64 and a positive one on AArch64, and the two choose
differently between NaN operands. So no NaN of the host's arithmetic may reach a result.
"""

from dataclasses import replace

import numpy as np
import pytest
from judging_tools import CLAIMS, label
from target_cases import planned

from regulp.formats import BFLOAT16, FLOAT, HALF, FloatFormat
from regulp.targets.emulator import Emulator

FLOATING = [
    one for one in CLAIMS if isinstance(one.source, FloatFormat) and isinstance(one.destination, FloatFormat)
]
MOVING = ("neg", "cast", "duplicate", "reduce_max", "reduce_min")
ARITHMETIC = [one for one in FLOATING if one.operation not in MOVING and not one.saturating]


@pytest.mark.parametrize("ulp", [0, 1])
def test_arithmetic_gives_only_the_positive_quiet_nan(ulp):
    nans = set()
    for one in ARITHMETIC:
        operands = [np.concatenate([codes, 0 * codes]) for codes in planned(one)]
        (codes,) = Emulator().run(replace(one, ulp=ulp), operands)
        nans.update(
            (one.destination, code) for code in np.unique(codes[np.isnan(one.destination.decode(codes))])
        )
    assert nans == {(element, element.nan_code) for element in (HALF, BFLOAT16, FLOAT)}


@pytest.mark.parametrize("name", ["Sqrt.float.hw", "Ln.float.hw"])
def test_a_batch_of_negative_operands_gives_that_nan_too(name):
    (one,) = (one for one in CLAIMS if one.id == name)
    (codes,) = Emulator().run(one, [np.arange(0xBF800000, 0xBF800100, dtype=np.uint32)])
    assert set(codes.tolist()) == {0x7FC00000}


@pytest.mark.parametrize(
    "one", [one for one in FLOATING if one.id in ("Neg.float.hw", "Cast.bfloat16-float")], ids=label
)
def test_a_nan_that_is_only_moved_keeps_its_payload_and_is_not_quieted(one):
    signalling = np.full(64, 0x7F810000 >> 32 - one.source.bits, one.source.storage)
    assert Emulator().run(one, [signalling])[0][0] == 0x7F810000 | (one.operation == "neg") << 31
