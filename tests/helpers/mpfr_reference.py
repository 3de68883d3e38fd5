"""The right answers once more, in MPFR and plain integers. It shares no code with regulp's oracles."""

import bisect
import math
import operator
from dataclasses import dataclass
from functools import cache

import gmpy2
from gmpy2 import mpfr, mpq

from regulp.formats import FloatFormat, IntFormat

# Significant bits, and the exponent of the smallest positive value.
SHAPES = {
    "float": (24, -149),
    "half": (11, -24),
    "bfloat16": (8, -133),
    "fp8_e5m2": (3, -16),
    "fp8_e4m3fn": (4, -9),
    "fp4x2_e2m1": (2, -1),
    "fp4x2_e1m2": (3, -2),
}
WIDE = gmpy2.context(precision=700)
EXP_LIMIT = 600.0


@dataclass(frozen=True)
class Truth:
    want: float | int
    """Correctly rounded with an unbounded exponent."""
    exact: object = None
    dictated: bool = False
    also: tuple = ()


@cache
def context(name, mode=gmpy2.RoundToNearest):
    bits, least = SHAPES[name]
    return gmpy2.context(precision=bits, emin=least + 1, subnormalize=True, round=mode)


@cache
def hifloat8_ladder():
    """Its magnitudes in rising order, going on past the largest with one fraction bit."""
    ladder = [0.0]
    for exponent in range(-22, 130):
        count = 1 if exponent < -15 else 8 if abs(exponent) <= 3 else 4 if abs(exponent) <= 7 else 2
        ladder += [2.0**exponent * (1 + m / count) for m in range(count)]
    return ladder


def ordinary(value):
    return value != 0 and math.isfinite(value)


def enclosing(magnitude, name):
    """The nearest magnitudes of a floating format that are not above and not below."""
    if name == "hifloat8":
        ladder = hifloat8_ladder()
        return ladder[bisect.bisect_right(ladder, magnitude) - 1], ladder[
            bisect.bisect_left(ladder, magnitude)
        ]
    modes = (gmpy2.RoundToZero, gmpy2.RoundAwayZero)
    return tuple(float(context(name, mode).mul(mpfr(magnitude, 64), 1)) for mode in modes)


def rounded(value, element, mode):
    if not ordinary(value):
        return value
    size = abs(value)
    whole = isinstance(element, IntFormat)
    low, high = (math.floor(size), math.ceil(size)) if whole else enclosing(size, element.name)
    if low == high:
        return value if whole else float(value)
    past_middle, low_is_odd = 2 * mpq(size) - mpq(low) - mpq(high), low / (high - low) % 2 == 1
    up = {
        "rint": past_middle > 0 or (past_middle == 0 and low_is_odd),
        "round": past_middle >= 0,
        "floor": value < 0,
        "ceil": value > 0,
        "trunc": False,
        "odd": not low_is_odd,
    }[mode]
    return math.copysign(high if up else low, value)


def truths(claim, case, reading):
    """One for each element of the results, or None where nothing is promised."""
    values = [field.format.decode(codes).tolist() for field, codes in zip(claim.operands, case, strict=True)]
    mask = values.pop() if claim.masked else [1] * claim.span
    name, result = claim.operation.value, claim.results[0]
    if claim.flushes and "inputs-kept" not in reading and name != "exp_sub":
        values = [[flushed(value, claim.source) for value in operand] for operand in values]
    if name.startswith("reduce"):
        return reduction(claim, values[0], mask, reading)
    if name == "duplicate":
        copy = values[0][0] if isinstance(result.format, IntFormat) else case[0][0]
        return [Truth(copy * mask[0])]
    if not mask[0]:
        return [Truth(result.format.decode(0).item(), dictated=True)] * result.width
    if name == "cast":
        return [cast(claim, case[0][0], values[0][0], reading)]
    if isinstance(claim.source, IntFormat):
        return [integer(claim, name, [operand[0] for operand in values])]
    if claim.is_complex and name == "div":
        return complex_quotient(claim, *values[0], *values[1])
    return [floating(claim, name, arguments, reading) for arguments in zip(*values, strict=True)]


def flushed(value, element):
    tiny = isinstance(element, FloatFormat) and abs(value) < least_normal(element)
    return math.copysign(0.0, value) if tiny else value


def least_normal(element):
    return 2.0**-15 if element.name == "hifloat8" else element.smallest_normal


def floating(claim, name, arguments, reading):
    narrow = context(claim.destination.name)
    if name == "exp_sub":
        difference = float(gmpy2.ieee(32).sub(*map(mpfr, arguments)))
        name, arguments = "exp", [flushed(difference, claim.destination) if claim.flushes else difference]
    if name == "exp" and math.isfinite(arguments[0]):
        arguments = [min(max(arguments[0], -EXP_LIMIT), EXP_LIMIT)]
    numbers = [mpfr(argument) for argument in arguments]
    if name in ("neg", "abs"):
        want = exact = -arguments[0] if name == "neg" else abs(arguments[0])
    elif name == "mul_cast":
        exact = float((WIDE if "product-exact" in reading else context(claim.source.name)).mul(*numbers))
        want = rounded(exact, claim.destination, "rint" if "ties-even" in reading else "round")
    else:
        method = {"ln": "log", "abs_sub": "sub"}.get(name, name)
        want, exact = float(getattr(narrow, method)(*numbers)), getattr(WIDE, method)(*numbers)
        if name == "div" and ordinary(exact):
            exact = mpq(arguments[0]) / mpq(arguments[1])
        if name == "abs_sub":
            want, exact = abs(want), WIDE.abs(exact)
    dictated = not ordinary(exact) and not all(map(ordinary, arguments))
    dictated |= (name == "exp" and arguments[0] == 0) or (name[0] == "l" and arguments[0] == 1)
    if name == "mul_cast" and all(map(ordinary, arguments)):
        dictated = False
    return Truth(want, exact, dictated)


