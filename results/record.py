"""The record of a run: what results.json holds, and what every report is made from."""

import fnmatch
import re
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field

from regulp.results.evidence import Count, Evidence, Stored, Suite, Tally, Ulps, Verdict
from regulp.spec.batches import InputRange
from regulp.spec.terms import NO_BOUND

FORMAT_VERSION = 1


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

    @property
    def ranges(self) -> tuple[InputRange, ...]:
        return tuple(map(InputRange.parse, self.range.split(","))) if self.range else ()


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
