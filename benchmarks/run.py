"""Times regulp on a stand-in chip and on the emulator, beside a plain C loop and any peers given.

M/s is millions of inputs per CPU second of the whole process tree, start-up included. Peak MB is the
resident memory of the largest process. The full benchmark needs 1 GB in the temporary folder.
"""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from device import DeviceBenchmark
from families import FAMILIES
from measuring import BenchmarkError
from peers import Peers
from sections import Benchmark

SECTIONS: dict[str, Callable[[Benchmark], None]] = {
    "device": lambda benchmark: DeviceBenchmark(benchmark.scratch, benchmark.quick).run(),
    "claims": Benchmark.claims,
    "workers": Benchmark.workers,
    "start": Benchmark.start,
    "files": Benchmark.files,
}


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    families = tuple(family for family in FAMILIES if family.claim in (arguments.claim or [family.claim]))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("regulp", "numba", "numpy"))
    print(f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}, {libraries}")
    if arguments.quick:
        print("\nQuick mode: the inputs are so few that these figures mostly show start-up.")
    with tempfile.TemporaryDirectory(prefix="regulp-benchmark-") as scratch:
        peers = Peers(Path(scratch), arguments.quick, arguments.ulp, arguments.cts, arguments.testfloat)
        benchmark = Benchmark(Path(scratch), arguments.quick, families, peers)
        try:
            for name in arguments.section or SECTIONS:
                SECTIONS[name](benchmark)
        except (BenchmarkError, OSError) as error:
            print(f"benchmark: {error}", file=sys.stderr)
            return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="few inputs, to see that everything runs")
    add("--section", action="append", choices=SECTIONS, help="only this section; may be repeated")
    claims = [family.claim for family in FAMILIES]
    add("--claim", action="append", choices=claims, metavar="ID", help="only this family; may be repeated")
    add("--ulp", type=_existing, metavar="FILE", help="the ulp program of Arm's optimized-routines")
    add("--cts", type=_existing, metavar="FILE", help="test_bruteforce of the OpenCL CTS")
    add(
        "--testfloat",
        type=_existing,
        metavar="DIR",
        help="where testfloat, testfloat_gen and testfloat_ver are",
    )
    return parser


def _existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def _processor() -> str:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.machine())


if __name__ == "__main__":
    sys.exit(main())
