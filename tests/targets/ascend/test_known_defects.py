"""The example deviations file accepts the vendor's known defects, and nothing else."""

from toolchain_support import REPOSITORY, SPEC, verdicts

from regulp.targets.faults import CATALOGUE

EXAMPLE = f"--deviations={REPOSITORY / 'examples/deviations/cann-9.1.0.yaml'}"
BROKEN = [claim.id for claim in SPEC.claims.values() if CATALOGUE["vendor"].affects(claim)]


def test_it_covers_every_failure_of_the_modelled_routines(regulp):
    assert regulp("run", *BROKEN, "--target=fault:vendor", "--profile=smoke", "-n0", EXAMPLE)[0] == 0
    assert list(verdicts().values()) == ["KNOWN"] * 25


def test_it_does_not_cover_another_fault_in_those_claims(standins, regulp, monkeypatch):
    faults = [f"flip:{name},bit=3" for name in ("Exp", "Sqrt", "Ln", "Log", "Log2", "Log10", "Div", "Cast")]
    monkeypatch.setenv("STANDIN_FAULT", " ".join(faults))
    assert regulp("run", *BROKEN, "--target=ascend", "--profile=smoke", "-n0", EXAMPLE)[0] == 1
    assert set(verdicts().values()) == {"FAIL"}


def test_it_accepts_the_in_place_defect_only_in_place(standins, regulp, monkeypatch):
    options = "Exp.half.sw-1ulp", "Exp.float.sw-1ulp", "--target=ascend", "--profile=smoke", "-n0", EXAMPLE
    monkeypatch.setenv("STANDIN_FAULT", "in-place:Exp")
    assert (regulp("run", *options)[0], set(verdicts().values())) == (0, {"KNOWN"})
    monkeypatch.setenv("STANDIN_FAULT", "flip:Exp,input=FC00 flip:Exp,input=FF800000")
    assert (regulp("run", *options)[0], set(verdicts().values())) == (1, {"FAIL"})
