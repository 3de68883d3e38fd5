"""Tells with a SAT solver whether any input at all exposes a fault."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from netlist import Netlist
from pysat.solvers import Minisat22
from simulation import disturbed, missed

from regulp.formats import Bits

_LOCAL_QUESTIONS = 8


@dataclass
class Proofs:
    """What the solver has found out about one netlist."""

    redundant: list[int] = field(default_factory=list)
    witnesses: list[list[int]] = field(default_factory=list)
    """Cases that expose a fault, each as its operands."""
    given_up: dict[str, int] = field(default_factory=dict)
    """For a fault, the number of conflicts that did not suffice."""

    @classmethod
    def load(cls, netlist: Netlist, cache: Path) -> Self:
        file = cache / f"{netlist.digest}.json"
        return cls(**json.loads(file.read_text())) if file.exists() else cls()

    def store(self, netlist: Netlist, cache: Path) -> None:
        (cache / f"{netlist.digest}.json").write_text(json.dumps(asdict(self)))

    def decide(self, netlist: Netlist, faults: Bits, sample: Sequence[Bits], conflicts: int) -> Bits:
        """Prove each fault redundant or find a witness for it, and return the faults left undecided.

        Most redundant faults die within a few gates. So the solver is first asked only whether a fault can
        change more nodes than it does on the sample.
        """
        waiting = np.setdiff1d(faults, self.redundant)
        if self.witnesses:
            waiting = missed(netlist, list(np.array(self.witnesses).T), waiting)
        with Minisat22() as solver:
            miter = _Miter(netlist, solver, conflicts)
            for fault in waiting.tolist():
                if fault not in waiting or self.given_up.get(str(fault), 0) >= conflicts:
                    continue
                answer = miter.exposable(fault, sample)
                if answer is None:
                    self.given_up[str(fault)] = conflicts
                elif answer:
                    self.witnesses.append([int(codes[0]) for codes in miter.case()])
                    waiting = missed(netlist, miter.case(), waiting)
                else:
                    self.redundant.append(fault)
                    waiting = waiting[waiting != fault]
        return waiting


class _Miter:
    """The good circuit as clauses, to which each question adds a faulty copy of some gates."""

    def __init__(self, netlist: Netlist, solver: Minisat22, conflicts: int) -> None:
        self._netlist, self._solver, self._conflicts = netlist, solver, conflicts
        self._fanins, self._nodes = netlist.fanins.tolist(), len(netlist.fanins)
        starts, readers = netlist.fanouts
        self._readers = [group.tolist() for group in np.split(readers, starts[1:-1])]
        self._outputs = set(np.flatnonzero(netlist.is_output).tolist())
        # A node has four variables: good, faulty, the two differ, and on the fault's path.
        # After those comes a switch for each question, which turns its clauses on.
        self._switch = 4 * self._nodes + 1
        solver.add_clause([-1])
        for node in range(netlist.first_gate, self._nodes):
            solver.append_formula(self._gate(node, set()))

    def exposable(self, fault: int, sample: Sequence[Bits]) -> bool | None:
        """Return whether some input exposes the fault, or None if the budget ran out."""
        region = disturbed(self._netlist, sample, fault) - self._outputs
        for _ in range(_LOCAL_QUESTIONS):
            if not (answer := self._escapes(fault, region)):
                return answer
            region |= disturbed(self._netlist, self.case(), fault)
            if region & self._outputs:
                return True
        return self._escapes(fault, self._fanout_cone(fault >> 1) - self._outputs)

    def case(self) -> list[Bits]:
        """Return the operands of the solver's last answer."""
        is_set = np.array(self._solver.get_model()[: self._netlist.first_gate]) > 0
        return [(is_set[nodes] << np.arange(len(nodes))).sum(keepdims=True) for nodes in self._netlist.inputs]

    def _escapes(self, fault: int, region: set[int]) -> bool | None:
        """Return whether the fault can change any node outside the region."""
        site = fault >> 1
        copied = {site, *region, *(reader for node in region for reader in self._readers[node])}
        faulty, differs, on_path = (1 + self._nodes * kind for kind in (1, 2, 3))
        clauses = [[(faulty + site) * (1 if fault & 1 else -1)], [on_path + site]]
        for node in copied:
            good, bad, unequal = 1 + node, faulty + node, differs + node
            clauses += [[-unequal, good, bad], [-unequal, -good, -bad], [unequal, -good, bad]]
            clauses += [[unequal, good, -bad], [-on_path - node, unequal]]
            if node != site:
                sources = [differs + (one >> 1) for one in self._fanins[node] if one >> 1 in copied]
                clauses += [*self._gate(node, copied), [-unequal, *sources]]
            if node in region:
                clauses.append([-on_path - node, *(on_path + reader for reader in self._readers[node])])
        self._solver.add_clause([-self._switch])
        self._switch += 1
        self._solver.append_formula([[*clause, -self._switch] for clause in clauses])
        self._solver.conf_budget(self._conflicts)
        return self._solver.solve_limited([self._switch])

    def _fanout_cone(self, site: int) -> set[int]:
        cone = {site}
        for node in range(site, self._nodes):
            if node in cone:
                cone.update(self._readers[node])
        return cone

    def _gate(self, node: int, copied: set[int]) -> list[list[int]]:
        output, left, right = (
            ((literal >> 1) + 1 + self._nodes * (literal >> 1 in copied)) * (-1 if literal & 1 else 1)
            for literal in (2 * node, *self._fanins[node])
        )
        return [[-output, left], [-output, right], [output, -left, -right]]
