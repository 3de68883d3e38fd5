"""Pairs of integers whose product has chosen bits. Multiplications and multiply-adds scale them to floats."""

from functools import cache

import numpy as np

from regulp.stimuli.codes import Integers, exponent_of, inverse_modulo, precision
from regulp.stimuli.draws import Draw

_SIEVED_BITS = 15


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
    return with_low_bits(draw, b, length, (1 << place) + draw.lone_bits(place), place + 1), b, place


def nearly_short_products(draw: Draw) -> tuple[Integers, Integers, Integers]:
    """Return a, b and n: a * b is very near an odd multiple of 2^n, and n is about p or up to twice that.

    They are long or short factors from a sieve, or odd multiples of 2^k + y and 2^k - y.
    """
    bits = precision(draw.signature.floating)
    k = draw.second.integers(bits // 2, bits - 1)
    y = draw.second.signs() * draw.second.distances(k - 1)
    u, w = (each.integers(0, (1 << bits - 1 - k) - 1) | 1 for each in (draw, draw.second))
    table, short = _longest_runs(bits, 7), _short_factors(bits)
    longest = table[:, draw.second.distances(table.shape[1].bit_length() - 1) - 1]
    kinds = (
        longest,
        short[:, draw.second.integers(0, short.shape[1] - 1)],
        (u * ((1 << k) + y), w * ((1 << k) - y), 2 * k),
    )
    kind = draw.second.integers(0, 2)
    a, b, place = (np.choose(kind, options) for options in zip(*kinds, strict=True))
    return a, b, place


@cache
def _short_factors(bits: int) -> Integers:
    """Return the longest runs for factors of each length from half a significand's up."""
    return np.hstack([_longest_runs(length, 1)[:, :8] for length in range(bits // 2 + 1, bits)])


@cache
def _longest_runs(bits: int, reach: int) -> Integers:
    """Return rows of a, b and n, where a * b is within `reach` of an odd multiple of 2^n, by falling n.

    A modular inverse gives a run as long as the factors. Each further bit is luck, so many factors are tried.
    """
    mask, misses = (1 << bits) - 1, np.arange(-reach, reach + 1, 2)[:, None]
    b = (2 * np.arange(1 << min(bits - 1, _SIEVED_BITS)) + 1) * 0x9E3779B1 & mask
    a = misses * inverse_modulo(b, bits) & mask
    short = a * b - misses
    table = np.stack(np.broadcast_arrays(a, b, exponent_of(short & -short))).reshape(3, -1)
    longest: Integers = table[:, np.argsort(-table[2].astype(np.int8), kind="stable")[: table.shape[1] // 8]]
    return longest
