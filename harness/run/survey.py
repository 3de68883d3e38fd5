"""Runs the same cases on every lane, core, device and route of a chip, and holds the copies to each other."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from regulp.formats import Bits
from regulp.harness.run.calls import Caller
from regulp.harness.run.place_log import PlaceLog
from regulp.judge.cases import Codes, in_every_lane
from regulp.judge.consensus import Indices, consensus
from regulp.judge.deviations import Deviations
from regulp.judge.grading import failing, same_results
from regulp.judge.judgement import Judgement
from regulp.spec import Claim, Reading
from regulp.spec.batches import UNPLANNED_POSITIONS, Batch
from regulp.targets import PlacedResults, Route

_MOST_VOTERS = 8
"""The different outputs that are held for the vote. Later ones are compared as they come."""


class Survey:
    """Surveys one claim. Only the agreed copy is judged, so the work on the host is mostly comparing."""

    def __init__(self, claim: Claim, caller: Caller, deviations: Deviations) -> None:
        self._claim, self._caller = claim, caller
        self.log = PlaceLog(claim, caller, deviations)

    def every_lane(self, judgement: Judgement, batch: Batch) -> None:
        """Bring each case to every lane of every core. The routes take the lanes in turn."""
        lanes, passed = self._claim.cases_per_register, list[list[Bits]]()
        ordinary = sum(not route.same_operands for route in self.log.routes)
        for number, route in enumerate(self.log.routes):
            # Each shift moves every case to another lane of its register, and keeps 4-bit pairs together.
            shifts = np.arange(number % ordinary, max(lanes, ordinary), ordinary) % lanes
            index = (np.arange(len(batch)) ^ shifts[:, None]).reshape(-1)
            operands = _fitted(batch.operands, route)
            agreed = self._agreed(operands, index, number, batch.wanted)
            if route.same_operands or not any(all(map(np.array_equal, agreed, each)) for each in passed):
                before = judgement.closest.failed
                self._judge(judgement, Batch(operands, UNPLANNED_POSITIONS, batch.wanted), agreed, route)
                passed += [agreed] * (judgement.closest.failed == before and not route.same_operands)

    def every_core(self, judgement: Judgement | None, batch: Batch) -> None:
        """Bring each case to every core, in the lane that it has. The routes take the registers in turn.

        Without a judgement, the cases are only run, for the state that they may leave.
        """
        lanes, routes = self._claim.cases_per_register, self.log.routes
        registers, has_one_core = len(batch) // lanes, sum(each.cores for each in self._caller.devices) == 1
        for number, route in enumerate(routes):
            # The planned run has taken the other routes, which is all that one slow, simulated core needs.
            if has_one_core and not route.same_operands:
                continue
            taken = np.arange(len(batch)) // lanes % len(routes) == number % registers
            if len(share := batch.narrowed(taken, lanes)):
                operands = _fitted(share.operands, route)
                agreed = self._agreed(operands, np.arange(len(share)), number, share.wanted)
                if judgement:
                    self._judge(judgement, Batch(operands, UNPLANNED_POSITIONS, share.wanted), agreed, route)

    def retry(self, cases: Sequence[Codes], reading: Reading | None) -> dict[str, list[Bits]]:
        """Run a few inputs in every lane of every core, and return the agreed results by route.

        A route gets those inputs that it can take. Given a reading, its failures are counted.
        """
        lanes, by_route = self._claim.cases_per_register, {}
        every = [codes[::lanes] for codes in in_every_lane(self._claim, cases)]
        for number, route in enumerate(self.log.routes):
            unchanged = (a == b for a, b in zip(every, _fitted(every, route), strict=True))
            fits = np.flatnonzero(np.column_stack(list(unchanged)).all(axis=1))
            if len(fits):
                operands = [codes[fits] for codes in every]
                by_route[route.name] = agreed = self._agreed(
                    operands, np.arange(len(fits)).repeat(lanes), number
                )
                if reading is not None:
                    failed = int(failing(self._claim, reading, operands, agreed).sum())
                    # A route that could not take every input has not shown that it passes.
                    self.log.by_route.update(
                        {route.name: failed} if failed or len(fits) == len(cases) else {}
                    )
        return by_route

    def _judge(self, judgement: Judgement, batch: Batch, agreed: Sequence[Bits], route: Route) -> None:
        before = judgement.closest.unexcused
        routes = np.full(len(batch) // self._claim.cases_per_register, route.name)
        judgement.add(replace(batch, routes=routes), agreed, lambda _: {"route": route.name}, planned=False)
        if failed := max(judgement.closest.unexcused - before, 0):
            self.log.by_route[route.name] += failed

    def _agreed(
        self, operands: Sequence[Bits], index: Indices, route: int, wanted: Indices | None = None
    ) -> list[Bits]:
        """Send case `index[i]` to lane i of every core, log the odd results, and return the agreed ones."""
        claim, sent = self._claim, [codes[index] for codes in operands]
        copies = self._caller.run_everywhere(claim, sent, route)
        voters: dict[int, list[PlacedResults]] = {}
        for copy in copies:
            voters.setdefault(id(copy[0]), []).append(copy)
            if len(voters) == _MOST_VOTERS:
                break
        agreed = consensus(claim, operands, index, [(alike[0], len(alike)) for alike in voters.values()])
        expected = [codes[index] for codes in agreed]
        for alike in chain(voters.values(), ([copy] for copy in copies)):
            odd = np.empty(0, np.intp)
            if not all(map(np.array_equal, alike[0], expected)):
                odd = np.flatnonzero(~same_results(claim, alike[0], expected))
                odd = odd if wanted is None else odd[np.isin(index[odd], wanted)]
            for copy in alike:
                self.log.add_run(sent, copy)
                self.log.add_differences(sent, copy, expected, odd)
            self.log.compared += len(index) * len(alike)
        return agreed


def _fitted(operands: Sequence[Bits], route: Route) -> tuple[Bits, ...]:
    """Return the operands with those made equal that share a register on this route."""
    shared = route.same_operands
    return tuple(operands[shared[0]] if i in shared else codes for i, codes in enumerate(operands))
