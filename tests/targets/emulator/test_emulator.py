import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from target_cases import MPFR_FUNCTIONS, SPEC, in_every_lane, mpfr_values, planned, steps_between

from regulp.formats import FLOAT, HALF, FloatFormat
from regulp.spec import Choice
from regulp.targets.emulator import Emulator

EMULATOR = Emulator()
ARITHMETIC = [
    claim
    for claim in SPEC.claims.values()
    if claim.operation in MPFR_FUNCTIONS
    and isinstance(claim.source, FloatFormat)
    and not (claim.masked or claim.saturating or claim.is_complex)
]


def by_id(claim):
    return claim.id


def steps_from_mpfr(claim, operands):
    got = claim.destination.decode(EMULATOR.run(claim, operands)[0])
    want = mpfr_values(claim, operands)
    return steps_between(claim.destination, got, want), got, want


def test_creating_it_does_not_load_numba():
    script = "import sys, regulp.targets.emulator as e; e.Emulator(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_results_have_the_protocols_shape_and_depend_on_the_operands_alone():
    for claim in SPEC.claims.values():
        operands = planned(claim)
        for codes in operands:
            codes.flags.writeable = False
        results = EMULATOR.run(claim, operands)
        backwards = EMULATOR.run(claim, [codes[::-1].copy() for codes in operands])
        for field, result, other in zip(claim.results, results, backwards, strict=True):
            assert (result.shape, result.dtype) == (field.shape(len(operands[0])), field.format.storage)
            assert result.flags.c_contiguous
            assert int(result.max()) >> field.format.bits == 0
            assert np.array_equal(result, other[::-1]), claim.id


@pytest.mark.parametrize("claim", ARITHMETIC, ids=by_id)
def test_arithmetic_is_within_its_bound_of_mpfr(claim):
    steps, got, want = steps_from_mpfr(claim, planned(claim))
    least = claim.destination.smallest_normal
    at_flush_edge = claim.flushes & (claim.ulp > 0) & (np.abs(got) + np.abs(want) == least)
    assert np.abs(steps[~at_flush_edge]).max() <= claim.ulp
    assert not (claim.flushes and np.any((got != 0) & (np.abs(got) < least)))


@pytest.mark.parametrize("claim", [claim for claim in ARITHMETIC if claim.ulp], ids=by_id)
def test_the_allowance_is_used_both_ways_and_only_where_there_is_one(claim):
    rng = np.random.default_rng(1)
    values = rng.uniform(0.3, 3, (len(claim.operands), 4096)).astype(f"f{claim.source.bits // 8}")
    operands = list(values.view(claim.source.storage))
    steps = steps_from_mpfr(claim, operands)[0]
    assert min(np.mean(steps == 1), np.mean(steps == -1)) > 0.01
    assert not steps_from_mpfr(replace(claim, ulp=0), operands)[0].any()


def test_exp_sub_is_the_hardware_exp_after_sub():
    operands = planned(SPEC.claim("ExpSub.float.hw"))
    difference = EMULATOR.run(SPEC.claim("Sub.float.hw"), operands)
    fused = EMULATOR.run(SPEC.claim("ExpSub.float.hw"), operands)
    chained = EMULATOR.run(SPEC.claim("Exp.float.hw"), difference)
    assert not steps_between(FLOAT, FLOAT.decode(fused[0]), FLOAT.decode(chained[0])).any()


def halves(*values, lanes=16):
    return " ".join(HALF.hex(int(code)) for code in HALF.encode([*values, *[0] * (lanes - len(values))]))


