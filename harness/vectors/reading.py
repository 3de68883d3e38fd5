"""Reads cases from a file a batch at a time, so that memory use does not grow with the file."""

import re
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat, unpack_nibbles
from regulp.harness.vectors import causes, scanning
from regulp.harness.vectors.layout import LineLayout, Words
from regulp.harness.vectors.scanning import LOOKAHEAD, MAX_LINE_BYTES, LineError
from regulp.spec import InputError

BUFFER_BYTES = 1 << 18
MAX_HEADINGS = 20

_LINE = re.compile(rb"[^\r\n]*")


@dataclass(frozen=True)
class CasesRead:
    """A batch of cases, with the line of the file that each came from."""

    arrays: tuple[Bits, ...]
    """An array of bit patterns for each field of the layout."""
    lines: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lines)


class HexReader:
    """Reads a hex vector file. A line that is no case, comment, blank or heading raises InputError."""

    def __init__(self, stream: BufferedIOBase, path: Path, layout: LineLayout) -> None:
        self.path = path
        self.headings: list[int] = []
        """The numbers of the lines that were skipped as a title or header."""
        self._stream = stream
        self._layout = layout
        self._buffer = bytearray(BUFFER_BYTES + 1 + LOOKAHEAD)
        self._text = np.frombuffer(self._buffer, np.uint8)
        self._position = self._whole_lines = self._filled = 0
        self._file_end = -1
        self._memory = np.zeros(scanning.MEMORY_SIZE, np.int64)
        self._words = layout.empty_words(0)

    @property
    def count(self) -> int:
        """The number of cases read so far."""
        return int(self._memory[scanning.CASES])

    def read(self, cases: int) -> CasesRead:
        """Return the next `cases` cases, or fewer at the end of the file."""
        if len(self._words) < cases:
            self._words = self._layout.empty_words(cases)
        lines = np.empty(cases, np.int64)
        done = 0
        while done < cases and (self._position < self._whole_lines or self._refill()):
            # The first case is read alone: it may be a header.
            rows = slice(done, cases if self.count else 1)
            done += self._scan(self._words[rows], lines[rows])
        if done < cases:
            self._refuse_narrower_format()
        return CasesRead(self._layout.from_words(self._words[:done]), lines[:done])

    def _scan(self, words: Words, lines: NDArray[np.int64]) -> int:
        is_first = not self.count
        span = self._position, self._whole_lines, self._file_end
        error, rows, start, self._position, column = scanning.scan(
            self._text, *span, self._layout.column_bits, words, lines, self._memory
        )
        self._refuse_ambiguity()
        if error is not LineError.NONE:
            self._skip_heading_or_raise(error, start, column)
        elif is_first and rows and (cause := causes.header_or_case(self._line(start))):
            raise InputError(cause, self.path, int(lines[0]))
        return rows

    def _skip_heading_or_raise(self, error: LineError, start: int, column: int) -> None:
        line = self._line(start)
        may_be_heading = not self.count and len(self.headings) < MAX_HEADINGS and len(line) <= MAX_LINE_BYTES
        if may_be_heading and causes.is_heading(line, self._layout):
            if cause := causes.misordered_header(line, self._layout):
                raise self._error(cause)
            self.headings.append(int(self._memory[scanning.LINES]) + 1)
            self._position = start + len(line)
            return
        cause = causes.cause(error, line, self._position - start, column, self._layout)
        if error is LineError.FIELD_COUNT and self._position == self._file_end:
            cause += "; the file seems cut off"
        raise self._error(cause)

    def _refuse_ambiguity(self) -> None:
        """Raise InputError if the file mixes two notations so that a line can be read in two ways."""
        memory = self._memory.tolist()
        if (line := memory[scanning.RESULT_LIKE_FLAGS]) and (other := memory[scanning.FLAGS]):
            cause = f"one field fewer than line {other}, and the last may be the result or TestFloat's flags"
            raise InputError(f"{cause}; a case is {self._layout}", self.path, line)
        if (line := memory[scanning.PREFIX_LIKE_X]) and (other := memory[scanning.BARE_NUMBER]):
            cause = f"0x may be a prefix or a zero and an X digit, as line {other} has a number without it"
            raise InputError(f"{cause}; for a prefix, write all the number's digits", self.path, line)

    def _refuse_narrower_format(self) -> None:
        """Raise InputError for a file that seems to hold halves, which would read as subnormal floats."""
        first, line = self._layout.fields[0].format, int(self._memory[scanning.PADDED_TO_HALF_WIDTH])
        if isinstance(first, FloatFormat) and line and not self._memory[scanning.OVER_HALF_WIDTH]:
            cause = f"the numbers are padded to half the {first.digits} digits of a {first.name}"
            raise InputError(f"{cause}; if the claim is the right one, write them in full", self.path, line)

    def _refill(self) -> bool:
        """Read more of the file into the buffer, keeping any unfinished line. Returns False at its end."""
        buffer = self._buffer
        kept = self._filled - self._whole_lines
        buffer[:kept] = buffer[self._whole_lines : self._filled]
        self._position = 0
        self._filled = kept + self._stream.readinto(memoryview(buffer)[kept:BUFFER_BYTES])
        if self._filled < BUFFER_BYTES:
            if self._filled and buffer[self._filled - 1] not in b"\r\n":
                self._file_end = self._filled
                buffer[self._filled] = ord("\n")
                self._filled += 1
            self._whole_lines = self._filled
            return self._filled > 0
        last_newline = buffer.rfind(b"\n", 0, BUFFER_BYTES)
        # A CR in the last byte may be half of a CRLF.
        self._whole_lines = max(last_newline, buffer.rfind(b"\r", last_newline + 1, BUFFER_BYTES - 1)) + 1
        if not self._whole_lines:
            raise self._error(
                causes.cause(LineError.LONG_LINE, bytes(buffer[:BUFFER_BYTES]), 0, 0, self._layout)
            )
        return True

    def _line(self, start: int) -> bytes:
        found = _LINE.match(self._buffer, start)
        assert found
        return bytes(found[0])

    def _error(self, cause: str) -> InputError:
        return InputError(cause, self.path, int(self._memory[scanning.LINES]) + 1)


