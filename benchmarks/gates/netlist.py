"""Synthesises a Verilog unit with Yosys into and-inverter gates."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from regulp.formats import Bits, FloatFormat
from regulp.spec import Claim, InputError, Operation

_SYNTHESIS = "synth -flatten -top {top}; aigmap; opt_clean"


@dataclass(frozen=True)
class Netlist:
    """A circuit in AIGER's numbering: literal 2n is node n, 2n + 1 its inverse, and node 0 is false.

    Fault 2n is node n stuck at 0, and fault 2n + 1 is node n stuck at 1.
    """

    fanins: Bits
    """The two literals that each node ANDs, in topological order. Those of an input are zero."""
    inputs: list[Bits]
    """For each operand, the node of each bit, lowest first."""
    outputs: Bits
    """The literal of each bit of the result, with every NaN turned into all ones."""
    unit_nodes: int
    """The nodes from here on only merge the NaNs, and get no faults."""

    @property
    def first_gate(self) -> int:
        return 1 + sum(map(len, self.inputs))

    @property
    def faults(self) -> Bits:
        return np.arange(2, 2 * self.unit_nodes)

    @cached_property
    def fanouts(self) -> tuple[Bits, Bits]:
        """Return `starts` and `readers`: node n feeds the gates readers[starts[n]:starts[n + 1]]."""
        sources = self.fanins[self.first_gate :].ravel() >> 1
        order = np.argsort(sources, kind="stable")
        return np.searchsorted(sources[order], np.arange(len(self.fanins) + 1)), order // 2 + self.first_gate

    @cached_property
    def is_output(self) -> Bits:
        return np.isin(np.arange(len(self.fanins)), self.outputs >> 1)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.fanins.tobytes() + self.outputs.tobytes()).hexdigest()[:16]


def synthesize(design: Path, claim: Claim, cache: Path) -> Netlist | None:
    """Return the design's unit for the claim's operation, or None if it has no module of that name."""
    top, source, result = claim.operation.name.lower(), claim.source, claim.destination
    assert isinstance(source, FloatFormat)
    assert isinstance(result, FloatFormat)
    if not re.search(rf"\bmodule\s+{top}\b", design.read_text()):
        return None
    parameters = _parameters(source, "") + _parameters(result, "TO_") * (claim.operation is Operation.CAST)
    script = f"chparam{parameters} {top}; {_SYNTHESIS.format(top=top)}"
    texts = b"".join(file.read_bytes() for file in [design, *sorted(design.parent.glob("*.vh"))])
    stored = cache / f"{hashlib.sha256(script.encode() + texts).hexdigest()[:16]}.aag"
    if not stored.exists():
        with tempfile.TemporaryDirectory() as scratch:
            script += "; write_aiger -ascii -symbols unit.aag"
            command = ["yosys", "-q", "-f", "verilog -sv", "-p", script, str(design.resolve())]
            ran = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
            if ran.returncode:
                raise InputError(f"{design}: Yosys could not build {top}: {ran.stderr.strip()}")
            shutil.move(Path(scratch, "unit.aag"), stored)
    return _read_aiger(stored.read_text(), result)


def _parameters(format: FloatFormat, prefix: str) -> str:
    precision = format.fraction_bits + 1
    return f" -set {prefix}E {format.bits - precision} -set {prefix}P {precision}"


def _read_aiger(text: str, result: FloatFormat) -> Netlist:
    lines = text.splitlines()
    _, inputs, latches, outputs, gates = map(int, lines[0].split()[1:6])
    if latches:
        raise InputError("the unit has registers; only combinational units can be measured")
    first_gate = 1 + inputs + outputs
    fanins = [[0, 0]] * (1 + inputs) + [
        list(map(int, line.split()[1:])) for line in lines[first_gate : first_gate + gates]
    ]
    ports: dict[str, dict[int, int]] = {}
    for kind, index, name, bit in re.findall(r"^([io])(\d+) (\w+)\[(\d+)\]$", text, re.MULTILINE):
        wire = 1 + int(index) if kind == "i" else int(lines[1 + inputs + int(index)])
        ports.setdefault(name, {})[int(bit)] = wire
    wires = {name: [bits[bit] for bit in sorted(bits)] for name, bits in sorted(ports.items())}
    unit_nodes, y = len(fanins), wires.pop("y")

    def all_of(first: int, *rest: int) -> int:
        for literal in rest:
            fanins.append([first, literal])
            first = 2 * len(fanins) - 2
        return first

    fraction, exponent = y[: result.fraction_bits], y[result.fraction_bits : -1]
    is_nan = all_of(*exponent, all_of(*(bit ^ 1 for bit in fraction)) ^ 1)
    merged = np.array([all_of(bit ^ 1, is_nan ^ 1) ^ 1 for bit in y])
    return Netlist(np.array(fanins), [np.array(nodes) for nodes in wires.values()], merged, unit_nodes)
