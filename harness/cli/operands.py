"""Reads the operands that a user types: bit patterns in hex, or values such as `1.5` and `0x1.8p-3`."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

import numpy as np

from regulp.formats import FloatFormat, Format, IntFormat
from regulp.harness.vectors.layout import Column, LineLayout
from regulp.judge.cases import Codes
from regulp.spec import Claim, InputError, Role
from regulp.spec.batches import InputRange

_BIT_PATTERN = re.compile(r"(0x_?)?[0-9a-f]+(_[0-9a-f]+)*", re.IGNORECASE)
_HEX_FLOAT = re.compile(r"x.*[.p]", re.IGNORECASE)


def parse_operands(claim: Claim, words: Sequence[str]) -> tuple[Codes, list[str]]:
    """Return one case's bit patterns, and for each operand typed as a value a line on what it became."""
    layout = LineLayout(claim.operands)
    typed = " ".join(words).replace(",", " ").split()
    if len(typed) != len(layout.columns):
        raise InputError(f"{claim.id} takes {layout}: {len(layout.columns)} in all, not {len(typed)}")
    formats = {field.name: field.format for field in claim.operands if field.role is not Role.MASK}
    numbers, notes = [], []
    for word, column in zip(typed, layout.columns, strict=True):
        if _BIT_PATTERN.fullmatch(word) or column.name not in formats:
            number = _bit_pattern(word, column)
        else:
            element, value = formats[column.name], parse_value(word, column.name)
            number = _nearest_code(element, value, f"{column.name} is {word}")
            is_exact = value.is_nan() or value == element.decode(number).item()
            rounding = "" if is_exact else f", rounded to {element.show(number)}"
            notes.append(f"{column.name} {word} is the {element.name} {element.hex(number)}{rounding}")
        numbers += [number >> shift & (1 << 64) - 1 for shift in range(0, column.bits, 64)]
    return [codes.reshape(-1).tolist() for codes in layout.from_words(np.array([numbers], np.uint64))], notes


def parse_value(word: str, name: str) -> Decimal:
    """Return the value of a decimal or hex float, `inf` or `nan`. `name` is for the error message."""
    text = word.replace("−", "-")
    try:
        if _HEX_FLOAT.search(text):
            return Decimal(float.fromhex(text))
        return Decimal("nan") if math.isnan(float(text)) else Decimal(text)
    except (ValueError, OverflowError, InvalidOperation):
        raise InputError(
            f"{name} is {word[:80]!r}, which is not a number such as 1.5, -88 or 0x1.8p-3"
        ) from None


def parse_domain(text: str, element: FloatFormat) -> tuple[InputRange, ...]:
    """Return the bit patterns of the values from LOW to HIGH, given `LOW:HIGH`."""
    ends = [parse_value(word, "an end of --domain") for word in text.split(":")]
    if len(ends) != 2 or any(end.is_nan() for end in ends) or ends[0] > ends[1]:
        raise InputError(f"--domain takes LOW:HIGH, such as -87:88 or 0:inf, not {text[:80]!r}")
    magnitudes, ranges = range(element.largest_code + 2), []

    def size(code: int) -> Decimal:
        return Decimal(float(element.decode(code)))

    for sign, (low, high) in {0: ends, element.sign_bit: [end.copy_negate() for end in ends[::-1]]}.items():
        first, stop = bisect_left(magnitudes, low, key=size), bisect_right(magnitudes, high, key=size)
        ranges += [InputRange(sign | first, sign | stop - 1)] if first < stop else []
    if not ranges:
        raise InputError(f"no {element.name} lies in the domain {text[:80]}")
    return tuple(ranges)


def _bit_pattern(word: str, column: Column) -> int:
    if not _BIT_PATTERN.fullmatch(word) or int(word, 16) >> column.bits:
        raise InputError(f"{column.name} is {word[:80]}, which is not {column.bits} bits in hex")
    return int(word, 16)


def _nearest_code(element: Format, value: Decimal, subject: str) -> int:
    if isinstance(element, IntFormat):
        if not (value.is_finite() and element.lowest <= value <= element.highest and value == int(value)):
            limits = f"a whole number from {element.lowest} to {element.highest}"
            raise InputError(f"{subject}, but {element.name} holds {limits}")
        return int(element.encode(int(value)))
    try:
        nearest = _nearest_magnitude(element, value.copy_abs()) if value.is_finite() else float(value)
        return int(element.encode(math.copysign(nearest, -1 if value.is_signed() else 1)))
    except ValueError:
        limit = f"its largest value is {element.show(element.largest_code)}"
        raise InputError(f"{subject}, which {element.name} cannot hold; {limit}") from None


def _nearest_magnitude(element: FloatFormat, magnitude: Decimal) -> float:
    """Round to nearest, ties to the even code, with one rounding. Raises ValueError on overflow."""
    codes = element.ordered_codes.tolist() if element.bits <= 16 else range(element.largest_code + 1)

    def value_at(place: int) -> float:
        if place < len(codes):
            return float(element.decode(codes[place]))
        return element.largest + 2.0 ** element.spacing_exponent(math.frexp(element.largest)[1] - 1)

    def midpoint_above(place: int) -> Decimal:
        return Decimal((value_at(place) + value_at(place + 1)) / 2)

    place = bisect_left(range(len(codes)), magnitude, key=midpoint_above)
    if place < len(codes) and magnitude == midpoint_above(place):
        place += codes[place] % 2
    if place == len(codes):
        raise ValueError("overflow")
    return value_at(place)
