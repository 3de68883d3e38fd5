"""Keeps the tally of one reading in arrays of a fixed size, however many cases fail."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regulp.formats import Bits
from regulp.judge import counting, rules
from regulp.judge.cases import RawCase, outcome_at
from regulp.judge.classes import (
    CIRCUMSTANCES,
    SUITE_OF_CLASS,
    circumstances,
    classify,
    classify_operands,
    kind_of,
    rule_of,
)
from regulp.judge.counting import Bytes, Counts, Integers
from regulp.judge.deviations import magnitudes
from regulp.judge.distinct import DistinctCounter
from regulp.judge.grading import Grades
from regulp.judge.ordinary import Seen
from regulp.oracles.answers import Answer, Flags, case_codes
from regulp.results.combining import FAILURES_PER_GROUP, largest_errors, worst_failures
from regulp.results.evidence import BIN_BITS, STEP_BUCKETS, Case, Extent, Kind, Rule, Suite, Tally
from regulp.spec import Claim, Reading

# A failure's group is (known, circumstance, violation, class) in one byte.
_CLASSES = len(SUITE_OF_CLASS)
_PER_CIRCUMSTANCE = rules.VIOLATIONS * _CLASSES
_UNEXCUSED_GROUPS = len(CIRCUMSTANCES) * _PER_CIRCUMSTANCE
_KINDS = [kind_of(*divmod(group, _CLASSES)) for group in range(_PER_CIRCUMSTANCE)] * len(CIRCUMSTANCES)
_KIND_NUMBERS = np.array([list(Kind).index(kind) for kind in _KINDS], np.uint8)
_OVER_BOUND = rules.DISTANCE * _CLASSES
"""The group of a result that is too far off, with nothing else to tell about it."""


@dataclass
class Block:
    """Holds cases that are judged together."""

    claim: Claim
    operands: Sequence[Bits]
    results: Sequence[Bits]
    bins: Bytes | int
    serial: int
    """How many cases were judged before these."""
    whereabouts: Callable[[int], tuple[int, int | None, dict[str, str]]]
    """A case's position, lane and place."""

    @cached_property
    def classes(self) -> Bytes:
        return classify_operands(self.claim, self.operands)

    @cached_property
    def magnitudes(self) -> list[tuple[Bits, Bits]]:
        return list(map(magnitudes, self.claim.operands, self.operands))

    @cached_property
    def bin_of_each(self) -> Bytes:
        return np.full(len(self.results[0]), self.bins, np.uint8) if isinstance(self.bins, int) else self.bins


