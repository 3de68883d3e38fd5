import re
from dataclasses import replace

import numpy as np
import pytest
from target_cases import SPEC, in_every_lane, planned

from regulp.formats import FloatFormat
from regulp.spec import InputError, Operation
from regulp.stimuli.profiles import Profile
from regulp.targets.emulator import Emulator
from regulp.targets.faults import CATALOGUE, FaultTarget
from regulp.targets.registry import create_target

EMULATOR = Emulator()


def follows_a_reading(claim, operands, results):
    """Within the bound of the correctly rounded results of one reading."""
    element, got = claim.results[0].format, results[0]
    for reading in claim.readings:
        want, *index = EMULATOR.run(replace(claim, ulp=0, readings=(reading,)), operands)
        differs = got != want
        near = np.abs(got[differs].astype(np.int64) - want[differs].astype(np.int64)) <= claim.ulp
        if isinstance(element, FloatFormat):
            got_nan, want_nan = (np.isnan(element.decode(codes[differs])) for codes in (got, want))
            near = np.where(got_nan | want_nan, got_nan & want_nan, near)
            if claim.is_complex and claim.operation is Operation.DIV:
                near |= (got[differs] | want[differs]) == element.sign_bit
        elif claim.saturating and claim.operation in (Operation.NEG, Operation.ABS):
            near |= operands[0][differs] == -element.lowest
        if near.all() and np.array_equal(index, results[1:]):
            return True
    return False


def test_every_model_has_a_name_a_phrase_and_a_claim_to_break():
    assert len({model.phrase for model in CATALOGUE.values()}) == len(CATALOGUE) >= 40
    for name, model in CATALOGUE.items():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
        assert any(map(model.affects, SPEC.claims.values())), name


def test_a_model_keeps_the_claims_that_it_calls_unaffected():
    """A wrong `affects` would take a real escape out of the selftest's count."""
    checked = 0
    for claim in SPEC.claims.values():
        models = [model for model in CATALOGUE.values() if model.applies(claim) and not model.affects(claim)]
        operands = planned(claim, Profile.STANDARD) if models else ()
        for model in models:
            assert follows_a_reading(claim, operands, model.run(claim, operands)), (model.name, claim.id)
            checked += 1
    assert checked > 100


def test_models_follow_the_protocol_and_leave_their_operands_alone():
    for claim in SPEC.claims.values():
        operands = planned(claim)
        for codes in operands:
            codes.flags.writeable = False
        for model in CATALOGUE.values():
            if model.applies(claim):
                found = [(r.shape, r.dtype, r.flags.c_contiguous) for r in model.run(claim, operands)]
                wanted = [(f.shape(len(operands[0])), f.format.storage, True) for f in claim.results]
                assert found == wanted, (model.name, claim.id)


