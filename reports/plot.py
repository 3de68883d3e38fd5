"""The geometry of a claim's error plot: the largest real error in each bin, with the bound drawn in."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from regulp.results.bins import bins_by_value, short_value
from regulp.results.record import ClaimResult, Promise
from regulp.spec import Rounding

HEIGHT = 100
_TALLEST = 86
"""Leaves room above the highest bar for a label."""
_LEAST = 2
"""So that a bin without any error differs from one that was not tried."""
_LINEAR_UP_TO = 8
"""Times the bound. Larger errors would flatten the bound onto the axis, so the scale is compressed."""

_DIRECTED = frozenset(Rounding) - {Rounding.RINT, Rounding.ROUND}


@dataclass(frozen=True)
class Plot:
    width: int
    passing: str
    failing: str
    """SVG path data, with one unit of width for each bin."""
    bands: str
    """Behind the failing bins, at full height, as a wrong NaN or sign has no error to draw."""
    bound: float
    bound_height: int
    peak: float
    peak_height: int
    compressed: bool


def error_limit(promise: Promise) -> float:
    """The real error that the bound allows: its steps, and what correct rounding itself costs."""
    if not promise.has_bound:
        return 0.0
    if promise.bound_is_real or "ulp" not in promise.text:
        return promise.bound
    # The Cast to fp8_e8m0 takes no mode, and truncates.
    directed = _DIRECTED.intersection(promise.variant.split(".")) or promise.dtype.endswith("-fp8_e8m0")
    return promise.bound + (1.0 if directed else 0.5)


def error_plot(result: ClaimResult) -> Plot:
    tally = result.tally
    errors = dict.fromkeys(tally.failed_by_bin, 0.0) | tally.error_by_bin
    bound, peak = error_limit(result.promise), max(errors.values(), default=0.0)
    top = max(bound, peak, 0.5)
    compressed = top > _LINEAR_UP_TO * max(bound, 1.0)
    scale = _compress if compressed else float
    unit = _TALLEST / scale(top)
    heights = {error: max(round(scale(error) * unit), _LEAST) for error in {*errors.values(), bound, peak}}
    bins = bins_by_value(result.promise.lead_format)
    passing, failing = [0] * len(bins), [0] * len(bins)
    for position, bin_ in enumerate(bins):
        if bin_.index in errors:
            bars = failing if tally.failed_by_bin.get(bin_.index) else passing
            bars[position] = heights[errors[bin_.index]]
    passed, failed, bands = map(_outline, (passing, failing, [height and HEIGHT for height in failing]))
    return Plot(len(bins), passed, failed, bands, bound, heights[bound], peak, heights[peak], compressed)


def _compress(error: float) -> float:
    return math.log1p(math.log1p(error))


def _outline(heights: list[int]) -> str:
    if not any(heights):
        return ""
    steps = "".join([f"V{HEIGHT - height}h{len([*run])}" for height, run in groupby(heights)])
    return f"M0 {HEIGHT}{steps}V{HEIGHT}z"


@cache
def axis_labels(format_name: str) -> tuple[str, ...]:
    """The values at nine evenly spaced points of the axis, both ends included."""
    bins = bins_by_value(format_name)
    labels = [bins[len(bins) * eighth // 8].low for eighth in range(8)] + [bins[-1].high]
    return tuple(map(short_value, labels))
