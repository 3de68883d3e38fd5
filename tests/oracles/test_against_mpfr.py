"""Both oracles equal MPFR."""

import numpy as np
import pytest
from judging_tools import CLAIMS, arrays, claim, coded, computations, label, passes, sample
from oracle_checks import assert_oracles_equal_mpfr
from target_cases import planned

from regulp.formats import FLOAT, FloatFormat
from regulp.judge.grading import ideal_code
from regulp.oracles import fast, scalar

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16)
TINY_HALVES = np.flatnonzero(EVERY_HALF & 0x7FFF <= 0x0401).tolist()


@pytest.mark.parametrize("name", ["Exp", "Sqrt", "Ln", "Log2", "Log10", "Neg"])
def test_every_half_input(name):
    kept = claim("Neg.half.hw" if name == "Neg" else f"{name}.half.sw-1ulp")
    assert_oracles_equal_mpfr(kept, (), [EVERY_HALF], range(1 << 16))


@pytest.mark.parametrize(
    "name", ["Exp.half.hw", "Sqrt.half.hw", "Ln.half.hw", "Log2.half.sw-1ulp-ftz", "Log10.half.sw-1ulp-ftz"]
)
def test_flushing_changes_only_the_subnormal_inputs(name):
    flushing = claim(name)
    kept = fast.answer(claim(name, flushes=False), [EVERY_HALF], ()).fields[0].want
    for reading in flushing.readings:
        assert_oracles_equal_mpfr(flushing, reading, [EVERY_HALF], TINY_HALVES)
        want = fast.answer(flushing, [EVERY_HALF], reading).fields[0].want
        np.testing.assert_array_equal(np.delete(want, TINY_HALVES), np.delete(kept, TINY_HALVES))


def landmarks(element):
    if isinstance(element, FloatFormat):
        codes = [0, 1, element.largest_subnormal_code, element.largest_subnormal_code + 1]
        codes += [element.largest_code, element.infinity_code or 0, element.nan_code or 0]
        return sorted({code | sign for code in codes for sign in (0, element.sign_bit)})
    return element.encode([0, 1, -1, element.lowest, element.highest]).tolist()


@pytest.mark.parametrize(("one", "reading"), computations(CLAIMS), ids=label)
def test_hard_cases(one, reading):
    operands = planned(one)
    cases = len(operands[0])
    count = (40 if one.masked else 100 if one.interface == "Cast" else 400) // max(one.span // 8, 1)
    assert_oracles_equal_mpfr(one, reading, operands, sample(one, cases, count))
    if one.span == 1 and not (one.masked or one.is_complex) and len(operands) < 3:
        codes = np.array(landmarks(one.operands[0].format), operands[0].dtype)
        crossed = [grid.reshape(-1) for grid in np.meshgrid(*[codes] * len(operands))]
        assert_oracles_equal_mpfr(one, reading, crossed, range(len(crossed[0])))


@pytest.mark.parametrize("name", ["MulAddDst.float.hw", "MulDstAdd.float.hw", "Axpy.float.hw"])
def test_a_multiply_add_rounds_once(name):
    one, codes = claim(name), coded(FLOAT, 4097, 4097, 2.0**-30)
    case = [[code] for code in codes]
    slow = scalar.answer(one, case, ())[0].want
    quick = fast.answer(one, arrays(one.operands, [case]), ()).fields[0].want[0]
    assert ideal_code(one, (), FLOAT, slow) == ideal_code(one, (), FLOAT, quick) == 0x4B801001
    assert passes(one, codes, [0x4B801001])
    assert not passes(one, codes, [0x4B801000])


@pytest.mark.parametrize(
    ("name", "reading", "operands", "right"),
    [
        ("Sqrt.float.sw-0ulp", (), [0x00776672], 0x1FF7402B),
        ("Log10.float.sw-1ulp", (), [0x597E7DE6], 0x417A6A78),
        ("Div.float.sw-0ulp", (), [0x00E39D9C, 0x4043C531], 0x004A6923),
        ("Div.float.sw-0ulp", (), [0x00310A99, 0x563E68FB], 0),
        ("MulsCast.float-half.hw", ("product-rounded", "ties-away"), [0x3F801000, 0x3F800000], 0x3C01),
        ("MulsCast.float-half.hw", ("product-rounded", "ties-even"), [0x3F801000, 0x3F800000], 0x3C00),
        ("MulsCast.float-half.hw", ("product-exact", "ties-even"), [0xBFDB07AA, 0xBF30DA40], 0x3CBB),
        ("MulsCast.float-half.hw", ("product-rounded", "ties-even"), [0xBFDB07AA, 0xBF30DA40], 0x3CBA),
        ("Cast.float-hifloat8.hybrid.sat", ("exact-moves-up",), [0x41800000], 0x41),
        ("Cast.float-hifloat8.hybrid.sat", ("exact-stays",), [0x41800000], 0x40),
        ("Cast.float-hifloat8.hybrid.nosat", ("exact-moves-up",), [0x47000000], 0x6F),
        ("Cast.half-hifloat8.hybrid.sat", (), [0x4C00], 0x40),
        ("Cast.half-hifloat8.hybrid.sat", (), [0x4C40], 0x41),
        ("Cast.half-hifloat8.hybrid.sat", (), [0x4C41], 0x40),
        ("Cast.half-uint8.rint.nosat", (), [0xFBFF], 32),
        ("Cast.int64-float.rint", (), [(1 << 62) + (1 << 38) + 1], 0x5E800001),
        ("Cast.int64-float.ceil", (), [(1 << 62) + 1], 0x5E800001),
        ("Cast.int64-float.trunc", (), [(1 << 63) - 1], 0x5EFFFFFF),
        ("Cast.float-int64.rint.nosat", (), [0x5F400000], 0xC000000000000000),
        ("Cast.float-int64.rint.sat", (), [0x5F000000], 0x7FFFFFFFFFFFFFFF),
        ("Cast.fp8_e8m0-bfloat16", (), [0], 0x0040),
        ("Cast.bfloat16-fp8_e8m0", (), [0xFF80], 0xFF),
    ],
)
def test_probes(name, reading, operands, right):
    one, case = claim(name), [[code] for code in operands]
    assert_oracles_equal_mpfr(one, reading, arrays(one.operands, [case]), [0])
    assert ideal_code(one, reading, one.destination, scalar.answer(one, case, reading)[0].want) == right
