"""What a number format is, and the mapping between its bit patterns and its values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bits = NDArray[Any]
"""Raw bit patterns, one per element, in the format's `storage` type."""

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class _Encoding:
    name: str
    bits: int

    @cached_property
    def storage(self) -> np.dtype[Any]:
        """The narrowest unsigned type that holds one element. 4-bit elements get a byte each."""
        return np.dtype(f"u{max(self.bits, 8) // 8}")

    @property
    def digits(self) -> int:
        return -(-self.bits // 4)

    def hex(self, code: int) -> str:
        return f"{code:0{self.digits}X}"


@dataclass(frozen=True, eq=False)
class IntFormat(_Encoding):
    signed: bool

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def highest(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    def decode(self, codes: ArrayLike) -> NDArray[np.int64]:
        stored = np.asarray(codes, self.storage)
        if self.signed and self.bits < 8:
            return (stored.astype(np.int64) ^ -self.lowest) + self.lowest
        return (stored.view(f"i{stored.itemsize}") if self.signed else stored).astype(np.int64)

    def value(self, code: int) -> int:
        """Decode one code, many times as fast as `decode` would."""
        return (code - self.lowest) % (1 << self.bits) + self.lowest

    def encode(self, values: ArrayLike) -> Bits:
        """Return the low bits of each integer."""
        codes: Bits = np.asarray(values).astype(self.storage) & self.storage.type((1 << self.bits) - 1)
        return codes

    def show(self, code: int) -> str:
        return str(self.value(code))


@dataclass(frozen=True, eq=False)
class FloatFormat(_Encoding):
    """A floating format. Unless `code_values` is given, its layout is sign, biased exponent, fraction."""

    fraction_bits: int
    """In the binades that no taper covers."""
    min_exponent: int
    """Of the lowest binade with a spacing of its own; smaller values are subnormal."""
    largest_code: int
    infinity_code: int | None
    nan_code: int | None
    tapers: tuple[tuple[int, int], ...] = ()
    """Ranges of exponents, ends included, that each have one more fraction bit."""
    code_values: Callable[[], Values] | None = None
    """The value of every code, for a format with a layout of its own."""
    signed: bool = True
    extra_subnormal_codes: int = 0
    """Low codes that count as subnormal although each has a binade of its own."""

    @property
    def largest_subnormal_code(self) -> int:
        return (1 << self.fraction_bits) - 1 + self.extra_subnormal_codes

    @property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1) if self.signed else 0

    @cached_property
    def largest(self) -> float:
        return self.value(self.largest_code)

    @property
    def smallest_normal(self) -> float:
        return math.ldexp(1.0, self.min_exponent)

    @property
    def smallest(self) -> float:
        return math.ldexp(1.0, self.min_exponent - self.fraction_bits)

    @cached_property
    def has_negative_zero(self) -> bool:
        return self.signed and self.value(self.sign_bit) == 0

    def spacing_exponent(self, exponent: int) -> int:
        """Return log2 of the spacing in [2^exponent, 2^(exponent + 1)), with no upper limit."""
        exponent = max(exponent, self.min_exponent)
        return exponent - self.fraction_bits - sum([low <= exponent <= high for low, high in self.tapers])

    def decode(self, codes: ArrayLike) -> Values:
        """Return the exact values, whatever the processor's flush mode. Zeros and NaNs keep their sign."""
        wide = np.asarray(codes).astype(np.int64)
        return self._table[wide] if self.bits <= 16 else self._decode_fields(wide)

    def value(self, code: int) -> float:
        """Decode one code, many times as fast as `decode` would."""
        if self.bits <= 16:
            return float(self._table[code])
        magnitude, sign = code & (self.sign_bit - 1), -1 if code & self.sign_bit else 1
        if magnitude > self.largest_code:
            return math.copysign(math.inf if magnitude == self.infinity_code else math.nan, sign)
        binade = max((magnitude >> self.fraction_bits) - 1, 0)
        steps = magnitude - (binade << self.fraction_bits)
        return math.copysign(math.ldexp(steps, binade + self.min_exponent - self.fraction_bits), sign)

    def encode(self, values: ArrayLike) -> Bits:
        """Return the codes of values that the format holds exactly; any other value is a ValueError."""
        wanted = np.asarray(values, np.float64)
        magnitude = np.abs(wanted)
        finite = np.where(np.isfinite(wanted), magnitude, 0.0)
        if self.code_values:
            ordered = self.ordered_codes
            codes = ordered[np.searchsorted(self._table[ordered], finite).clip(max=len(ordered) - 1)]
        else:
            binade = np.frexp(np.maximum(finite, self.smallest_normal))[1].astype(np.int64) - 1
            steps = np.ldexp(finite, self.fraction_bits - binade).astype(np.int64)
            codes = (((binade - self.min_exponent) << self.fraction_bits) + steps).clip(max=self.largest_code)
        codes = np.where(np.isinf(wanted), self.infinity_code or 0, codes)
        codes = np.where(np.isnan(wanted), self.nan_code or 0, codes)
        negative = np.signbit(wanted) & ((magnitude != 0) | self.has_negative_zero)
        result: Bits = (codes | negative * self.sign_bit).astype(self.storage)
        if not np.array_equal(self.decode(result), wanted, equal_nan=True):
            raise ValueError(f"{self.name} cannot hold every one of {wanted}")
        return result

    @cached_property
    def ordered_codes(self) -> NDArray[np.int64]:
        """The codes of the finite non-negative values in rising order, for formats of up to 16 bits."""
        codes = np.flatnonzero(np.isfinite(self._table) & ~np.signbit(self._table))
        return codes[np.argsort(self._table[codes])]

    def show(self, code: int) -> str:
        value = self.value(code)
        return f"{value:.9g}" if value != 0 else repr(value)

    @cached_property
    def _table(self) -> Values:
        return self.code_values() if self.code_values else self._decode_fields(np.arange(1 << self.bits))

    def _decode_fields(self, codes: NDArray[np.int64]) -> Values:
        magnitude = codes & (self.sign_bit - 1)
        binade = np.maximum((magnitude >> self.fraction_bits) - 1, 0)
        steps = (magnitude - (binade << self.fraction_bits)).astype(np.float64)
        values = np.ldexp(steps, (binade + self.min_exponent - self.fraction_bits).astype(np.int32))
        values = np.where(magnitude > self.largest_code, np.nan, values)
        values = np.where(magnitude == self.infinity_code, np.inf, values)
        return np.copysign(values, np.where(codes & self.sign_bit, -1.0, 1.0))


Format = IntFormat | FloatFormat
