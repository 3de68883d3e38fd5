"""The functions that only a user's spec or the library names, against MPFR and on the emulator."""

import math

import gmpy2
import numpy as np
import pytest
from judging_tools import passes, user_spec, verdict_of
from mpfr_reference import context
from target_cases import planned

from regulp.formats import BFLOAT16, FLOAT, HALF
from regulp.oracles import exact, fast, scalar
from regulp.oracles.elementary import ELEMENTARY
from regulp.oracles.functions import FUNCTIONS
from regulp.spec.functions import function_claim
from regulp.stimuli.elementary import nearest_to_quarter_turns
from regulp.targets.emulator import Emulator
from regulp.targets.faults import CATALOGUE

WIDE = gmpy2.context(precision=400)
TINY = 2.0**-700


def weighted(x, weight):
    return -0.0 if x == -math.inf else WIDE.mul(x, weight)


def sigmoid(x):
    return WIDE.div(1, WIDE.add(1, WIDE.exp(-x)))


def gelu(x):
    # Enough bits for the ties beside zero, and few enough elsewhere for erfc to be quick.
    narrow = WIDE if abs(x) < 2.0**-30 else gmpy2.context(precision=100)
    return weighted(x, narrow.erfc(narrow.div(-x, narrow.sqrt(2))) / 2)


MPFR = {
    **{name: getattr(WIDE, name) for name in ("exp2", "expm1", "log1p", "tanh", "sin", "cos")},
    "erf": gmpy2.context(precision=100).erf,
    "reciprocal": lambda x: WIDE.div(1, x),
    "rsqrt": lambda x: WIDE.div(1, WIDE.sqrt(x)),
    "sigmoid": sigmoid,
    "gelu": gelu,
    "silu": lambda x: weighted(x, sigmoid(x)),
    "relu": lambda x: x if not x <= 0 else 0.0,
    **{mode: getattr(WIDE, f"rint_{mode}") for mode in ("round", "floor", "ceil", "trunc")},
    "rint": WIDE.rint,
}


@pytest.fixture(autouse=True)
def _wide_operators():
    with gmpy2.context(precision=400):
        yield


def claim_of(name, element, ulp=0, real_ulp=None):
    return function_claim(name, element, ulp=None if real_ulp else ulp, real_ulp=real_ulp, flush=False)


def stored(values, element):
    """As bits of float64, with one NaN and with infinity for all that overflows."""
    values = np.where(np.abs(values) > element.largest, np.copysign(np.inf, values), values)
    return np.where(np.isnan(values), np.nan, values).view(np.int64)


def rounded_by_mpfr(name, element, codes):
    values = (MPFR[name](gmpy2.mpfr(x)) for x in element.decode(codes).tolist())
    return stored(np.array([float(context(element.name).mul(value, 1)) for value in values]), element)


@pytest.mark.parametrize("name", MPFR)
def test_every_half_input_rounds_as_in_mpfr(name):
    claim, codes = claim_of(name, HALF), np.arange(1 << 16).astype(np.uint16)
    right = rounded_by_mpfr(name, HALF, codes)
    np.testing.assert_array_equal(stored(fast.answer(claim, [codes], ()).fields[0].want, HALF), right)
    np.testing.assert_array_equal(stored(HALF.decode(Emulator().run(claim, [codes])[0]), HALF), right)


@pytest.mark.parametrize("element", [FLOAT, BFLOAT16], ids=["float", "bfloat16"])
@pytest.mark.parametrize("name", MPFR)
def test_both_oracles_round_the_directed_inputs_as_mpfr_does(name, element):
    claim = claim_of(name, element)
    (codes,) = planned(claim)
    right = rounded_by_mpfr(name, element, codes)
    np.testing.assert_array_equal(stored(fast.answer(claim, [codes], ()).fields[0].want, element), right)
    slow = [scalar.answer(claim, [[code]], ())[0].want for code in codes[::16].tolist()]
    np.testing.assert_array_equal(stored(np.array(slow), element), right[::16])


@pytest.mark.parametrize("name", ELEMENTARY)
def test_a_fast_form_keeps_within_half_its_stated_error(name):
    claim = claim_of(name, FLOAT)
    (codes,) = planned(claim)
    values, worst = fast.answer(claim, [codes], ()).fields[0].exact, 0
    for x, value in zip(FLOAT.decode(codes).tolist(), values.tolist(), strict=True):
        if TINY < abs(true := MPFR[name](gmpy2.mpfr(x))) < 1 / TINY:
            worst = max(worst, abs(value / true - 1))
    assert 0 < worst <= max(fast.error_of(claim) / 2, 2.0**-53)


