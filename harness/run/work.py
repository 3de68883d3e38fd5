"""The unit that workers run, shards share and checkpoints store: one part of one claim's plan."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from pydantic import BaseModel

from regulp.harness.run.settings import Shard
from regulp.results.evidence import Attempt, Evidence, Suite
from regulp.results.verdicts import closest_tally, has_error
from regulp.spec import Claim
from regulp.stimuli.plan import Plan

EXP_AFTER_SUB = ("Sub.float.hw", "Exp.float.hw")
"""The claims whose instructions an ExpSub is compared with."""

AFTER_THE_PARTS = -1
"""The part number of evidence from the order probe or a soak."""

Selection = Mapping[str, list[Suite]]
"""The suites to run, by claim id."""


@dataclass(frozen=True)
class Work:
    """Names one part of one claim's plan."""

    plan: Plan
    part: int

    @property
    def claim(self) -> Claim:
        return self.plan.claim

    @property
    def long_cases(self) -> int:
        return self.plan.long_part_cases(self.part)

    @cached_property
    def label(self) -> str:
        """The id that its tests have in pytest."""
        return self.claim.id + (f"-{self.part + 1}of{self.plan.parts}" if self.plan.parts > 1 else "")


def now() -> str:
    """Return the time in ISO 8601, UTC."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Finished(BaseModel, defer_build=True):
    """Holds the result of running one part."""

    claim: str
    part: int
    suites: list[Suite]
    identity: dict[str, str] | None
    """The target's identity, or None where the worker died."""
    evidence: Evidence
    probe: str | None = None
    """A digest of the target's results for the claim's probe, which a resumed run must repeat."""
    failed_probe: Evidence | None = None
    """What the probe showed, where it failed although the part did not."""
    is_provisional: bool = False
    """The part had begun to fail, and was still running."""
    ended: str = "an unknown time"
    target_seconds: float = 0.0
    judge_seconds: float = 0.0

    def trouble(self) -> Attempt | None:
        """Return what must stay in the record if this part is run again."""
        evidence = self.evidence
        tally = closest_tally(evidence)
        error = evidence.problem.message if evidence.problem and has_error(evidence) else None
        attempt = Attempt(ended=self.ended, error=error, failed=tally.not_known, failures=tally.failures)
        return attempt if error or tally.not_known else None


def works_of(plans: Iterable[Plan], shard: Shard | None = None) -> list[Work]:
    """List the parts of the plans. A shard takes every N-th, which gives it a fair share of each sweep."""
    works = [Work(plan, part) for plan in plans for part in range(plan.parts)]
    return works[shard.number - 1 :: shard.total] if shard else works
