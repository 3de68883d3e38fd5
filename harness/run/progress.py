"""Progress of `regulp run`: a bar on a terminal, and plain lines elsewhere."""

import os
import sys
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from regulp.harness.run.work import Finished, Work
from regulp.results.record import ClaimResult, Verdict

if TYPE_CHECKING:
    import rich.progress

_LINE_EVERY_SECONDS = 15
_LONG_WEIGHT = 32
"""A part of a sweep or a budget against any other part, in time."""


class Progress:
    def __init__(self) -> None:
        self._left: dict[str, dict[int, int]] = {}
        self._total = self._done = self._run = self._inputs = self._claims = 0
        self._began = self._last_line = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def start(self, works: Sequence[Work]) -> None:
        for work in works:
            self._left.setdefault(work.claim.id, {})[work.part] = _LONG_WEIGHT if work.long_cases else 1
        self._total = sum(sum(parts.values()) for parts in self._left.values())
        self._claims, self._began = len(self._left), time.monotonic()
        if sys.stderr.isatty() and not os.environ.get("CI"):
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            self._bar = Progress(
                BarColumn(20), TextColumn("{task.description}"), console=Console(stderr=True), transient=True
            )
            self._bar.add_task("starting; the first run also compiles", total=self._total)
            self._bar.start()

    def advance(self, work: Work, finished: Finished, final: ClaimResult | None, *, replayed: bool) -> None:
        """`final` is the claim's result, once nothing more of it is to run."""
        if (parts := self._left.get(work.claim.id)) is None:
            return
        weight = parts.pop(work.part, 0)
        self._done += weight + (sum(self._left.pop(work.claim.id).values()) if final else 0)
        if not replayed:
            self._run += weight
            self._inputs += finished.evidence.checked
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, description=self._status())
        if final and (final.verdict is not Verdict.PASS or not self._bar):
            counts = f"{final.checked:,} checked, {final.failed:,} failed, max steps {final.max_steps}"
            print(f"{final.verdict:<11} {final.id}: {counts}", flush=True)
        if not self._bar and time.monotonic() - self._last_line > _LINE_EVERY_SECONDS:
            self._last_line = time.monotonic()
            print(f"{self._done / self._total:.0%} done: {self._status()}", flush=True)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()

    def _status(self) -> str:
        seconds = time.monotonic() - self._began
        left = timedelta(seconds=round(seconds * (self._total - self._done) / max(self._run, 1)))
        claims = f"{self._claims - len(self._left)}/{self._claims} claims"
        millions = self._inputs / seconds / 1e6
        rate = f"{millions:,.0f}" if millions >= 100 else f"{millions:.3g}"
        return f"{claims}, {rate} M inputs/s, {left} left"
