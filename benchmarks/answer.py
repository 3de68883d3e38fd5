"""Plays the far end of an export: `python answer.py DIR` writes the emulator's results beside the inputs."""

import sys
from pathlib import Path

from regulp.harness.vectors.layout import LineLayout
from regulp.harness.vectors.manifest import HEX_RESULTS, INPUTS, read_manifest
from regulp.harness.vectors.reading import HexReader
from regulp.harness.vectors.writing import write_cases
from regulp.spec import load_spec
from regulp.targets.emulator import Emulator


def answer(folder: Path) -> None:
    for entry in read_manifest(folder).claims:
        claim = load_spec().claim(entry.id)
        operands, results = LineLayout(claim.operands), LineLayout(claim.results)
        inputs = folder / f"{claim.id}{INPUTS}"
        with inputs.open("rb") as source, (folder / f"{claim.id}{HEX_RESULTS}").open("wb") as sink:
            reader = HexReader(source, inputs, operands)
            while cases := reader.read(operands.batch_cases):
                write_cases(sink, results, Emulator().run(claim, cases.arrays))


if __name__ == "__main__":
    answer(Path(sys.argv[1]))
