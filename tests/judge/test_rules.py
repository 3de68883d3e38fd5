"""The compiled rules accept exactly what the definition does."""

import itertools
import math

import numpy as np
import pytest
from judging_tools import CLAIMS, arrays, case_at, claim, coded, label, passes, sample
from oracle_checks import accepted, assert_judge_equals_plain_rules, hexed
from target_cases import planned

from regulp.formats import FLOAT, HALF
from regulp.judge.grading import grade
from regulp.oracles import fast
from regulp.oracles.answers import Answer, FieldAnswer

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16)

SPECIALS = [0x0000, 0x8000, 0x7C00, 0xFC00, 0x7E00, 0xFE01, 0x0001, 0x83FF, 0x0400, 0x3C00, 0xBC00, 0x7BFF]
ONE, TWO, FOUR, BELOW_ONE, ABOVE_ONE = 0x3C00, 0x4000, 0x4400, 0x3BFF, 0x3C01
QUOTIENTS = [
    # Around the largest value.
    *((top, divisor) for top in (0x7BFE, 0xFBFF) for divisor in (ONE, BELOW_ONE, 0x3BFE, 0x3BFB)),
    # Around the smallest normal, with normal operands.
    *((top, TWO) for top in (0x07FC, 0x87FE, 0x07FF, 0x87FF, 0x0800, 0x8800, 0x0801, 0x8801, 0x8802)),
    # Around zero.
    *((0x8400, divisor) for divisor in (0x6000, 0x6400, 0x6800, 0x7BFF)),
    *((0x0000, 0xBC00), (0x8001, ONE), (ONE, 0x83FF), (ONE, 0xFC00), (0x0000, 0x0000), (0x0001, 0x0001)),
    *((0x7C00, 0xBC00), (ONE, 0x4200), (BELOW_ONE, ONE), (ONE, ONE)),
]
SUMS = [
    (0x7BFF, 0x4C00),
    (0x7BFF, 0x4BFF),
    (0xFBFF, 0xFBFF),
    (ONE, 0xBC00),
    (0x8000, 0x8000),
    (0x0000, 0x8000),
]
SUMS += [(0x7C00, 0xFC00), (0x7C00, ONE), (0x0401, 0x8400), (0x0800, 0x8401), (0x0000, 0x0001), (ONE, 0x1000)]
FLOATS = [
    0.0,
    -0.0,
    65504,
    65519,
    65520,
    -65536,
    2.0**30,
    2.0**-25,
    -(2.0**-26),
    2.0**-14,
    math.inf,
    math.nan,
]
TELLING = {
    "Exp.half.hw": [
        (x,) for x in (*SPECIALS, 0x498B, 0x498C, 0x63D0, 0xC8DA, 0xC8DB, 0xCC29, 0xCC56, 0xCD00)
    ],
    "Exp.half.sw-1ulp.sat": [(x,) for x in (*SPECIALS, 0x498B, 0x498C, 0xC8DA, 0xCC29, 0xCC56)],
    "Sqrt.half.hw": [(x,) for x in SPECIALS],
    "Log2.half.sw-1ulp-ftz": [(x,) for x in (*SPECIALS, 0x03FF, TWO, BELOW_ONE)],
    "Ln.half.sw-1ulp.sat": [(x,) for x in SPECIALS],
    "Neg.half.hw": [(x,) for x in SPECIALS],
    "Neg.half.hw.sat": [(x,) for x in SPECIALS[2:6]],
    "Div.half.hw": QUOTIENTS,
    "Div.half.hw.sat": QUOTIENTS[:8] + QUOTIENTS[-11:],
    "Div.half.sw-1ulp": QUOTIENTS,
    "Add.half.hw": SUMS,
    "Add.half.hw.sat": SUMS,
    "Add.half.hw.masked": [(*pair, 0) for pair in SUMS[:8]],
    "MulAddDst.half.hw": [(0x7BFF, 0x7BFF, 0xFC00), (TWO, TWO, 0xC400), (0, ONE, 0x8000), (1, 0x8001, 0)],
    "PairReduceElem.half.sum": SUMS,
    "Cast.float-half.rint.nosat": [(x,) for x in coded(FLOAT, *FLOATS)],
    "Cast.float-half.ceil.sat": [(x,) for x in coded(FLOAT, *FLOATS)],
    "Cast.float-half.trunc.nosat": [(x,) for x in coded(FLOAT, *FLOATS)],
    "MulsCast.float-half.hw": [coded(FLOAT, x, y) for x, y in ((0, 1), (2.0**-100, 2.0**-100), (65520, 1))],
}
BOUNDS = [{"ulp": 0}, {"ulp": 1}, {"ulp": 3}, {"real_ulp": 0.5}, {"real_ulp": 0.6}, {"real_ulp": 1.5}]


