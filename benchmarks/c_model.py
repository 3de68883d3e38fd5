"""Times `--target cmodel` beside the emulator and `--target exec`, on the same claim and inputs.

M/s is millions of inputs per CPU second of the whole process tree, start-up included.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import REGULP, REPOSITORY, Run, figure, measure, measure_judged, print_table

_CLAIM = "Add.float.hw"


def rows(scratch: Path, profile: str) -> Iterator[list[str]]:
    library, program = scratch / "model.so", scratch / "model"
    include = measure(*REGULP, "include").output.strip()
    measure(
        "cc", "-O2", "-shared", "-fPIC", "-I", include, "-o", library, REPOSITORY / "examples/cmodel/model.c"
    )
    measure("cc", "-O2", "-o", program, REPOSITORY / "examples/exec/model.c")
    targets = {
        "emulator": [],
        "cmodel": [f"--option=library={library}"],
        "exec": [f"--option=command={program}"],
    }

    def run(target: str, profile: str) -> Run:
        # A C model gets its usual guarded worker; the others need none.
        options = [*targets[target], f"--profile={profile}", "-n1" if target == "cmodel" else "-n0"]
        return measure_judged(*REGULP, "run", _CLAIM, f"--target={target}", *options, out=scratch / "report")

    run("emulator", "standard")  # Compiles.
    runs = {target: run(target, profile) for target in targets}
    for target, done in runs.items():
        rates = done.millions, done.millions / runs["emulator"].millions
        yield [f"`{target}`", f"{done.inputs:,}", *map(figure, (*rates, done.target_seconds))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few inputs, to see that everything runs")
    profile = "smoke" if parser.parse_args().quick else "exhaustive"
    with tempfile.TemporaryDirectory(prefix="regulp-benchmark-") as scratch:
        header = ["Target", "Inputs", "M/s", "× emulator", "Target s"]
        print_table(f"Models of {_CLAIM}", header, rows(Path(scratch), profile))


if __name__ == "__main__":
    main()
