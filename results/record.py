"""The record of a run: what results.json holds, and what every report is made from."""

import fnmatch
import re
from collections.abc import Iterator
from enum import StrEnum, auto
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from regulp.spec.terms import NO_BOUND, Word

FORMAT_VERSION = 1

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


class Promise(Stored):
    """The claim as it stood when the run was made, so that a report needs no spec."""

    interface: str
    dtype: str
    variant: str
    text: str
    bound: Ulps
    bound_is_real: bool = False
    table: int
    """1 or 2; 0 for a claim that the user added."""
    column: str
    cell: str | None = None
    page: str | None = None
    note: str | None = None
    custom: bool = False
    """Differs from the vendor's table."""
    lead_operand: str
    lead_format: str
    input_bits: Count

    @property
    def has_bound(self) -> bool:
        return self.bound < NO_BOUND

    @property
    def is_exact(self) -> bool:
        """Whether the results are integers or copied bits, which have no error in ulp."""
        return self.has_bound and "ulp" not in self.text


class ClaimResult(Stored):
    id: str
    verdict: Verdict
    checked: Count
    failed: Count
    """Under `reading`, known failures included."""
    max_steps: Count
    max_error: Ulps
    reading: str
    """The one that fits, or else the closest."""
    coverage: Literal["complete", "sampled"]
    """Complete only where every input of the claim was judged."""
    promise: Promise
    planned_parts: list[Count]
    """The parts that this record answers for."""
    total_parts: Annotated[int, Field(ge=0, le=1 << 16)]
    """In all shards together."""
    plan_is_complete: bool
    unsupported_allowed: bool = False
    evidence: Evidence

    @property
    def tally(self) -> Tally:
        return self.evidence.tallies.get(self.reading) or Tally()

    @property
    def exit_status(self) -> int:
        if self.verdict is Verdict.UNSUPPORTED:
            return 0 if self.unsupported_allowed else 1
        return {Verdict.PASS: 0, Verdict.KNOWN: 0, Verdict.MEASURED: 0, Verdict.FAIL: 1}.get(self.verdict, 2)


class TargetInfo(Stored):
    name: str
    options: dict[str, str] = {}
    identity: dict[str, str] = {}
    caveat: str | None = None


class DeviceInfo(Stored):
    """A device that the target could see."""

    key: str
    """Tells chips apart between hosts: the name, with the serial number or else the host."""
    host: str
    name: str
    cores: Annotated[int, Field(ge=1, le=9999)]
    used: bool = True
    facts: dict[str, str] = {}
    """Its serial number, driver and firmware, or why each cannot be read."""


class Soak(Stored):
    """What `--soak` added to a run."""

    seconds: float
    rounds: Count
    """Whole passes over the claims, each with a seed of its own."""
    results: Count
    failed: Count
    """Outside the deviations."""


class Scope(Stored):
    profile: str
    """smoke, standard or exhaustive; `file` for inputs that the user chose."""
    seed: int
    selection: list[str] = []
    """As typed; empty for all claims."""
    claims_in_spec: Count
    suites: list[Suite] = list(Suite)
    """Those that were selected for every claim."""
    range: Annotated[str, Field(pattern=r"^[0-9A-F]+:[0-9A-F]+(, [0-9A-F]+:[0-9A-F]+)*$")] | None = None
    shard: str | None = None
    first_failure: bool = False
    soak: float | None = None
    """The seconds that `--soak` asked for."""
    lacks_order_probe: bool = False
    """The run should have ended with a probe of each claim after all the others, and did not."""
    inputs: str
    """A digest of the profile, seed, range and generators: equal digests mean equal planned inputs."""


class DeviationEntry(Stored):
    reason: str
    scope: str
    """The entry's conditions, in words."""
    claims: list[str]
    """The ids that it names or, where those are many, globs that match them in any letter case."""

    def among(self, ids: tuple[str, ...]) -> list[str]:
        """Return those of `ids` that the entry names."""
        return _matching(tuple(self.claims), ids)


@lru_cache(maxsize=1024)
def _matching(patterns: tuple[str, ...], ids: tuple[str, ...]) -> list[str]:
    matches = re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)", re.IGNORECASE).match
    return list(filter(matches, ids))


class Timing(Stored):
    started: str
    """ISO 8601, UTC."""
    seconds: float = 0.0
    target_seconds: float = 0.0
    judge_seconds: float = 0.0
    """Both are summed over the workers."""


class Resumed(Stored):
    """The results that were taken from a checkpoint."""

    parts: Count
    claims: Count
    earliest: str
    latest: str
    """When the first and the last of them ended: ISO 8601, UTC."""


class Record(Stored):
    format_version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    conformant: bool = False
    """The scope is full and every verdict is PASS. Set by `verdicts.sealed`, as is `exit_status`."""
    exit_status: int = 2
    target: TargetInfo
    hosts: list[str] = []
    """The machines that the target ran on."""
    devices: list[DeviceInfo] = []
    scope: Scope
    command: str
    versions: dict[str, str]
    spec_digest: str
    deviations: list[DeviationEntry] = []
    problem: str | None = None
    """Why the run as a whole has not finished."""
    failed_tests: dict[str, str] = {}
    """The tests that failed and belong to no claim."""
    resumed: list[Resumed] = []
    """One for each resumed run; a merged record may have several."""
    soaks: list[Soak] = []
    timing: Timing
    claims: list[ClaimResult]
    elsewhere: list[ClaimResult] = []
    """Unstarted entries for the selected claims with no part in this shard, so that `merge` misses none."""
