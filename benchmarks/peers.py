"""The programs that regulp is compared with. Each rate uses the count of inputs that the program prints."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from measuring import BenchmarkError, Rate, Usage, measure

BASELINE = "C loop"

_ULP_FUNCTIONS = {"exp": "expf", "log": "logf", "log2": "log2f"}
_CTS_FUNCTIONS = ("exp", "log", "sqrt")
# Level 2 of mulAdd has billions of cases.
_TESTFLOAT_FUNCTIONS = {
    "add": ("f32_add", 2),
    "mul": ("f32_mul", 2),
    "div": ("f32_div", 2),
    "fma": ("f32_mulAdd", 1),
    "cast": ("i32_to_f32", 2),
}


@dataclass
class Peers:
    scratch: Path
    quick: bool
    ulp: Path | None = None
    cts: Path | None = None
    testfloat: Path | None = None
    """The folder with testfloat, testfloat_gen and testfloat_ver."""
    measured: dict[str, dict[str, Rate]] = field(default_factory=dict)
    """By operation, then by program."""

    def rates(self, operation: str) -> dict[str, Rate]:
        if operation not in self.measured:
            found = {BASELINE: self._baseline(operation)}
            if self.ulp and operation in _ULP_FUNCTIONS:
                found["Arm ulp"] = self._ulp(self.ulp, _ULP_FUNCTIONS[operation])
            if self.cts and operation in _CTS_FUNCTIONS:
                found["OpenCL CTS"] = self._cts(self.cts, operation)
            if self.testfloat and operation in _TESTFLOAT_FUNCTIONS:
                found["testfloat"] = self._testfloat(self.testfloat, *_TESTFLOAT_FUNCTIONS[operation])
            self.measured[operation] = found
        return self.measured[operation]

    def _baseline(self, operation: str) -> Rate:
        program = self.scratch / "baseline"
        if not program.exists():
            compiler = shlex.split(os.environ.get("CC", "cc"))
            source = Path(__file__).with_name("baseline.c")
            measure(*compiler, "-O3", "-march=native", "-fno-math-errno", source, "-o", program, "-lm")
        usage = measure(program, operation, "20" if self.quick else "28")
        return Rate(_count(r"(\d+) inputs", usage), usage)

    def _ulp(self, program: Path, function: str) -> Rate:
        inputs = 1 << (20 if self.quick else 28)
        usage = measure(program, "-q", "-f", "-e", "1", function, "0", "0xffffffff", str(inputs))
        return Rate(_count(r"\bcnt (\d+)", usage), usage)

    def _cts(self, program: Path, function: str) -> Rate:
        # Float only, one thread and one vector width. Wimpy mode strides through the floats by `scale`.
        command = program, "-w", "-m", "-d", "-r", "-v", "-8"
        sparsest = measure(*command, "-[512]", function)
        # By now the OpenCL driver has the kernel in its cache.
        usage = sparsest if self.quick else measure(*command, "-[2]", function)
        return Rate((1 << 32) // _count(r"scale: *(\d+)", usage), usage)

    def _testfloat(self, folder: Path, function: str, level: int) -> Rate:
        level = 1 if self.quick else level
        options = "-level", str(level), "-rnear_even", "-errors", "0"
        # It exits 1 where the host's flags differ from its own, as x86's do for infinity * 0 + NaN.
        usage = measure(folder / "testfloat", *options, function, worst_status=1)
        return Rate(testfloat_count(usage), usage)


def testfloat_count(usage: Usage) -> int:
    return _count(r"(\d+) tests performed", usage)


def _count(pattern: str, usage: Usage) -> int:
    if found := re.search(pattern, usage.output):
        return int(found[1])
    raise BenchmarkError(f"a peer's output has no count of inputs ({pattern}):\n{usage.output[-2000:]}")
