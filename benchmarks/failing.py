"""Times a sweep of Sqrt over the positive normal floats as it passes, and as every case fails."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measuring import REGULP, figure, measure, print_table

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.targets.emulator import Emulator


class Right(Emulator):
    error = 0

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        (codes,) = super().run(claim, operands)
        codes += self.error
        return [codes]


class ThreeStepsOff(Right):
    error = 3


class TwiceTooLarge(Right):
    error = 1 << 23


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few inputs, to see that everything runs")
    last = 0x008FFFFF if parser.parse_args().quick else 0x7F7FFFFF

    def rate(target: type, last: int) -> float:
        with tempfile.TemporaryDirectory() as out:
            options = "--profile=exhaustive", f"--range=800000:{last:X}", "-n", "0", f"--out={out}"
            command = *REGULP, "run", "Sqrt.float.hw", f"--target=failing:{target.__name__}", *options
            usage = measure(*command, env={"PYTHONPATH": str(Path(__file__).parent)}, worst_status=1)
        return (last + 1 - 0x800000) / usage.cpu / 1e6

    rate(ThreeStepsOff, 0x008FFFFF)  # Compiles.
    rates = {target.__name__: rate(target, last) for target in (Right, ThreeStepsOff, TwiceTooLarge)}
    rows = ([name, figure(each), figure(each / rates["Right"])] for name, each in rates.items())
    print_table("Failing sweeps", ["Target", "M/s", "× passing"], rows)


if __name__ == "__main__":
    main()
