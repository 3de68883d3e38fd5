"""Writes cases as lines of hex: full width, upper case, one space between fields and nothing else."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.formats.jit import kernel
from regulp.harness.vectors.layout import LineLayout, Words

_DIGITS = np.frombuffer(b"0123456789ABCDEF", np.uint8)
_SPACE, _NEWLINE = b" \n"


def write_cases(stream: BinaryIO, layout: LineLayout, arrays: Sequence[Bits]) -> None:
    text = np.empty((len(arrays[0]), layout.line_bytes), np.uint8)
    _spell(layout.to_words(arrays), layout.column_bits, text)
    stream.write(text.data)


@kernel
def _spell(words: Words, column_bits: NDArray[np.int64], text: NDArray[np.uint8]) -> None:
    for row in range(len(words)):
        word = end = 0
        for bits in column_bits:
            digits = (bits + 3) >> 2
            end += digits + 1
            text[row, end - 1] = _SPACE
            for done in range(0, digits, 16):
                value = words[row, word]
                word += 1
                for place in range(done, min(digits, done + 16)):
                    text[row, np.uint64(end - 2 - place)] = _DIGITS[value & np.uint64(15)]
                    value >>= np.uint64(4)
        text[row, end - 1] = _NEWLINE
