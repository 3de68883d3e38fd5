"""The geometry of a claim's error plot: the largest real error in each bin, with the bound drawn in."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from regulp.reports.bins import bins_by_value, short_value
from regulp.reports.record import ClaimResult, Promise
from regulp.spec import Rounding

HEIGHT = 200
_TALLEST = 170
"""Leaves room above the highest bar for its label."""
_LEAST = 3
"""So that a bin without any error differs from one that was not tried."""
_LINEAR_UP_TO = 8
"""Times the bound. Larger errors would flatten the bound onto the axis, so the scale turns logarithmic."""

_DIRECTED = frozenset(Rounding) - {Rounding.RINT, Rounding.ROUND}


@dataclass(frozen=True)
class Plot:
    width: int
    passing: str
    failing: str
    """SVG path data, with one unit of width for each bin."""
    bound: float
    bound_height: int
    peak: float
    peak_height: int
    logarithmic: bool


def error_limit(promise: Promise) -> float:
    """The real error that the bound allows: its steps, and what correct rounding itself costs."""
    if promise.bound_is_real:
        return promise.bound
    if "ulp" not in promise.text and promise.interface != "Cast":
        return promise.bound
    return promise.bound + (0.5 if _DIRECTED.isdisjoint(promise.variant.split(".")) else 1.0)


def error_plot(result: ClaimResult) -> Plot:
    tally = result.tally
    errors = dict.fromkeys([*result.evidence.digests, *tally.failed_by_bin], 0.0) | tally.error_by_bin
    bound, peak = error_limit(result.promise), max(errors.values(), default=0.0)
    top = max(bound, peak) or 1.0
    logarithmic = top > _LINEAR_UP_TO * max(bound, 1.0)

    def height(error: float) -> int:
        share = math.log2(1 + math.log2(1 + error)) / log_top if logarithmic else error / top
        return max(round(share * _TALLEST), _LEAST)

    log_top = math.log2(1 + math.log2(1 + top))
    bins = bins_by_value(result.promise.lead_format)
    passing, failing = [0] * len(bins), [0] * len(bins)
    for position, bin_ in enumerate(bins):
        if bin_.index in errors:
            bars = failing if tally.failed_by_bin.get(bin_.index) else passing
            bars[position] = height(errors[bin_.index])
    return Plot(
        len(bins), _outline(passing), _outline(failing), bound, height(bound), peak, height(peak), logarithmic
    )


def _outline(heights: list[int]) -> str:
    if not any(heights):
        return ""
    steps = "".join(f"V{HEIGHT - height}h{len(list(run))}" for height, run in groupby(heights))
    return f"M0 {HEIGHT}{steps}V{HEIGHT}z"


@cache
def axis_labels(format_name: str) -> tuple[str, ...]:
    """The values at nine evenly spaced points of the axis, both ends included."""
    bins = bins_by_value(format_name)
    labels = [bins[len(bins) * eighth // 8].low for eighth in range(8)] + [bins[-1].high]
    return tuple(map(short_value, labels))
