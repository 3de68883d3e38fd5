"""Reads cases from array dumps: one `.bin` or `.npy` file for each operand and each result."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from regulp.formats import Bits, IntFormat, unpack_nibbles
from regulp.spec import Claim, Field, InputError, Role

SUFFIXES = (".bin", ".npy")

_NUMPY_FLOATS = {"half": "float16", "float": "float32"}


class Dump:
    """One file, which holds one field of every case. Opening it checks its type and reads no data."""

    def __init__(self, path: Path, field: Field, *, is_complex: bool) -> None:
        self.path, self.field = path, field
        self.shape: tuple[int, ...] = ()
        """The shape of a `.npy` file's array."""
        self.is_packed = False
        self._stored, self._offset = field.format.storage.newbyteorder("<"), 0
        self._fortran_ordered: Bits | None = None
        if path.exists() and not path.is_file():
            raise InputError("a dump must be a regular file, not a folder or a pipe", path)
        with path.open("rb") as file:
            has_header = file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX
        if has_header:
            elements = self._open_npy(is_complex)
        elif path.suffix.lower() == ".npy":
            raise InputError("the file has no .npy header; if it is a raw array, name it .bin", path)
        else:
            elements = self._open_raw()
        if elements % field.width:
            raise InputError(f"{elements:,} elements, but each case of {field.name} has {field.width}", path)
        self.cases = elements // field.width

    def read(self, start: int, cases: int) -> Bits:
        """Return the bit patterns of `cases` cases from the even position `start`."""
        field = self.field
        if field.role is Role.SCALAR and self.cases == 1:
            return self._elements(0, field.width).repeat(cases)
        return self._elements(start * field.width, cases * field.width).reshape(field.shape(cases))

    def _elements(self, start: int, count: int) -> Bits:
        element = self.field.format
        if self._fortran_ordered is not None:
            parts = self._fortran_ordered.itemsize // self._stored.itemsize
            codes = self._fortran_ordered.flat[start // parts : (start + count) // parts].view(self._stored)
        elif self.is_packed:
            packed = np.fromfile(self.path, np.uint8, (count + 1) // 2, offset=start // 2)
            codes = unpack_nibbles(packed)[:count]
        else:
            offset = self._offset + start * self._stored.itemsize
            codes = np.fromfile(self.path, self._stored, count, offset=offset)
        if len(codes) < count:
            raise InputError("the file became shorter while it was read", self.path)
        if element.bits < 8 and len(wrong := np.flatnonzero(codes >> element.bits)):
            allowed = "00 or 01" if element.bits == 1 else "00 to 0F"
            found = f"element {start + wrong[0]} is {codes[wrong[0]]:02X}"
            raise InputError(f"{found}, but {self.field.name} takes a byte for each, {allowed}", self.path)
        return codes.astype(element.storage, copy=False)

    def _open_raw(self) -> int:
        size, element = self.path.stat().st_size, self.field.format
        self.is_packed = element.bits == 4
        if size % element.storage.itemsize:
            cause = f"{size:,} bytes is no whole number of {element.name} elements"
            raise InputError(f"{cause}, which take {element.storage.itemsize} bytes each", self.path)
        return size * 2 if self.is_packed else size // element.storage.itemsize

    def _open_npy(self, is_complex: bool) -> int:
        try:
            array = np.load(self.path, mmap_mode="r", allow_pickle=False)
        except (ValueError, TypeError, OverflowError, EOFError, SyntaxError, TokenError) as error:
            advice = "it may be cut off or hold objects. Save an 8-bit float as array.view(np.uint8)"
            raise InputError(
                f"NumPy cannot load the file ({str(error)[:200]}); {advice}", self.path
            ) from None
        self._check_dtype(array.dtype, is_complex)
        if array.dtype.byteorder == ">":
            self._stored = self._stored.newbyteorder(">")
        self.shape, self._offset = array.shape, array.offset
        if not array.flags.c_contiguous:
            self._fortran_ordered = array
        return int(array.nbytes) // self._stored.itemsize

    def _check_dtype(self, dtype: np.dtype[Any], is_complex: bool) -> None:
        element = self.field.format
        accepted = [element.storage.name]
        if element.name in _NUMPY_FLOATS:
            accepted.insert(0, _NUMPY_FLOATS[element.name])
        elif isinstance(element, IntFormat) and element.bits != 4:
            accepted.insert(0, element.name)
        else:
            # NumPy saves the types of ml_dtypes as plain bytes, and torch has only signed views of them.
            accepted += [accepted[0].removeprefix("u"), f"void{8 * element.storage.itemsize}"]
        if is_complex and element.name == "float" and self.field.role is not Role.MASK:
            accepted.insert(0, "complex64")
        if dtype.name not in accepted or dtype.names:
            wanted = " or ".join(dict.fromkeys(name for name in accepted if not name.startswith("void")))
            cause = f"the array is {dtype}, but {self.field.name} is {element.name}: save it as {wanted}"
            raise InputError(f"{cause} (no value is converted)", self.path)


def is_dump(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_dumps(claim: Claim, paths: Sequence[Path], step: int) -> Iterator[tuple[int, list[Bits]]]:
    """Yield the position of each batch of `step` cases, and an array for each of its operands and results."""
    fields = claim.operands + claim.results
    if stray := next((path for path in paths if not is_dump(path)), None):
        raise InputError("several files must all be .bin or .npy arrays; a hex file is checked alone", stray)
    if len(paths) != len(fields):
        names = ", ".join(field.name for field in fields)
        raise InputError(f"{claim.id} takes {len(fields)} files ({names}), not {len(paths)}")
    dumps = [
        Dump(path, field, is_complex=claim.is_complex) for path, field in zip(paths, fields, strict=True)
    ]
    cases = _common_length(dumps)
    _check_shapes(dumps)
    for start in range(0, cases, step):
        yield start, [dump.read(start, min(step, cases - start)) for dump in dumps]


def _common_length(dumps: Sequence[Dump]) -> int:
    if empty := next((dump for dump in dumps if not dump.cases), None):
        raise InputError("the file has no cases", empty.path)
    arrays = [dump for dump in dumps if not (dump.field.role is Role.SCALAR and dump.cases == 1)]
    cases = min(dump.cases for dump in arrays)
    # An odd number of 4-bit values leaves half a byte unused.
    if any(dump.cases != cases + (dump.is_packed and cases % 2) for dump in arrays):
        counts = (f"{d.path} has {d.cases:,} ({d.field.name}, {d.field.format.name})" for d in dumps)
        raise InputError(f"the files differ in their number of cases: {'; '.join(counts)}")
    return cases


def _check_shapes(dumps: Sequence[Dump]) -> None:
    """Refuse arrays of one size but other shapes, whose elements would be paired wrongly."""
    axes = {dump: [size for size in dump.shape if size > 1] for dump in dumps if dump.field.width == 1}
    shaped = [dump for dump in axes if len(axes[dump]) > 1]
    for dump in shaped:
        if axes[dump] != axes[shaped[0]]:
            raise InputError(
                f"its shape is {dump.shape}, but {shaped[0].path} has {shaped[0].shape}", dump.path
            )
