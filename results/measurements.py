"""The measurements on which the suites assert."""

from dataclasses import dataclass
from typing import Self

from regulp.results.evidence import Case, Evidence, Rule
from regulp.results.verdicts import closest_tally


@dataclass(frozen=True, repr=False)
class Measured:
    """Holds what the target did on one part of a claim's inputs, under the reading that fits it best.

    Failures that the user's deviations file covers are left out. Where there are any, the two maxima are
    those of the other failures.
    """

    cases: int
    max_steps: int
    """The greatest distance of a result from the correctly rounded one, in values of its format."""
    max_error: float
    """The greatest distance of a result from the exact value, in ulp."""
    failures: dict[Rule, int]
    """The number of results that break each rule."""
    examples: list[Case]
    """The worst few of them."""

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        tally = closest_tally(evidence)
        steps, error = tally.max_steps, tally.max_error
        if tally.known:
            steps = max((case.steps or 0 for case in tally.failures), default=0)
            error = max((case.error or 0.0 for case in tally.failures), default=0.0)
        return cls(evidence.checked, steps, error, dict.fromkeys(Rule, 0) | tally.by_rule, tally.failures)

    def __repr__(self) -> str:
        return f"<{self.cases:,} cases>"
