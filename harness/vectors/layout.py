"""Maps a claim's operands and results to the numbers on a line, and to the 64-bit words that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.spec import Field, Role

Words = NDArray[np.uint64]
"""A row for each case. A column takes one word; one of more than 64 bits takes two, the low one first."""

_CASES_PER_BATCH = 1 << 16


@dataclass(frozen=True)
class Column:
    """One hex number of a line."""

    name: str
    holds: str
    bits: int

    @property
    def digits(self) -> int:
        return -(-self.bits // 4)


@dataclass(frozen=True)
class LineLayout:
    """The columns of a vector file whose lines hold these fields."""

    fields: tuple[Field, ...]

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for field in self.fields for column in _columns(field))

    @cached_property
    def column_bits(self) -> NDArray[np.int64]:
        return np.array([column.bits for column in self.columns], np.int64)

    @property
    def line_bytes(self) -> int:
        """The length of a line as regulp writes it, with its line end."""
        return sum(column.digits + 1 for column in self.columns)

    @property
    def batch_cases(self) -> int:
        """How many cases to read at once: whole registers, and few enough to stay in the CPU's cache."""
        return _CASES_PER_BATCH // max(field.width for field in self.fields)

    def empty_words(self, cases: int) -> Words:
        return np.empty((cases, self._places[-1].stop), np.uint64)

    def to_words(self, arrays: Sequence[Bits]) -> Words:
        words = self.empty_words(len(arrays[0]))
        for field, place, array in zip(self.fields, self._places, arrays, strict=True):
            elements = array.reshape(len(words), field.width)
            if field.role is Role.MASK and field.width > 1:
                whole_words = np.pad(elements, ((0, 0), (0, -field.width % 64)))
                elements = np.packbits(whole_words, axis=1, bitorder="little").view("<u8")
            words[:, place] = elements
        return words

    def from_words(self, words: Words) -> tuple[Bits, ...]:
        arrays = []
        for field, place in zip(self.fields, self._places, strict=True):
            elements: Bits = words[:, place]
            if field.role is Role.MASK and field.width > 1:
                packed = np.ascontiguousarray(elements, "<u8").view(np.uint8)
                elements = np.unpackbits(packed, axis=1, count=field.width, bitorder="little")
            arrays.append(elements.astype(field.format.storage, order="C").reshape(field.shape(len(words))))
        return tuple(arrays)

    def __str__(self) -> str:
        counts = ((field.name, len(_columns(field))) for field in self.fields)
        return ", ".join(name if count == 1 else f"{count} of {name}" for name, count in counts)

    @cached_property
    def _places(self) -> list[slice]:
        places = []
        start = 0
        for field in self.fields:
            stop = start + sum(-(-column.bits // 64) for column in _columns(field))
            places.append(slice(start, stop))
            start = stop
        return places


def _columns(field: Field) -> list[Column]:
    if field.role is Role.MASK:
        return [Column(field.name, "one bit a lane", field.width)]
    return [Column(field.name, field.format.name, field.format.bits)] * field.width
