"""The compiled parser that turns lines of hex into words, up to the first line that it cannot read."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from regulp.formats.jit import inline, kernel
from regulp.harness.vectors.layout import Words

MAX_LINE_BYTES = 1 << 16
"""A hundred times the longest case, which is a masked half Reduce."""
LOOKAHEAD = 8
"""How many bytes the buffer must have after the last line end, as digits are loaded eight at a time."""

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

_FLAG_DIGITS, _FLAG_BITS = 2, 5
_BLOCK_LINES = 128
_NIBBLES = np.uint64(0x0F0F0F0F0F0F0F0F)

# The kind of each byte. A hex digit's kind is its value.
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
    """Parse whole lines from `position` until `stop`, or until `words` is full.

    `file_end` is where a line end was added to a file that lacked its last one, or else -1.
    Returns the error, the number of cases read, the start of the last line parsed, the position reached
    (after an error, that of the field) and the column.
    """
    columns = len(column_bits)
    places = np.empty((columns + 1, 3), np.int64)  # Each number's offset in its line, digits and bits.
    row = 0
    start = position
    while row < len(words) and position < stop:
        start = position
        column = word = commas = 0
        short = bare = prefix_like_x = like_flags = has_empty_field = padded_to_half = over_half = False
        is_regular = True
        while True:
            kind = _kind(text, position)
            if kind < 16:
                first = position
                prefixed = _is_prefix(text, position)
                position = digits_start = position + 2 * prefixed
                low, high, overflows = np.uint64(0), np.uint64(0), False
                while _kind(text, position) < 16:
                    low, position = low << np.uint64(4) | np.uint64(_kind(text, position)), position + 1
                digits = position - digits_start
                if digits > 16 or _byte(text, position) == _UNDERSCORE:
                    low, high, overflows, digits, position = _long_number(text, digits_start)
                is_regular &= digits <= 8 and position - digits_start == digits
                if _kind(text, position) == _OTHER and not _ends_number(text, position):
                    return LineError.NOT_HEX, row, start, first, column
                like_flags = digits <= _FLAG_DIGITS and not low >> np.uint64(_FLAG_BITS)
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
                    full, bits = _FLAG_DIGITS, _FLAG_BITS
                else:
                    return LineError.FIELD_COUNT, row, start, first, column
                if digits < full:
                    if position == file_end and not (short or memory[SHORT_NUMBER]):
                        return LineError.CUT_OFF, row, start, first, column
                    short = True
                if row % _BLOCK_LINES == 0:
                    places[column] = digits_start - start, digits, bits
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
                position, is_regular = after, False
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
            if row % _BLOCK_LINES == 1 and is_regular and not short:
                # Lines that look like this one add nothing to `memory`, unless a result could be flags.
                is_noted = memory[FLAGS if column > columns else RESULT_LIKE_FLAGS]
                if (is_noted or places[column - 1, 1] > _FLAG_DIGITS) and not has_empty_field:
                    more = _read_alike(text[start:stop], position - start, places[:column], words[row:])
                    for later in range(more):
                        lines[np.uint64(row + later)] = memory[LINES] + 1 + later
                    position, row = position + more * (position - start), row + more
                    memory[LINES] += more
                    memory[CASES] += more
    return LineError.NONE, row, start, position, 0


@kernel
def _read_alike(text: Text, line_bytes: int, places: NDArray[np.int64], words: Words) -> int:
    """Read the lines that follow the first and differ from it only in their digits. Returns their count.

    Their numbers lie in the same `places`, so they need no parsing: this is four times as fast.
    """
    available = min(len(words), (len(text) - 1) // line_bytes - 1)
    numbers = np.empty(_BLOCK_LINES, np.uint64)
    for first in range(0, available, _BLOCK_LINES):
        stop = min(first + _BLOCK_LINES, available)
        # One byte more shows whether a CR at the end of the block is half of a CRLF.
        if not _repeats(text[first * line_bytes : (stop + 1) * line_bytes + 1], line_bytes):
            return first
        for column in range(len(places)):
            offset, digits, bits = places[column]
            for row in range(stop - first):
                numbers[row] = _eight_bytes(text, (first + row + 1) * line_bytes + offset)
            every_bit = np.uint64(0)
            for row in range(stop - first):  # A loop of its own, so that it vectorises.
                numbers[row] = _leading_number(numbers[row], digits)
                every_bit |= numbers[row]
            if every_bit >> np.uint64(bits):
                return first
            if column < words.shape[1]:
                for row in range(stop - first):
                    words[np.uint64(first + row), np.uint64(column)] = numbers[row]
    return max(available, 0)


@inline
def _repeats(text: Text, line_bytes: int) -> bool:
    """Tell whether each line equals the one before, digits aside. The 0 of 0x does not count as a digit."""
    before, after, following = text[: -line_bytes - 1], text[line_bytes:-1], text[line_bytes + 1 :]
    differs = False
    for i in range(len(after)):  # No branches, so that it vectorises.
        may_vary = _is_digit(before[i]) & _is_digit(after[i]) & (np.uint8(following[i] | 0x20) != _LOWER_X)
        differs |= (before[i] != after[i]) & ~may_vary
    return not differs and text[-1] != _LF


@inline
def _is_digit(byte: np.uint8) -> np.bool_:
    return (np.uint8(byte - _ZERO) < 10) | (np.uint8((byte | 0x20) - ord("a")) < 6)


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
def _eight_bytes(text: Text, position: int) -> np.uint64:
    word = np.uint64(0)
    for i in range(8):  # LLVM makes one load of this.
        word |= np.uint64(text[np.uint64(position) + np.uint64(i)]) << np.uint64(56 - 8 * i)
    return word


@inline
def _leading_number(word: np.uint64, digits: int) -> np.uint64:
    """Return the value of the 1 to 8 hex digits with which the eight bytes of `word` begin."""
    letters = word >> np.uint64(6) & np.uint64(0x0101010101010101)
    word = ((word & _NIBBLES) + letters * np.uint64(9)) & _NIBBLES
    word = (word | word >> np.uint64(4)) & np.uint64(0x00FF00FF00FF00FF)
    word = (word | word >> np.uint64(8)) & np.uint64(0x0000FFFF0000FFFF)
    return ((word | word >> np.uint64(16)) & np.uint64(0xFFFFFFFF)) >> np.uint64(32 - 4 * digits)


@inline
def _long_number(text: Text, position: int) -> tuple[np.uint64, np.uint64, bool, int, int]:
    """Parse up to 128 bits with Verilog's underscores into: low word, high word, overflow, digits, end."""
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
    """Return the length of the UTF-8 no-break space or byte-order mark that starts here, or 0."""
    first, second = _byte(text, position), _byte(text, position + 1)
    if first == 0xC2 and second == 0xA0:
        return 2
    return 3 if first == 0xEF and second == 0xBB and _byte(text, position + 2) == 0xBF else 0


@inline
def _ends_number(text: Text, position: int) -> bool:
    return _is_comment(text, position) or _unseen_bytes(text, position) > 0