@pytest.mark.parametrize(
    ("model", "name", "operands", "right", "wrong"),
    [
        ("lost-carry", "Cast.float-half.rint.nosat", "3DFFFC2D", "3000", "2C00"),
        ("nan-carried-into-sign", "Cast.float-bfloat16.rint.nosat", "7FFF8C22", "7FC0", "8000"),
        ("saturation-left-off", "Cast.float-fp8_e4m3fn.rint.sat", "44280000", "7E", "7F"),
        ("truncation", "Mul.bfloat16.hw", "43FE 443B", "48BA", "48B9"),
        ("double-rounded-multiply-add", "MulAddDst.half.hw", "5D00 5802 0001", "7903", "7902"),
        ("division-by-reciprocal", "Div.float.sw-0ulp", "4545B542 4545B542", "3F800000", "3F7FFFFF"),
        ("flushed-inputs", "Ln.float.sw-1ulp", "00000001", "C2CE8ED0", "FF800000"),
        ("neg-as-subtraction", "Neg.float.hw", "00000000", "80000000", "00000000"),
        ("unfused-multiply-add", "Axpy.float.hw", "45800800 45800800 30800000", "4B801001", "4B801000"),
        ("dropped-addend", "Sub.half.hw", "3C00 0C01", "3BFF", "3C00"),
        ("early-overflow", "Add.half.hw", "7BFF 3C00", "7BFF", "7C00"),
        ("e8m0-rounded", "Cast.bfloat16-fp8_e8m0", "3FC0", "7F", "80"),
        ("vendor-largest-subnormal", "Sqrt.half.sw-1ulp", "03FF", "1FFF", "0000"),
        ("vendor-largest-subnormal", "Ln.float.sw-1ulp", "007FFFFF", "C2AEAC50", "FF800000"),
        ("vendor-largest-subnormal", "Div.half.sw-1ulp", "0000 83FF", "8000", "7E00"),
        ("vendor-log10", "Log10.float.sw-1ulp-ftz", "597E7DE6", "417A6A78", "417A6A7A"),
        ("vendor-subnormal-quotient", "Div.float.sw-0ulp", "00E39D9C 4043C531", "004A6923", "004A6924"),
        ("vendor-subnormal-quotient", "Div.float.sw-0ulp", "00310A99 563E68FB", "00000000", "00000001"),
        ("vendor-unflushed-quotient", "Div.float.sw-0ulp-ftz", "00FFFFFF 40000000", "00800000", "007FFFFF"),
        ("vendor-saturation", "Exp.half.sw-1ulp.sat", "7E00", "0000", "3C00"),
        (
            "smith-division",
            "Div.complex64.sw-0ulp-ftz",
            "40A00000 0 40400000 0",
            "3FD55555 00000000",
            "3FD55556 00000000",
        ),
        ("vendor-saturation", "Div.half.sw-1ulp.sat", "7C00 7BFF", "7BFF", "3C01"),
        ("vendor-saturation", "Div.half.sw-1ulp.sat", "7C00 0001", "7BFF", "7C00"),
        ("e8m0-zero", "Cast.fp8_e8m0-bfloat16", "00", "0040", "0000"),
    ],
)
def test_a_model_gives_the_known_wrong_result(model, name, operands, right, wrong):
    assert in_every_lane(EMULATOR, name, operands, ulp=0) == right
    assert in_every_lane(FaultTarget(model), name, operands) == wrong


@pytest.mark.parametrize(
    "claim", list(filter(CATALOGUE["vendor"].affects, SPEC.claims.values())), ids=lambda c: c.id
)
def test_each_wrong_result_of_the_vendors_routines_belongs_to_a_named_defect(claim):
    operands = planned(claim)
    (whole,) = CATALOGUE["vendor"].run(claim, operands)
    named = [
        model.run(claim, operands)[0]
        for name, model in CATALOGUE.items()
        if name.startswith(("vendor-", "smith-", "e8m0-zero")) and model.affects(claim)
    ]
    assert (np.array(named) == whole).any(axis=0).all()


def test_smiths_division_equals_the_formula_in_plain_float():
    dividend, divisor = np.random.default_rng(5).standard_normal((2, 4096, 2)).astype(np.float32)
    (a, b), (c, d) = dividend.T, divisor.T
    by_real = np.abs(c) >= np.abs(d)
    ratio = np.where(by_real, d / c, c / d)
    scale = 1 / np.where(by_real, c + d * ratio, d + c * ratio)
    want = np.where(by_real, [a + b * ratio, b - a * ratio], [a * ratio + b, b * ratio - a]) * scale
    claim = SPEC.claim("Div.complex64.sw-0ulp-ftz")
    (got,) = CATALOGUE["smith-division"].run(claim, [dividend.view(np.uint32), divisor.view(np.uint32)])
    assert np.array_equal(got.view(np.float32), want.T)


def test_an_unaffected_claim_runs_on_the_plain_emulator():
    claim = SPEC.claim("Exp.half.sw-1ulp")
    operands = planned(claim)
    faulty = create_target("fault:Flushed_Inputs").run(claim, operands)
    assert np.array_equal(faulty, EMULATOR.run(claim, operands))


def test_a_mistyped_model_suggests_the_nearest():
    with pytest.raises(InputError, match="did you mean smith-division"):
        create_target("fault:smiths-divison")
