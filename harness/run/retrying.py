"""Runs failures again, to label them as repeatable or intermittent and to see what reproduces them."""

import numpy as np

from regulp.harness.run.calls import Caller
from regulp.harness.run.work import Work
from regulp.judge.cases import ROUTE_REGISTERS, codes_of, in_every_lane
from regulp.judge.grading import same_results
from regulp.results.record import Case, Evidence
from regulp.results.verdicts import closest_reading

_RETRIES = 2


def label_failures(evidence: Evidence, work: Work, caller: Caller) -> None:
    """Fill in `repeats` and `only_in_run_of` for the failures that a report may show."""
    claim = work.claim
    if not evidence.tallies[closest_reading(evidence)].failed:
        return
    cases = [case for case in evidence.cases() if case.kind]
    operands = in_every_lane(
        claim, [codes_of(claim.operands, case.operands) for case in cases], ROUTE_REGISTERS
    )
    got = in_every_lane(
        claim, [codes_of(claim.results, case.got) for case in cases], ROUTE_REGISTERS, claim.results
    )
    # By attempt, case and lane: whether the same wrong result came back.
    again = np.array(
        [
            same_results(claim, caller.run_all(claim, operands), got).reshape(len(cases), -1)
            for _ in range(_RETRIES)
        ]
    )
    for case, lanes in zip(cases, again.swapaxes(0, 1), strict=True):
        if lanes.any():
            case.repeats = "repeatable" if (lanes == lanes[0]).all() else "intermittent"
        if not lanes.any(axis=1).all():
            case.only_in_run_of = [claim.id]
    _label_among_neighbours([case for case in cases if not case.repeats], work, caller)


def _label_among_neighbours(cases: list[Case], work: Work, caller: Caller) -> None:
    """Run the batches of cases that pass by themselves, as a result may depend on the lanes beside it."""
    claim = work.claim
    for batch in work.plan.batches(work.part, caller.target.batch_cases) if cases else ():
        positions = batch.all_positions()
        inside = [case for case in cases if positions[0] <= case.position <= positions[-1]]
        if not inside:
            continue
        rows = np.searchsorted(positions, [case.position for case in inside])
        got = [
            codes[:: claim.cases_per_register]
            for codes in in_every_lane(
                claim, [codes_of(claim.results, case.got) for case in inside], 1, claim.results
            )
        ]
        again = [
            same_results(claim, [codes[rows] for codes in caller.run(claim, batch.operands)], got)
            for _ in range(_RETRIES)
        ]
        for case, always in zip(inside, np.all(again, axis=0), strict=True):
            case.repeats = "repeatable" if always else "intermittent"
