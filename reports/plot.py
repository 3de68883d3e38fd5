"""Lays out a claim's error plot: the largest real error in each range of inputs, with the bound drawn in."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from regulp.formats import FORMATS, FloatFormat
from regulp.results.bins import Bin, bins_by_value, describe_ranges, short_value
from regulp.results.evidence import MOST_ERROR
from regulp.results.record import ClaimResult, Promise
from regulp.spec import Rounding

HEIGHT = 100
_TALLEST = 86
"""The highest bar is this tall, which leaves room above it for its mark."""
_LEAST = 2
"""A bin without any error is this high, to tell it from one that was not tried."""
_LABEL_HEIGHT = 11
_LINEAR_UP_TO = 8
"""Errors above this multiple of the bound get a logarithmic scale, or the bound would lie on the axis."""
_GAP_BEFORE_NAN = 13

_DIRECTED = frozenset(Rounding) - {Rounding.RINT, Rounding.ROUND}


@dataclass(frozen=True)
class Axis:
    """Holds the horizontal axis: the bins by value and then, after a gap, those that hold only NaNs."""

    slots: list[Bin | None]
    labels: list[tuple[float, str]]
    """Each label comes with its place, in percent of the width."""
    is_logarithmic: bool


@dataclass(frozen=True)
class Plot:
    """Holds what the page draws. Shapes are SVG path data, with one unit of width for each slot."""

    axis: Axis
    passing: str
    failing: str
    bands: str
    """Bands of full height lie behind the failing bins, as a wrong NaN or sign has no error to draw."""
    bound: float
    bound_height: int
    ticks: list[tuple[int, str]]
    """The heights and labels on the vertical axis."""
    is_logarithmic: bool
    worst: tuple[float, int, str] | None
    """The place in percent, the height and the values of the bin with the largest error."""


def error_limit(promise: Promise) -> float:
    """Return the real error that the bound allows: its steps, and what correct rounding itself costs."""
    if not promise.has_bound:
        return 0.0
    if promise.bound_is_real or promise.is_exact:
        return promise.bound
    # The Cast to fp8_e8m0 takes no mode, and truncates.
    directed = _DIRECTED.intersection(promise.variant.split(".")) or promise.dtype.endswith("-fp8_e8m0")
    return promise.bound + (1.0 if directed else 0.5)


def error_plot(result: ClaimResult) -> Plot | None:
    """Lay out the plot. A claim of exact results has none, as it has no errors in ulp."""
    tally, promise = result.tally, result.promise
    errors = dict.fromkeys(tally.failed_by_bin, 0.0) | tally.error_by_bin
    if promise.is_exact or not errors:
        return None
    bound, peak = error_limit(promise), max(errors.values())
    top = max(bound, peak, 0.5)
    is_logarithmic = top > _LINEAR_UP_TO * max(bound, 1.0)
    scale = _log_of_log if is_logarithmic else float

    def height(error: float) -> int:
        return max(round(_TALLEST * scale(error) / scale(top)), _LEAST)

    axis, worst = horizontal_axis(promise.lead_format), None
    passing, failing = [0] * len(axis.slots), [0] * len(axis.slots)
    for slot, bin_ in enumerate(axis.slots):
        if bin_ and bin_.index in errors:
            bars = failing if tally.failed_by_bin.get(bin_.index) else passing
            bars[slot] = height(errors[bin_.index])
            if errors[bin_.index] == peak > 0 and not worst:
                [values] = describe_ranges(promise.lead_format, {bin_.index})
                worst = round(100 * (slot + 0.5) / len(axis.slots), 1), bars[slot], values
    ticks = [(0, "0")]
    for error in (top, *((1, 10, 1e3, 1e6, 1e12) if is_logarithmic else (peak,))):
        if 0 < error <= top and all(abs(height(error) - other) >= _LABEL_HEIGHT for other, _ in ticks):
            ticks.append((height(error), ">1e29" if error > MOST_ERROR else short_value(float(error))))
    passed, failed, bands = map(_outline, (passing, failing, [bar and HEIGHT for bar in failing]))
    return Plot(axis, passed, failed, bands, bound, height(bound), ticks, is_logarithmic, worst)


def _log_of_log(error: float) -> float:
    return math.log1p(math.log1p(error))


def _outline(heights: list[int]) -> str:
    if not any(heights):
        return ""
    steps = "".join([f"V{HEIGHT - height}h{len([*run])}" for height, run in groupby(heights)])
    return f"M0 {HEIGHT}{steps}V{HEIGHT}z"


@cache
def horizontal_axis(format_name: str) -> Axis:
    """Place the bins of a format, and label nine evenly spaced points among its numbers."""
    bins = bins_by_value(format_name)
    numbers = [bin_ for bin_ in bins if not math.isnan(bin_.low)]
    nans = [bin_ for bin_ in bins if math.isnan(bin_.low)]
    slots = [*numbers, *[None] * (_GAP_BEFORE_NAN if nans else 0), *nans]
    points = [len(numbers) * eighth // 8 for eighth in range(8)]
    labels = [(float(slot), numbers[slot].low) for slot in points] + [(len(numbers), numbers[-1].high)]
    if nans:
        labels.append((len(slots) - len(nans) / 2, math.nan))
    placed = [(round(100 * slot / len(slots), 1), short_value(value)) for slot, value in labels]
    return Axis(slots, placed, isinstance(FORMATS[format_name], FloatFormat))
