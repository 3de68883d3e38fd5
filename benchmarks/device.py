"""Times the device path, on a stand-in chip that answers at once, against the same work in one process."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from families import Extent, Family
from measuring import REGULP, REPOSITORY, Run, figure, measure, measure_judged, print_table

CORES = 64
FAMILIES = (
    Family("Neg.float.hw", Extent.FLOATS),
    Family("Cast.float-bfloat16.rint.nosat", Extent.FLOATS),
    Family("Add.float.hw", Extent.SAMPLES),
    Family("Muls.float.hw", Extent.SAMPLES),
    Family("MulAddDst.float.hw", Extent.SAMPLES),
    Family("PairReduceElem.float.sum", Extent.SAMPLES),
)
"""One claim of each kernel shape. The stand-in runs these as bare loops."""

_REPEATS = 2


@dataclass(frozen=True)
class DeviceBenchmark:
    scratch: Path
    quick: bool

    def run(self) -> None:
        measure(sys.executable, REPOSITORY / "tests/standins/install.py", self._toolkit)
        header = [
            "Claim",
            "Inputs",
            "One process, wall s",
            "Device, wall s",
            "Ratio",
            "Device, CPU s",
            "Peak MB",
        ]
        print_table(f"The device path, {CORES} cores", header, self._sweep_rows())
        header = ["Work", "Results compared", "Wall s", "CPU s", "M results/s", "Peak MB"]
        print_table(f"The survey and the soak, {CORES} cores", header, self._survey_rows())

    def _sweep_rows(self) -> Iterator[list[str]]:
        for family in self._families:
            # Builds the kernel and compiles the judge.
            self._judged(family.claim, *family.extent.options(True), "--target=ascend")
            options = family.claim, *family.extent.options(self.quick)
            pairs = [
                (self._judged(*options, "-n0"), self._judged(*options, "--target=ascend"))
                for _ in range(1 if self.quick else _REPEATS)
            ]
            alone, device = (min(runs, key=lambda run: run.usage.wall) for runs in zip(*pairs, strict=True))
            walls = alone.usage.wall, device.usage.wall
            figures = *walls, walls[1] / walls[0], device.usage.cpu, device.usage.peak_megabytes
            yield [family.claim, f"{alone.inputs:,}", *map(figure, figures)]

    def _survey_rows(self) -> Iterator[list[str]]:
        claims = [family.claim for family in self._families]
        for work, options in {
            "Standard profile": [],
            "With `--soak`": [f"--soak={self._soak_seconds}s"],
        }.items():
            usage = self._judged(*claims, "--target=ascend", *options).usage
            compared = sum(claim["evidence"]["compared"] for claim in self._record["claims"])
            figures = usage.wall, usage.cpu, compared / usage.wall / 1e6, usage.peak_megabytes
            yield [work, f"{compared:,}", *map(figure, figures)]

    @property
    def _families(self) -> tuple[Family, ...]:
        return FAMILIES[:1] if self.quick else FAMILIES

    @property
    def _soak_seconds(self) -> int:
        return 1 if self.quick else 10

    @property
    def _record(self) -> Any:
        return json.loads((self._out / "results.json").read_bytes())

    @property
    def _out(self) -> Path:
        return self.scratch / "device-report"

    @property
    def _toolkit(self) -> Path:
        return self.scratch / "standins"

    def _judged(self, *arguments: str) -> Run:
        search_paths = {"PATH": "bin", "LD_LIBRARY_PATH": "lib64", "PYTHONPATH": "python"}
        environment = {
            name: os.pathsep.join(filter(None, [str(self._toolkit / folder), os.environ.get(name)]))
            for name, folder in search_paths.items()
        }
        environment |= {
            "ASCEND_HOME_PATH": str(self._toolkit),
            "STANDIN_INSTANT": "1",
            "STANDIN_CORES": str(CORES),
            "STANDIN_HOST": str(os.getpid()),
        }
        if "--target=ascend" in arguments:
            arguments = *arguments, f"--option=cache={self.scratch / 'kernels'}"
        return measure_judged(*REGULP, "run", *arguments, out=self._out, env=environment)
