"""What a run learns about one claim: counts, examples and a diagnosis, as results.json stores them."""

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from regulp.spec.terms import NO_BOUND, Word

BIN_BITS = 7
"""A case's bin is the top bits of its lead operand's pattern, or all of them for a narrower format."""

STEP_BUCKETS = ("0", "1", "2", "3", "4", "5-16", "17-256", "257-65536", ">65536", "no distance")
"""Keys of a histogram, in order. A NaN or a dictated infinity has no distance from a number."""

MOST_STEPS = NO_BOUND
MOST_ERROR = 0.999e30
"""Counts of steps and real errors stop at these, which therefore mean "this or more"."""

MOST_DISTINCT = 100
"""The distinct inputs of a claim's failures are counted up to this many."""

Count = Annotated[int, Field(ge=0, lt=1 << 63)]
Ulps = Annotated[float, Field(ge=0)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class Verdict(StrEnum):
    """From best to worst."""

    PASS = "PASS"
    KNOWN = "KNOWN"
    MEASURED = "MEASURED"
    """No verdict, as the claim has no bound."""
    UNSUPPORTED = "UNSUPPORTED"
    FAIL = "FAIL"
    NOT_RUN = "NOT_RUN"
    ERROR = "ERROR"


class Kind(Word):
    """Why a case failed."""

    OVER_BOUND = auto()
    SUBNORMAL_INPUT = auto()
    SUBNORMAL_RESULT = auto()
    SPECIAL_VALUE = auto()
    SIGN_OF_ZERO = auto()
    INCONSISTENT = auto()
    """A device gave other bits for the same input and route, in another place or at another time."""
    STRAY_LANE = auto()
    """A lane beside the results is not zero, or under MERGING has lost its old value."""


class Rule(StrEnum):
    """The rule of judgement that a failure breaks. Each has its tests in the suites."""

    BOUND = auto()
    SIGN_OF_ZERO = auto()
    SPECIAL_VALUE = auto()
    OVERFLOW = auto()
    SATURATION = auto()
    SUBNORMAL_INPUT = auto()
    SUBNORMAL_RESULT = auto()
    INACTIVE_LANE = auto()
    INCONSISTENT = auto()
    STRAY_LANE = auto()


class Suite(StrEnum):
    """A file of tests in suites/. Every case belongs to exactly one."""

    ACCURACY = auto()
    SUBNORMALS = auto()
    SPECIAL_VALUES = auto()


class Stored(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class Shown(Stored):
    """An operand or result: its fields as in a vector file, and their values in decimal."""

    name: str
    bits: list[str]
    values: list[str]


class Case(Stored):
    operands: list[Shown]
    got: list[Shown]
    want: list[Shown]
    kind: Kind | None = None
    """None for a case that passed."""
    suite: Suite = Suite.ACCURACY
    steps: int | None = None
    error: float | None = None
    """Against the exact value, in ulp."""
    lane: int | None = None
    place: dict[str, str] = {}
    """Device, core and route, or file and line."""
    position: int = 0
    """In the order of the claim's inputs."""
    reproducer: str
    repeats: Literal["repeatable", "intermittent"] | None = None
    """What came of running a failure again."""
    only_in_run_of: list[str] | None = None
    """Where the input does not fail by itself: the claims to run, or none for the whole run."""


class Extent(Stored):
    """How far some failures of one kind reach."""

    count: Count
    max_steps: Count | None
    """None where one of them has no distance."""
    lowest: list[int]
    highest: list[int]
    """Bit patterns, sign bit cleared for floating formats, over all elements of each operand."""


class DistinctInputs(Stored):
    """The different inputs among some failures, as a plan may send one input many times."""

    failures: Count = 0
    """How many failures had their inputs looked at. The digests are all there is only if this is `failed`."""
    digests: list[Digest] = []
    too_many: bool = False
    """There are more than `MOST_DISTINCT`, and nothing else is kept."""


class Tally(Stored):
    """The judgement of a claim's results under one reading."""

    failed: Count = 0
    known: Count = 0
    """Those of `failed` that lie inside an entry of the deviations file."""
    by_kind: dict[Kind, Count] = {}
    by_suite: dict[Suite, Count] = {}
    by_rule: dict[Rule, Count] = {}
    """This and `by_suite` count only the failures that no deviation covers."""
    by_deviation: dict[int, Count] = {}
    """Failures inside each entry, by its position in `Record.deviations`."""
    extents: dict[Kind, Extent] = {}
    """Of the failures that no deviation covers."""
    known_extents: dict[Kind, Extent] = {}
    distinct: DistinctInputs = DistinctInputs()
    histogram: dict[str, Count] = {}
    max_steps: Count = 0
    max_error: Ulps = 0.0
    error_by_bin: dict[int, Ulps] = {}
    failed_by_bin: dict[int, Count] = {}
    failures: list[Case] = []
    """The worst of each kind and suite that no deviation covers, worst first."""
    known_failures: list[Case] = []
    worst: list[Case] = []
    """The largest real errors, passing or not."""

    @property
    def not_known(self) -> int:
        """The number of failures that no deviation covers."""
        return self.failed - self.known


class Traits(Stored):
    """What every one of some cases has in common, the most telling first. Each completes "they ..."."""

    inputs: list[str] = []
    results: list[str] = []


class Likeness(Stored):
    """How near a fault model comes to the target on the cases compared."""

    phrase: str
    reproduced: Count
    """The target's failures on which the model gives the same result."""
    extra: Count
    """The cases that the target passes and the model fails."""
    differences: Traits | None = None
    """Of the extra failures and those not reproduced. None where there are none."""


class Diagnosis(Stored):
    compared: Count
    models: dict[str, str]
    """The fault models that reproduce every case compared, with a noun phrase for each. May be empty."""
    failures: Count | None = None
    """How many of the cases compared failed, where that was recorded."""
    likeness: dict[str, Likeness] = {}
    """Of each fault model that can break the claim."""
    traits: Traits = Traits()
    """Of the failures compared."""


class Problem(Stored):
    verdict: Literal[Verdict.ERROR, Verdict.UNSUPPORTED]
    message: str


class Places(Stored):
    """Where the results came from that differ from those of the other lanes and cores."""

    by_core: dict[str, dict[Count, Count]] = {}
    """By device, then core."""
    by_lane: dict[Count, Count] = {}
    by_cell: dict[str, Count] = {}
    """By `device/core/lane`; only the largest counts where there are very many."""
    bits: list[Count] = []
    """The bits of the result that differ."""
    by_route: dict[str, Count] = {}
    """Failures of any kind. A route with a count of zero passed the inputs that failed on the others."""


class Attempt(Stored):
    """Trouble in a part that a resumed run ran again. It stays, whatever that run found."""

    ended: str
    """ISO 8601, UTC."""
    error: str | None = None
    failed: Count = 0
    """Outside the deviations."""
    failures: list[Case] = []


class Evidence(Stored):
    """All that some parts of a claim's plan showed. `combine` adds two of these in either order."""

    parts: list[Count] = []
    """The finished parts."""
    checked: Count = 0
    left_out: Count = 0
    """Run, but not judged, because the vendor promises nothing for them."""
    searched: Count = 0
    """Those of `checked` that Hypothesis chose."""
    repeated: Count = 0
    """Those of `checked` that the survey, the order probe or a soak added to the plan."""
    compared: Count = 0
    """Results from a device's lanes and cores that were held to each other bit for bit."""
    ran_on: dict[str, Annotated[str, Field(pattern=r"^\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*$")]] = {}
    """By `DeviceInfo.key`, the cores that ran the claim, as in `0-54,56`."""
    places: Places | None = None
    failed_after: str | None = None
    """The claim after which this one first gave its wrong results, on a freshly started target."""
    escalated: Count = 0
    """Decided by mpmath, because the fast path's error bound could not."""
    audited: Count = 0
    """Decided by both, and found equal."""
    tallies: dict[str, Tally] = {}
    """By reading, the recommended one first. The key is empty for a claim without readings."""
    digests: dict[int, Digest] = {}
    """Of the raw outputs for the planned inputs, by bin. Comparable between runs of equal `Scope.inputs`."""
    observations: dict[str, str] = {}
    """Behaviour seen, such as whether subnormal inputs were flushed."""
    diagnosis: Diagnosis | None = None
    minimal: Case | None = None
    """A failure, shrunk."""
    problem: Problem | None = None
    earlier: list[Attempt] = []
    failed_tests: dict[str, str] = {}
    """The tests of the suites that failed for this claim, each with the line that failed."""

    def cases(self) -> Iterator[Case]:
        """Yield every example that the evidence holds."""
        for tally in self.tallies.values():
            yield from (*tally.failures, *tally.known_failures, *tally.worst)
        for attempt in self.earlier:
            yield from attempt.failures
        if self.minimal:
            yield self.minimal