@pytest.mark.parametrize(
    ("name", "operands", "result"),
    [
        ("Exp.float.hw", "80000000", "3F800000"),
        ("Exp.half.hw", "0000", "3C00"),
        ("Log10.half.sw-1ulp", "3C00", "0000"),
        ("Ln.float.hw", "807FFFFF", "FF800000"),
        ("Div.half.hw.sat", "0000 0000", "0000"),
        ("Neg.float.hw", "7FC00001", "FFC00001"),
        ("Neg.half.hw.sat", "7C00", "FBFF"),
        ("MulAddDst.float.hw", "45800800 45800800 30800000", "4B801001"),
        ("MulsCast.float-half.hw", "3F801000 3F800000", "3C01"),
        ("Add.complex32.sw-0ulp.masked", "3C00 3C00 3C00 3C00 0", "0000 0000"),
        # The real part lies 2^-80 below a tie, which float64 cannot see.
        ("Div.complex64.sw-0ulp-ftz", "3F800001 47800000 3F800000 2B800000", "3F800001 47800000"),
        ("Div.complex64.sw-0ulp-ftz", "40A00000 00000001 40400000 00000000", "3FD55555 00000000"),
        ("Muls.int8.hw", "40 03", "C0"),
        ("Muls.int8.hw.sat", "40 03", "7F"),
        ("Sub.uint8.hw.sat", "01 02", "00"),
        ("Compare.int8.lt", "80 01", "1"),
        ("Compare.uint8.lt", "80 01", "0"),
        ("Duplicate.fp4x2_e2m1.sw", "A7", "A7"),
        ("ReduceDataBlock.half.sum", halves(2048, 0, 1, 1), "6801"),
        ("ReduceDataBlock.half.sum", halves(2048, 1, 1), "6800"),
        ("ReduceDataBlock.half.sum.sat", halves(60000, 60000, -60000), halves(5504, lanes=1)),
        ("Reduce.half.max.sat", halves(1, np.inf, np.nan, np.nan, lanes=128), "0000 0002"),
        ("Reduce.half.min", halves(0, -0.0, -0.0, lanes=128), "8000 0001"),
        ("Reduce.half.max.masked", halves(5, -np.inf, lanes=128) + " 0 1" + " 0" * 126, "FC00 0000"),
        ("PairReduceElem.half.sum.masked", "8000 3C00 1 0", "0000"),
    ],
    ids=lambda text: text[:40],
)
def test_known_result(name, operands, result):
    assert in_every_lane(EMULATOR, name, operands) == result


@pytest.mark.parametrize(
    ("name", "operands", "reading", "result"),
    [
        ("MulsCast.float-half.hw", "BFDB07AA BF30DA40", "product-exact ties-even", "3CBB"),
        ("MulsCast.float-half.hw", "BFDB07AA BF30DA40", "product-rounded ties-even", "3CBA"),
        ("Div.float.hw", "80800000 40800000", "flush-keeps-sign", "80000000"),
        ("Div.float.hw", "80800000 40800000", "flush-to-plus-zero", "00000000"),
        ("Log2.half.sw-1ulp-ftz", "0001", "inputs-kept", "CE00"),
        ("PairReduceElem.half.sum.masked", "8000 3C00 1 0", "inactive-skipped", "8000"),
        ("Cast.half-int16.rint.nosat", "7BFF", "overflow-clamps", "7FFF"),
        ("Cast.float-half.trunc.nosat", "47800000", "overflow-to-infinity", "7C00"),
        ("Cast.float-hifloat8.hybrid.nosat", "41800000", "exact-stays", "40"),
        ("Cast.float-hifloat8.hybrid.nosat", "47203FFF", "top-gap-by-rule", "6E"),
        ("Cast.float-hifloat8.hybrid.nosat", "47203FFF", "top-gap-overflows", "6F"),
    ],
)
def test_it_follows_whichever_reading_comes_first(name, operands, reading, result):
    readings = (tuple(map(Choice, reading.split())),)
    assert in_every_lane(EMULATOR, name, operands, readings=readings) == result


def test_a_logarithm_too_near_a_tie_for_float64_is_still_correctly_rounded():
    assert in_every_lane(EMULATOR, "Ln.float.hw", "4C5D65A5", ulp=0) == "418F034B"
