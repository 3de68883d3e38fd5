"""The unit that workers run, shards share and checkpoints store: one part of one claim's plan."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from regulp.harness.run.settings import Shard
from regulp.results.record import Evidence, Suite
from regulp.spec import Claim
from regulp.stimuli.plan import Plan

MESSAGE_LIMIT = 8000
EXP_AFTER_SUB = ("Sub.float.hw", "Exp.float.hw")
"""The claims whose instructions an ExpSub is compared with."""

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


class Finished(BaseModel, defer_build=True):
    """Holds the result of running one part."""

    claim: str
    part: int
    suites: list[Suite]
    identity: dict[str, str] | None
    """None where the worker died."""
    evidence: Evidence
    target_seconds: float = 0.0
    judge_seconds: float = 0.0


def works_of(plans: Iterable[Plan], shard: Shard | None = None) -> list[Work]:
    """List the parts of the plans. A shard takes every N-th, which gives it a fair share of each sweep."""
    works = [Work(plan, part) for plan in plans for part in range(plan.parts)]
    return works[shard.number - 1 :: shard.total] if shard else works


def shortened(message: str) -> str:
    """Return a message that is short enough, and valid enough as UTF-8, to store."""
    half = MESSAGE_LIMIT // 2
    text = message if len(message) <= MESSAGE_LIMIT else f"{message[:half]}\n[...]\n{message[-half:]}"
    return text.encode(errors="replace").decode()
