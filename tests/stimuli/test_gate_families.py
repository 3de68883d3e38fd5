"""The families and lists that exist for gate faults and for publicly reported faults do what they promise."""

from fractions import Fraction

import numpy as np
import pytest

from regulp.formats import FLOAT
from regulp.harness.run.selftest import trials
from regulp.spec import Role, load_spec
from regulp.stimuli import factors, fused, products, quotients, roots
from regulp.stimuli.draws import Draw
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.recipes import constructed
from regulp.stimuli.sampling import planned_cases
from regulp.stimuli.shapes import Signature
from regulp.targets.faults import CATALOGUE

SPEC = load_spec()


def draw_for(name):
    return Draw.seeded(Signature.of(SPEC.claim(name)), "test")


def cases(name, family, registers=64):
    values = (FLOAT.decode(codes).tolist() for codes in constructed(draw_for(name), {family: 1}, registers))
    return [tuple(map(Fraction, case)) for case in zip(*values, strict=True)]


def past_tie(value):
    """Return the signed distance from the nearest midpoint of two floats, in steps."""
    guess = value.numerator.bit_length() - value.denominator.bit_length()
    binade = guess - (abs(value) < Fraction(2) ** guess)
    return abs(value) / Fraction(2) ** FLOAT.spacing_exponent(binade) % 1 - Fraction(1, 2)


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
    a, b, place = factors.nearly_short_products(draw)
    assert max(a.max(), b.max()) < 1 << bits
    assert np.median(np.abs(a * b % (2 << place) - (1 << place))) <= 7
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
        for a, b, c in cases("MulAddDst.float.hw", fused.deep_cancellations)
        if a * b + c
    }
    assert set(range(24, 48)) <= lost


def test_subnormal_quotients_are_exact_ties_of_every_length():
    exact = [abs(a / b) for a, b in cases("Div.float.hw", quotients.subnormal_remainders)]
    lengths = {int(value / Fraction(FLOAT.smallest)).bit_length() for value in exact if past_tie(value) == 0}
    assert lengths == set(range(24))


@pytest.mark.parametrize("name", ["Add", "Mul", "Muls", "Div", "MulAddDst", "Axpy", "ExpSub"])
def test_smoke_sets_each_threshold_and_lone_bit_in_each_operand_against_ordinary_values(name):
    claim = SPEC.select([f"{name}.float*"])[0]
    codes = [operand & 0x7FFFFFFF for operand in planned_cases(claim, Profile.SMOKE, DEFAULT_SEED)]
    thresholds = [2.0**-126, 2.0**-63, 2.0**-24, 2.0**126, FLOAT.largest]
    thresholds += [88.72283935546875, 87.33654022216797] * (name == "ExpSub")
    wanted = [*FLOAT.encode(thresholds), *(1 << np.arange(31)), *(0x7F800000 ^ 1 << np.arange(31))]
    for index, field in enumerate(claim.operands):
        others = np.delete(FLOAT.decode(codes), index, axis=0)
        ordinary = ((others >= 0.25) & (others < 8)).all(axis=0)
        assert field.role is Role.SCALAR or np.isin(wanted, codes[index][ordinary]).all()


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
    (codes,) = constructed(draw_for("Sqrt.float.hw"), {roots.small_remainders: 1}, 256)
    fractions = np.frexp(np.sqrt(FLOAT.decode(codes)))[0]
    for length in range(14, 26):
        scaled = fractions * 2.0**length
        miss = (scaled - np.rint(scaled))[np.rint(scaled) % 2 == 1] * 2.0**length
        assert ((miss > 0) & (miss < 16)).any(), length
        assert ((miss < 0) & (miss > -16)).any(), length
