"""Runs failures again, to label them as repeatable or intermittent and to see what reproduces them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.harness.run.calls import Caller
from regulp.judge.cases import ROUTE_REGISTERS, codes_of, in_every_lane
from regulp.judge.grading import same_results
from regulp.results.evidence import Case, Evidence, Kind, Places
from regulp.results.verdicts import closest_tally
from regulp.spec import Claim
from regulp.spec.batches import UNPLANNED_POSITIONS, Batch

_RETRIES = 2


def label_failures(evidence: Evidence, claim: Claim, caller: Caller, batches: Iterable[Batch] = ()) -> None:
    """Fill in `repeats` and `only_in_run_of` of the failures, given the planned batches that held them."""
    tally = closest_tally(evidence)
    if not tally.failed:
        return
    by_route: dict[str | None, list[Case]] = {}
    for case in evidence.cases():
        if case.kind:
            by_route.setdefault(case.place.get("route") if caller.has_places else None, []).append(case)
    unseen, bad_lanes = [], Counter[int]()
    for route, cases in by_route.items():
        attempts = np.array([_comes_back(claim, cases, caller, route) for _ in range(_RETRIES)])
        for case, again in zip(cases, attempts.swapaxes(0, 1), strict=True):
            case.repeats = "repeatable" if again.any() and (again == again[0]).all() else "intermittent"
            case.only_in_run_of = None if case.repeats == "repeatable" else [claim.id]
            lanes = again.reshape(-1, claim.cases_per_register).any(axis=0)
            if not again.any() and case.position < UNPLANNED_POSITIONS:
                unseen.append(case)
            elif case.repeats == "repeatable" and not lanes.all() and case in tally.failures:
                bad_lanes.update((np.flatnonzero(lanes) * claim.span).tolist())
    # On a device the survey has counted the lanes already.
    if bad_lanes and not caller.has_places:
        evidence.places = Places(by_lane=bad_lanes)
    if unseen:
        _label_among_neighbours(claim, unseen, caller, batches)


def _comes_back(claim: Claim, cases: Sequence[Case], caller: Caller, route: str | None) -> NDArray[np.bool_]:
    """Run each case in every lane, and mark, by case and lane, where the same wrong result comes back."""
    registers = 1 if caller.has_places else ROUTE_REGISTERS
    operands = in_every_lane(claim, [codes_of(claim.operands, case.operands) for case in cases], registers)
    got = _wrong_results(claim, cases, registers)
    if not caller.has_places:
        return same_results(claim, caller.run_all(claim, operands), got).reshape(len(cases), -1)
    is_stray = np.array([case.kind is Kind.STRAY_LANE for case in cases])
    number = [each.name for each in caller.routes(claim)].index(route or "")
    by_core, latest = [], None
    for copy in caller.run_everywhere(claim, operands, number):
        if copy[0] is not latest:
            latest, same = copy[0], same_results(claim, copy, got).reshape(len(cases), -1)
            same[is_stray] = np.isin(np.flatnonzero(is_stray), copy.strays)[:, None]
        by_core.append(same)
    return np.hstack(by_core)


def _label_among_neighbours(
    claim: Claim, cases: list[Case], caller: Caller, batches: Iterable[Batch]
) -> None:
    """Run the batches of cases that pass by themselves, as a result may depend on the lanes beside it."""
    for batch in batches:
        positions = batch.all_positions()
        if inside := [case for case in cases if positions[0] <= case.position <= positions[-1]]:
            rows = np.searchsorted(positions, [case.position for case in inside])
            got = [codes[:: claim.cases_per_register] for codes in _wrong_results(claim, inside, 1)]
            again = [
                same_results(claim, [codes[rows] for codes in caller.run(claim, batch.operands)], got)
                for _ in range(_RETRIES)
            ]
            for case, always in zip(inside, np.all(again, axis=0), strict=True):
                case.repeats = "repeatable" if always else "intermittent"


def _wrong_results(claim: Claim, cases: Sequence[Case], registers: int) -> Sequence[Bits]:
    return in_every_lane(
        claim, [codes_of(claim.results, case.got) for case in cases], registers, claim.results
    )