@pytest.mark.parametrize("name", [name for name, record in ELEMENTARY.items() if record.fast.asymptotes])
def test_a_function_stays_near_its_asymptotes_and_on_their_stated_side(name):
    for line in ELEMENTARY[name].fast.asymptotes:
        for x in np.geomspace(line.low, line.high, 20).clip(-3e38, 3e38).astype(np.float32).tolist():
            x = min(max(x, line.low), line.high)
            on_line = exact.as_fraction(line.offset + line.slope * x)
            gap = (exact.as_fraction(ELEMENTARY[name](x)) - on_line) / abs(on_line)
            assert 0 < gap * int(line.side) <= 2.0**-40, (line, x)


@pytest.mark.parametrize("bound", [1, 0.5, 0.501])
@pytest.mark.parametrize("name", ELEMENTARY)
def test_a_real_bound_is_decided_as_in_mpmath_and_seldom_by_it(name, bound):
    claim = claim_of(name, FLOAT, real_ulp=bound)
    codes = np.random.default_rng(1).integers(0, 1 << 32, 4000, np.uint32)
    answer = fast.answer(claim, [codes], ())
    assert answer.escalated < 80
    for index, code in enumerate(codes[:60].tolist()):
        (right,) = scalar.answer(claim, [[code]], ())
        if math.isfinite(right.want):
            reach = tuple(edge[index] for edge in answer.fields[0].reach)
            assert reach == scalar.within_real_bound(claim, right.exact), hex(code)


@pytest.mark.parametrize("name", MPFR)
def test_a_function_is_monotonic_where_its_record_says_so(name):
    claim, values = claim_of(name, HALF), np.sort(HALF.decode(np.arange(1 << 16)))
    for low, high in FUNCTIONS[claim.operation].monotonic:
        inside = HALF.encode(values[(low <= values) & (values <= high)])
        wanted = fast.answer(claim, [inside], ()).fields[0].want
        rises, falls = wanted[1:] >= wanted[:-1], wanted[1:] <= wanted[:-1]
        assert rises.all() or falls.all() or np.isnan(wanted).all()


def test_the_hardest_angle_is_the_known_one():
    """Muller's Elementary Functions gives 16367173 * 2^72 as the float nearest to a multiple of pi/2."""
    angles = nearest_to_quarter_turns(FLOAT)
    assert angles[np.minimum(abs(np.sin(angles)), abs(np.cos(angles))).argmin()] == 16367173 * 2.0**72


@pytest.fixture(scope="module")
def floating_spec(tmp_path_factory):
    shared = {"dtypes": ["half", "float", "bfloat16"], "ulp": 0, "masked": True}
    plain = ["Abs", "Max", "Min", "Maxs", "Mins", "Relu", *(name.title() for name in ELEMENTARY)]
    return user_spec(
        tmp_path_factory.mktemp("spec"),
        {"interface": plain, "variant": "hw", "saturating": "half", **shared},
        {"interface": ["Compare", "Compares"], "modes": ["eq", "ne", "lt", "le", "gt", "ge"], **shared},
        {"interface": "Truncate", "modes": ["rint", "round", "floor", "ceil", "trunc"], **shared},
    )


def test_the_emulator_keeps_every_such_claim(floating_spec):
    claims = [claim for claim in floating_spec.claims.values() if claim.custom]
    assert len(claims) == 186
    assert [claim.id for claim in claims if verdict_of(claim, Emulator()).verdict != "PASS"] == []


def test_every_fault_model_can_be_replayed_to_diagnose_such_a_claim(floating_spec):
    for claim in [claim for claim in floating_spec.select(["*.half.*"]) if claim.custom]:
        operands = [codes[:128] for codes in planned(claim)]
        for model in CATALOGUE.values():
            if model.applies(claim):
                assert model.run(claim, operands)[0].dtype == claim.results[0].format.storage, model.name


@pytest.mark.parametrize(
    ("name", "operands", "right", "wrong"),
    [
        ("Max.half.hw", [0x8000, 0x0000], 0x0000, 0x8000),
        ("Min.half.hw", [0x0000, 0x8000], 0x8000, 0x0000),
        ("Min.half.hw", [0x7E00, 0x3C00], 0x7FFF, 0x3C00),
        ("Max.half.hw.sat", [0x7C00, 0x3C00], 0x7BFF, 0x7C00),
        ("Compare.half.eq", [0x8000, 0x0000], 1, 0),
        ("Compare.half.ne", [0x7E00, 0x7E00], 1, 0),
        ("Compare.half.gt", [0x0001, 0x0000], 1, 0),
        ("Relu.half.hw", [0xBC00], 0x0000, 0x8000),
        ("Truncate.half.ceil", [0xB800], 0x8000, 0x0000),
        ("Truncate.half.round", [0x4100], 0x4200, 0x4000),
    ],
)
def test_the_edges_of_the_exact_instructions(floating_spec, name, operands, right, wrong):
    claim = floating_spec.claim(name)
    assert (passes(claim, operands, [right]), passes(claim, operands, [wrong])) == (True, False)