def bounded(name):
    defined_by_roundings = name.startswith(("Cast", "MulsCast", "Pair"))
    return [claim(name, **bound) for bound in (BOUNDS[:3] if defined_by_roundings else BOUNDS)]


def passing_halves(one, reading, case):
    """The case is answered once, as it may be one for mpmath."""
    (field,) = fast.answer(one, arrays(one.operands, [case]), reading).fields
    repeated = {
        name: None if value is None else np.repeat(value, 1 << 16, axis=-1)
        for name, value in vars(field).items()
    }
    repeated["reach"] = field.reach and tuple(repeated["reach"])
    return grade(one, reading, Answer([FieldAnswer(**repeated)]), [EVERY_HALF]).violations == 0


@pytest.mark.parametrize(
    "one",
    [one for name in TELLING for one in bounded(name)],
    ids=lambda one: f"{one.id} {one.real_ulp or one.ulp}",
)
def test_every_candidate_half_result(one):
    for reading, codes in itertools.product(one.readings, TELLING[one.id]):
        case = [list(codes)] if one.span > 1 else [[code] for code in codes]
        (allowed,) = accepted(one, case, reading)
        expected = np.isin(EVERY_HALF, [code for codes in allowed for code in codes])
        passed = passing_halves(one, reading, case)
        wrong = [(f"{code:04X}", bool(passed[code])) for code in np.flatnonzero(passed != expected)[:6]]
        assert not wrong, f"{reading} {hexed(case)}: (result, accepted) {wrong}"


@pytest.mark.parametrize("one", CLAIMS, ids=label)
def test_every_claim_on_its_own_inputs(one):
    operands = planned(one)
    count = 4 if one.span > 16 else 6 if one.masked or one.interface == "Cast" else 16
    cases = [case_at(operands, index) for index in sample(one, len(operands[0]), count)]
    for reading in one.readings:
        assert_judge_equals_plain_rules(one, reading, cases)


@pytest.mark.parametrize("bound", [{"ulp": 2}, {"real_ulp": 0.625}, {"real_ulp": 1.0}], ids=str)
@pytest.mark.parametrize("flushes", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        *(f"{interface}.float.hw" for interface in ("Exp", "Sqrt", "Div", "Add", "ExpSub", "Axpy")),
        *("Log2.float.sw-1ulp", "Log10.float.sw-1ulp", "Mul.bfloat16.hw", "MulAddDst.bfloat16.hw"),
    ],
)
def test_other_bounds_on_wider_formats(name, flushes, bound):
    one = claim(name, flushes=flushes, **bound)
    operands = planned(one)
    cases = [case_at(operands, index) for index in sample(one, len(operands[0]), 60)]
    assert_judge_equals_plain_rules(one, one.readings[-1] if flushes else (), cases)


