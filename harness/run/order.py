"""Ends a run with a probe of each claim after all the others, to find state that one leaves for another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from regulp.harness.run.calls import Caller
from regulp.harness.run.examination import Examination, problem_of
from regulp.harness.run.probing import Probe, digest_of, probe_of
from regulp.harness.run.retrying import label_failures
from regulp.judge.deviations import Deviations
from regulp.judge.grading import same_results
from regulp.results.record import Evidence
from regulp.spec.batches import UNPLANNED_POSITIONS
from regulp.stimuli.plan import Plan
from regulp.targets import PlacedResults, TargetError, UnsupportedError


def changed_probes(
    plans: Sequence[Plan], caller: Caller, deviations: Deviations, earlier: Mapping[str, Probe]
) -> Iterator[tuple[Plan, str | None, Evidence]]:
    """Probe the claims forwards and then backwards, and judge each probe whose bits are new.

    `earlier` has the results that each probe gave beside its claim's own cases, where they are at hand.
    Yields the plan, the digest of the new bits, and what they show.
    """
    probes = {name: probe.batch for name, probe in earlier.items()}
    probes |= {p.claim.id: probe_of(p, caller.target.batch_cases) for p in plans if p.claim.id not in earlier}
    seen = {(name, probe.digest) for name, probe in earlier.items()}
    for plan in (*plans, *reversed(plans)):
        claim = plan.claim
        if not (batch := probes[claim.id]):
            continue
        try:
            results = caller.run(claim, batch.operands)
            if (claim.id, digest := digest_of(results)) in seen:
                continue
            seen.add((claim.id, digest))
            examination = Examination(claim, caller, deviations, plan.seed)
            examination.add(replace(batch, start=UNPLANNED_POSITIONS, positions=None), results, planned=False)
            if examination.survey and isinstance(results, PlacedResults) and claim.id in earlier:
                odd = np.flatnonzero(~same_results(claim, results, earlier[claim.id].results))
                examination.survey.log.add_differences(
                    batch.operands, results, earlier[claim.id].results, odd
                )
            evidence = examination.unplanned_evidence()
            label_failures(evidence, claim, caller)
            for case in evidence.cases():
                case.only_in_run_of = [] if case.kind else None
            yield plan, digest, evidence
        except (TargetError, UnsupportedError) as error:
            probes[claim.id] = None
            yield plan, None, Evidence(problem=problem_of(error))
