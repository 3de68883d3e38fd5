"""The rules of judgement as sets of accepted results: slow, plain, and sharing nothing with the judge."""

import math
from fractions import Fraction

from gmpy2 import mpq
from mpfr_reference import SHAPES, hifloat8_ladder, least_normal, ordinary, truths

from regulp.formats import FloatFormat

ANY_NAN, POSITIVE_NAN, NEGATIVE_NAN = "nan", "+nan", "-nan"


def spacing(magnitude, element):
    """The distance from the format's value at or below `magnitude` to the next, with no upper limit."""
    if element.name == "hifloat8":
        ladder = hifloat8_ladder()
        above = next(place for place, value in enumerate(ladder) if value > magnitude)
        return ladder[above] - ladder[above - 1]
    exponent = math.frexp(magnitude)[1] if magnitude else -1000
    exponent -= bool(magnitude) and magnitude < mpq(2) ** (exponent - 1)
    bits, least = SHAPES.get(element.name, (1, -127))
    return 2.0 ** max(exponent - bits, least)


def step_up(magnitude, element):
    return magnitude + spacing(magnitude, element)


def step_down(magnitude, element):
    return magnitude - spacing(math.nextafter(magnitude, 0), element)


def within_bound(claim, element, truth):
    """Magnitudes, with an unbounded exponent. The other sign never passes, so zero ends the walk."""
    start = abs(truth.want)
    if truth.dictated or math.isinf(start):
        return [start]

    def near(steps, magnitude):
        if claim.real_ulp is None:
            return steps <= claim.ulp
        exact = abs(mpq(truth.exact))
        return abs(mpq(magnitude) - exact) <= mpq(Fraction(str(claim.real_ulp))) * mpq(
            spacing(exact, element)
        )

    found = [start]
    for step in (step_up, step_down):
        steps, magnitude = 1, start
        while (magnitude or step is step_up) and near(steps, magnitude := step(magnitude, element)):
            found.append(magnitude)
            steps += 1
    return found


def accepted_values(claim, reading, element, truth):
    if math.isnan(truth.want):
        if claim.saturating and not claim.keeps_nan:
            return [0.0]
        if claim.interface == "Neg" and "nan-sign-flips" in reading:
            return [NEGATIVE_NAN if math.copysign(1, truth.want) < 0 else POSITIVE_NAN]
        return [ANY_NAN]
    values = list(truth.also)
    signs = {math.copysign(1, value) for value in truth.also if claim.is_complex}
    for magnitude in within_bound(claim, element, truth):
        for sign in signs or [math.copysign(1, truth.want)]:
            if magnitude > element.largest:
                values.append(sign * (element.largest if claim.saturating else math.inf))
            elif claim.flushes and magnitude < least_normal(element):
                # An inexact zero may come of flushing as well as of rounding.
                if "flush-to-plus-zero" in reading and (magnitude or ordinary(truth.exact or 0)):
                    values.append(0.0)
                if "flush-to-plus-zero" not in reading or not magnitude:
                    values.append(sign * 0.0)
            else:
                values.append(sign * magnitude)
    return values


class Accepted:
    """The codes that one element of a result may have."""

    def __init__(self, claim, reading, element, truth):
        self.element, self.nans = element, set()
        if isinstance(element, FloatFormat) and claim.interface == "Duplicate":
            self.codes = {truth.want}
        elif isinstance(element, FloatFormat):
            values = accepted_values(claim, reading, element, truth)
            self.nans = {value for value in values if isinstance(value, str)}
            self.codes = set(element.encode([v for v in values if not isinstance(v, str)]).tolist())
        else:
            self.codes = {value % (1 << element.bits) for value in (truth.want, *truth.also)}

    def __contains__(self, code):
        if code in self.codes or not self.nans:
            return code in self.codes
        sign = NEGATIVE_NAN if code & self.element.sign_bit else POSITIVE_NAN
        return math.isnan(self.element.decode(code)) and bool(self.nans & {ANY_NAN, sign})

    def example(self):
        if self.codes:
            return min(self.codes)
        return self.element.nan_code | self.element.sign_bit * (NEGATIVE_NAN in self.nans)


def accepted(claim, case, reading):
    """One set for each element of the results, or None where nothing is promised."""
    found = truths(claim, case, reading)
    elements = [field.format for field in claim.results for _ in range(field.width)]
    return found and [Accepted(claim, reading, *pair) for pair in zip(elements, found, strict=True)]
