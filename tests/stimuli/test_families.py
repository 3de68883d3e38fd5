"""The constructed cases have the properties that their families promise, by exact arithmetic."""

import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

from regulp.formats import BFLOAT16, FLOAT, HALF, HIFLOAT8, IntFormat
from regulp.spec import Operation, load_spec
from regulp.stimuli import (
    complex_quotients,
    conversions,
    fused,
    hardest,
    products,
    quotients,
    reductions,
    roots,
    sums,
    transcendentals,
)
from regulp.stimuli.codes import inverse_modulo, nearest
from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import constructed
from regulp.stimuli.shapes import Signature

SPEC = load_spec()
HALF_STEP = Fraction(1, 2)
EXACT = {
    Operation.ADD: lambda a, b: a + b,
    Operation.SUB: lambda a, b: a - b,
    Operation.MUL: lambda a, b: a * b,
    Operation.MUL_CAST: lambda a, b: a * b,
    Operation.DIV: lambda a, b: a / b,
    Operation.FMA: lambda a, b, c: a * b + c,
    Operation.CAST: lambda a: a,
}
SUMS = ["Add.float.hw", "Sub.half.hw", "Adds.float.hw", "Adds.bfloat16.hw"]
PRODUCTS = ["Mul.float.hw", "Muls.float.hw", "Muls.half.hw", "Mul.bfloat16.hw"]
QUOTIENTS = ["Div.float.hw", "Div.half.hw"]
FUSED = ["MulAddDst.float.hw", "Axpy.half.hw", "MulDstAdd.bfloat16.hw"]
CASTS = [
    "Cast.float-half.rint.sat",
    "Cast.int64-float.rint",
    "Cast.float-int32.rint.sat",
    "Cast.float-hifloat8.round.sat",
]


def draw_for(name):
    return Draw.seeded(Signature.of(SPEC.claim(name)), "test")


def operands(name, family, registers=16):
    codes = constructed(draw_for(name), {family: 1}, registers)
    values = (SPEC.claim(name).source.decode(operand).tolist() for operand in codes)
    return [tuple(map(Fraction, case)) for case in zip(*values, strict=True)]


def results(name, family):
    """The destination format, and the family's exact results."""
    claim = SPEC.claim(name)
    return claim.destination, [EXACT[claim.operation](*case) for case in operands(name, family)]


def binade(value):
    guess = value.numerator.bit_length() - value.denominator.bit_length()
    return guess - (abs(value) < Fraction(2) ** guess)


def step(format, value):
    return 1 if isinstance(format, IntFormat) else Fraction(2) ** format.spacing_exponent(binade(value))


def past_tie(format, value):
    """The signed distance from the nearest midpoint, in steps."""
    return abs(value) / step(format, value) % 1 - HALF_STEP


def rounded(format, value):
    return round(value / step(format, value)) * step(format, value)


def share(truths):
    return np.mean(list(truths))


@pytest.mark.parametrize("format", [HALF, BFLOAT16, FLOAT])
def test_nearest_gives_back_each_code_and_splits_neighbours_at_the_midpoint(format):
    codes = np.unique(np.r_[1:3000, np.linspace(1, format.largest_code - 1, 5000).astype(int)])
    low, high = format.decode(codes), format.decode(codes + 1)
    assert np.array_equal(nearest(format, low), codes)
    assert np.array_equal(nearest(format, 0.51 * low + 0.49 * high), codes)
    assert np.array_equal(nearest(format, -0.49 * low - 0.51 * high), codes + 1 | format.sign_bit)
    assert nearest(format, 1e300) == format.largest_code


def test_modular_inverses():
    odd = np.arange(1, 1 << 25, 4098)
    assert (odd * inverse_modulo(odd, 25) % (1 << 25) == 1).all()


def test_spread_leaves_no_slice_empty():
    values = draw_for("Exp.float.hw").shaped(8, 64).spread(-256, 256)
    assert np.array_equal(np.sort(np.floor(values), axis=None), np.arange(-256, 256))


