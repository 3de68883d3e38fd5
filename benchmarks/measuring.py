"""Runs a command and measures its whole process tree; prints tables."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
REGULP = (sys.executable, "-c", "from regulp.harness.cli import main; main()")
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(REPOSITORY / "suites"))

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A command failed, so its time would mean nothing."""


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    """User and system seconds of the process and of all that it waited for."""
    peak_megabytes: float
    """Of the largest process."""
    output: str


@dataclass(frozen=True)
class Rate:
    inputs: int
    usage: Usage

    @property
    def millions(self) -> float:
        """Of inputs per CPU second."""
        return self.inputs / self.usage.cpu / 1e6


@dataclass(frozen=True)
class Run(Rate):
    target_seconds: float
    judge_seconds: float


def measure(
    *command: str | Path,
    stdin: Path | None = None,
    env: Mapping[str, str] | None = None,
    worst_status: int = 0,
) -> Usage:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as log, (stdin or Path(os.devnull)).open("rb") as source:
        started = time.perf_counter()
        environment = {**os.environ, **(env or {})}
        process = subprocess.Popen(words, stdin=source, stdout=log, stderr=log, env=environment)
        _, status, used = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if not 0 <= process.returncode <= worst_status:
        raise BenchmarkError(f"{shlex.join(words)} exited with {process.returncode}:\n{output[-2000:]}")
    return Usage(wall, used.ru_utime + used.ru_stime, used.ru_maxrss * _MAXRSS_UNIT / 1e6, output)


def measure_judged(
    *command: str | Path, out: Path, env: Mapping[str, str] | None = None, worst_status: int = 0
) -> Run:
    """For a command that writes a record. The inputs are those that the record says were judged."""
    usage = measure(*command, f"--out={out}", env=env, worst_status=worst_status)
    record = json.loads((out / "results.json").read_bytes())
    inputs = sum(claim["checked"] for claim in record["claims"])
    return Run(inputs, usage, record["timing"]["target_seconds"], record["timing"]["judge_seconds"])


def figure(value: float) -> str:
    """To three significant digits, or whole."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as soon as it is measured."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
