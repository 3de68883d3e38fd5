"""Judges a claim's results under each of its readings, batch by batch, in flat memory."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from itertools import pairwise

import numpy as np

from regulp.formats import Bits
from regulp.judge.audit import audit, audit_failure
from regulp.judge.counting import Bytes
from regulp.judge.deviations import Deviations, Model
from regulp.judge.digests import Digests
from regulp.judge.ends import all_are_exact, all_fail_alike, is_monotonic_over
from regulp.judge.grading import Grades, grade, same_results
from regulp.judge.observations import SubnormalWatch
from regulp.judge.sample import Sample
from regulp.judge.screening import Screen
from regulp.judge.tally import Block, Tallier
from regulp.oracles import fast
from regulp.oracles.answers import Answer, Flags, case_codes
from regulp.oracles.policy import oracle_choices
from regulp.results.record import BIN_BITS, Evidence
from regulp.spec import Claim, Reading
from regulp.spec.batches import Batch, lead_codes

Locate = Callable[[int], Mapping[str, str]]

BLOCK_LANES = 1 << 16
"""Judged at a time: enough to hide the cost of each call, and few enough to stay in cache."""
_AUDIT_GAP_LIMIT = 1 << 26
_WATCHED_CASES = 1 << 20
_WORTH_SCREENING, _PRIMER = 1 << 16, 1 << 13


@dataclass
class _Call:
    """One batch, with the target's results for it."""

    batch: Batch
    results: Sequence[Bits]
    locate: Locate | None
    lanes_per_case: int | None
    cases_per_register: int
    failures: dict[Reading, list[Bits]] = field(default_factory=dict)

    def rows(self, judged: Bits) -> Bits:
        """Turn positions among the judged cases into positions in the batch."""
        return judged if self.batch.wanted is None else self.batch.wanted[judged]

    @cached_property
    def judged_cases(self) -> tuple[Sequence[Bits], Sequence[Bits]]:
        """The operands and results of the cases that count, without those that only fill a register."""
        return (
            (self.batch.operands, self.results) if self.batch.wanted is None else self.at(self.batch.wanted)
        )

    def at(self, rows: Bits | list[int]) -> tuple[list[Bits], list[Bits]]:
        """Return the operands and results in these rows of the batch."""
        operands = [codes.take(rows, 0) for codes in self.batch.operands]
        return operands, [codes.take(rows, 0) for codes in self.results]

    def whereabouts(self, judged: int) -> tuple[int, int | None, dict[str, str]]:
        batch, row = self.batch, int(self.rows(np.array(judged)))
        position = batch.start + row if batch.positions is None else int(batch.positions[row])
        lane = self.lanes_per_case and row % self.cases_per_register * self.lanes_per_case
        return position, lane, dict(self.locate(row)) if self.locate else {}


