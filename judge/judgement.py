"""Judges a claim's results under each of its readings, batch by batch, in flat memory."""

import random
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.judge.audit import audit, audit_counted, audit_failure
from regulp.judge.counting import Bytes, top_bits
from regulp.judge.deviations import Deviations, Model
from regulp.judge.digests import Digests
from regulp.judge.ends import all_are_exact, all_fail_alike, is_exact_over_binade, is_monotonic_over
from regulp.judge.grading import Grades, grade, same_results
from regulp.judge.observations import SubnormalWatch
from regulp.judge.sample import Sample
from regulp.judge.screening import Screen
from regulp.judge.selection import Call, Locate, Selection
from regulp.judge.shortcuts import Shortcuts
from regulp.judge.tally import Block, Tallier
from regulp.oracles import fast
from regulp.oracles.answers import Answer, Flags, case_codes
from regulp.oracles.policy import oracle_choices
from regulp.results.evidence import BIN_BITS, Evidence
from regulp.spec import Claim, Reading
from regulp.spec.batches import Batch, lead_codes

BLOCK_LANES = 1 << 16
"""Judged at a time: enough to hide the cost of each call, and few enough to stay in cache."""
_AUDIT_GAP_LIMIT = 1 << 26
_WATCHED_CASES = 1 << 20
_WORTH_SCREENING = 1 << 16


