"""The families and lists that exist for gate faults and for publicly reported faults do what they promise."""

from fractions import Fraction

import numpy as np
import pytest

from regulp.formats import FLOAT
from regulp.harness.run.selftest import trials
from regulp.spec import Role, load_spec
from regulp.stimuli import factors, fused, products, quotients, roots, sums
from regulp.stimuli.draws import Draw
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.recipes import constructed
from regulp.stimuli.sampling import planned_cases
from regulp.stimuli.shapes import Signature
from regulp.targets.emulator import Emulator
from regulp.targets.faults import CATALOGUE

SPEC = load_spec()


def draw_for(name):
    return Draw.seeded(Signature.of(SPEC.claim(name)), "test")


def cases(name, family, registers=64):
    values = (FLOAT.decode(codes).tolist() for codes in constructed(draw_for(name), {family: 1}, registers))
    return [tuple(map(Fraction, case)) for case in zip(*values, strict=True)]


def binade(value):
    guess = value.numerator.bit_length() - value.denominator.bit_length()
    return guess - (abs(value) < Fraction(2) ** guess)


def step(value):
    return Fraction(2) ** FLOAT.spacing_exponent(binade(value))


def past_tie(value):
    """Return the signed distance from the nearest midpoint of two floats, in steps."""
    return abs(value) / step(value) % 1 - Fraction(1, 2)


def lone_bits(depths):
    return {sign * Fraction(1, 2**depth) for depth in depths for sign in (1, -1)}


def test_runs_reach_every_span_and_every_lone_bit_and_hole():
    drawn = set(draw_for("Mul.float.hw").registers(8192).runs(23).ravel().tolist())
    spans = {(1 << high) - (1 << low) for high in range(24) for low in range(high + 1)}
    assert spans | {span ^ 0x7FFFFF for span in spans} <= drawn
    assert max(drawn) == 0x7FFFFF


@pytest.mark.parametrize("name", ["Mul.float.hw", "Muls.half.hw", "Mul.bfloat16.hw"])
def test_factors_fit_a_significand_and_their_product_has_the_chosen_bits(name):
    draw, bits = draw_for(name).registers(64), SPEC.claim(name).source.fraction_bits + 1
    a, b, place = factors.tied_at_any_place(draw)
    assert max(a.max(), b.max()) < 1 << bits
    assert (np.bitwise_count(a * b % (2 << place) - (1 << place)) <= 1).all()
    a, b, place = factors.with_long_runs(draw)
    assert max(a.max(), b.max()) < 1 << bits
    assert (np.abs(a * b % (2 << place) - (1 << place)) == 1).all()
    assert (np.maximum(a, b) < 1 << place).all()
    assert place.max() >= 2 * bits - 4


@pytest.mark.parametrize(
    ("family", "depths"),
    [(fused.lone_bit_in_product, range(2, 23)), (fused.lone_bit_in_addend, range(25, 44))],
)
def test_a_multiply_add_gets_a_lone_sticky_bit_at_every_depth(family, depths):
    assert lone_bits(depths) <= {past_tie(a * b + c) for a, b, c in cases("MulAddDst.float.hw", family, 128)}


def test_a_subnormal_product_gets_a_lone_sticky_bit_at_every_depth():
    exact = [a * b for a, b in cases("Mul.float.hw", products.subnormal_sticky_bits)]
    assert lone_bits(range(2, 23)) <= {past_tie(value) for value in exact if abs(value) < 2.0**-126}
    closest = min(abs(past_tie(a * b)) for a, b in cases("Mul.float.hw", products.nearly_tied_subnormals))
    assert 0 < closest < 2.0**-44


def test_cancellation_leaves_every_number_of_the_products_bits():
    lost = {
        int(abs(a * b / (a * b + c))).bit_length()
        for a, b, c in cases("MulAddDst.float.hw", fused.cancellations)
        if a * b + c
    }
    assert set(range(24, 48)) <= lost