class Judgement:
    """Collects the evidence on one claim: `add` judges each batch, and `evidence` sums them up.

    A batch is judged from its two ends where that is a proof, or else screened if it is large. The cases that
    remain meet the full rules. Whichever way a case went, it may be drawn for the audit.
    """

    def __init__(self, claim: Claim, deviations: Deviations, seed: int, *, observe: bool = True) -> None:
        self.claim = claim
        self.talliers = [Tallier(claim, reading) for reading in claim.readings]
        self.samples = {reading: Sample(claim) for reading in claim.readings}
        self._excuses = deviations.by_claim.get(claim.id, [])
        self._digests = Digests()
        self._watch = SubnormalWatch(claim) if observe else None
        self._audit_gaps = random.Random(f"{seed} {claim.id}")
        self._next_audit = self.judged = self._left_out = self._searched = self._escalated = self._audited = 0

    @property
    def closest(self) -> Tallier:
        """The tally of the reading that fits the results best."""
        return min(self.talliers, key=lambda tallier: (tallier.unexcused, tallier.failed))

    @cached_property
    def _screen(self) -> Screen | None:
        return Screen.of(self.claim)

    @property
    def _watching(self) -> bool:
        """The watch on subnormals needs every case, so no shortcut is taken until it ends."""
        return self._watch is not None and self.judged < _WATCHED_CASES

    def add(
        self,
        batch: Batch,
        results: Sequence[Bits],
        locate: Locate | None = None,
        in_registers: bool = True,
        *,
        planned: bool = True,
    ) -> None:
        """Judge a batch. `in_registers` is false for cases with no lane, `planned` for a search's cases."""
        claim = self.claim
        call = _Call(batch, results, locate, claim.span if in_registers else None, claim.cases_per_register)
        operands, results = call.judged_cases
        if not (cases := len(operands[0])):
            return
        bins = self._bins(operands, consecutive=batch.consecutive)
        constant = planned and self._digests.add(batch, results, bins)
        due, talliers = self._due_for_audit(cases), self.talliers
        may_skip = batch.wanted is None and not self._watching
        constant = constant and batch.consecutive and is_monotonic_over(claim, operands[0])
        if may_skip and constant and isinstance(bins, int):
            talliers = [tallier for tallier in talliers if not self._add_from_ends(tallier, call, bins, due)]
        if may_skip and talliers and cases >= _WORTH_SCREENING and self._screen:
            self._add_screened(self._screen, talliers, call, bins, due)
        elif talliers:
            self._add_plainly(talliers, call, bins, due, self.judged)
        for reading, failures in call.failures.items():
            self.samples[reading].take(batch.operands, call.results, np.concatenate(failures))
        self.judged += cases
        self._searched += 0 if planned else cases

    def evidence(self, part: int) -> Evidence:
        # No failure is shown on the fast path's word alone.
        for tallier in self.talliers:
            for failure in tallier.failures_kept():
                audit_failure(self.claim, tallier.reading, failure)
        return Evidence(
            parts=[part],
            checked=self.judged - self._left_out,
            left_out=self._left_out,
            searched=self._searched,
            escalated=self._escalated,
            audited=self._audited,
            tallies={"+".join(tallier.reading): tallier.tally(self._left_out) for tallier in self.talliers},
            digests=self._digests.by_bin(),
            observations=self._watch.observations() if self._watch and part == 0 else {},
        )

    def _bins(self, operands: Sequence[Bits], *, consecutive: bool) -> Bytes | int:
        lead = lead_codes(self.claim, operands)
        shift = max(self.claim.operands[self.claim.lead].format.bits - BIN_BITS, 0)
        first = int(lead[0]) >> shift
        if first == lead[-1] >> shift and (consecutive or lead.min() >> shift == lead.max() >> shift):
            return first
        bins = np.empty(len(lead), np.uint8)
        np.right_shift(lead, shift, out=bins, casting="unsafe")
        return bins

    def _due_for_audit(self, cases: int) -> list[int]:
        """Return the positions, among the next cases, that the audit should check.

        The gaps grow, so that a short run is audited as surely as a long one.
        """
        due = []
        while self._next_audit < self.judged + cases:
            due.append(self._next_audit - self.judged)
            gap = min(self._next_audit * min(self.claim.span, 3) + 16, _AUDIT_GAP_LIMIT)
            self._next_audit += 1 + self._audit_gaps.randrange(gap)
        self._audited += len(due)
        return due

    def _add_screened(
        self, screen: Screen, talliers: list[Tallier], call: _Call, bins: Bytes | int, due: list[int]
    ) -> None:
        cases = len(call.batch)
        # In a bin with no errors yet, a few cases go first so that the rest have something to be held to.
        fresh = isinstance(bins, int) and talliers[0].errors_seen()[bins] < 0
        for start, stop in pairwise((0, _PRIMER, cases) if fresh else (0, cases)):
            rows, off = screen.sift(
                [codes[start:stop] for codes in call.batch.operands],
                call.results[0][start:stop],
                bins if isinstance(bins, int) else bins[start:stop],
                reduce(np.minimum, (tallier.errors_seen() for tallier in talliers)),
            )
            for tallier in talliers:
                tallier.add_unremarkable(stop - start - len(rows), off)
            if len(rows):
                rows += start
                left_over = replace(call, batch=replace(call.batch, wanted=rows))
                its_bins = bins if isinstance(bins, int) else bins[rows]
                its_due = [int(rows.searchsorted(case)) for case in due if case in rows]
                self._add_plainly(talliers, left_over, its_bins, its_due, self.judged + start)
            for tallier in talliers:
                set_aside = [case for case in due if start <= case < stop and case not in rows]
                self._audit_shortcut(tallier.reading, call, set_aside, passed=True)

    def _audit_shortcut(self, reading: Reading, call: _Call, rows: list[int], *, passed: bool) -> None:
        """Audit cases that were given a verdict without meeting the full rules."""
        if rows:
            operands, results = call.at(rows)
            verdicts = {case: (case_codes(results, case), passed) for case in range(len(rows))}
            audit(self.claim, operands, reading, fast.answer(self.claim, operands, reading), verdicts)

    def _add_plainly(
        self, talliers: list[Tallier], call: _Call, bins: Bytes | int, due: list[int], serial: int
    ) -> None:
        operands, results = call.judged_cases
        step = BLOCK_LANES // self.claim.span
        for start in range(0, len(operands[0]), step):
            rows = slice(start, start + step)
            block = Block(
                [codes[rows] for codes in operands],
                [codes[rows] for codes in results],
                bins if isinstance(bins, int) else bins[rows],
                serial + start,
                lambda index, start=start: call.whereabouts(start + index),  # type: ignore[misc]
            )
            self._add_block(
                talliers, call, block, start, [i - start for i in due if start <= i < start + step]
            )

    def _add_block(
        self, talliers: list[Tallier], call: _Call, block: Block, start: int, due: list[int]
    ) -> None:
        claim, cases = self.claim, len(block.results[0])
        answers: dict[Reading, Answer] = {}
        replayed = (
            cache(lambda model: self._equals_model(call, model, start, cases)) if self._excuses else None
        )
        for tallier in talliers:
            choices = oracle_choices(tallier.reading)
            if choices not in answers:
                answers[choices] = fast.answer(claim, block.operands, choices)
            answer = answers[choices]
            grades = grade(claim, tallier.reading, answer, block.results)
            verdicts = {case: (case_codes(block.results, case), not grades.violations[case]) for case in due}
            audit(claim, block.operands, tallier.reading, answer, verdicts)
            if tallier.add_passes(block, grades):
                continue
            groups = tallier.groups_of(block, answer, grades)
            if replayed:
                self._excuse(tallier, block, grades, groups, replayed)
            tallier.add(block, answer, grades, groups)
            if self.samples[tallier.reading].has_room and groups.any():
                call.failures.setdefault(tallier.reading, []).append(
                    call.rows(start + np.flatnonzero(groups))
                )
        first = next(iter(answers.values()))
        if self._watch and self._watching:
            self._watch.watch(block.operands, block.results, first)
        self._escalated += first.escalated
        self._left_out += 0 if first.left_out is None else int(first.left_out.sum())

    def _excuse(
        self,
        tallier: Tallier,
        block: Block,
        grades: Grades,
        groups: Bytes,
        replayed: Callable[[Model], Flags],
    ) -> None:
        failures = np.flatnonzero(groups)
        if not len(failures):
            return
        operands, kinds = (
            [codes[failures] for codes in block.operands],
            tallier.kind_numbers(groups[failures]),
        )
        for excuse in self._excuses:
            inside = excuse.covers(
                self.claim, operands, kinds, grades.steps[failures], lambda model: replayed(model)[failures]
            )
            tallier.excuse(groups, failures[inside], excuse.entry)

    def _equals_model(self, call: _Call, model: Model, start: int, cases: int) -> Flags:
        """Say which results a fault model gives too. It runs on whole registers, as lanes may matter."""
        rows, lanes = call.rows(np.arange(start, start + cases)), self.claim.cases_per_register
        around = slice(rows[0] - rows[0] % lanes, rows[-1] + lanes - rows[-1] % lanes)
        modelled = model(self.claim, [codes[around] for codes in call.batch.operands])
        same = same_results(self.claim, [codes[around] for codes in call.results], modelled)
        judged: Flags = same[rows - around.start]
        return judged

    def _add_from_ends(self, tallier: Tallier, call: _Call, only_bin: int, due: list[int]) -> bool:
        """Judge a batch whose outputs are all the same from its two ends, where that is a proof."""
        claim, rows = self.claim, sorted({0, len(call.batch) - 1})
        operands, results = call.at(rows)
        answer = fast.answer(claim, operands, tallier.reading)
        grades = grade(claim, tallier.reading, answer, results)
        # Deviations and the diagnosis need the failures themselves.
        only_counted = not (self._excuses or self.samples[tallier.reading].has_room)
        if not (
            all_are_exact(claim, tallier.reading, answer, grades)
            or (only_counted and all_fail_alike(claim, tallier.reading, answer, grades, results[0]))
        ):
            return False
        ends = Block(operands, results, only_bin, self.judged, lambda index: call.whereabouts(rows[index]))
        groups = tallier.groups_of(ends, answer, grades)
        if groups[0] != groups[-1]:
            return False
        self._audit_shortcut(tallier.reading, call, due, passed=not groups[0])
        if not tallier.add_passes(ends, grades):
            tallier.add(ends, answer, grades, groups)
        tallier.add_alike(len(call.batch) - len(rows), int(grades.steps[0]), int(groups[0]), only_bin)
        return True
