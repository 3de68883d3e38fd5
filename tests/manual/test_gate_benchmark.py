"""The gate-fault benchmark runs, and its simulator and solver agree with brute force on one small unit."""

import os
import shutil
import sys

import numpy as np
import pytest
from commands import ROOT, execute

from regulp.spec import load_spec

FOLDER = ROOT / "benchmarks" / "gates"
DESIGN = FOLDER / "designs" / "booth.v"

pytestmark = pytest.mark.skipif(not (shutil.which("yosys") or os.environ.get("CI")), reason="needs Yosys")


def benchmark(folder, *arguments):
    return execute([sys.executable, FOLDER / "run.py", "--cache", folder, *arguments], folder)


def test_it_prints_a_row_in_which_directed_inputs_beat_random_ones(tmp_path):
    ran = benchmark(tmp_path, "--design", DESIGN, "Cast.float-half")
    assert ran.status == 0, ran.output
    unit, design, faults, undecided, smoke, standard, random = (
        ran.output.splitlines()[-1].strip("| ").split(" | ")
    )
    assert (unit, design, undecided, standard) == ("Cast.float-half", "booth", "0", "0 (0.00%)")
    assert int(smoke.split()[0]) < 0.015 * int(faults.replace(",", ""))
    assert int(random.split()[0]) > 0


def test_a_unit_that_is_wrong_without_a_fault_is_refused(tmp_path):
    shutil.copy(DESIGN.parent / "common.vh", tmp_path)
    (tmp_path / "wrong.v").write_text(DESIGN.read_text().replace("(kept[0] | kept[2])", "kept[0]"))
    ran = benchmark(tmp_path, "--design", tmp_path / "wrong.v", "Cast.float-half")
    assert ran.status == 2
    assert "wrong.v: the unit for Cast.float-half is wrong on" in ran.output


def plain_outputs(netlist, codes, fault=None):
    """Simulate every gate, with a Python integer that has a bit for each case."""
    ones = (1 << len(codes)) - 1
    values = [0] * len(netlist.fanins)
    for bit, node in enumerate(netlist.inputs[0]):
        values[node] = int.from_bytes(np.packbits(codes >> bit & 1).tobytes())

    def value(literal):
        return values[literal >> 1] ^ ones * (literal & 1)

    for node, (left, right) in enumerate(netlist.fanins.tolist()):
        if fault is not None and node == fault >> 1:
            values[node] = ones * (fault & 1)
        elif node >= netlist.first_gate:
            values[node] = value(left) & value(right)
    return [value(literal) for literal in netlist.outputs.tolist()]


def test_the_simulator_and_the_solver_agree_with_brute_force(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    from netlist import synthesize
    from proving import Proofs
    from simulation import missed

    netlist = synthesize(DESIGN, load_spec().claim("Cast.bfloat16-half.rint.nosat"), tmp_path)
    few = np.random.default_rng(1).integers(1 << 16, size=64)
    right = plain_outputs(netlist, few)
    escaped = missed(netlist, [few], netlist.faults)
    assert escaped.tolist() == [f for f in netlist.faults.tolist() if plain_outputs(netlist, few, f) == right]

    proofs = Proofs()
    assert len(proofs.decide(netlist, escaped, [few], conflicts=10_000)) == 0
    assert proofs.witnesses
    assert sorted(proofs.redundant) == missed(netlist, [np.arange(1 << 16)], escaped).tolist() != []