@pytest.mark.parametrize(
    "name",
    [
        *("Reduce.half.sum", "ReduceDataBlock.float.max", "Reduce.float.min.masked", "Add.complex32.sw-0ulp"),
        *("Cast.float-bfloat16.floor.sat", "Cast.int32-float.rint", "MulsCast.float-half.hw"),
    ],
)
def test_a_dictated_zero_is_exact_under_any_bound(name):
    one = claim(name, ulp=2)
    zeros = [[int(field.name == "mask")] * field.width for field in one.operands]
    operands = planned(one)
    cases = [zeros, *(case_at(operands, index) for index in sample(one, len(operands[0]), 8))]
    assert_judge_equals_plain_rules(one, one.readings[0], cases)


@pytest.mark.parametrize("flushes", [False, True])
def test_every_cast_under_a_bound_of_its_own(flushes):
    casts = [one for one in CLAIMS if one.interface == "Cast" and one.destination.name.startswith(("f", "h"))]
    for one in {(one.destination, one.rounding, one.saturating): one for one in casts}.values():
        operands = planned(one)
        cases = [case_at(operands, index) for index in sample(one, len(operands[0]), 40)]
        assert_judge_equals_plain_rules(claim(one.id, ulp=2, flushes=flushes), one.readings[0], cases)


def test_a_zero_dividend_dictates_a_zero_complex_quotient():
    one = claim("Div.complex64.sw-0ulp-ftz", ulp=2, flushes=False)
    operands = [0, 0, *coded(FLOAT, 3, 4)]
    assert passes(one, operands, [0x80000000, 0])
    assert not passes(one, operands, [1, 0])


def test_the_definition_says_what_the_manual_does():
    def codes(name, *operands, reading=()):
        return set().union(*accepted(claim(name), [[code] for code in operands], reading)[0])

    assert codes("Exp.half.hw", 0x8000) == {ONE}
    assert codes("Exp.half.hw", *coded(HALF, 1000)) == {0x7C00}
    assert codes("Div.half.hw", 0x7BFF, BELOW_ONE) == {0x7BFF, 0x7C00}
    assert codes("Div.half.hw.sat", 0x7BFF, BELOW_ONE) == {0x7BFF}
    assert codes("Div.half.hw", 0x8800, TWO) == {0x8000, 0x8400, 0x8401}
    assert codes("Div.half.hw", 0x8800, TWO, reading=("flush-to-plus-zero",)) == {0x0000, 0x8400, 0x8401}
    assert codes("Div.half.sw-1ulp", 0x8001, FOUR) == {0x8000, 0x8001}
    assert codes("Div.half.sw-1ulp", ONE, ONE) == {BELOW_ONE, ONE, ABOVE_ONE}


@pytest.mark.parametrize("bound", [0.6, 0.8, 1.2, 1.4])
def test_an_error_of_exactly_the_bound_passes(bound):
    """A fifth lies a whole number of tenths of an ulp from its neighbours."""
    cases = [[[top], [0x4500]] for top in range(ONE, ONE + 10)]
    assert_judge_equals_plain_rules(claim("Div.half.sw-1ulp", real_ulp=bound), (), cases)


@pytest.mark.parametrize("zero", [0x00000000, 0x80000000])
@pytest.mark.parametrize("operand", [0xBF800000, 0x7FC00000, 0xFFC00000])
@pytest.mark.parametrize("name", ["Ln.float.hw", "Sqrt.float.sw-0ulp"])
def test_a_zero_is_no_nan(name, operand, zero):
    assert not passes(claim(name), [operand], [zero])
    assert passes(claim(name), [operand], [0x7FFFFFFF])


@pytest.mark.parametrize("name", ["hifloat8.round", "fp8_e5m2.rint", "fp8_e4m3fn.rint", "half.rint"])
def test_every_result_has_a_finite_error(name):
    one = claim(f"Cast.float-{name}.nosat")
    results = np.arange(1 << one.destination.bits).astype(one.destination.storage)
    for operand in coded(FLOAT, 0, 1, FLOAT.largest, np.inf, -np.inf, np.nan):
        answer = fast.answer(one, [np.full(len(results), operand, np.uint32)], ())
        assert np.isfinite(grade(one, (), answer, [results]).errors).all()
