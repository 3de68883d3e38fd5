"""Shows the progress of `regulp run`: a bar on a terminal, and a line now and then elsewhere."""

import os
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from regulp.harness.run.work import Finished, Work
from regulp.results.evidence import Verdict
from regulp.results.phrases import listed, steps
from regulp.results.record import ClaimResult

if TYPE_CHECKING:
    import rich.progress

_LEAST_GAP_SECONDS, _MOST_GAP_SECONDS = 15, 600
"""A log gets a line for each tenth of the work, within these limits. Some CI systems end a silent job."""
_LONG_WEIGHT = 32
"""The time for a part of a sweep or a budget, against that for any other part."""


class Progress:
    """Follows the parts as they finish. With `verbose`, it also prints a line for each claim."""

    def __init__(self, *, verbose: bool = False, clock: Callable[[], float] = time.monotonic) -> None:
        self._verbose, self._clock = verbose, clock
        self._left: dict[str, dict[int, int]] = {}
        self._total = self._done = self._inputs = self._claims = self._last_tenth = 0
        self._began = self._last_line = clock()
        self._marks = [(0, self._began)]
        """The weight of the parts that had run, at the time that each ended."""
        self._troubled: list[str] = []
        self._bar: rich.progress.Progress | None = None

    def start(self, works: Sequence[Work]) -> None:
        for work in works:
            self._left.setdefault(work.claim.id, {})[work.part] = _LONG_WEIGHT if work.long_cases else 1
        self._total = sum(sum(parts.values()) for parts in self._left.values())
        self._claims = len(self._left)
        if sys.stderr.isatty() and not os.environ.get("CI"):
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            self._bar = Progress(
                BarColumn(20), TextColumn("{task.description}"), console=Console(stderr=True), transient=True
            )
            self._bar.add_task("starting; the first run also compiles", total=self._total)
            self._bar.start()

    def advance(self, work: Work, finished: Finished, final: ClaimResult | None, *, replayed: bool) -> None:
        """Count a finished part. `final` is its claim's result, once nothing more of that is to run."""
        if (parts := self._left.get(work.claim.id)) is None:
            return
        now, weight = self._clock(), parts.pop(work.part, 0)
        self._done += weight + (sum(self._left.pop(work.claim.id).values()) if final else 0)
        if not replayed:
            self._marks.append((self._marks[-1][0] + weight, now))
            self._inputs += finished.evidence.checked
        if final and final.verdict in (Verdict.FAIL, Verdict.ERROR):
            self._troubled.append(final.id)
        if final and self._verbose:
            counts = f"{final.checked:,} checked, {final.failed:,} failed, at most {steps(final.max_steps)}"
            print(f"{final.verdict:<11} {final.id}{f': {counts}' * bool(final.checked)}", flush=True)
        tenth, gap = 10 * self._done // self._total, now - self._last_line
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, description=self._status(now))
        elif gap > (_LEAST_GAP_SECONDS if tenth > self._last_tenth else _MOST_GAP_SECONDS):
            self._last_tenth, self._last_line = tenth, now
            print(f"{100 * self._done // self._total}% done: {self._status(now)}", flush=True)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()

    def _status(self, now: float) -> str:
        millions = self._inputs / max(now - self._began, 1e-3) / 1e6
        facts = [
            f"{self._claims - len(self._left)}/{self._claims} claims",
            f"{millions:,.0f} M inputs/s" if millions >= 100 else f"{millions:.3g} M inputs/s",
            self._time_left(now),
            f"failing: {listed(self._troubled, 1)}" * bool(self._troubled),
        ]
        return ", ".join(filter(None, facts))

    def _time_left(self, now: float) -> str:
        """Estimate from the latter half of the work so far, as the first parts also compile and start up."""
        run, left = self._marks[-1][0], self._total - self._done
        earlier, then = self._marks[bisect_left(self._marks, (run / 2, 0))]
        is_early = run < (run + left) / 5 and now - then < 120
        if is_early or run == earlier or not left:
            return ""
        minutes = round((now - then) / (run - earlier) * left / 60)
        if minutes >= 120:
            return f"about {minutes / 60:.0f} h left"
        return f"about {minutes} min left" if minutes else "under a minute left"
