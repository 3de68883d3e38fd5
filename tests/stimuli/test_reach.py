"""The planned cases, as a whole, reach the inputs that decide a verdict."""

from itertools import combinations

import numpy as np
import pytest

from regulp.formats import FLOAT, FloatFormat
from regulp.oracles import fast
from regulp.oracles.policy import oracle_choices
from regulp.spec import Choice, Operation, load_spec
from regulp.stimuli.hardest import hardest_floats
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.sampling import planned_cases

SPEC = load_spec()
PROFILES = [Profile.SMOKE, Profile.STANDARD]
SEEDS = [DEFAULT_SEED, *range(8)]


def codes(name, profile, seed=DEFAULT_SEED):
    return planned_cases(SPEC.claim(name), profile, seed)


def floats(name, profile):
    """Float operands as float64, signalling NaNs too."""
    return [FLOAT.decode(operand) for operand in codes(name, profile)]


def visible_results(claim, operands, reading):
    want = fast.answer(claim, operands, reading).fields[0].want
    if not isinstance(claim.destination, FloatFormat):
        return want
    largest = claim.destination.largest
    want = np.where(np.abs(want) > largest, np.copysign(largest if claim.saturating else np.inf, want), want)
    return np.where(np.isnan(want), 0.0, want).view(np.int64)


@pytest.mark.parametrize("seed", SEEDS)
def test_smoke_separates_each_pair_of_readings(seed):
    for claim in SPEC.claims.values():
        readings = dict.fromkeys(map(oracle_choices, claim.readings))
        if len(readings) > 1:
            operands = planned_cases(claim, Profile.SMOKE, seed)
            results = [visible_results(claim, operands, reading) for reading in readings]
            assert all((one != other).any() for one, other in combinations(results, 2)), claim.id


def test_smoke_has_the_signs_that_the_other_readings_are_about():
    for claim in SPEC.claims.values():
        choices = {choice for reading in claim.readings for choice in reading}
        operands = planned_cases(claim, Profile.SMOKE, DEFAULT_SEED)
        if Choice.FLUSH_TO_PLUS_ZERO in choices:
            want = fast.answer(claim, operands, claim.readings[0]).fields[0].want
            assert ((want < 0) & (want > -claim.destination.smallest_normal / 2)).any(), claim.id
        if Choice.NAN_SIGN_FREE in choices:
            values = claim.source.decode(operands[0][operands[-1] == 1] if claim.masked else operands[0])
            assert set(np.signbit(values[np.isnan(values)])) == {False, True}, claim.id


def test_standard_has_every_tie_of_a_narrow_destination_and_both_neighbours():
    casts = {claim.dtype: claim for claim in SPEC.select(["Cast.float-*"]) if not claim.masked}
    narrow = [claim for claim in casts.values() if claim.destination.bits <= 16]
    assert len(narrow) == 6
    for claim in narrow:
        grid = claim.destination.decode(np.arange(1 << claim.destination.bits)).astype(np.float64)
        grid = np.unique(grid[np.isfinite(grid)])
        ties = FLOAT.encode((grid[1:] + grid[:-1]) / 2)
        assert np.isin([ties - 1, ties, ties + 1], codes(claim.id, Profile.STANDARD)[0]).all(), claim.id


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("Cast.float-half.rint.nosat", [65504, 65520, 65536, 2.0**-25, 2.0**-14]),
        ("Cast.float-fp8_e4m3fn.rint.nosat", [448, 464, 480, 2.0**-10]),
        ("Cast.float-fp8_e5m2.rint.nosat", [57344, 61440, 2.0**-17]),
        ("Cast.float-hifloat8.hybrid.nosat", [32768, 40960, 49152, 2.0**-23]),
        ("Cast.float-int16.rint.sat", [0.5, 32767.5, 32768.5, 65536]),
        ("Cast.float-int64.rint.sat", [0.5, 2.0**31, 2.0**63, 2.0**64]),
        ("Cast.int64-int32.sat", [2**31, 2**32, 2**62]),
        ("Cast.int32-uint8.sat", [128, 256]),
    ],
)
def test_smoke_has_a_casts_thresholds_and_both_neighbours(name, inputs):
    points = SPEC.claim(name).source.encode(inputs + [-value for value in inputs])
    assert np.isin([points - 1, points, points + 1], codes(name, Profile.SMOKE)[0]).all()


