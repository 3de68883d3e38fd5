"""Controls the processor's floating-point environment: its rounding mode, flush modes and traps."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_c_library = ctypes.CDLL(None)


def _current() -> Any:
    """Return this thread's `fenv_t`, in a buffer that is large enough on any platform."""
    state = (ctypes.c_uint64 * 16)()
    _c_library.fegetenv(state)
    return state


# Linux spells FE_DFL_ENV as -1. Elsewhere the state at import stands in for it.
_DEFAULT = ctypes.c_void_p(-1) if sys.platform == "linux" else _current()


@contextmanager
def default_environment() -> Iterator[None]:
    """Run a block in the default environment, and then give the caller its own back."""
    callers = _current()
    _c_library.fesetenv(_DEFAULT)
    try:
        yield
    finally:
        _c_library.fesetenv(callers)


class SeparateEnvironment:
    """Gives foreign code an environment of its own, which lasts from one of its calls to the next.

    After each `with` block the thread is in the default environment, whatever the block did.
    """

    def __init__(self) -> None:
        self._state = _DEFAULT

    def __enter__(self) -> None:
        _c_library.fesetenv(self._state)

    def __exit__(self, *_: object) -> None:
        self._state = _current()
        _c_library.fesetenv(_DEFAULT)