class BinaryReader:
    """Reads a raw memory dump: dense and little-endian, with 4-bit values two to a byte."""

    def __init__(self, stream: BufferedIOBase, path: Path, layout: LineLayout) -> None:
        self.path = path
        self.count = 0
        self._stream = stream
        self._fields = layout.fields
        self._is_packed = layout.fields[0].format.bits == 4
        self._case = np.dtype(
            [(f.name, f.format.storage.newbyteorder("<"), f.shape(0)[1:]) for f in layout.fields]
        )

    def size(self, cases: int) -> int:
        return (cases + 1) // 2 if self._is_packed else cases * self._case.itemsize

    def read(self, cases: int) -> CasesRead:
        """Return the next cases, with the byte offset of each in place of a line number."""
        content = self._stream.read(self.size(cases))
        stored = np.frombuffer(content, self._case, len(content) // self._case.itemsize)
        arrays = tuple(stored[field.name].astype(field.format.storage) for field in self._fields)
        if self._is_packed:
            arrays = (unpack_nibbles(arrays[0]),)
        numbers = np.arange(self.count, self.count + len(arrays[0]))
        offsets = numbers // 2 if self._is_packed else numbers * self._case.itemsize
        if self._fields[0].format.bits == 1 and len(wrong := np.flatnonzero(arrays[0] > 1)):
            cause = f"byte {offsets[wrong[0]]} is {arrays[0][wrong[0]]:02X}, but a comparison gives 00 or 01"
            raise InputError(cause, self.path)
        self.count += len(numbers)
        return CasesRead(arrays, offsets)
