"""A faster reader for the usual file, in which every line has its digits in the same places.

It takes only blocks of lines that are spelled like the file's first case, and leaves the rest to `scan`.
"""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from regulp.formats.jit import inline, kernel
from regulp.harness.vectors.layout import LineLayout, Words
from regulp.harness.vectors.scanning import Text

_BLOCK_LINES = 128
_WINDOW = 8
"""The digits that one load takes."""
_DIGIT = 0x80
"""In a pattern, this plus n stands for a hex digit of at most n. Any other byte stands for itself."""


@dataclass(frozen=True)
class Alignment:
    pattern: Text
    """For a block of lines."""
    starts: NDArray[np.int64]
    digits: NDArray[np.int64]

    @classmethod
    def of(cls, line: bytes, layout: LineLayout) -> Self | None:
        """None unless `line`, with its line end, has every number at full width and no comment."""
        if max(column.digits for column in layout.columns) > _WINDOW:
            return None
        gap, number = rb"[ \t,;]{1,4}", rb"(?:0[xX])?([0-9a-fA-F]{%d})"
        numbers = gap.join(number % column.digits for column in layout.columns)
        found = re.fullmatch(rb" {0,4}%b(?:%b([01][0-9a-fA-F]))? {0,4}\r?\n" % (numbers, gap), line)
        if not found:
            return None
        pattern = np.frombuffer(line, np.uint8).copy()
        flag_bits = 5
        for group, bits in enumerate([*layout.column_bits, flag_bits][: found.lastindex], 1):
            pattern[found.start(group) : found.end(group)] = _DIGIT + 0xF
            pattern[found.start(group)] = _DIGIT + (0xF >> -bits % 4)
        starts = [found.start(group + 1) for group in range(len(layout.columns))]
        digits = [column.digits for column in layout.columns]
        return cls(np.tile(pattern, _BLOCK_LINES), np.array(starts, np.int64), np.array(digits, np.int64))

    @property
    def line_bytes(self) -> int:
        return len(self.pattern) // _BLOCK_LINES

    def read(self, text: Text, words: Words) -> int:
        """Fills `words` from the start of `text` for as long as the lines match, and returns their count."""
        return _read(text, self.pattern, self.starts, self.digits, words)


@kernel
def _read(
    text: Text, pattern: Text, starts: NDArray[np.int64], digits: NDArray[np.int64], words: Words
) -> int:
    line_bytes = len(pattern) // _BLOCK_LINES
    available = min(len(words), len(text) // line_bytes)
    nibbles = np.zeros(len(pattern) + _WINDOW, np.uint8)
    for first in range(0, available, _BLOCK_LINES):
        stop = min(first + _BLOCK_LINES, available)
        if not _matches(text[first * line_bytes : stop * line_bytes], pattern, nibbles):
            return first
        for column in range(len(starts)):
            position, surplus = starts[column], np.uint64(4 * (_WINDOW - digits[column]))
            for row in range(first, stop):
                words[np.uint64(row), np.uint64(column)] = _gathered(nibbles, np.uint64(position)) >> surplus
                position += line_bytes
    return available


@inline
def _matches(text: Text, pattern: Text, nibbles: Text) -> bool:
    """Also fills `nibbles`. Without branches and in 8 bits throughout, so that it vectorises."""
    mismatch = np.uint8(0)
    for i in range(len(text)):
        byte, wanted = text[i], pattern[i]
        decimal, letter = np.uint8(byte - ord("0")), np.uint8((byte | 0x20) - ord("a"))
        nibble = decimal if decimal < 10 else np.uint8(letter + 10) if letter < 6 else np.uint8(0xFF)
        fits = nibble <= np.uint8(wanted & 0xF) if wanted >= _DIGIT else byte == wanted
        mismatch = np.uint8(mismatch | np.uint8(not fits))
        nibbles[i] = nibble & 0xF
    return not mismatch


@inline
def _gathered(nibbles: Text, position: np.uint64) -> np.uint64:
    """The eight digits from `position` on, as one number. LLVM makes one load of the loop."""
    bits = np.uint64(0)
    for i in range(_WINDOW):
        bits |= np.uint64(nibbles[position + np.uint64(i)]) << np.uint64(56 - 8 * i)
    bits = (bits | bits >> np.uint64(4)) & np.uint64(0x00FF00FF00FF00FF)
    bits = (bits | bits >> np.uint64(8)) & np.uint64(0x0000FFFF0000FFFF)
    return (bits | bits >> np.uint64(16)) & np.uint64(0xFFFFFFFF)
