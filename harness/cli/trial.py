"""Runs the one input of `regulp explain` on a target, and describes what came back."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from regulp.formats import Bits
from regulp.harness.cli.explaining import result_text
from regulp.harness.run.calls import Caller
from regulp.harness.run.survey import Survey
from regulp.judge import definition
from regulp.judge.cases import ROUTE_REGISTERS, Codes, in_every_lane
from regulp.judge.deviations import Deviations
from regulp.oracles import scalar
from regulp.reports.examples import case_title
from regulp.results.phrases import counted, listed, settings
from regulp.results.places import whereabouts
from regulp.results.verdicts import concluded, unstarted
from regulp.spec import Claim, InputError
from regulp.spec.terms import NO_BOUND
from regulp.targets import Target

_LISTED_RESULTS = 8
_CALLS = 3


class GivenResult(Target):
    """Answers every input with the result that a vector file held."""

    def __init__(self, claim: Claim, typed: str) -> None:
        words = typed.replace(",", " ").split()
        formats = claim.result_formats
        try:
            codes = [int(word, 16) for word in words]
        except ValueError:
            codes = []
        if len(codes) != len(formats) or any(code >> f.bits for code, f in zip(codes, formats, strict=True)):
            raise InputError(f"--got takes the bit patterns in hex of: {', '.join(f.name for f in formats)}")
        self._result = [codes] if len(claim.results) == 1 else [[code] for code in codes]

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        return in_every_lane(
            claim, [self._result], len(operands[0]) // claim.cases_per_register, claim.results
        )


def trial(claim: Claim, case: Codes, caller: Caller) -> tuple[list[str], bool]:
    """Run the input in every lane, and return a line for each result and whether one reading fits all."""
    with closing(caller):
        caller.start([claim], 0)
        if caller.has_places:
            places, odd = _on_every_core(claim, case, caller)
        else:
            places, odd = _in_every_lane(claim, case, caller), []
    rights = {reading: scalar.answer(claim, case, reading) for reading in claim.readings}
    verdicts = {
        reading: {got: definition.passes(claim, reading, right, got) for got in places}
        for reading, right in rights.items()
    }
    reading = max(verdicts, key=lambda reading: sum(verdicts[reading].values()))
    passes, good, bad = verdicts[reading], "within the promise" if odd else "PASS", "FAIL"
    if claim.ulp == NO_BOUND:
        good, bad = "measured", "wrong at any bound"
    lines = [
        f"  got      {result_text(claim, got)}  {good if passes[got] else bad} {places[got]}"
        for got in sorted(passes, key=passes.__getitem__)[:_LISTED_RESULTS]
    ]
    return odd + lines + [f"  reading  {'+'.join(reading)}"] * bool(reading), all(passes.values()) and not odd


def _in_every_lane(claim: Claim, case: Codes, caller: Caller) -> dict[tuple[int, ...], str]:
    """Return each different result with the lanes that gave it."""
    # A target may go wrong only once it has been called.
    calls = [
        np.column_stack(caller.run(claim, in_every_lane(claim, [case], ROUTE_REGISTERS)))
        for _ in range(_CALLS)
    ]
    distinct, which = np.unique(np.concatenate(calls), axis=0, return_inverse=True)
    places = {}
    for number, got in enumerate(distinct.tolist()):
        cases = np.flatnonzero(which.reshape(-1) == number)
        lanes = list(map(str, np.unique(cases % claim.cases_per_register * claim.span).tolist()))
        where = "every lane" if len(lanes) == claim.cases_per_register else f"lane {listed(lanes, 8)}"
        place = settings(caller.locate(claim, int(cases[0]) % len(calls[0]))) if len(distinct) > 1 else ""
        places[tuple(got)] = f"in {where}{place and f', first at {place}'}"
    return places


def _on_every_core(claim: Claim, case: Codes, caller: Caller) -> tuple[dict[tuple[int, ...], str], list[str]]:
    """Return each result that the cores agree on, with its routes, and lines about those that differ."""
    survey, routes = Survey(claim, caller, Deviations([], {})), dict[tuple[int, ...], list[str]]()
    for route, agreed in survey.retry([case] * ROUTE_REGISTERS, None).items():
        for got in np.unique(np.column_stack(agreed), axis=0).tolist():
            routes.setdefault(tuple(got), []).append(route)
    result = concluded(unstarted(claim, [], 0, complete=False), survey.log.evidence())
    odd = [
        f"  got      {' '.join(bits for shown in each.got for bits in shown.bits)}  FAIL: {case_title(each)}"
        for each in result.tally.failures
    ]
    cores = counted(sum(device.cores for device in caller.devices if device.used), "core")
    where = "elsewhere" if odd else f"in every lane of {cores}"
    places = {got: f"{where}, by route {listed(names, 6)}" for got, names in routes.items()}
    return places, odd + [f"  where    {whereabouts(result)}"] * bool(odd)
