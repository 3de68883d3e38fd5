"""Runs every fault model against every claim that it can affect, to see that the inputs catch it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from regulp.judge.grading import failing
from regulp.spec import Claim
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets.faults import FaultModel

_BATCH_CASES = 1 << 14
"""Batches are small, as most faults show in the first batch."""


@dataclass(frozen=True)
class Trial:
    model: str
    claim: str
    caught: bool


def trials(
    models: Sequence[FaultModel], claims: Sequence[Claim], profile: Profile, seed: int
) -> Iterator[Trial]:
    """Yield whether the planned inputs, without the search, fail each model under every reading."""
    for claim in claims:
        affecting = [model for model in models if model.affects(claim)]
        fitting = {model.name: list(claim.readings) for model in affecting}
        plan = Plan(claim, profile, seed)
        batches = (batch for part in range(plan.parts) for batch in plan.batches(part, _BATCH_CASES))
        while any(fitting.values()) and (batch := next(batches, None)):
            for model in affecting:
                if readings := fitting[model.name]:
                    results = model.run(claim, batch.operands)
                    readings[:] = [
                        r for r in readings if not failing(claim, r, batch.operands, results).any()
                    ]
        yield from (Trial(name, claim.id, not readings) for name, readings in fitting.items())
