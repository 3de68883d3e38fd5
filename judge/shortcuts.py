"""Takes a large batch through the tiles and the screen, so that few of its cases need the full rules."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np

from regulp.formats import Bits
from regulp.judge.audit import audit_counted
from regulp.judge.counting import Bytes
from regulp.judge.ordinary import Counted, Seen
from regulp.judge.sample import Sample
from regulp.judge.screening import Screen
from regulp.judge.selection import Selection
from regulp.judge.tally import Tallier
from regulp.judge.tiles import TILE, Tiles
from regulp.spec import Claim, Reading

_PRIMER = 1 << 13
_FEW_CASES = 1 << 11
"""The full rules judge so many in the time that a shortcut takes to start."""

_Shortcut = Callable[[Sequence[Bits], Bits, Bytes | int, Seen], Counted | None]
"""Takes operands, results and their bins, and counts what it can, if anything."""


class Shortcuts:
    """Tallies the cases that can change no maximum and no example, under all readings at once."""

    def __init__(
        self, claim: Claim, screen: Screen, samples: Mapping[Reading, Sample], *, counts_failures: bool
    ) -> None:
        self._claim, self._samples, self._counts_failures = claim, samples, counts_failures
        self._screen, self._tiles = screen, Tiles.of(claim)
        self._worst_seen, self._many_far_off = (0, 0.0), False

    def add(
        self,
        talliers: list[Tallier],
        cases: Selection,
        full_rules: Callable[[Selection], None],
        *,
        in_order: bool,
    ) -> None:
        """Take each shortcut that suits the cases with what the last has left, and then the full rules."""
        far_off, judged = talliers[0].far_off, len(cases)
        left: Selection | None = self._primed(talliers, cases, full_rules)
        if in_order and self._tiles:
            left = self._left_by(self._tiles.count, talliers, left, in_order=True)
        if self._many_far_off and left and len(left) > judged // 8:
            left = self._left_by(self._screen.count_ordinary, talliers, left)
        if left := self._left_by(self._screen.count, talliers, left):
            full_rules(left)
        self._many_far_off = talliers[0].far_off - far_off > judged // 8

    def _primed(
        self, talliers: list[Tallier], cases: Selection, full_rules: Callable[[Selection], None]
    ) -> Selection:
        """Judge a few cases first, so that the rest have something to be held to, and return the rest."""
        if not isinstance(only_bin := cases.bins, int):
            return cases
        if not talliers[0].has_seen(only_bin):
            full_rules(cases.between(0, _PRIMER))
            cases = cases.between(_PRIMER, len(cases))
        # While the errors of failures rise through a sweep, the last of a batch are its worst.
        if talliers[0].inputs.is_full and (seen := self._seen_by(talliers)).failing_steps:
            before, self._worst_seen = self._worst_seen, (seen.failing_steps, seen.errors[only_bin])
            if self._worst_seen != before:
                full_rules(cases.between(len(cases) - TILE, len(cases)))
                cases = cases.between(0, len(cases) - TILE)
        return cases

    def _seen_by(self, talliers: list[Tallier]) -> Seen:
        errors, passing, failing = zip(*(tallier.seen() for tallier in talliers), strict=True)
        return Seen(reduce(np.minimum, errors), min(passing), min(failing) * self._counts_failures)

    def _left_by(
        self, shortcut: _Shortcut, talliers: list[Tallier], cases: Selection | None, *, in_order: bool = False
    ) -> Selection | None:
        """Tally what a shortcut can count, and return the other cases, if there are any."""
        if not cases or len(cases) < _FEW_CASES:
            return cases
        counted = shortcut(cases.operands, cases.results[0], cases.bins, self._seen_by(talliers))
        if counted is None or len(counted.left) == len(cases):
            return cases
        left, failed, histogram = counted
        passed = {case: not (len(failed) and failed[case]) for case in cases.due if case not in left}
        for tallier in talliers:
            tallier.add_unremarkable(histogram)
            audit_counted(self._claim, tallier.reading, cases, passed)
        if failures := int(np.count_nonzero(failed)):
            ends: Bits | slice = slice(None)
            if in_order:
                # The first and the last failure give the extent of all.
                ends = np.array([failed.argmax(), failed.tobytes().rindex(1)])
            for tallier in talliers:
                tallier.add_over_bound(
                    failures, int(cases.bins), [each[ends] for each in cases.operands], failed[ends]
                )
                if self._samples[tallier.reading].has_room:
                    cases.note_failures(tallier.reading, failed, sparsely=True)
        return cases.at(left) if len(left) else None
