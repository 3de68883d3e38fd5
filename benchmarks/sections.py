"""The sections of the benchmark. Each prints one table."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from families import SCALING, Extent, Family
from measuring import PYTEST, REGULP, Rate, Run, Usage, figure, measure, measure_judged, print_table
from peers import BASELINE, Peers, testfloat_count

Row = list[str]

_FILE_CLAIM = "Add.float.hw"
_REPEATS = 7
"""Of a command that takes about a second. The fastest counts, for regulp and its peer alike."""


@dataclass(frozen=True)
class Benchmark:
    scratch: Path
    quick: bool
    families: tuple[Family, ...]
    peers: Peers

    def claims(self) -> None:
        if not self.quick:
            # Compiles what only the long parts use.
            self._run(Family(_FILE_CLAIM, Extent.SAMPLES), quick=False)
        header = ["Claim", "Inputs", "`regulp run`, M/s", "`pytest`, M/s", "CPU s", "Target s", "Judge s"]
        header += ["Peak MB", "× C loop", "× fastest peer"]
        print_table("Claims, in one process", header, map(self._claim_row, self.families))
        rows = (
            [f"{program}, {operation}", f"{rate.inputs:,}", figure(rate.millions)]
            for operation, rates in self.peers.measured.items()
            for program, rate in rates.items()
        )
        print_table("The C loop and the peers", ["Program", "Inputs", "M/s"], rows)

    def workers(self) -> None:
        def row(family: Family) -> Row:
            self._run(family, quick=True)
            one, two = (self._run(family, quick=self.quick, workers=count).usage.wall for count in (0, 2))
            return [family.claim, figure(one), figure(two), figure(one / two)]

        families = self.families[:1] if self.quick else SCALING
        print_table("Workers", ["Claims", "One, wall s", "Two, wall s", "Speed-up"], map(row, families))

    def start(self) -> None:
        selection = [self.families[0].claim] if self.quick else []
        cache = {"NUMBA_CACHE_DIR": str(self.scratch / "compiled")}

        def rows() -> Iterator[Row]:
            yield ["`list`", "", *_usage_cells(_fastest(lambda: measure(*REGULP, "list")))]
            for state in ("nothing compiled", "cached"):
                run = measure_judged(*REGULP, "run", *selection, out=self._out, env=cache)
                yield [f"`run`, {state}", f"{run.inputs:,}", *_usage_cells(run.usage)]

        print_table("Start-up and the standard profile", ["Command", "Inputs", *_USAGE_HEADER], rows())

    def files(self) -> None:
        exports = {"one claim, smoke": [_FILE_CLAIM, "--profile=smoke"]}
        if not self.quick:
            exports["all claims, smoke"] = ["--profile=smoke"]
            exports["float claims, standard"] = ["*.float.*"]

        def rows() -> Iterator[Row]:
            for size, options in exports.items():
                yield from self._export_rows(size, options)
            for lines in (1000,) if self.quick else (1000, 10_000_000):
                yield from self._vector_file_rows(lines)

        header = ["Command", "Cases", "M/s", *_USAGE_HEADER, "Judge s", "× testfloat_ver"]
        print_table("Files", header, ([*row, *[""] * (len(header) - len(row))] for row in rows()))

    @property
    def _out(self) -> Path:
        return self.scratch / "report"

    def _run(
        self, family: Family, *, quick: bool, workers: int = 0, command: tuple[str, ...] = (*REGULP, "run")
    ) -> Run:
        selection = f"--select={family.claim}" if command is PYTEST else family.claim
        options = family.extent.options(quick)
        return measure_judged(*command, selection, *options, "-n", str(workers), out=self._out)

    def _claim_row(self, family: Family) -> Row:
        self._run(family, quick=True)  # Compiles.
        run = self._run(family, quick=self.quick)
        through_pytest = self._run(family, quick=self.quick, command=PYTEST)
        others = dict(self.peers.rates(family.operation)) if family.operation else {}
        baseline = others.pop(BASELINE, None)
        peer = max(others, key=lambda name: others[name].millions, default=None)
        figures = run.millions, through_pytest.millions, run.usage.cpu, run.target_seconds, run.judge_seconds
        return [
            family.claim,
            f"{run.inputs:,}",
            *map(figure, (*figures, run.usage.peak_megabytes)),
            figure(run.millions / baseline.millions) if baseline else "",
            f"{figure(run.millions / others[peer].millions)} ({peer})" if peer else "",
        ]

    def _export_rows(self, size: str, options: list[str]) -> Iterator[Row]:
        folder = self.scratch / "export"
        exported = _fastest(lambda: measure(*REGULP, "export", *options, "--out", folder))
        cases = sum(claim["cases"] for claim in json.loads((folder / "manifest.json").read_bytes())["claims"])
        yield _rate_row(f"`export`, {size}", Rate(cases, exported))
        measure(sys.executable, Path(__file__).with_name("answer.py"), folder)
        checked = self._check(folder)
        yield [*_rate_row(f"`check DIR`, {size}", checked), figure(checked.judge_seconds)]
        rendered = _fastest(lambda: measure(*REGULP, "report", self._out))
        yield [f"`report`, {size}", "", "", *_usage_cells(rendered)]
        shutil.rmtree(folder)

    def _vector_file_rows(self, lines: int) -> Iterator[Row]:
        path = self.scratch / "cases.txt"
        with path.open("wb") as file:
            file.writelines(islice(cycle(self._case_lines()), lines))
        checked = self._check("--claim", _FILE_CLAIM, path)
        row = [*_rate_row("`check --claim`", checked), figure(checked.judge_seconds)]
        if not (folder := self.peers.testfloat):
            yield row
            return
        usage = _fastest(lambda: measure(folder / "testfloat_ver", "f32_add", stdin=path))
        verified = Rate(testfloat_count(usage), usage)
        yield [*row, figure(checked.millions / verified.millions)]
        yield _rate_row("`testfloat_ver`, the same file", verified)

    def _case_lines(self) -> list[bytes]:
        """Right sums. testfloat_ver also judges the flags, so it gets its own generator's lines."""
        if self.peers.testfloat:
            command = [str(self.peers.testfloat / "testfloat_gen"), "f32_add"]
            return subprocess.run(command, capture_output=True, check=True).stdout.splitlines(keepends=True)
        folder = self.scratch / "sums"
        measure(*REGULP, "export", _FILE_CLAIM, "--profile=smoke", "--out", folder)
        measure(sys.executable, Path(__file__).with_name("answer.py"), folder)
        halves = ((folder / f"{_FILE_CLAIM}.{side}.hex").read_bytes().splitlines() for side in ("in", "out"))
        return [b"%b %b\n" % pair for pair in zip(*halves, strict=True)]

    def _check(self, *arguments: str | Path) -> Run:
        runs = (measure_judged(*REGULP, "check", *arguments, out=self._out) for _ in range(_REPEATS))
        return min(runs, key=lambda run: run.usage.cpu)


_USAGE_HEADER = ["Wall s", "CPU s", "Peak MB"]


def _usage_cells(usage: Usage) -> Row:
    return [figure(usage.wall), figure(usage.cpu), figure(usage.peak_megabytes)]


def _rate_row(name: str, rate: Rate) -> Row:
    return [name, f"{rate.inputs:,}", figure(rate.millions), *_usage_cells(rate.usage)]


def _fastest(attempt: Callable[[], Usage]) -> Usage:
    return min((attempt() for _ in range(_REPEATS)), key=lambda usage: usage.cpu)
