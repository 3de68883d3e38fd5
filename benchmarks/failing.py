"""Times sweeps as they pass, and as most of their cases fail in several ways."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from measuring import REGULP, figure, measure_judged, print_table

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.targets.emulator import Emulator

SWEEPS = {
    "Sqrt.float.hw": (0x00800000, 0x7F7FFFFF),
    "Add.half.hw": (0x0000, 0x3FFF),
    "Cast.float-half.rint.nosat": (0x00000000, 0x7FFFFFFF),
    "Cast.float-int32.rint.sat": (0x00000000, 0x7FFFFFFF),
}
"""The range of each claim's first operand. Sqrt has only the positive normal floats."""

FAULTS = {
    "none": lambda codes: np.add(codes, 0, out=codes),
    "3 steps off": lambda codes: np.add(codes, 3, out=codes),
    "a binade too large": lambda codes: np.add(codes, 1 << (23 if codes.itemsize == 4 else 10), out=codes),
    "low 8 bits lost": lambda codes: np.bitwise_and(codes, ~codes.dtype.type(255), out=codes),
    "wrong sign": lambda codes: np.bitwise_xor(codes, 1 << 8 * codes.itemsize - 1, out=codes),
    "zeros": lambda codes: np.bitwise_and(codes, 0, out=codes),
    "scrambled": lambda codes: np.multiply(codes, 40503, out=codes),
}
"""Each costs the target one pass over its results."""


class Faulty(Emulator):
    def __init__(self, fault: str) -> None:
        self._spoil = FAULTS[fault]

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        return [self._spoil(codes) for codes in super().run(claim, operands)]


def rows(out: Path, *, quick: bool) -> Iterator[list[str]]:
    def rate(claim: str, fault: str, *, quick: bool) -> float:
        first, last = SWEEPS[claim]
        options = [
            f"--range={first:X}:{first + (last - first) // 1024 if quick else last:X}",
            f"--option=fault={fault}",
        ]
        command = *REGULP, "run", claim, "--target=failing:Faulty", "--profile=exhaustive", "-n0", *options
        return measure_judged(
            *command, out=out, env={"PYTHONPATH": str(Path(__file__).parent)}, worst_status=1
        ).millions

    for claim in list(SWEEPS)[: 1 if quick else None]:
        rate(claim, "scrambled", quick=quick)  # Compiles.
        passing, *failing = (
            rate(claim, fault, quick=quick) for fault in list(FAULTS)[: 2 if quick else None]
        )
        yield [claim, figure(passing), *(figure(each / passing) for each in failing)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few inputs, to see that everything runs")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as out:
        header = ["Claim", "Passing, M/s", *list(FAULTS)[1 : 2 if quick else None]]
        print_table("Failing sweeps, × the passing rate", header, rows(Path(out), quick=quick))


if __name__ == "__main__":
    main()
