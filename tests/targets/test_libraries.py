"""Which claims fail depends on the processor, so MPFR confirms each failure and none is assumed."""

import json
import subprocess
import sys
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from commands import REGULP
from target_cases import SPEC, flush, in_every_lane, mpfr_context, mpfr_values, planned, steps_between

from regulp.formats import FLOAT
from regulp.spec import Operation
from regulp.targets import SetupError, UnsupportedError, numpy_target
from regulp.targets.array_library import is_flushing
from regulp.targets.registry import create_target

LIBRARIES = ["numpy", "torch"]


@pytest.fixture(params=LIBRARIES)
def target(request):
    pytest.importorskip(request.param)
    started = create_target(request.param)
    started.start([], 0)
    yield started
    started.close()


def codes_of(shown):
    return [np.array([int(word, 16) for word in field["bits"]]) for field in shown]


def mpfr_quotient(operands):
    (a, b), (c, d) = (map(Fraction, flush(FLOAT.decode(codes), FLOAT).tolist()) for codes in operands)
    with mpfr_context(FLOAT):
        parts = [gmpy2.mpfr(gmpy2.mpq(top / (c * c + d * d))) for top in (a * c + b * d, b * c - a * d)]
    return flush(np.array(list(map(float, parts))), FLOAT)


def is_wrong(claim, failure):
    operands, to = codes_of(failure["operands"]), claim.destination
    got = to.decode(codes_of(failure["got"])[0])
    if claim.is_complex and claim.operation is Operation.DIV:
        return not np.array_equal(got, mpfr_quotient(operands))
    if claim.flushes and not np.array_equal(got, flush(got, to), equal_nan=True):
        return True
    return np.abs(steps_between(to, got, mpfr_values(claim, operands))).max() > claim.ulp


@pytest.mark.parametrize("library", LIBRARIES)
def test_mpfr_confirms_every_failure_that_a_run_reports(library, tmp_path):
    pytest.importorskip(library)
    selection = ["Exp", "Ln", "Log2", "Log10", "Sqrt", "Div", "Add.complex64", "Mul", "ExpSub", "MulAddDst"]
    options = ["--target", library, "--profile", "smoke", "--out", str(tmp_path)]
    run = subprocess.run([*REGULP, "run", *selection, *options], capture_output=True)
    assert run.returncode == 1, run.stderr
    claims = json.loads((tmp_path / "results.json").read_text())["claims"]
    # No library's complex division is correctly rounded, so there is always something to confirm.
    assert {claim["verdict"] for claim in claims} == {"PASS", "FAIL", "UNSUPPORTED"}
    for result in claims:
        if result["verdict"] == "FAIL":
            failures = result["evidence"]["tallies"][result["reading"]]["failures"]
            assert failures
            for failure in failures:
                assert is_wrong(SPEC.claim(result["id"]), failure), failure["reproducer"]


def test_every_claim_is_run_in_the_protocols_shape_or_refused_with_a_reason(target):
    ran, reasons = set(), set()
    for claim in SPEC.claims.values():
        cases = claim.cases_per_register
        operands = [np.ones(field.shape(cases), field.format.storage) for field in claim.operands]
        try:
            (result,) = target.run(claim, operands)
        except UnsupportedError as error:
            reasons.add(str(error))
            continue
        assert (result.shape, result.dtype) == (
            claim.results[0].shape(cases),
            claim.results[0].format.storage,
        )
        ran.add(claim.id)
    assert {"Add.bfloat16.hw", "Compare.int8.eq", "Cast.float-fp8_e5m2.rint.nosat", "Ln.half.sw-1ulp"} <= ran
    assert not ran & {"Ln.half.hw", "Add.half.hw.sat", "Add.float.hw.masked", "Reduce.float.sum"}
    assert all(len(reason.split()) > 3 for reason in reasons)


@pytest.mark.parametrize("name", ["Add.half.hw", "Mul.bfloat16.hw", "AbsSub.float.hw", "Div.float.sw-0ulp"])
def test_ieee_arithmetic_arrives_bit_for_bit(target, name):
    claim = SPEC.claim(name)
    operands = planned(claim)
    got = claim.destination.decode(target.run(claim, operands)[0])
    assert not steps_between(claim.destination, got, mpfr_values(claim, operands)).any()


def test_the_flush_mode_is_set_for_one_call_only(target):
    try:
        flushed = in_every_lane(target, "Div.float.hw", "80800000 40000000")
    except UnsupportedError as error:
        pytest.skip(str(error))
    assert flushed == "80000000"
    assert not is_flushing()
    assert in_every_lane(target, "Div.float.sw-1ulp", "80800000 40000000") == "80400000"


def test_the_flush_mode_is_restored_after_an_error(target):
    with pytest.raises(KeyError), target.flush_mode():
        raise KeyError
    assert not is_flushing()


def test_an_unknown_processor_cannot_run_flushing_claims(monkeypatch):
    monkeypatch.setattr(numpy_target.platform, "machine", lambda: "s390x")
    with pytest.raises(UnsupportedError, match="flush mode cannot be set"):
        in_every_lane(create_target("numpy"), "Exp.float.hw", "0")


def test_the_identity_names_the_version_and_the_processor(target):
    identity = target.identity()
    assert identity[target.name] == target.library.__version__
    assert identity["processor"]


def test_without_torch_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SetupError, match="pip install torch"):
        create_target("torch").start([], 0)


def test_an_unknown_torch_device_is_named():
    pytest.importorskip("torch")
    with pytest.raises(SetupError, match="cannot use the device 'abacus'"):
        create_target("torch", {"device": "abacus"}).start([], 0)
