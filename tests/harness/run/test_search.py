"""What Hypothesis finds counts, is the same every time, and is shrunk in few calls."""

import numpy as np
from sample_targets import Emulated

from regulp.harness.run.calls import Caller
from regulp.harness.run.deviations_file import load_deviations
from regulp.harness.run.parts import PartRunner
from regulp.harness.run.search import SEARCH_CALLS, SHRINK_CALLS
from regulp.harness.run.work import Work
from regulp.results.evidence import Suite
from regulp.spec import load_spec
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets.registry import create_target

SPEC = load_spec()
OTHER_CALLS = 4
"""The shrunk case, two retries of the failures, and the probe."""


class Spoiled(Emulated):
    def __init__(self, where):
        super().__init__()
        self.where, self.calls = where, 0

    def run(self, claim, operands):
        self.calls += 1
        results = super().run(claim, operands)
        results[0][self.where(operands)] ^= 0x40000010
        return results


def evidence_of(name, target, seed=1):
    runner = PartRunner(Caller(target), SPEC, load_deviations(None, SPEC))
    return runner.run(Work(Plan(SPEC.claim(name), Profile.STANDARD, seed), 0), list(Suite))[0]


def test_a_fault_beside_the_worst_cases_is_found_though_no_planned_input_has_it():
    name = "Ln.float.hw"
    worst = [int(case.operands[0].bits[0], 16) for case in evidence_of(name, Emulated()).tallies[""].worst]
    planned = np.concatenate(
        [b.operands[0] for b in Plan(SPEC.claim(name), Profile.STANDARD, 1).batches(0, 1 << 24)]
    )
    nearby = np.setdiff1d((np.array(worst)[:, None] ^ np.arange(4096)).reshape(-1), planned)
    first, second = (
        evidence_of(name, Spoiled(lambda operands: np.isin(operands[0], nearby))) for _ in range(2)
    )
    assert first.tallies[""].failed
    assert first.searched
    assert first == second


def test_a_failure_is_shrunk_to_the_bits_that_cause_it():
    target = Spoiled(lambda operands: (operands[0] & 0x00400100 == 0x00400100) & (operands[1] & 4 == 4))
    evidence = evidence_of("Mul.float.hw", target)
    assert [shown.bits for shown in evidence.minimal.operands] == [["00400100"], ["00000004"]]
    assert (
        target.calls <= -(-evidence.checked // target.batch_cases) + SEARCH_CALLS + SHRINK_CALLS + OTHER_CALLS
    )


def test_a_sum_is_shrunk_to_a_few_lanes():
    evidence = evidence_of("Reduce.half.sum", create_target("fault:sequential-sum"))
    assert 3 <= sum(bits != "0000" for bits in evidence.minimal.operands[0].bits) <= 6


def test_a_fault_is_named_only_when_a_model_reproduces_it():
    unfused = evidence_of("MulAddDst.float.hw", create_target("fault:unfused-multiply-add")).diagnosis
    assert list(unfused.models) == ["unfused-multiply-add"]
    assert unfused.compared >= 1024
    assert (
        evidence_of("MulAddDst.float.hw", Spoiled(lambda operands: operands[0] % 97 == 1)).diagnosis.models
        == {}
    )
