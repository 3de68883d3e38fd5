"""The fast path's building blocks, on whole arrays."""

import math
from functools import cache

import numpy as np

from regulp.formats import Bits, FloatFormat, Format, Values
from regulp.formats.compiled import NO_TAPERS, grid_of, layout_of, widened
from regulp.oracles import kernels
from regulp.oracles.answers import FieldAnswer
from regulp.spec import Rounding

_NEVER, _FROM_HALF_WAY = 1.0, math.nextafter(0.5, 0)
_UP_PAST = {
    Rounding.ROUND: (_FROM_HALF_WAY, _FROM_HALF_WAY),
    Rounding.FLOOR: (_NEVER, 0.0),
    Rounding.CEIL: (0.0, _NEVER),
    Rounding.TRUNC: (_NEVER, _NEVER),
    Rounding.ODD: (0.0, 0.0),
}


def values_of(element: Format, codes: Bits, *, flush: bool = False) -> Values:
    """Decode into a flat array. An integer past 2^53 is rounded to odd, so that later roundings are right."""
    if isinstance(element, FloatFormat):
        values = np.empty(codes.size)
        kernels.decode(widened(element, codes), layout_of(element), flush, values)
        return values
    integers = element.decode(codes.reshape(-1))
    if element.bits < 64:
        return integers.astype(np.float64)
    low = integers & 0xFFFFFFFF
    return add((integers - low).astype(np.float64), low.astype(np.float64))


def add(a: Values, b: Values) -> Values:
    """Return the sums, rounded to odd."""
    total = np.empty(len(a))
    kernels.add(np.ascontiguousarray(a), np.ascontiguousarray(b), total)
    return total


def nearest(exact: Values, destination: Format, error: float = 0.0) -> FieldAnswer:
    """Round with ties to even, and mark the doubtful cases, given the relative error of `exact`."""
    want, doubtful = np.empty(len(exact)), np.empty(len(exact), np.bool_)
    kernels.round_nearest(exact, grid_of(destination), error, want, doubtful)
    return FieldAnswer(want, exact, doubtful=doubtful if error else None)


def round_to(
    exact: Values, destination: Format, mode: Rounding = Rounding.RINT, *, stop_at_largest: bool = False
) -> Values:
    """Round with an unbounded exponent, unless rounding towards zero is to stop at the largest value."""
    if mode is Rounding.RINT and isinstance(destination, FloatFormat):
        return nearest(exact, destination).want
    if mode is Rounding.RINT:
        return np.rint(exact)
    want = np.empty(len(exact))
    tapers = destination.tapers if isinstance(destination, FloatFormat) else ()
    direction = _direction(destination, mode, stop_at_largest)
    kernels.round_directed(exact, grid_of(destination), tapers or NO_TAPERS, direction, want)
    return want


@cache
def _direction(destination: Format, mode: Rounding, stop_at_largest: bool) -> kernels.Direction:
    largest = destination.largest if stop_at_largest and isinstance(destination, FloatFormat) else math.inf
    positive, negative = (
        largest if mode is Rounding.ODD or past == _NEVER else math.inf for past in _UP_PAST[mode]
    )
    return kernels.Direction(_UP_PAST[mode], (positive, negative), mode is Rounding.ODD)
