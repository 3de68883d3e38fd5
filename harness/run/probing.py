"""Probes: a few of a claim's cases, run again to see whether the target still behaves as it did."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from regulp.formats import Bits
from regulp.spec.batches import UNPLANNED_POSITIONS, Batch
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import SMOKE_CASES, Profile


class Probe(NamedTuple):
    """Holds a claim's probe with the results that a target gave. A range may leave no cases at all."""

    batch: Batch | None
    results: list[Bits]

    @property
    def digest(self) -> str:
        return digest_of(self.results)


def probe_of(plan: Plan, batch_cases: int) -> Batch | None:
    """Return the first batch of the claim's smoke cases or, if the run's ranges hold none, of its own."""
    smoke = replace(plan, profile=Profile.SMOKE)
    return next(smoke.batches(0, batch_cases), None) or next(plan.batches(0, SMOKE_CASES), None)


def unplanned(batch: Batch) -> Batch:
    """Return the same cases without their positions in the plan."""
    return replace(batch, start=UNPLANNED_POSITIONS, positions=None)


def digest_of(results: Sequence[Bits]) -> str:
    return hashlib.sha256(b"".join(codes.tobytes() for codes in results)).hexdigest()[:16]
