"""The compiled loop that turns lines of hex into words. It stops at the first line that it cannot read."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from regulp.formats.jit import inline, kernel
from regulp.harness.vectors.layout import Words

MAX_LINE_BYTES = 1 << 16
"""A hundred times the longest case, which is a masked half Reduce."""
LOOKAHEAD = 2
"""Bytes that must exist behind the last line end, whatever they hold."""

Text = NDArray[np.uint8]


class LineError(IntEnum):
    NONE = 0
    NOT_HEX = auto()
    TOO_WIDE = auto()
    FIELD_COUNT = auto()
    EMPTY_FIELD = auto()
    WRONG_ADDRESS = auto()
    CUT_OFF = auto()
    LONG_LINE = auto()


# What `scan` remembers of a file between calls: a count, or the first line on which something was seen.
LINES, CASES, SHORT_NUMBER, FLAGS, RESULT_LIKE_FLAGS, BARE_NUMBER, PREFIX_LIKE_X = range(7)
PADDED_TO_HALF_WIDTH, OVER_HALF_WIDTH = 7, 8
MEMORY_SIZE = 9

_FLAG_DIGITS, _ALL_FLAGS = 2, 0x1F

# A hex digit is its own kind.
_SPACE, _COMMA, _LINE_END, _OTHER = range(16, 20)
_KINDS = np.full(256, _OTHER, np.uint8)
_KINDS[list(b"0123456789abcdef")] = _KINDS[list(b"0123456789ABCDEF")] = range(16)
_KINDS[list(b' \t\f\v"')] = _SPACE
_KINDS[list(b",;|")] = _COMMA
_KINDS[list(b"\r\n")] = _LINE_END
_ZERO, _LOWER_X, _UNDERSCORE, _HASH, _SLASH, _AT, _CR, _LF = b"0x_#/@\r\n"


@kernel
def scan(
    text: Text,
    position: int,
    stop: int,
    file_end: int,
    column_bits: NDArray[np.int64],
    words: Words,
    lines: NDArray[np.int64],
    memory: NDArray[np.int64],
) -> tuple[LineError, int, int, int, int]:
    """Reads whole lines from `position` until `stop` or until `words` is full.

    `file_end` is where a line end was added to a file that lacked its last one, or else -1.
    Returns the error, the cases read, where the last line looked at starts, the position reached (for a
    error, that of the field) and the column.
    """
    columns = len(column_bits)
    row = 0
    start = position
    while row < len(words) and position < stop:
        start = position
        column = word = commas = 0
        short = bare = prefix_like_x = like_flags = has_empty_field = padded_to_half = over_half = False
        while True:
            kind = _kind(text, position)
            if kind < 16:
                first = position
                prefixed = _is_prefix(text, position)
                digits_start = position + 2 * prefixed
                low, position = _number(text, digits_start)
                digits = position - digits_start
                high = np.uint64(0)
                overflows = False
                if digits > 16 or _byte(text, position) == _UNDERSCORE:
                    low, high, overflows, digits, position = _long_number(text, digits_start)
                if _kind(text, position) == _OTHER and not _ends_number(text, position):
                    return LineError.NOT_HEX, row, start, first, column
                like_flags = digits <= _FLAG_DIGITS and bool(low <= _ALL_FLAGS)
                if column < columns:
                    bits = column_bits[np.uint64(column)]
                    full = (bits + 3) >> 2
                    if overflows or (bits <= 64 and (high or low >> np.uint64(bits - 1) > 1)):
                        return LineError.TOO_WIDE, row, start, first, column
                    words[np.uint64(row), np.uint64(word)] = low
                    word += 1
                    if bits > 64:
                        words[row, word] = high
                        word += 1
                    if full > 2:
                        prefix_like_x |= prefixed and position - first == full
                        bare |= not prefixed and digits == full
                        padded_to_half |= 2 * digits == full and _byte(text, digits_start) == _ZERO
                        over_half |= 2 * digits > full
                elif column == columns and like_flags:
                    full = _FLAG_DIGITS
                else:
                    return LineError.FIELD_COUNT, row, start, first, column
                if digits < full:
                    if position == file_end and not (short or memory[SHORT_NUMBER]):
                        return LineError.CUT_OFF, row, start, first, column
                    short = True
                has_empty_field |= commas > (column > 0)
                commas = 0
                column += 1
                if _kind(text, position) == _SPACE:
                    position += 1
            elif kind == _LINE_END:
                break
            elif kind != _OTHER:
                commas += kind == _COMMA
                position += 1
            elif _is_comment(text, position):
                while _kind(text, position) != _LINE_END:
                    position += 1
            elif _unseen_bytes(text, position):
                position += _unseen_bytes(text, position)
            elif column == 0 and _byte(text, position) == _AT and _kind(text, position + 1) < 16:
                low, high, overflows, _, after = _long_number(text, position + 1)
                if overflows or high or low != np.uint64(memory[CASES] * columns):
                    return LineError.WRONG_ADDRESS, row, start, position, column
                position = after
            else:
                return LineError.NOT_HEX, row, start, position, column
        if position - start > MAX_LINE_BYTES:
            return LineError.LONG_LINE, row, start, start, column
        if 0 < column < columns:
            return LineError.FIELD_COUNT, row, start, position, column
        result_like_flags = like_flags and column == columns
        if result_like_flags and has_empty_field:
            return LineError.EMPTY_FIELD, row, start, position, column
        is_crlf = _byte(text, position) == _CR and position + 1 < stop and _byte(text, position + 1) == _LF
        position += 1 + is_crlf
        memory[LINES] += 1
        if column:
            lines[np.uint64(row)] = memory[LINES]
            row += 1
            memory[CASES] += 1
            _note(memory, SHORT_NUMBER, short)
            _note(memory, FLAGS, column > columns)
            _note(memory, RESULT_LIKE_FLAGS, result_like_flags)
            _note(memory, BARE_NUMBER, bare)
            _note(memory, PREFIX_LIKE_X, prefix_like_x)
            _note(memory, PADDED_TO_HALF_WIDTH, padded_to_half)
            _note(memory, OVER_HALF_WIDTH, over_half)
    return LineError.NONE, row, start, position, 0


@inline
def _byte(text: Text, position: int) -> int:
    # An unsigned index spares Numba's test for a negative one.
    byte: int = text[np.uint64(position)]
    return byte


@inline
def _kind(text: Text, position: int) -> int:
    kind: int = _KINDS[_byte(text, position)]
    return kind


@inline
def _note(memory: NDArray[np.int64], slot: int, seen: bool) -> None:
    if seen and not memory[slot]:
        memory[slot] = memory[LINES]


@inline
def _is_prefix(text: Text, position: int) -> bool:
    is_x = _byte(text, position + 1) | 0x20 == _LOWER_X
    return is_x and _byte(text, position) == _ZERO and _kind(text, position + 2) < 16


@inline
def _number(text: Text, position: int) -> tuple[np.uint64, int]:
    value = np.uint64(0)
    while _kind(text, position) < 16:
        value = value << np.uint64(4) | np.uint64(_kind(text, position))
        position += 1
    return value, position


@inline
def _long_number(text: Text, position: int) -> tuple[np.uint64, np.uint64, bool, int, int]:
    """Up to 128 bits, with Verilog's underscores: low and high word, overflow, digits and end."""
    low = high = np.uint64(0)
    overflows = False
    digits = 0
    while _kind(text, position) < 16 or _byte(text, position) == _UNDERSCORE:
        digit = _kind(text, position)
        if digit < 16:
            overflows |= bool(high >> np.uint64(60))
            high = high << np.uint64(4) | low >> np.uint64(60)
            low = low << np.uint64(4) | np.uint64(digit)
            digits += 1
        position += 1
    return low, high, overflows, digits, position


@inline
def _is_comment(text: Text, position: int) -> bool:
    byte = _byte(text, position)
    return byte == _HASH or (byte == _SLASH and _byte(text, position + 1) == _SLASH)


@inline
def _unseen_bytes(text: Text, position: int) -> int:
    """The length of a no-break space or byte-order mark in UTF-8 that starts here, or 0."""
    first, second = _byte(text, position), _byte(text, position + 1)
    if first == 0xC2 and second == 0xA0:
        return 2
    return 3 if first == 0xEF and second == 0xBB and _byte(text, position + 2) == 0xBF else 0


@inline
def _ends_number(text: Text, position: int) -> bool:
    return _is_comment(text, position) or _unseen_bytes(text, position) > 0
