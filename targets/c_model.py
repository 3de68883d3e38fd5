"""`--target cmodel`: a model in a shared library, called through include/regulp_model.h."""

import ctypes
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from regulp.formats import Bits
from regulp.spec import Claim, Field
from regulp.targets.call_fields import call_fields
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_batch, parse_count
from regulp.targets.protocol import Check, SetupError, Target, TargetError, UnsupportedError

INCLUDE_FOLDER = Path(__file__).with_name("include")

_OK, _UNSUPPORTED = 0, 1
_UNWRITTEN = 0xA5
"""Results start as this byte, so that one which the model skips is neither a zero nor an earlier answer."""
_GUARD_BYTES = 256

_TEXTS = ("claim", "instruction", "operation", "source", "destination", "rounding", "algorithm")
_NUMBERS = ("saturating", "keeps_nan", "flushes", "masked", "span", "per_register")


class _Call(ctypes.Structure):
    """The header's `regulp_call`."""

    _fields_ = (
        *((name, ctypes.c_char_p) for name in _TEXTS),
        *((name, ctypes.c_int) for name in _NUMBERS),
        ("cases", ctypes.c_size_t),
        ("operands", ctypes.POINTER(ctypes.c_void_p)),
        ("results", ctypes.POINTER(ctypes.c_void_p)),
        ("reason", ctypes.c_char_p),
    )


class CModel(Target):
    """Loads the library into each worker, where it has the same guards as a target in Python."""

    caveat = "These results come from a model in a library. They are evidence about it, not about silicon."

    def __init__(self, library: str, workers: str = "1", batch: str = "262144") -> None:
        self._path = Path(library).expanduser().absolute()
        self._workers = parse_count("workers", workers)
        self.batch_cases = parse_batch(batch)
        self._identity: dict[str, str] = {}

    def max_workers(self) -> int:
        return self._workers

    def checks(self) -> Iterator[Check]:
        yield attempt("library", lambda: f"{self._path}, digest {self._digest()}")

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        self._identity = {"library digest": self._digest()}
        try:
            library = ctypes.CDLL(str(self._path))
        except OSError as error:
            raise SetupError(
                f"the library did not load (was it built with -shared -fPIC?): {error}"
            ) from None
        if not hasattr(library, "regulp_run"):
            raise SetupError(f"{self._path} does not export regulp_run; define it as in regulp_model.h")
        self._run = library.regulp_run
        if hasattr(library, "regulp_describe"):
            library.regulp_describe.restype = ctypes.c_char_p
            self._identity["model"] = _text(library.regulp_describe())

    def identity(self) -> Mapping[str, str]:
        return self._identity

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        cases = len(operands[0])
        buffers = [_unwritten(field, cases) for field in claim.results]
        fields = {"claim": claim.id, **call_fields(claim)}
        call = _Call(
            **{name: value.encode() if isinstance(value, str) else value for name, value in fields.items()},
            cases=cases,
            operands=_pointers(operands),
            results=_pointers(buffers),
        )
        status = self._run(ctypes.byref(call))
        if status == _UNSUPPORTED:
            raise UnsupportedError(_text(call.reason) or "the model does not implement it")
        if status != _OK:
            raise TargetError(_text(call.reason) or f"regulp_run returned {status}")
        results = []
        for field, buffer in zip(claim.results, buffers, strict=True):
            if (buffer[-_GUARD_BYTES:] != _UNWRITTEN).any():
                size = f"{cases * field.width:,} elements of {field.format.storage.itemsize} bytes"
                raise TargetError(f"the model wrote past the end of the {field.name}, which has {size}")
            results.append(buffer[:-_GUARD_BYTES].view(field.format.storage).reshape(field.shape(cases)))
        return results

    def _digest(self) -> str:
        try:
            with self._path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        except OSError as error:
            raise SetupError(f"--option library: {self._path}: {error.strerror}") from None


def _unwritten(field: Field, cases: int) -> Bits:
    return np.full(cases * field.width * field.format.storage.itemsize + _GUARD_BYTES, _UNWRITTEN, np.uint8)


def _pointers(arrays: Sequence[Bits]) -> ctypes.Array[ctypes.c_void_p]:
    return (ctypes.c_void_p * (len(arrays) + 1))(*(array.ctypes.data for array in arrays))


def _text(written: bytes | None) -> str:
    return (written or b"").decode(errors="replace")
