"""The bins of a lead operand's format, ordered and labelled by value."""

import math
from dataclasses import dataclass
from functools import cache

from regulp.formats import FORMATS, FloatFormat
from regulp.results.evidence import BIN_BITS


@dataclass(frozen=True)
class Bin:
    index: int
    first_code: int
    last_code: int
    low: float
    high: float
    """The two ends are NaN only for a bin that holds nothing but NaNs."""
    has_nan: bool


@cache
def bins_by_value(format_name: str) -> tuple[Bin, ...]:
    """List the bins in IEEE's total order, in which negative NaNs come first and positive ones last."""
    element = FORMATS[format_name]
    shift = max(element.bits - BIN_BITS, 0)
    # A bin's extremes lie at its ends, or where its numbers give way to NaNs.
    codes = [
        (index << shift) + end for index in range(1 << element.bits >> shift) for end in (0, 2**shift - 1)
    ]
    if isinstance(element, FloatFormat):
        codes += [sign | (element.infinity_code or element.largest_code) for sign in (0, element.sign_bit)]
    values: dict[int, list[float]] = {}
    for code, value in zip(codes, element.decode(codes).astype(float).tolist(), strict=True):
        values.setdefault(code >> shift, []).append(value)
    bins = []
    for index, found in values.items():
        numbers = sorted(value for value in found if not math.isnan(value)) or found
        first, last = index << shift, ((index + 1) << shift) - 1
        bins.append(Bin(index, first, last, numbers[0], numbers[-1], any(map(math.isnan, found))))
    return tuple(sorted(bins, key=_total_order))


def _total_order(bin_: Bin) -> tuple[float, float]:
    sign = math.copysign(1.0, bin_.low)
    return (sign * math.inf, sign * (2 + bin_.index)) if math.isnan(bin_.low) else (bin_.low, sign)


def sign_bits(format_name: str, indexes: set[int]) -> set[int]:
    """Return the sign bits, each in its place in the pattern, that the given bins of a format have."""
    sign_bit = 1 << FORMATS[format_name].bits - 1
    return {bin_.first_code & sign_bit for bin_ in bins_by_value(format_name) if bin_.index in indexes}


def short_value(value: float) -> str:
    text = f"{value:.0f}" if value.is_integer() and abs(value) < 1e5 else f"{value:.3g}"
    return text.replace("e+", "e").replace("e0", "e").replace("e-0", "e-").replace("nan", "NaN")


def describe_ranges(format_name: str, indexes: set[int]) -> list[str]:
    """Describe each run of adjacent bins by its values, and by its patterns as `--range` takes them."""
    element, bins = FORMATS[format_name], bins_by_value(format_name)
    if len(indexes) == len(bins):
        return ["its whole range"]
    runs: list[list[Bin]] = []
    for position, bin_ in enumerate(bins):
        if bin_.index not in indexes:
            continue
        if runs and runs[-1][-1] is bins[position - 1] and abs(runs[-1][-1].index - bin_.index) == 1:
            runs[-1].append(bin_)
        else:
            runs.append([bin_])
    ends = ((min(b.first_code for b in run), max(b.last_code for b in run)) for run in runs)
    return [
        f"{_values(run)} ({element.hex(first)}:{element.hex(last)})"
        for run, (first, last) in zip(runs, ends, strict=True)
    ]


def _values(run: list[Bin]) -> str:
    numbers = [bin_ for bin_ in run if not math.isnan(bin_.low)]
    if not numbers:
        return "NaN"
    ends = dict.fromkeys((short_value(numbers[0].low), short_value(numbers[-1].high)))
    return " to ".join(ends) + " or NaN" * any(bin_.has_nan for bin_ in run)
