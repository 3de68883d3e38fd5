"""Explains a line that the parser refused: either it is a title or header, or it gets an error message."""

import re

from regulp.harness.vectors.layout import LineLayout
from regulp.harness.vectors.scanning import MAX_LINE_BYTES, LineError

_FIELD = re.compile(r'[^\s,;|"\ufeff]+')
_COMMENT = re.compile(r"#|//")
_UNKNOWN_DIGITS = re.compile(r"[0-9a-fxz?]+(_([0-9a-fxz?]{2})+)*", re.IGNORECASE)
_DECIMAL = re.compile(r"[-+]?(nan|inf|infinity|(0x)?[0-9a-f.]*\d[0-9a-f.]*([ep][-+]?\d+)?)", re.IGNORECASE)
_LETTERS = ("a", "b", "c", "d", "e", "f")


def fields_of(line: bytes) -> list[str]:
    return _FIELD.findall(_COMMENT.split(line.decode(errors="replace"), maxsplit=1)[0])


def is_heading(line: bytes, layout: LineLayout) -> bool:
    """Tell whether the line is a title or header, which means that it cannot be even a damaged case."""
    fields = fields_of(line)
    words, numbers, columns = sum(map(_is_word, fields)), sum(map(_is_number, fields)), len(layout.columns)
    if b"\0" in line or not words or _is_number(fields[0]) or numbers >= max(columns, 2):
        return False
    return len(fields) not in (columns, columns + 1) or numbers == 0 or words > numbers + 1


def misordered_header(line: bytes, layout: LineLayout) -> str | None:
    """Return an error message if a header names the columns in another order than they are read in."""
    names = [field.lower() for field in fields_of(line)]
    for order in ([field.name for field in layout.fields], [*_LETTERS, "result", "flags"]):
        ranks = [order.index(name) for name in names if name in order]
        if len(names) - len(layout.columns) in (0, 1) and ranks != sorted(ranks):
            return f"the header names the columns in another order; they must be {layout}"
    return None


def header_or_case(line: bytes) -> str | None:
    """Return an error message if the first case could also be a header, as `a b c` is valid hex."""
    names = tuple(field.lower() for field in fields_of(line))
    if len(names) > 1 and names == _LETTERS[: len(names)]:
        return (
            f"{' '.join(names)!r} may be a header or a case: put # before a header, or write 0xa for a case"
        )
    return None


def cause(error: LineError, line: bytes, offset: int, column: int, layout: LineLayout) -> str:
    """Return the message for a line that the parser refused at byte `offset`, in field `column`."""
    if b"\0" in line:
        return "the file is UTF-16 or binary; save text as ASCII or UTF-8, and name arrays .bin or .npy"
    if error is LineError.LONG_LINE:
        return f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes"
    if error is LineError.EMPTY_FIELD:
        return f"a field is empty; a case is {layout}"
    if error is LineError.FIELD_COUNT:
        wanted = len(layout.columns)
        expected = f"expected {wanted} field{'s' * (wanted > 1)} ({layout}), found {len(fields_of(line))}"
        return expected + " (one more is taken for TestFloat's flags only from 00 to 1F)" * (column == wanted)
    field = next(iter(fields_of(line[offset:])), None) or line[offset:].decode(errors="replace")
    shown = repr(field if len(field) <= 40 else field[:40] + "...")
    if error is LineError.WRONG_ADDRESS:
        return f"the address {shown} does not follow the line before; cases must come in order, with no gaps"
    if error is LineError.CUT_OFF:
        return f"the file seems cut off in the number {shown}; if that number is whole, end the line"
    if error is LineError.TOO_WIDE:
        wanted_column = layout.columns[column]
        size = f"{wanted_column.holds}: {wanted_column.bits} bit{'s' * (wanted_column.bits > 1)}"
        return f"{shown} in field {column + 1} is too wide for {wanted_column.name} ({size})"
    if _UNKNOWN_DIGITS.fullmatch(field) and set(field.lower()) & set("xz?"):
        return f"{shown} in field {column + 1} has an X or Z digit: the value was unknown or not driven"
    if _DECIMAL.fullmatch(field):
        return (
            f"{shown} in field {column + 1} is a value; write its bit pattern in hex (float 1.0 is 3F800000)"
        )
    return f"{shown} in field {column + 1} is not a hex number; put # before a line that is no case"


def _is_word(field: str) -> bool:
    return not (_UNKNOWN_DIGITS.fullmatch(field) or _is_number(field))


def _is_number(field: str) -> bool:
    """Tell whether a field is a number, perhaps with one bad character. `a` and `Add` count as names."""
    has_digit = any(character.isdigit() for character in field)
    if _UNKNOWN_DIGITS.fullmatch(field):
        return has_digit or len(field) > 3
    is_damaged = len(re.sub("[0-9a-fA-F_]", "", field)) == 1 and len(field) >= (4 if has_digit else 8)
    return is_damaged or bool(_DECIMAL.fullmatch(field) or re.search("'[hH]", field))
