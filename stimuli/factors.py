"""Pairs of integers whose product has chosen bits, and their scaling to floating factors."""

from functools import cache

import numpy as np

from regulp.formats import Bits, Values
from regulp.stimuli.codes import (
    Integers,
    exponent_of,
    highest_binade,
    inverse_modulo,
    lowest_binade,
    power,
    precision,
)
from regulp.stimuli.draws import Draw

_SIEVED = 1 << 16


def lengths(draw: Draw) -> Integers:
    """Return how many bits a factor has: all of them, any number, or very few."""
    bits = precision(draw.signature.floating)
    return draw.among(bits, bits, bits, draw.integers(1, bits), draw.distances(3))


def odd_factors(draw: Draw, length: Integers | int) -> Integers:
    """Return odd integers of `length` bits, some uniform and some made of runs."""
    top, bits = 1 << np.asarray(length) - 1, precision(draw.signature.floating)
    odd: Integers = top | draw.among(draw.runs(bits), draw.integers(0, top - 1)) & top - 1 | 1
    return odd


def with_low_bits(
    draw: Draw, b: Integers, length: Integers | int, low: Integers, place: Integers | int
) -> Integers:
    """Return integers a of `length` bits for which a * b = `low` modulo 2 ** place, where b is odd."""
    inverse, below = inverse_modulo(b, precision(draw.signature.floating)), (1 << np.asarray(place)) - 1
    top = 1 << np.asarray(length) - 1
    a: Integers = top | draw.integers(0, top - 1) & ~below | low * inverse & below
    return a


def tied_at_any_place(draw: Draw) -> tuple[Integers, Integers, Integers]:
    """Return a, b and n: a * b < 2^(n+p+1) is an odd multiple of 2^n, give or take a lone bit."""
    bits = precision(draw.signature.floating)
    b_length = draw.second.integers(1, bits - 1)
    b = odd_factors(draw.second, b_length)
    place = draw.among(bits - 2, draw.integers(0, bits - 2), draw.integers(0, bits - 2))
    length = draw.integers(place + 2, np.minimum(bits, bits + place + 1 - b_length))
    miss = draw.choice([0, 1, 1, 1, 1, -1, -1, -1]) << draw.integers(-2 * place, place - 2).clip(0)
    return with_low_bits(draw, b, length, (1 << place) + miss, place + 1), b, place


def with_long_runs(draw: Draw) -> tuple[Integers, Integers, Integers]:
    """Return a, b and n: a * b is one away from an odd multiple of 2^n, and n exceeds both their lengths."""
    table, starts = _sieve(precision(draw.signature.floating))
    kind = draw.second.among(*(draw.second.integers(0, (len(starts) - 2) // part) for part in (1, 4)))
    a, b, place = table[:, draw.second.integers(starts[kind], starts[kind + 1] - 1)]
    return a, b, place


@cache
def _sieve(bits: int) -> tuple[Integers, Integers]:
    """Return rows of a, b and n, and where each kind of product starts in them, the longest runs first.

    A modular inverse gives a run as long as the factors. Each further bit is luck, so many factors are tried,
    among them those of up to three terms, which divide numbers like 2^n + 1.
    """
    terms, turns = np.outer([1, -1], 2 << np.arange(bits)).reshape(-1), np.arange(min(_SIEVED, 4 << bits))
    shortened = np.maximum(turns % (2 * bits) - 3 * bits // 2, 0)
    scattered = (turns * 0x9E3779B1 >> 8 & (1 << bits) - 1) >> shortened | 1
    b = np.union1d(np.abs(terms[:, None] + terms + 1) & (1 << bits) - 1, scattered)
    miss, length = np.array([1, -1])[:, None, None], np.stack([exponent_of(b) + 1, np.full_like(b, bits)])
    a = miss * inverse_modulo(b, bits) & (1 << length) - 1
    place = exponent_of(a * b - miss & miss - a * b)
    rows = np.stack(np.broadcast_arrays(a, b, place, miss))[:, place > exponent_of(a | b) + 1]
    a, b, place, miss = rows
    # A kind is a place, a total length and a side, which together say which gates the run crosses.
    kinds = 2 * (exponent_of(a) + exponent_of(b)) + (miss > 0) - 4 * bits * place
    order = np.argsort(kinds, kind="stable")
    return rows[:3, order], np.append(np.unique(kinds[order], return_index=True)[1], len(order))


def placed(draw: Draw, a: Integers, b: Integers, binades: Integers) -> tuple[Bits, Bits, Values]:
    """Scale two integers into factors, and return those and the signed value of their product's last bit.

    The product lies in the given binade, or as near as it can. A short b is often subnormal.
    """
    source, second = draw.signature.floating, draw.second
    lowest, top, low = lowest_binade(source), highest_binade(source), source.min_exponent
    aim, b_top = binades[:, : second.shape[1]], exponent_of(b)
    normal = second.integers(np.clip(aim - top, low, top), np.clip(aim - low, low, top)) - b_top
    room = np.maximum(source.fraction_bits - b_top, 0)
    b_scale = np.where(second.chance(0.3), lowest + second.integers(-room, room).clip(0), normal)
    a_scale = np.clip(binades - exponent_of(a * b) - b_scale, lowest, top - exponent_of(a))
    a_unit, b_unit = draw.signs() * power(a_scale), second.signs() * power(b_scale)
    return *draw.either_order(draw.codes(a * a_unit), draw.codes(b * b_unit)), a_unit * b_unit
