"""Keeps count of where a device ran a claim, and of the failures that belong to a place."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.harness.run.calls import Caller
from regulp.judge.cases import explain_line, show
from regulp.judge.consensus import Indices
from regulp.judge.deviations import Deviations
from regulp.oracles.answers import case_codes
from regulp.results.combining import FAILURES_PER_GROUP, worst_failures
from regulp.results.evidence import Case, Evidence, Kind, Places, Rule, Suite, Tally
from regulp.results.places import cores_text, largest_cells
from regulp.spec import Claim
from regulp.spec.batches import UNPLANNED_POSITIONS
from regulp.targets import PlacedResults

_MOST_EXAMPLES = 4 * FAILURES_PER_GROUP


class PlaceLog:
    """Gathers the evidence about one claim that only a device gives. It holds under every reading."""

    def __init__(self, claim: Claim, caller: Caller, deviations: Deviations) -> None:
        self._claim, self._caller = claim, caller
        self._scopes = deviations.by_claim.get(claim.id, [])
        self.routes = caller.routes(claim)
        self.compared = 0
        self.by_route: Counter[str] = Counter()
        self._cores: defaultdict[str, set[int]] = defaultdict(set)
        self._by_cell: Counter[tuple[str, int, int]] = Counter()
        self._bits = 0
        self._counts: Counter[tuple[Kind, tuple[int, ...]]] = Counter()
        """Failures by kind and by the entries of the deviations that cover them."""
        self._examples: defaultdict[tuple[Kind, bool], list[Case]] = defaultdict(list)

    def add_run(self, operands: Sequence[Bits], results: PlacedResults) -> None:
        """Note the cores that gave these results, and any stray lanes beside them."""
        cores = results.cores
        cores = cores[:1] if cores.strides == (0,) else np.flatnonzero(np.bincount(cores.astype(np.intp)))
        self._cores[results.device].update(cores.tolist())
        if len(results.strays):
            cases = results.strays.astype(np.intp) * self._claim.cases_per_register
            self._add_failures(Kind.STRAY_LANE, operands, results, results, cases)

    def add_differences(
        self, operands: Sequence[Bits], results: PlacedResults, others: Sequence[Bits], cases: Indices
    ) -> None:
        """Count the cases in which `results` differ from what other lanes, cores or moments gave."""
        if len(cases):
            self._add_failures(Kind.INCONSISTENT, operands, results, others, cases)
            self._bits |= int(np.bitwise_or.reduce(results[0][cases] ^ others[0][cases], axis=None))

    def evidence(self) -> Evidence:
        by_kind, by_rule, by_deviation = Counter[Kind](), Counter[Rule](), Counter[int]()
        for (kind, entries), count in self._counts.items():
            by_kind[kind] += count
            by_rule.update({} if entries else {Rule(kind.value): count})
            by_deviation.update(dict.fromkeys(entries, count))
        failed, examples = by_kind.total(), self._examples.items()
        tally = Tally(
            failed=failed,
            known=failed - by_rule.total(),
            by_kind=by_kind,
            by_rule=by_rule,
            by_suite=+Counter({Suite.ACCURACY: by_rule.total()}),
            by_deviation=by_deviation,
            failures=worst_failures(case for (_, known), some in examples if not known for case in some),
            known_failures=worst_failures(case for (_, known), some in examples if known for case in some),
        )
        keys = {device.name: device.key for device in self._caller.devices}
        return Evidence(
            checked=failed,
            repeated=failed,
            compared=self.compared,
            ran_on={keys[name]: cores_text(cores) for name, cores in self._cores.items()},
            tallies={"+".join(reading): tally.model_copy(deep=True) for reading in self._claim.readings},
            places=self._places(),
        )

    def _places(self) -> Places | None:
        by_core, by_lane = defaultdict[str, Counter[int]](Counter), Counter[int]()
        for (device, core, lane), count in self._by_cell.items():
            by_core[device][core] += count
            by_lane.update({lane: count} if lane >= 0 else {})
        cells = {"/".join(map(str, cell)): count for cell, count in self._by_cell.items() if cell[2] >= 0}
        places = Places(
            by_core=dict(by_core),
            by_lane=by_lane,
            by_cell=largest_cells(cells),
            bits=[bit for bit in range(self._bits.bit_length()) if self._bits >> bit & 1],
            by_route=self.by_route,
        )
        return places if self.by_route.total() else None

    def _add_failures(
        self, kind: Kind, operands: Sequence[Bits], got: PlacedResults, others: Sequence[Bits], cases: Indices
    ) -> None:
        claim = self._claim
        registers, lanes = np.divmod(cases, claim.cases_per_register)
        # The target says only in which register a stray lane is.
        lanes = lanes * claim.span if kind is Kind.INCONSISTENT else np.full(len(cases), -1)
        for number in np.unique(got.routes[registers]).tolist():
            route, on_route = self.routes[number].name, np.flatnonzero(got.routes[registers] == number)
            entries = tuple(scope.entry for scope in self._scopes if scope.covers_device_failure(kind, route))
            self._counts[kind, entries] += len(on_route)
            cores = got.cores[registers[on_route]].astype(np.int64)
            if not entries:
                self.by_route[route] += len(on_route)
                cells, counts = np.unique(cores << 16 | lanes[on_route] + 1, return_counts=True)
                for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
                    self._by_cell[got.device, cell >> 16, (cell & 0xFFFF) - 1] += count
            examples = self._examples[kind, bool(entries)]
            for nth in range(0, len(on_route), -(-len(on_route) // FAILURES_PER_GROUP)):
                if len(examples) < _MOST_EXAMPLES:
                    case, lane = int(cases[on_route[nth]]), int(lanes[on_route[nth]])
                    shown = show(claim.operands, case_codes(operands, case))
                    example = Case(
                        operands=shown,
                        got=show(claim.results, case_codes(got, case)),
                        want=show(claim.results, case_codes(others, case)),
                        kind=kind,
                        lane=lane if lane >= 0 else None,
                        place={"device": got.device, "core": str(cores[nth]), "route": route},
                        position=UNPLANNED_POSITIONS + len(examples),
                        reproducer=explain_line(claim, shown),
                    )
                    examples.append(example)