@pytest.mark.parametrize(
    ("name", "family", "depth"),
    [
        *((name, sums.near_ties, SPEC.claim(name).source.fraction_bits + 1) for name in SUMS),
        *((name, products.nearly_tied_products, SPEC.claim(name).source.fraction_bits) for name in PRODUCTS),
        *zip(CASTS, [conversions.near_ties] * 4, [13, 36, 22, 22], strict=True),
        ("MulsCast.float-half.hw", products.shifted_ties, 13),
        ("MulAddDst.float.hw", fused.tie_broken_by_addend, 45),
        ("MulAddDst.float.hw", fused.lone_bit_in_product, 22),
    ],
)
def test_a_lone_sticky_bit_stands_at_every_distance_on_both_sides_of_a_tie(name, family, depth):
    claim = SPEC.claim(name)
    exact = (EXACT[claim.operation](*case) for case in operands(name, family, 4 * depth + 64))
    misses = {past_tie(claim.destination, value) for value in exact}
    assert {sign * Fraction(1, 2**bit) for bit in range(3, depth + 1) for sign in (1, -1)} <= misses


@pytest.mark.parametrize(
    ("name", "family", "least"),
    [
        *((name, sums.near_ties, 0.2) for name in SUMS),
        *((name, products.tied_products, 1) for name in [*PRODUCTS, "MulsCast.float-half.hw"]),
        *((name, conversions.near_ties, 0.2) for name in CASTS),
        *((name, products.shifted_ties, 0.25) for name in PRODUCTS + QUOTIENTS),
        *((name, fused.lone_bit_in_addend, 0.1) for name in FUSED),
    ],
)
def test_exact_ties_round_both_ways(name, family, least):
    format, exact = results(name, family)
    ties = [value for value in exact if past_tie(format, value) == 0]
    assert len(ties) >= least * len(exact)
    assert 0.2 < share(abs(rounded(format, tie)) > abs(tie) for tie in ties) < 0.8


@pytest.mark.parametrize("name", SUMS)
def test_sums_cancel_any_number_of_bits(name):
    claim = SPEC.claim(name)
    cases = [(a, EXACT[claim.operation](a, b)) for a, b in operands(name, sums.cancellations)]
    lost = {binade(a) - binade(total) if total else math.inf for a, total in cases}
    assert {*range(1, claim.source.fraction_bits + 1), math.inf} <= lost


@pytest.mark.parametrize("name", SUMS)
def test_sums_have_every_exponent_gap(name):
    reach = SPEC.claim(name).source.fraction_bits + 4
    assert {binade(a) - binade(b) for a, b in operands(name, sums.close_gaps) if a and b} >= {
        *range(-reach, reach + 1)
    }


@pytest.mark.parametrize(
    ("name", "family"),
    [
        *((name, sums.carries) for name in SUMS),
        *((name, products.carries) for name in PRODUCTS),
        *((name, conversions.carries) for name in CASTS),
    ],
)
def test_rounding_carries_into_the_next_binade(name, family):
    format, exact = results(name, family)
    assert share(binade(Fraction(rounded(format, value))) > binade(value) for value in exact if value) > 0.08


@pytest.mark.parametrize(
    ("name", "family"),
    [
        *((name, sums.overflows) for name in SUMS),
        *((name, products.overflows) for name in [*PRODUCTS, *QUOTIENTS, "MulsCast.float-half.hw"]),
        *((name, fused.overflowing_products) for name in FUSED),
    ],
)
def test_results_lie_on_both_sides_of_overflow(name, family):
    format, exact = results(name, family)
    largest = Fraction(format.largest)
    sizes = {abs(rounded(format, value)) for value in exact}
    assert {largest, largest + step(format, largest)} <= sizes


@pytest.mark.parametrize("name", [*PRODUCTS, *QUOTIENTS, "MulsCast.float-half.hw"])
def test_results_lie_on_both_sides_of_each_end_of_the_subnormal_range(name):
    format, exact = results(name, products.underflows)
    sizes = {abs(rounded(format, value)) for value in exact}
    assert {0, format.smallest, format.smallest_normal - format.smallest, format.smallest_normal} <= sizes


@pytest.mark.parametrize("name", SUMS)
def test_a_term_below_the_guard_bit_still_takes_a_power_of_two_down_a_step(name):
    claim = SPEC.claim(name)
    cases = [(sorted(map(abs, case)), EXACT[claim.operation](*case)) for case in operands(name, sums.borrows)]
    source = claim.source
    moved = (
        small < step(source, big) / 2 and abs(rounded(source, total)) < big for (small, big), total in cases
    )
    assert share(moved) > 0.2