class Judgement:
    """Collects the evidence on one claim: `add` judges each batch, and `evidence` sums them up.

    A sweep's batch is judged from its two ends, or by tiles, where that is a proof. What remains of a large
    batch is screened, and the rest meets the full rules. A case may be audited whichever way it went.
    """

    def __init__(self, claim: Claim, deviations: Deviations, seed: int, *, observe: bool = True) -> None:
        self.claim = claim
        self.talliers = [Tallier(claim, reading) for reading in claim.readings]
        self.samples = {reading: Sample(claim) for reading in claim.readings}
        self._excuses = deviations.by_claim.get(claim.id, [])
        self._digests = Digests()
        self._watch = SubnormalWatch(claim) if observe else None
        self._audit_gaps = random.Random(f"{seed} {claim.id}")
        self._is_exact_over = lru_cache(maxsize=8)(partial(is_exact_over_binade, claim))
        self._graded = 0
        self._next_audit = self.judged = self._left_out = self._searched = self._escalated = self._audited = 0

    @property
    def closest(self) -> Tallier:
        """The tally of the reading that fits the results best."""
        return min(self.talliers, key=lambda tallier: (tallier.unexcused, tallier.failed))

    @property
    def has_failed(self) -> bool:
        """Whether every reading has a failure that no deviation covers."""
        return all(tallier.unexcused for tallier in self.talliers)

    @cached_property
    def _shortcuts(self) -> Shortcuts | None:
        if not (screen := Screen.of(self.claim)):
            return None
        # A deviation needs the steps of each failure.
        return Shortcuts(self.claim, screen, self.samples, counts_failures=not self._excuses)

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
        lanes = claim.span if in_registers else None
        call = Call(batch, results, locate, lanes, claim.cases_per_register, {})
        cases = Selection(call, batch.operands, results, range(len(batch)))
        # The other cases only fill their registers.
        cases = cases if batch.wanted is None else cases.at(batch.wanted)
        if not len(cases):
            return
        cases.bins = self._bins(cases.operands, consecutive=batch.consecutive)
        cases.due = self._due_for_audit(len(cases))
        constant = planned and self._digests.add(batch, cases.results, cases.bins)
        in_order = batch.consecutive and batch.wanted is None and isinstance(cases.bins, int)
        talliers = self.talliers
        if constant and in_order and len(cases) > 1 and not self._watching:
            talliers = [tallier for tallier in talliers if not self._add_from_ends(tallier, cases)]
        if talliers and len(cases) >= _WORTH_SCREENING and not self._watching and self._shortcuts:
            self._shortcuts.add(talliers, cases, partial(self._add_plainly, talliers), in_order=in_order)
        elif talliers:
            self._add_plainly(talliers, cases)
        for reading, failures in call.failures.items():
            self.samples[reading].take(batch, call.results, np.concatenate(failures))
        self.judged += len(cases)
        self._searched += 0 if planned else len(cases)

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
        return top_bits(lead, shift)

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

    def _add_plainly(self, talliers: list[Tallier], cases: Selection) -> None:
        step = BLOCK_LANES // self.claim.span
        for start in range(0, len(cases), step):
            self._add_block(talliers, cases.between(start, start + step))

    def _block_of(self, cases: Selection) -> Block:
        self._graded += len(cases)
        serial = self._graded - len(cases)
        return Block(self.claim, cases.operands, cases.results, cases.bins, serial, cases.whereabouts)

    def _add_block(self, talliers: list[Tallier], cases: Selection) -> None:
        """Apply the full rules."""
        claim, block = self.claim, self._block_of(cases)
        answers: dict[Reading, Answer] = {}
        replayed = cache(lambda model: self._equals_model(cases, model)) if self._excuses else None
        for tallier in talliers:
            choices = oracle_choices(tallier.reading)
            if choices not in answers:
                answers[choices] = fast.answer(claim, block.operands, choices)
            answer = answers[choices]
            grades = grade(claim, tallier.reading, answer, block.results)
            verdicts = {
                case: (case_codes(block.results, case), not grades.violations[case]) for case in cases.due
            }
            audit(claim, block.operands, tallier.reading, answer, verdicts)
            groups = tallier.groups_of(block, answer, grades)
            if replayed:
                self._excuse(tallier, cases, grades, groups, replayed)
            tallier.add(block, answer, grades, groups)
            if self.samples[tallier.reading].has_room and groups.any():
                cases.note_failures(tallier.reading, groups)
        first = next(iter(answers.values()))
        if self._watch and self._watching:
            self._watch.watch(block.operands, block.results, first)
        self._escalated += first.escalated
        self._left_out += 0 if first.left_out is None else int(first.left_out.sum())

    def _excuse(
        self,
        tallier: Tallier,
        cases: Selection,
        grades: Grades,
        groups: Bytes,
        replayed: Callable[[Model], Flags],
    ) -> None:
        failures = np.flatnonzero(groups)
        if not len(failures):
            return
        operands, kinds = (
            [codes[failures] for codes in cases.operands],
            tallier.kind_numbers(groups[failures]),
        )
        routes = cases.call.batch.routes
        taken = None if routes is None else routes[cases.rows_of(failures) // self.claim.cases_per_register]
        for excuse in self._excuses:
            inside = excuse.covers(
                self.claim, operands, kinds, grades.steps[failures], lambda model: replayed(model)[failures]
            )
            tallier.excuse(groups, failures[inside & excuse.on_routes(taken)], excuse.entry)

    def _equals_model(self, cases: Selection, model: Model) -> Flags:
        """Say which results a fault model gives too. It runs on whole registers, as lanes may matter."""
        call, rows, lanes = cases.call, cases.rows_of(np.arange(len(cases))), self.claim.cases_per_register
        around = slice(rows[0] - rows[0] % lanes, rows[-1] + lanes - rows[-1] % lanes)
        modelled = model(self.claim, [codes[around] for codes in call.batch.operands])
        same = same_results(self.claim, [codes[around] for codes in call.results], modelled)
        judged: Flags = same[rows - around.start]
        return judged

    def _add_from_ends(self, tallier: Tallier, cases: Selection) -> bool:
        """Judge a batch whose outputs are all the same from its two ends, where that is a proof."""
        binade, output = int(cases.operands[0][0]) >> FLOAT.fraction_bits, int(cases.results[0][0])
        # Once its bin has a largest error, one proof serves all the batches of a binade.
        if tallier.has_seen(int(cases.bins)) and self._is_exact_over(tallier.reading, binade, output):
            audit_counted(self.claim, tallier.reading, cases, dict.fromkeys(cases.due, True))
            tallier.add_unremarkable([len(cases), 0])
            return True
        if not is_monotonic_over(self.claim, cases.operands[0]):
            return False
        claim, ends = self.claim, self._block_of(cases.at(np.array([0, len(cases) - 1])))
        answer = fast.answer(claim, ends.operands, tallier.reading)
        grades = grade(claim, tallier.reading, answer, ends.results)
        # A deviation needs the steps of each failure.
        if not (
            all_are_exact(claim, tallier.reading, answer, grades)
            or (not self._excuses and all_fail_alike(claim, tallier.reading, answer, grades, ends.results[0]))
        ):
            return False
        groups = tallier.groups_of(ends, answer, grades)
        if groups[0] != groups[-1]:
            return False
        audit_counted(self.claim, tallier.reading, cases, dict.fromkeys(cases.due, not groups[0]))
        if groups[0] and self.samples[tallier.reading].has_room:
            cases.note_failures(tallier.reading, np.broadcast_to(True, len(cases)), sparsely=True)
        tallier.add(ends, answer, grades, groups)
        tallier.add_alike(len(cases) - 2, int(grades.steps[0]), int(groups[0]), int(cases.bins))
        return True
