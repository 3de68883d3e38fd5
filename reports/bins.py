"""The bins of a lead operand's format, ordered and labelled by value."""

import math
from dataclasses import dataclass
from functools import cache

from regulp.formats import FORMATS
from regulp.reports.record import BIN_BITS


@dataclass(frozen=True)
class Bin:
    index: int
    first_code: int
    last_code: int
    low: float
    high: float
    """Either end is NaN where the bin runs into the NaNs."""


@cache
def bins_by_value(format_name: str) -> tuple[Bin, ...]:
    """Negative NaNs come first and positive ones last, as in IEEE's total order."""
    element = FORMATS[format_name]
    shift = max(element.bits - BIN_BITS, 0)
    firsts = range(0, 1 << element.bits, 1 << shift)
    lasts = [first + (1 << shift) - 1 for first in firsts]
    starts, ends = (element.decode([*codes]).astype(float).tolist() for codes in (firsts, lasts))
    bins = [
        Bin(index, first, last, *sorted((start, end), key=_total_order))
        for index, (first, last, start, end) in enumerate(zip(firsts, lasts, starts, ends, strict=True))
    ]
    return tuple(sorted(bins, key=lambda bin_: _total_order(bin_.high if math.isnan(bin_.low) else bin_.low)))


def _total_order(value: float) -> tuple[float, float]:
    sign = math.copysign(1.0, value)
    return (sign * math.inf, sign * 2) if math.isnan(value) else (value, sign)


def short_value(value: float) -> str:
    text = f"{value:.0f}" if value.is_integer() and abs(value) < 1e5 else f"{value:.3g}"
    return text.replace("e+", "e").replace("e0", "e").replace("e-0", "e-").replace("nan", "NaN")


def bin_runs(format_name: str, indexes: set[int]) -> list[list[Bin]]:
    """The given bins in runs that are adjacent both in value and in bit pattern."""
    runs: list[list[Bin]] = []
    previous = None
    for bin_ in bins_by_value(format_name):
        if bin_.index in indexes:
            if runs and runs[-1][-1] is previous and abs(runs[-1][-1].index - bin_.index) == 1:
                runs[-1].append(bin_)
            else:
                runs.append([bin_])
        previous = bin_
    return runs


def describe_run(format_name: str, run: list[Bin]) -> str:
    """Its values, then its patterns as `--range` takes them."""
    element = FORMATS[format_name]
    first, last = min(bin_.first_code for bin_ in run), max(bin_.last_code for bin_ in run)
    values = dict.fromkeys((short_value(run[0].low), short_value(run[-1].high)))
    return f"{' to '.join(values)} ({element.hex(first)}:{element.hex(last)})"
