"""Seeded random arrays, the same on every machine."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regulp.formats import Bits, FloatFormat, Values
from regulp.formats.jit import i64, inline, kernel
from regulp.stimuli.codes import Integers, held, nearest, power, precision, stepped
from regulp.stimuli.shapes import Signature


@inline
def _split_mix(key: np.uint64, index: int) -> np.uint64:
    """Return a word of SplitMix64, which vectorises and is ten times as fast as NumPy's streams."""
    word = key + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _fill_words(key: np.uint64, words: Bits) -> None:
    for i in range(len(words)):
        words[i] = _split_mix(key, i)


@kernel
def _fill_integers(key: np.uint64, first: int, count: int, drawn: Integers) -> None:
    for i in range(len(drawn)):
        drawn[i] = first + (i64(_split_mix(key, i) >> np.uint64(32)) * count >> 32)


@cache
def _spans(bits: int) -> Integers:
    """Return every mask of adjacent bits. The empty one, and those that reach an end, come more often."""
    below = (1 << np.arange(-bits // 2, bits + bits // 2 + 1).clip(0, bits)) - 1
    return np.asarray(below[:, None] ^ below).reshape(-1)


@cache
def _run_masks(bits: int) -> Integers:
    """Return which random bits to keep and which then to flip. Half of the pairs make a run."""
    one, other = np.meshgrid(*[(1 << np.arange(bits)) - 1] * 2)
    none = 0 * one
    kept = [~one, ~one, one, one, none, none, *[~none] * 6]
    flipped = [none, one, none, ~one, one ^ other, ~one ^ other, *[none] * 6]
    return np.reshape([kept, flipped], (2, -1))


@dataclass(frozen=True)
class Draw:
    """Draws arrays of one shape: a row for each register, or for each case of a reduction.

    NumPy keeps a bit generator's raw stream stable across releases, but not that of `Generator`'s methods.
    """

    signature: Signature
    stream: np.random.PCG64
    shape: tuple[int, int] = (1, 1)

    @classmethod
    def seeded(cls, signature: Signature, *key: object) -> Self:
        digest = hashlib.sha256(" ".join(map(str, (signature, *key))).encode()).digest()
        return cls(signature, np.random.PCG64(int.from_bytes(digest)))

    def shaped(self, rows: int, columns: int) -> Self:
        return replace(self, shape=(rows, columns))

    def registers(self, count: int) -> Self:
        signature = self.signature
        columns = signature.span if signature.span > 1 else signature.lanes
        return self.shaped(count * signature.lanes // columns, columns)

    @property
    def per_row(self) -> Self:
        return self.shaped(self.shape[0], 1)

    @property
    def second(self) -> Self:
        """Return the draw for the second operand: one value a register if that operand is a scalar."""
        return self.per_row if self.signature.has_scalar else self

    def words(self, storage: np.dtype[Any]) -> Bits:
        size = math.prod(self.shape)
        raw = np.empty(-(-size * storage.itemsize // 8), np.uint64)
        _fill_words(np.uint64(self.stream.random_raw()), raw)
        little_endian = raw.astype("<u8", copy=False).view(storage.newbyteorder("<"))
        return little_endian[:size].astype(storage, copy=False).reshape(self.shape)

    def patterns(self) -> Bits:
        return self.words(self.signature.source.storage)

    def integers(self, low: ArrayLike, high: ArrayLike) -> Integers:
        """Return uniform integers with both ends included, from a range of at most 2^31 values."""
        if isinstance(low, int) and isinstance(high, int):
            drawn = np.empty(self.shape, np.int64)
            _fill_integers(np.uint64(self.stream.random_raw()), low, high - low + 1, drawn.ravel())
            return drawn
        first = np.asarray(low, np.int64)
        drawn = self.words(np.dtype(np.uint32)).astype(np.int64)
        drawn *= np.asarray(high, np.int64) - first + 1
        drawn >>= 32
        drawn += first
        return drawn

    def chance(self, probability: float) -> NDArray[np.bool_]:
        return self.words(np.dtype(np.uint16)) < round(probability * 0xFFFF)

    def choice(self, options: ArrayLike) -> NDArray[Any]:
        table = np.asarray(options)
        return table.take(self.integers(0, len(table) - 1))

    def among(self, *arrays: ArrayLike) -> NDArray[Any]:
        """Return an array in which each element comes from one of the arrays, chosen at random."""
        size = math.prod(self.shape)
        options = np.empty((len(arrays), *self.shape), np.result_type(*map(np.asarray, arrays)))
        for row, array in zip(options, arrays, strict=True):
            row[:] = array
        return options.take(self.integers(0, len(arrays) - 1) * size + np.arange(size).reshape(self.shape))

    def signs(self) -> Integers:
        return self.integers(-1, 0) | 1

    def nudges(self) -> Integers:
        """Return numbers of steps that are often zero, and otherwise one or two in either direction."""
        return self.choice([0, 0, 0, 0, 1, -1, 1, -1, 2, -2])

    def distances(self, bits: Integers | int) -> Integers:
        """Return positive integers below 2 ** bits, of every length equally often."""
        top = 1 << self.integers(0, bits - 1)
        return top + self.integers(0, top - 1)

    def lone_bits(self, bits: ArrayLike) -> Integers:
        """Return numbers of steps of either sign: none, or any power of two below 2 ** bits."""
        places = self.integers(-2, np.maximum(np.asarray(bits) - 1, 0)).clip(0)
        steps: Integers = self.choice([0, 0, 1, 1, 1, 1, -1, -1]) << places
        return steps

    def before_carries(self, format: FloatFormat, bits: int) -> Integers:
        """Return binades whose biased exponent is a run of up to `bits` ones, which a carry must cross."""
        return (1 << self.integers(2, bits)) + format.min_exponent - 2

    def ranks(self) -> Integers:
        """Return a random permutation in each row."""
        columns = self.shape[1]
        low = (1 << columns.bit_length()) - 1
        # Distinct keys, so that the sorting algorithm has no say.
        keys = self.words(np.dtype(np.int64)) & ~low | np.arange(columns)
        return np.sort(keys) & low

    def permutation(self, size: int) -> Integers:
        return self.shaped(1, size).ranks().reshape(-1)

    def spread(self, low: float, high: float) -> Values:
        """Return one value from each of many equal slices of the interval, so that it has no gap."""
        size = math.prod(self.shape)
        slices = self.permutation(size).reshape(self.shape) + self.words(np.dtype(np.uint32)) / 2**32
        return low + slices * ((high - low) / size)

    def runs(self, bits: int) -> Integers:
        """Return integers below 2 ** bits made of long runs of ones or zeros, as carry chains need.

        Up to three runs may be joined by a stretch of random bits, and by a lone bit or hole.
        """
        spans = _spans(bits)
        noise = self.words(np.dtype(np.uint32)) * self.chance(0.5) & self.choice(spans)
        lone = 1 << self.integers(0, 2 * bits - 1)
        mixed: Integers = (self.choice(spans) ^ noise ^ lone ^ self.integers(-1, 0)) & (1 << bits) - 1
        return mixed

    def patterned(self, low: ArrayLike, high: ArrayLike) -> Values:
        """Return values of either sign from binades `low` to `high`, whose fractions are `runs`."""
        bits = precision(self.signature.floating)
        return self.scaled(self.runs(bits) | 1 << bits - 1, bits, self.integers(low, high))

    def significands(self, bits: int) -> Integers:
        """Return integers of exactly `bits` bits: half uniform, and half with a run of ones or zeros."""
        top, masks = 1 << bits - 1, _run_masks(bits)
        kept, flipped = masks.take(self.integers(0, masks.shape[1] - 1), axis=1)
        drawn: Integers = top | (self.words(np.dtype(np.uint32)) & kept ^ flipped) & top - 1
        return drawn

    def scaled(self, significands: Integers, bits: Integers | int, exponents: ArrayLike) -> Values:
        """Return significands of `bits` bits as values in the given binades, with random signs."""
        return self.signs() * significands * power(np.asarray(exponents) - (bits - 1))

    def floats(self, low: ArrayLike, high: ArrayLike) -> Values:
        """Return values of the source format, of either sign, from binades `low` to `high`."""
        source = self.signature.floating
        bits = precision(source)
        return held(source, self.scaled(self.significands(bits), bits, self.integers(low, high)))

    def plain_floats(self, low: ArrayLike, high: ArrayLike) -> Values:
        """Return values like `floats`, but uniform, and not yet rounded at the ends of the range."""
        bits = precision(self.signature.floating)
        return self.scaled(self.integers(1 << bits - 1, (1 << bits) - 1), bits, self.integers(low, high))

    def odd_significands(self) -> Integers:
        bits = precision(self.signature.floating)
        return self.integers(1 << bits - 1, (1 << bits) - 1) | 1

    def subnormals(self) -> Values:
        """Return subnormals of every length. One in ten is the largest, which a test for them may miss."""
        source = self.signature.floating
        bits = source.fraction_bits
        steps = np.where(self.chance(0.1), (1 << bits) - 1, self.distances(bits))
        values: Values = self.signs() * steps * np.float64(source.smallest)
        return values

    def codes(self, values: ArrayLike, steps: ArrayLike | None = None) -> Bits:
        """Return the source codes nearest to the values, moved by `steps`."""
        source = self.signature.source
        codes = nearest(source, values)
        return codes if steps is None else stepped(source, codes, steps)

    def either_order(self, first: Bits, second: Bits) -> tuple[Bits, Bits]:
        if self.signature.has_scalar:
            return first, second
        swapped = (first ^ second) * self.chance(0.5)
        return first ^ swapped, second ^ swapped
