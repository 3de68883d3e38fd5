"""A claim's inputs under a profile, cut into parts that any worker can make by itself."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from regulp.spec import Claim, InputError, Operation
from regulp.spec.batches import Batch, InputRange, lead_codes
from regulp.stimuli.profiles import DEFAULT_SEED, SMOKE_CASES, Profile

SWEEP_PART_CASES = 1 << 27
BUDGET_PARTS = 8
"""Exhaustive profile, more than 2^32 inputs: this many parts follow the standard profile's cases."""
BUDGET_PART_LANES = 1 << 27


@dataclass(frozen=True)
class Plan:
    """Says which inputs one claim gets, and makes them part by part."""

    claim: Claim
    profile: Profile
    seed: int = DEFAULT_SEED
    ranges: tuple[InputRange, ...] = ()
    """In order. None means all inputs."""

    def __post_init__(self) -> None:
        lead = self.claim.operands[self.claim.lead]
        if self.ranges and self.ranges[-1].last >> lead.format.bits:
            cause = f"{self.claim.id} has a {lead.format.bits}-bit {lead.name}"
            raise InputError(f"the range {self.ranges[-1]} does not fit: {cause}")

    @property
    def is_sweep(self) -> bool:
        """Whether there are too many inputs for the standard profile, and few enough to try them all."""
        return (
            self.profile is Profile.EXHAUSTIVE and 16 < self.claim.input_bits <= 32 and not self.claim.masked
        )

    @property
    def complete(self) -> bool:
        """Whether every input of the claim is planned."""
        claim = self.claim
        # A mask is a pattern over the whole register, so no plan holds them all.
        if self.ranges or claim.masked:
            return False
        if self.profile is not Profile.SMOKE:
            return self.is_sweep or claim.input_bits <= 16
        # A scalar operand needs a register for each of its values.
        lanes = claim.cases_per_register if claim.operation is Operation.DUPLICATE else 1
        return lanes << claim.input_bits <= SMOKE_CASES

    @cached_property
    def parts(self) -> int:
        if self.is_sweep:
            return self._first_long_part + len(self._sweep_parts)
        budgeted = self.profile is Profile.EXHAUSTIVE and self.claim.input_bits > 32 and not self.claim.masked
        return 1 + BUDGET_PARTS if budgeted else 1

    def long_part_cases(self, part: int) -> int:
        """Return the size of a part of a sweep or a budget, not counting a range; zero for any other."""
        if part < self._first_long_part:
            return 0
        return SWEEP_PART_CASES if self.is_sweep else BUDGET_PART_LANES // self.claim.span

    def batches(self, part: int, batch_cases: int) -> Iterator[Batch]:
        """Yield the part's inputs, in the same order and lanes whatever `batch_cases` is."""
        # The generators load Numba, which the controlling process does without.
        from regulp.stimuli.budget import budget_cases
        from regulp.stimuli.sampling import planned_cases
        from regulp.stimuli.sweeps import sweep

        claim = self.claim
        if self.is_sweep and part >= self._first_long_part:
            yield from sweep(claim, *self._sweep_parts[part - self._first_long_part], batch_cases)
            return
        if part:
            blocks = budget_cases(claim, self.seed, part, BUDGET_PART_LANES)
        else:
            blocks = iter([planned_cases(claim, self.profile, self.seed)])
        step, start = max(batch_cases // claim.span, claim.cases_per_register), part << 32
        for operands in blocks:
            for offset in range(0, len(operands[0]), step):
                batch = Batch(tuple(operand[offset : offset + step] for operand in operands), start + offset)
                if len(batch := self._within_range(batch)):
                    yield batch
            start += len(operands[0])

    def _within_range(self, batch: Batch) -> Batch:
        if not self.ranges:
            return batch
        lead = lead_codes(self.claim, batch.operands)
        inside = np.any([(lead >= each.first) & (lead <= each.last) for each in self.ranges], axis=0)
        return batch.narrowed(inside, self.claim.cases_per_register)

    @property
    def _first_long_part(self) -> int:
        """The standard cases come first. A sweep needs them too, as it brings each input to one lane only."""
        return 0 if self.is_sweep and self.ranges else 1

    @cached_property
    def _sweep_parts(self) -> list[tuple[int, int]]:
        """The first and the stop input of each part of the sweep, as `sweep` takes them."""
        lead_bits = self.claim.operands[self.claim.lead].format.bits
        below, size = self.claim.input_bits - lead_bits, SWEEP_PART_CASES
        ranges = self.ranges or (InputRange(0, (1 << lead_bits) - 1),)
        spans = [(each.first << below, (each.last + 1) << below) for each in ranges]
        return [
            (max(first, base), min(stop, base + size))
            for first, stop in spans
            for base in range(first - first % size, stop, size)
        ]


def inputs_digest(profile: Profile, seed: int, ranges: str | None) -> str:
    """Return a digest that is equal for two runs only where they plan the same inputs for a claim."""
    return hashlib.sha256(f"{profile} {seed} {ranges} {_generators_digest()}".encode()).hexdigest()[:16]


@cache
def _generators_digest() -> str:
    folder = Path(__file__).parent
    # A function's record, among the oracles, names its families and landmarks.
    files = sorted([*folder.glob("*.py"), *folder.glob("data/*"), *folder.parent.glob("oracles/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