def test_subnormal_quotients_are_exact_ties_of_every_length():
    exact = [abs(a / b) for a, b in cases("Div.float.hw", quotients.subnormal_sticky_bits)]
    lengths = {int(value / Fraction(FLOAT.smallest)).bit_length() for value in exact if past_tie(value) == 0}
    assert lengths == set(range(24))


@pytest.mark.parametrize("name", ["Add", "Mul", "Muls", "Div", "MulAddDst", "Axpy", "ExpSub"])
def test_smoke_sets_each_threshold_and_lone_bit_in_each_operand_against_ordinary_values(name):
    claim = SPEC.select([f"{name}.float*"])[0]
    codes = [operand & 0x7FFFFFFF for operand in planned_cases(claim, Profile.SMOKE, DEFAULT_SEED)]
    thresholds = [2.0**-126, 2.0**-63, 2.0**-24, 2.0**126, FLOAT.largest]
    thresholds += [88.72283935546875, 87.33654022216797] * (name == "ExpSub")
    wanted = [*FLOAT.encode(thresholds), *(0x7F800000 ^ 1 << np.arange(31))]
    wanted += [*(1 << np.arange(31))] * (name not in ("Add", "MulAddDst", "Axpy"))
    for index, field in enumerate(claim.operands):
        others = np.delete(FLOAT.decode(codes), index, axis=0)
        ordinary = ((others >= 0.25) & (others < 8)).all(axis=0)
        assert field.role is Role.SCALAR or np.isin(wanted, codes[index][ordinary]).all()


