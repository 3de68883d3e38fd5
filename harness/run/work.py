"""The unit that workers run, shards share and checkpoints store: one part of one claim's plan."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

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
    plan: Plan
    part: int

    @property
    def claim(self) -> Claim:
        return self.plan.claim

    @property
    def long_cases(self) -> int:
        return self.plan.long_part_cases(self.part)

    @property
    def label(self) -> str:
        """Its test id."""
        return self.claim.id + (f"-{self.part + 1}of{self.plan.parts}" if self.plan.parts > 1 else "")


class Finished(BaseModel, defer_build=True):
    """What came of one piece of work."""

    claim: str
    part: int
    suites: list[Suite]
    identity: dict[str, str] | None
    """None where the worker died."""
    evidence: Evidence
    target_seconds: float = 0.0
    judge_seconds: float = 0.0


def works_of(plans: Iterable[Plan], shard: Shard | None = None) -> list[Work]:
    """Dealt out in turn, so that every shard gets a like share of each long sweep."""
    works = [Work(plan, part) for plan in plans for part in range(plan.parts)]
    return works[shard.index - 1 :: shard.count] if shard else works


def shortened(message: str) -> str:
    half = MESSAGE_LIMIT // 2
    text = message if len(message) <= MESSAGE_LIMIT else f"{message[:half]}\n[...]\n{message[-half:]}"
    return text.encode(errors="replace").decode()