@pytest.mark.parametrize("name", [*PRODUCTS, "MulsCast.float-half.hw"])
def test_a_product_lies_exactly_on_the_overflow_threshold(name):
    format, exact = results(name, products.last_ties)
    largest = Fraction(format.largest)
    assert largest + step(format, largest) / 2 in map(abs, exact)


@pytest.mark.parametrize("name", ["Muls.float.hw", "Muls.half.hw"])
def test_every_scalar_brings_a_product_between_the_largest_value_and_overflow(name):
    format, exact = results(name, products.overflows)
    inside = [abs(value) > format.largest == abs(rounded(format, value)) for value in exact]
    assert np.reshape(inside, (16, -1)).any(axis=1).all()


@pytest.mark.parametrize("name", QUOTIENTS)
def test_quotients_come_as_close_to_a_midpoint_as_any_can(name):
    format, exact = results(name, quotients.nearly_tied_quotients)
    misses = [past_tie(format, value) for value in exact]
    closest = Fraction(1, 2 << format.fraction_bits)
    assert share(0 < miss <= closest for miss in misses) > 0.2
    assert share(0 < -miss <= closest for miss in misses) > 0.2
    assert share(abs(miss) < closest * 256 for miss in misses) > 0.95


@pytest.mark.parametrize("name", QUOTIENTS)
def test_exact_quotients_are_exact(name):
    format, exact = results(name, quotients.exact_quotients)
    assert share(rounded(format, value) == value for value in exact) > 0.95


def test_the_roots_found_by_lifting_are_those_that_a_search_of_every_half_finds_closest():
    odd = np.arange(2049, 4096, 2) ** 2
    squares = HALF.decode(nearest(HALF, odd / 2.0**22)) * 2**22
    assert set(roots.nearly_square(11)[:40]) >= set(squares[np.abs(squares - odd) < 60])
    assert (np.abs(squares - odd) < 60).sum() > 10


def test_float_roots_lie_next_to_midpoints():
    with gmpy2.context(precision=120):
        exact = [gmpy2.sqrt(gmpy2.mpq(x)) for (x,) in operands("Sqrt.float.hw", roots.near_midpoints)]
    misses = [past_tie(FLOAT, Fraction(*map(int, root.as_integer_ratio()))) for root in exact]
    assert max(map(abs, misses)) < 2**-13
    assert share(abs(miss) < 2**-22 for miss in misses) > 0.2
    assert 0.2 < share(miss > 0 for miss in misses) < 0.8


@pytest.mark.parametrize("name", FUSED)
@pytest.mark.parametrize(
    "family", [fused.cancellations, fused.tie_broken_by_addend, fused.long_runs_in_product]
)
def test_fusing_matters(name, family):
    format = SPEC.claim(name).source
    cases = operands(name, family)
    assert (
        share(rounded(format, a * b + c) != rounded(format, rounded(format, a * b) + c) for a, b, c in cases)
        > 0.1
    )


@pytest.mark.parametrize(
    ("name", "wider"), [*zip(FUSED, [53, 24, 24], strict=True), (FUSED[0], 64), (FUSED[2], 53)]
)
def test_a_wider_intermediate_rounds_twice(name, wider):
    format, exact = results(name, fused.tie_broken_by_addend)
    once_wide = [
        Fraction(*map(int, gmpy2.mpfr(gmpy2.mpq(value), wider).as_integer_ratio())) for value in exact
    ]
    assert (
        share(rounded(format, x) != rounded(format, y) for x, y in zip(exact, once_wide, strict=True)) > 0.2
    )


@pytest.mark.parametrize("name", FUSED)
def test_the_product_alone_overflows_or_underflows(name):
    format = SPEC.claim(name).source
    large, small = operands(name, fused.overflowing_products), operands(name, fused.underflowing_products)
    assert share(abs(a * b) > format.largest >= abs(a * b + c) for a, b, c in large) > 0.3
    assert share(abs(a * b) < format.smallest_normal <= abs(a * b + c) for a, b, c in small) > 0.3