@pytest.mark.parametrize("name", ["Add.float.hw", "Sub.float.hw", "MulAddDst.float.hw", "Axpy.float.hw"])
def test_in_smoke_a_sum_shows_each_lone_bit_that_is_taken_for_zero(name):
    claim = SPEC.claim(name)
    operands = planned_cases(claim, Profile.SMOKE, DEFAULT_SEED)
    (right,) = Emulator().run(claim, operands)
    for index, field in enumerate(claim.operands):
        zeroed = [codes & 0x80000000 if i == index else codes for i, codes in enumerate(operands)]
        shown = operands[index][Emulator().run(claim, zeroed)[0] != right] & 0x7FFFFFFF
        # The smallest subnormal can vanish in a product with the scalar.
        assert field.role is Role.SCALAR or np.isin(1 << np.arange(1, 31), shown).all()


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("Add.float.hw", sums.near_ties),
        ("MulAddDst.float.hw", fused.tie_broken_by_addend),
        ("MulAddDst.float.hw", fused.long_runs_in_product),
        ("Div.float.hw", quotients.lone_bit_remainders),
        ("Div.float.hw", quotients.subnormal_lone_bit_remainders),
    ],
)
def test_losing_the_sticky_bit_rounds_the_other_way(name, family):
    compute = {"Add": lambda a, b: a + b, "MulAddDst": lambda a, b, c: a * b + c, "Div": lambda a, b: a / b}
    exact = [abs(compute[name.split(".")[0]](*case)) for case in cases(name, family)]
    near = [value for value in exact if value and 0 < abs(past_tie(value)) <= Fraction(1, 8)]
    assert len(near) > len(exact) / 2
    assert np.mean([(value // step(value) % 2 == 0) == (past_tie(value) > 0) for value in near]) > 0.8


def test_a_remainder_is_one_bit_for_a_divisor_of_every_length():
    misses = [past_tie(a / b) for a, b in cases("Div.float.hw", quotients.lone_bit_remainders)]
    assert {(miss.denominator // 2).bit_length() for miss in misses if miss.numerator == 1} >= {*range(2, 25)}


def test_a_product_below_a_power_of_two_cancels_an_addend_above_it_and_leaves_a_tie():
    triples = cases("MulAddDst.float.hw", fused.cancellations_across_binades)
    ties = [a * b for a, b, c in triples if binade(a * b) < binade(c) and past_tie(a * b + c) == 0]
    lengths = {(tie.numerator // (tie.numerator & -tie.numerator)).bit_length() for tie in ties}
    assert lengths >= {*range(8, 49)}


def test_plain_sums_have_a_power_of_two_for_a_factor_and_often_the_smallest():
    factors = np.abs(np.array(cases("Axpy.float.hw", fused.plain_sums), float))[:, 1]
    assert (np.frexp(factors)[0] == 0.5).all()
    assert 0.2 < np.mean(factors == FLOAT.smallest) < 0.8


def test_terms_lie_beside_every_gap_that_is_a_power_of_two():
    triples = cases("MulAddDst.float.hw", fused.distant_terms)
    gaps = {binade(a * b) - binade(c) for a, b, c in triples if a * b * c}
    assert {sign << bit for bit in range(3, 9) for sign in (1, -1)} <= gaps


def test_products_lie_on_both_sides_of_the_smallest_normal_and_of_half_the_smallest_subnormal():
    for family, edge in [(products.factors_of_powers, 2.0**-126), (products.tiniest_products, 2.0**-150)]:
        ratios = np.array([abs(a * b) / Fraction(edge) for a, b in cases("Mul.float.hw", family)], float)
        assert ((ratios > 0.99) & (ratios < 1)).any()
        assert ((ratios > 1) & (ratios < 1.01)).any()


def test_a_root_starts_with_a_run_of_ones_of_each_length_and_is_nearly_exact():
    (codes,) = constructed(draw_for("Sqrt.float.hw"), {roots.remainders_after_ones: 1}, 64)
    fractions = np.frexp(np.sqrt(FLOAT.decode(codes)))[0]
    assert set(-np.frexp(1 - fractions)[1]) >= {*range(4, 12)}
    assert (fractions * 2**23 % 1 < 1 / 4).all()


@pytest.mark.parametrize(
    "model", ["double-rounded-subnormal-sum", "dropped-product", "empty-srt-cells", "zero-padded-tail"]
)
def test_smoke_catches_a_publicly_reported_fault_under_any_seed(model):
    claims = list(filter(CATALOGUE[model].affects, SPEC.claims.values()))
    for seed in range(20):
        assert [
            trial for trial in trials([CATALOGUE[model]], claims, Profile.SMOKE, seed) if not trial.caught
        ] == []


def test_padding_after_a_tail_wins_a_maximum_of_negative_lanes():
    claim = SPEC.claim("Reduce.float.max.masked")
    lanes, tail = FLOAT.encode(np.full((1, 64), -1.0)), (np.arange(64)[None] < 40).astype(np.uint8)
    assert CATALOGUE["zero-padded-tail"].run(claim, [lanes, tail])[0] == [0]
    assert CATALOGUE["zero-padded-tail"].run(claim, [lanes, 1 - tail])[0] == [0xBF800000]


def test_a_root_has_a_tiny_remainder_after_every_bit():
    (codes,) = constructed(draw_for("Sqrt.float.hw"), {roots.late_remainders: 1}, 256)
    fractions = np.frexp(np.sqrt(FLOAT.decode(codes)))[0]
    for length in range(14, 26):
        scaled = fractions * 2.0**length
        miss = (scaled - np.rint(scaled))[np.rint(scaled) % 2 == 1] * 2.0**length
        assert ((miss > 0) & (miss < 16)).any(), length
        assert ((miss < 0) & (miss > -16)).any(), length


def test_a_short_borrow_takes_a_few_steps_and_may_end_in_a_run_of_ones():
    pairs = [sorted(map(abs, case)) for case in cases("Add.float.hw", sums.short_borrows)]
    assert all(1.5 <= small / step(big - small) <= 20 for small, big in pairs)
    assert max((small / step(small)).numerator.bit_count() for small, _ in pairs) >= 23


def test_a_subnormal_quotient_of_every_length_has_a_remainder_of_one_bit():
    exact = [abs(a / b) for a, b in cases("Div.float.hw", quotients.subnormal_lone_bit_remainders)]
    lone = [value for value in exact if past_tie(value).numerator == 1]
    assert {binade(value) for value in lone} >= {*range(-148, -126)}