@pytest.mark.parametrize(
    "name", ["Exp.float.hw", "Log.float.hw", "Log2.float.sw-1ulp", "Log10.float.sw-1ulp"]
)
def test_the_hardest_floats_are_planned(name):
    hardest = hardest_floats(SPEC.claim(name).operation)
    assert np.isin(hardest, codes(name, Profile.STANDARD)[0]).all()
    assert np.isin(hardest[:32], codes(name, Profile.SMOKE)[0]).all()


@pytest.mark.parametrize(("profile", "index_bits"), [(Profile.SMOKE, 8), (Profile.STANDARD, 14)])
def test_every_entry_of_a_lookup_table_is_used(profile, index_bits):
    entries = 1 << index_bits
    for name in ("Ln.float.hw", "Sqrt.float.hw"):
        (operand,) = codes(name, profile)
        around_one = operand[(operand >= 0x3F000000) & (operand < 0x40000000)]
        assert len(np.unique(around_one >> 23 - index_bits)) == 2 * entries, name
    (x,) = floats("Exp.float.hw", profile)
    assert len(np.unique(np.floor(x[np.abs(x) < 87] / np.log(2) * entries) % entries)) == entries


def test_standard_has_every_binade():
    for name in ("Exp.float.hw", "Ln.float.hw", "Sqrt.float.hw", "Cast.float-half.rint.sat"):
        assert len(np.unique(codes(name, Profile.STANDARD)[0] >> 23)) == 512, name


@pytest.mark.parametrize("profile", PROFILES)
def test_the_largest_subnormal_meets_each_unary_routine_and_ordinary_divisors(profile):
    for claim in SPEC.select(["Sqrt", "Ln", "Log", "Log2", "Log10", "Div.half", "Div.float"]):
        first, *rest = planned_cases(claim, profile, DEFAULT_SEED)
        largest_subnormal = first == (1 << claim.source.fraction_bits) - 1
        assert largest_subnormal.any(), claim.id
        if claim.operation is Operation.DIV:
            fractions = rest[0][largest_subnormal] % (1 << claim.source.fraction_bits)
            assert len(np.unique(fractions)) > 6, claim.id


@pytest.mark.parametrize("profile", PROFILES)
def test_a_rounded_ln_times_a_rounded_constant_is_caught_two_steps_from_log10(profile):
    (x,) = floats("Log10.float.sw-1ulp", profile)
    x = x[np.isfinite(x) & (x > 0)]
    scaled = np.log(x).astype(np.float32) * np.float32(1 / np.log(10))
    assert (np.abs(scaled.view(np.int32) - np.log10(x).astype(np.float32).view(np.int32)) >= 2).sum() >= 5


@pytest.mark.parametrize("profile", PROFILES)
def test_a_subnormal_quotient_rounded_twice_is_caught(profile):
    with np.errstate(all="ignore"):
        quotients = np.divide(*floats("Div.float.sw-0ulp", profile))
    steps = quotients[np.abs(quotients) < FLOAT.smallest_normal] / FLOAT.smallest
    assert (np.rint(steps.astype(np.float32)) != np.rint(steps)).sum() >= 50


def test_mpmath_has_to_decide_only_a_few_thousand_cases_of_a_claim():
    for claim in SPEC.select(["Exp*", "L*", "Div.complex64"]):
        operands = planned_cases(claim, Profile.STANDARD, DEFAULT_SEED)
        escalated = fast.answer(claim, operands, claim.readings[0]).escalated
        assert escalated < 4000, claim.id