def test_hybrid_fractions_meet_their_threshold_or_miss_it_by_one():
    (codes,) = constructed(draw_for("Cast.float-hifloat8.hybrid.sat"), {conversions.hybrid_thresholds: 1}, 16)
    fractions = [past_tie(HIFLOAT8, Fraction(value)) + HALF_STEP for value in FLOAT.decode(codes).tolist()]
    misses = np.array([math.floor(f * 2**14) for f in fractions]) - (codes & 0x3FFF)
    for miss in (-1, 0, 1):
        assert (misses == miss).mean() > 0.3


def test_exp_sub_has_differences_that_float_must_round():
    for name in ("ExpSub.float.hw", "ExpSub.half-float.hw"):
        family = transcendentals._as_difference(transcendentals.whole_range)
        assert share(rounded(FLOAT, a - b) != a - b for a, b in operands(name, family)) > 0.05


def test_complex_quotients_cancel_or_leave_the_range_on_the_way():
    name = "Div.complex64.sw-0ulp-ftz"
    parts = [
        sorted([abs(a * c + b * d), abs(b * c - a * d)])
        for a, b, c, d in operands(name, complex_quotients.cancelling)
    ]
    assert share(small < large / 1000 for small, large in parts) > 0.95
    norms = [c * c + d * d for _, _, c, d in operands(name, complex_quotients.extreme_operands)]
    assert share(norm > FLOAT.largest for norm in norms) > 0.3
    assert share(norm < FLOAT.smallest for norm in norms) > 0.1


def trees(lanes):
    """Every way to add the lanes up, two at a time."""
    if len(lanes) == 1:
        yield lanes[0]
    for split in range(1, 1 << len(lanes) - 1):
        left = [lane for i, lane in enumerate(lanes) if split >> i & 1]
        right = [lane for lane in lanes if lane not in left]
        yield from ((one, other) for one in trees(left) for other in trees(right))


def test_the_order_probes_fail_each_of_the_135134_other_trees_over_eight_lanes():
    lanes = reductions.order_probes(draw_for("ReduceDataBlock.float.sum")).view(np.float32).T

    def total(tree):
        return lanes[tree] if isinstance(tree, int) else total(tree[0]) + total(tree[1])

    wanted = total((((0, 1), (2, 3)), ((4, 5), (6, 7)))).tolist()
    assert sum(total(tree).tolist() == wanted for tree in trees(list(range(8)))) == 1


def test_the_order_probes_count_the_lanes_outside_each_node_of_a_half_register():
    level = reductions.order_probes(draw_for("Reduce.half.sum")).view(np.float16)
    unit = np.abs(level).min()
    while level.shape[1] > 1:
        level = level[:, 0::2] + level[:, 1::2]
    assert (level[:, 0] / unit).tolist() == [
        128 - size for size in 2 << np.arange(7) for _ in range(128 // size)
    ]


MPFR = {
    Operation.EXP: gmpy2.exp,
    Operation.LN: gmpy2.log,
    Operation.LOG2: gmpy2.log2,
    Operation.LOG10: gmpy2.log10,
}


def test_mpfr_confirms_the_hardest_floats():
    rows = [line.split() for line in hardest.FILE.read_text().splitlines() if not line.startswith("#")]
    assert len(rows) == len(MPFR) * hardest.KEPT
    for operation, code, bits in rows:
        with gmpy2.context(precision=200):
            exact = MPFR[Operation(operation)](gmpy2.mpfr(float(FLOAT.decode(int(code, 16)))))
        miss = past_tie(FLOAT, Fraction(*map(int, exact.as_integer_ratio())))
        assert -math.log2(abs(miss)) == pytest.approx(float(bits), abs=0.006)
        assert abs(miss) < 2**-21.5


@pytest.mark.parametrize("operation", MPFR)
def test_sweeping_a_binade_again_finds_what_the_file_holds(operation):
    kept = hardest.hardest_floats(operation).tolist()
    start = kept[0] >> 23 << 23
    found = [code for code, _ in hardest.ranked(operation, [range(start, start + (1 << 23))])]
    wanted = [code for code in kept if code >> 23 == start >> 23]
    assert found[: len(wanted)] == wanted