class Tallier:
    """Counts the judged cases of one claim under one reading, and keeps the worst as examples."""

    def __init__(self, claim: Claim, reading: Reading) -> None:
        self.claim, self.reading = claim, reading
        groups, bins = 2 * _UNEXCUSED_GROUPS, 1 << BIN_BITS
        self.counts = Counts(
            histogram=np.zeros(len(STEP_BUCKETS), np.int64),
            by_group=np.zeros(groups, np.int64),
            failed_by_bin=np.zeros(bins, np.int64),
            error_by_bin=np.full(bins, -1, np.float32),
            leading_scores=np.full((groups, FAILURES_PER_GROUP), -1.0),
            leading_serials=np.full((groups, FAILURES_PER_GROUP), -1),
            max_steps=np.zeros(1, np.int64),
        )
        self.counts.leading_scores[0] = 0
        self.by_deviation: Counter[int] = Counter()
        self.inputs = DistinctCounter()
        self._extents = np.zeros((len(claim.operands), groups, 2), np.uint64)
        self._extents[..., 0] = np.iinfo(np.uint64).max
        self._leaders: dict[int, tuple[RawCase, int]] = {}

    @property
    def unexcused(self) -> int:
        return sum(self.counts.by_group[:_UNEXCUSED_GROUPS].tolist())

    @property
    def failed(self) -> int:
        return sum(self.counts.by_group.tolist())

    @property
    def far_off(self) -> int:
        """The number of cases that fail or, if greater, of those that are several steps off."""
        return max(self.failed, sum(self.counts.histogram[2:].tolist()))

    def worst_operands(self) -> list[list[list[int]]]:
        return [self._leaders[serial][0].operands for serial in self.counts.leading_serials[0] if serial >= 0]

    def seen(self) -> Seen:
        """Return what a case must exceed to change the tally's maxima or examples."""
        counts = self.counts
        errors = np.minimum(counts.error_by_bin, np.float32(counts.leading_scores[0, -1]))
        failing_steps = int(counts.leading_scores[_OVER_BOUND, -1]) * self.inputs.is_full
        return Seen(errors, max(int(counts.max_steps[0]), 1), max(failing_steps, 0))

    def has_seen(self, only_bin: int) -> bool:
        """Say whether a bin has a largest error yet."""
        return bool(self.counts.error_by_bin[only_bin] >= 0)

    def add_unremarkable(self, histogram: Sequence[int] | Integers) -> None:
        """Count, by their steps, cases that exceed nothing that was `seen`."""
        self.counts.histogram[: len(histogram)] += histogram
        if histogram[1] and not self.counts.max_steps[0]:
            self.counts.max_steps[0] = 1

    def add_over_bound(self, cases: int, only_bin: int, operands: Sequence[Bits], failed: Flags) -> None:
        """Count unremarkable cases as ordinary failures, whose extent is that of the `failed` operands."""
        self.counts.by_group[_OVER_BOUND] += cases
        self.counts.failed_by_bin[only_bin] += cases
        groups = failed.view(np.uint8) * _OVER_BOUND
        for field, codes, extents in zip(self.claim.operands, operands, self._extents, strict=True):
            counting.extend(*magnitudes(field, codes), groups, np.array([_OVER_BOUND]), extents)

    def add_alike(self, cases: int, steps: int, group: int, only_bin: int) -> None:
        """Count more cases of a sweep, of the same group and bucket as some just added, and none worse."""
        self.counts.histogram[counting.bucket_of(steps)] += cases
        if group:
            self.inputs.add_swept(cases)
            self.counts.by_group[group] += cases
            self.counts.failed_by_bin[only_bin] += cases

    def groups_of(self, block: Block, answer: Answer, grades: Grades) -> Bytes:
        if not grades.violations.any():
            return grades.violations
        groups: Bytes = grades.violations * np.uint8(_CLASSES) + classify(self.claim, block.classes, answer)
        groups += circumstances(self.claim, block.operands, answer) * np.uint8(_PER_CIRCUMSTANCE)
        groups *= grades.violations != rules.NOTHING
        return groups

    @staticmethod
    def kind_numbers(groups: Bytes) -> Bytes:
        """Return the kind of each failure, as its position in `Kind`."""
        return _KIND_NUMBERS[groups]

    def excuse(self, groups: Bytes, cases: Bits, entry: int) -> None:
        self.by_deviation[entry] += len(cases)
        groups[cases] = groups[cases] % _UNEXCUSED_GROUPS + _UNEXCUSED_GROUPS

    def add(self, block: Block, answer: Answer, grades: Grades, groups: Bytes) -> None:
        """Counts every case, and keeps the worst as examples."""
        counting.count(grades.steps, grades.errors, groups, block.bin_of_each, block.serial, self.counts)
        if groups.any():
            self.inputs.add(block.operands, groups)
            for ends, extents in zip(block.magnitudes, self._extents, strict=True):
                counting.extend(*ends, groups, np.flatnonzero(self.counts.by_group), extents)
        serials = self.counts.leading_serials
        fresh = sorted({serial - block.serial for serial in serials[serials >= block.serial].tolist()})
        for index in fresh:
            operands, got = case_codes(block.operands, index), case_codes(block.results, index)
            raw = RawCase(
                operands, got, *outcome_at(self.claim, answer, grades, index), *block.whereabouts(index)
            )
            self._leaders[block.serial + index] = raw, int(groups[index]) % _UNEXCUSED_GROUPS
        if len(self._leaders) > 2 * serials.size:
            self._leaders = {serial: self._leaders[serial] for serial in serials[serials >= 0].tolist()}

    def failures_kept(self) -> list[RawCase]:
        serials = self.counts.leading_serials
        kept = (self._leaders[serial] for serial in np.unique(serials[serials >= 0]).tolist())
        return [raw for raw, group in kept if group]

    def first_failure(self) -> RawCase | None:
        """Return the earliest example that no deviation covers."""
        serials = self.counts.leading_serials[1:_UNEXCUSED_GROUPS]
        return self._leaders[serials[serials >= 0].min()][0] if self.unexcused else None

    def tally(self, left_out: int) -> Tally:
        counts = self.counts
        histogram = counts.histogram.tolist()
        histogram[0] -= left_out
        by_kind: Counter[Kind] = Counter()
        by_suite: Counter[Suite] = Counter()
        by_rule: Counter[Rule] = Counter()
        for group in np.flatnonzero(counts.by_group).tolist():
            by_kind[_KINDS[group % _UNEXCUSED_GROUPS]] += int(counts.by_group[group])
            if group < _UNEXCUSED_GROUPS:
                by_suite[SUITE_OF_CLASS[group % _CLASSES]] += int(counts.by_group[group])
                rule = rule_of(self.claim, _KINDS[group], group // _PER_CIRCUMSTANCE)
                by_rule[rule] += int(counts.by_group[group])
        errors = {
            i: error / rules.ERROR_UNITS for i, error in enumerate(counts.error_by_bin.tolist()) if error >= 0
        }
        return Tally(
            failed=self.failed,
            known=self.failed - self.unexcused,
            by_kind=by_kind,
            by_suite=by_suite,
            by_rule=by_rule,
            by_deviation=+self.by_deviation,
            extents={kind: extent for kind in by_kind if (extent := self._extent(kind, 0))},
            known_extents={
                kind: extent for kind in by_kind if (extent := self._extent(kind, _UNEXCUSED_GROUPS))
            },
            distinct=self.inputs.counted(),
            histogram={bucket: cases for bucket, cases in zip(STEP_BUCKETS, histogram, strict=True) if cases},
            max_steps=int(counts.max_steps[0]),
            max_error=max(errors.values(), default=0.0),
            error_by_bin=errors,
            failed_by_bin={i: cases for i, cases in enumerate(counts.failed_by_bin.tolist()) if cases},
            failures=worst_failures(self._cases(slice(1, _UNEXCUSED_GROUPS))),
            known_failures=worst_failures(self._cases(slice(_UNEXCUSED_GROUPS, None))),
            worst=largest_errors(self._cases(slice(0, 1))),
        )

    def _cases(self, groups: slice) -> list[Case]:
        serials = self.counts.leading_serials[groups]
        return [
            raw.shown(
                self.claim, self.reading, _KINDS[group] if group else None, SUITE_OF_CLASS[group % _CLASSES]
            )
            for raw, group in map(self._leaders.__getitem__, serials[serials >= 0].tolist())
        ]

    def _extent(self, kind: Kind, first_group: int) -> Extent | None:
        numbered = enumerate(_KINDS, first_group)
        groups = [group for group, found in numbered if found is kind and self.counts.by_group[group]]
        if not groups:
            return None
        steps = int(self.counts.leading_scores[groups].max())
        return Extent(
            count=int(self.counts.by_group[groups].sum()),
            max_steps=None if steps == rules.NO_DISTANCE else steps,
            lowest=self._extents[:, groups, 0].min(axis=1).tolist(),
            highest=self._extents[:, groups, 1].max(axis=1).tolist(),
        )