def complex_quotient(claim, *parts):
    if not all(map(math.isfinite, parts)) or parts[2] == parts[3] == 0:
        return None
    a, b, c, d = map(mpq, parts)
    found = []
    for numerator in (a * c + b * d, b * c - a * d):
        exact = numerator / (c * c + d * d)
        want = float(context(claim.destination.name).div(*(mpfr(n, 1500) for n in exact.as_integer_ratio())))
        is_zero = (flushed(want, claim.destination) if claim.flushes else want) == 0
        found.append(Truth(want, exact, a == b == 0, (0.0, -0.0) if is_zero else ()))
    return found


def reduction(claim, lanes, mask, reading):
    name, element = claim.operation.value, claim.source
    if name != "reduce_sum":
        sign = 1 if name == "reduce_max" else -1
        lanes = [lane if active else -sign * math.inf for lane, active in zip(lanes, mask, strict=True)]
        best = 0
        for index, lane in enumerate(lanes):
            if math.isnan(lane):
                best = index
                break
            zero_wins = lane == lanes[best] == 0 and math.copysign(1, lane) == sign != math.copysign(
                1, lanes[best]
            )
            best = index if sign * lane > sign * lanes[best] or zero_wins else best
        return [Truth(lanes[best], lanes[best], not ordinary(lanes[best])), Truth(best)][: len(claim.results)]
    absent = None if "inactive-skipped" in reading else 0.0
    lanes = [lane if active else absent for lane, active in zip(lanes, mask, strict=True)]

    def stored(value):
        if value is None or abs(value) <= element.largest:
            return flushed(value, element) if claim.flushes and value else value
        if math.isnan(value):
            return 0.0 if claim.saturating else value
        return math.copysign(element.largest if claim.saturating else math.inf, value)

    def node(part):
        """The rounded sum of these lanes and the exact value of its last addition."""
        if len(part) == 1:
            return part[0], part[0]
        halves = [node(half)[0] for half in (part[: len(part) // 2], part[len(part) // 2 :])]
        a, b = halves if len(part) == 2 else map(stored, halves)
        if a is None or b is None:
            return (b, b) if a is None else (a, a)
        return float(context(element.name).add(mpfr(a), mpfr(b))), WIDE.add(mpfr(a), mpfr(b))

    want, exact = node(lanes) if any(mask) else (0.0, 0.0)
    return [Truth(want, exact, math.isinf(want) or not any(lanes))]


def fitted(value, element, clamp):
    if clamp:
        return max(element.lowest, min(value, element.highest))
    value &= (1 << element.bits) - 1
    return value - (1 << element.bits) if value > element.highest else value


def integer(claim, name, arguments):
    value = {"max": max, "min": min}.get(name, getattr(operator, name, None))(*arguments)
    if isinstance(value, bool):
        return Truth(int(value))
    either = name in ("neg", "abs") and arguments[0] == claim.source.lowest
    return Truth(fitted(value, claim.source, claim.saturating), also=(arguments[0],) * either)


def cast(claim, code, value, reading):
    element, mode = claim.destination, (claim.rounding.value if claim.rounding else "rint")
    if isinstance(element, IntFormat):
        if math.isnan(value):
            return Truth(0)
        if math.isinf(value):
            return Truth(element.highest if value > 0 else element.lowest)
        clamp = claim.saturating or "overflow-clamps" in reading
        return Truth(fitted(int(rounded(value, element, mode)), element, clamp))
    if element.name == "fp8_e8m0":
        if not math.isfinite(value):
            return Truth(math.nan)
        exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
        return Truth(2.0 ** max(exponent - 1, -127) if value else 2.0**-127, abs(value), dictated=not value)
    also = ()
    if mode == "hybrid":
        want, also = hybrid(claim, code, value, reading)
    else:
        want = float(rounded(value, element, mode))
    if math.isfinite(want) and abs(want) > element.largest and "overflow-to-infinity" not in reading:
        inwards = mode in ("trunc", "odd") or mode == ("floor" if value > 0 else "ceil")
        want = math.copysign(element.largest, want) if inwards else want
    if element.name == "fp8_e4m3fn" and abs(want) > element.largest and not claim.saturating:
        want = math.nan
    if element.name == "hifloat8":
        want, also = want + 0.0, tuple(other + 0.0 for other in also)
    return Truth(want, value, not ordinary(value), also)


def hybrid(claim, code, value, reading):
    size = abs(value)
    if not ordinary(value) or size < 2.0**-23 or 2.0**-3 <= size < 2.0**4:
        return rounded(value, claim.destination, "round"), ()
    ladder = hifloat8_ladder()
    place = bisect.bisect_right(ladder, size)
    low, high = ladder[place - 1 : place + 1]
    fraction = (size - low) / (high - low)
    if claim.source.name == "half":
        up = math.floor(fraction * 4) >= (3 if code % 2 else 1)
    else:
        up = math.floor(fraction * 2**14) >= code % 2**14 and not (size == low and "exact-stays" in reading)
    up |= 40960 <= size < 49152 and "top-gap-overflows" in reading
    either = claim.source.name == "half" and size < 2.0**-14
    both = (math.copysign(low, value), math.copysign(high, value))
    return both[up], both if either else ()
