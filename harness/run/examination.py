"""Runs batches of one claim on a target, and gathers all that they show."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.harness.run.calls import Caller
from regulp.harness.run.diagnosis import diagnosed_evidence
from regulp.harness.run.survey import Survey
from regulp.judge.cases import codes_of
from regulp.judge.deviations import Deviations
from regulp.judge.judgement import Judgement
from regulp.results.combining import combine
from regulp.results.evidence import Evidence, Problem, Verdict
from regulp.results.phrases import shortened
from regulp.spec import Claim
from regulp.spec.batches import Batch
from regulp.targets import PlacedResults, TargetError, UnsupportedError


class Examination:
    """Joins the judge's view of the values with, on a device, the survey's view of the places."""

    def __init__(
        self, claim: Claim, caller: Caller, deviations: Deviations, seed: int, *, observe: bool = False
    ) -> None:
        self.claim, self._caller = claim, caller
        self.judgement = Judgement(claim, deviations, seed, observe=observe)
        self.survey = Survey(claim, caller, deviations) if caller.has_places else None
        self._needs_routes = any(scope.routes is not None for scope in deviations.by_claim.get(claim.id, ()))
        self._repeated = 0
        self.on_first_failure: Callable[[Evidence], None] | None = None
        """Is given the evidence so far, as a target that errs may go on to crash or hang."""

    @property
    def has_failed(self) -> bool:
        """Whether anything so far has failed outside the deviations."""
        return self.judgement.has_failed or bool(self.survey and self.survey.log.by_route.total())

    def run(self, batch: Batch) -> list[Bits]:
        """Run and judge a batch that is not in the plan, and return its results."""
        results = self._caller.run(self.claim, batch.operands)
        self.add(batch, results, planned=False)
        return results

    def add(self, batch: Batch, results: list[Bits], *, planned: bool = True) -> None:
        """Judge a batch that the target has run."""
        locate: Callable[[int], Mapping[str, str]] = partial(self._caller.locate, self.claim)
        if self.survey and isinstance(results, PlacedResults):
            self.survey.log.add_run(batch.operands, results)
            names = np.array([route.name for route in self.survey.log.routes])
            locate = partial(self._locate, results, names)
            batch = replace(batch, routes=names[results.routes]) if self._needs_routes else batch
        self.judgement.add(batch, results, locate, planned=planned)
        self._tell_of_failure()

    def repeat(self, batch: Batch, *, in_every_lane: bool) -> None:
        """Run a batch in addition to the plan: on every core of a device, and on any other target once."""
        before = self.judgement.judged
        if self.survey is None:
            self.run(batch)
        else:
            (self.survey.every_lane if in_every_lane else self.survey.every_core)(self.judgement, batch)
        self._repeated += self.judgement.judged - before
        self._tell_of_failure()

    def retry_everywhere(self) -> None:
        """On a device, run the failing examples in every lane, core and route, to see where they fail."""
        if self.survey and (tallier := self.judgement.closest).failed:
            tally = tallier.tally(0)
            # Only failures outside the deviations may blame a route.
            for cases, reading in ((tally.known_failures, None), (tally.failures, tallier.reading)):
                if cases:
                    self.survey.retry(
                        [codes_of(self.claim.operands, case.operands) for case in cases], reading
                    )

    def evidence(self, part: int) -> Evidence:
        evidence = diagnosed_evidence(self.judgement, part)
        evidence.searched -= self._repeated
        evidence.repeated = self._repeated
        return self._with_places(evidence)

    def unplanned_evidence(self) -> Evidence:
        """Return the evidence where no batch was part of the plan."""
        evidence = self.evidence(0)
        evidence.parts, evidence.repeated, evidence.searched = [], evidence.checked + evidence.left_out, 0
        return evidence

    def _with_places(self, evidence: Evidence) -> Evidence:
        return combine(evidence, self.survey.log.evidence()) if self.survey else evidence

    def _tell_of_failure(self) -> None:
        if self.on_first_failure and self.has_failed:
            evidence = self.judgement.evidence(0)
            evidence.parts = []
            self.on_first_failure(self._with_places(evidence))
            self.on_first_failure = None

    def _locate(self, results: PlacedResults, routes: NDArray[np.str_], case: int) -> Mapping[str, str]:
        register = case // self.claim.cases_per_register
        route = str(routes[results.routes[register]])
        return {"device": results.device, "core": str(results.cores[register]), "route": route}


def problem_of(error: TargetError | UnsupportedError) -> Problem:
    declined = isinstance(error, UnsupportedError)
    return Problem(verdict=Verdict.UNSUPPORTED if declined else Verdict.ERROR, message=shortened(str(error)))
